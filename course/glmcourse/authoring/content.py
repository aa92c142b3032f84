"""The course content that comes with the package, and how to recognise it in a course folder."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from glmcourse.course import files, notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.files import Tree, read_tree
from glmcourse.course.folder import CONFIG, Course

SOURCE, EXERCISES = "source/", "course/exercises/"
RECORD = ".glmcourse-content.json"

_GENERATED = "/checks.json"
_BEFORE_RECORDS = Path(__file__).with_name("content-1.1.json")
"""The record that `init` would have written in versions 1.0 and 1.1."""


def folder() -> Path:
    """Inside the package in a wheel; the checkout itself in an editable install."""
    package = Path(__file__).parents[1]
    return package / "content" if (package / "content").is_dir() else package.parents[1]


def shipped() -> Tree:
    return _read(folder(), folder() / SOURCE)


def read(course: Course) -> Tree:
    return _read(course.root, course.source)


def place(course: Course, name: str) -> Path:
    """Where a file of the content belongs, since the settings may rename source/."""
    in_source = name.startswith(SOURCE)
    return course.source / name.removeprefix(SOURCE) if in_source else course.root / name


def assignments(tree: Tree) -> list[str]:
    return sorted({path.split("/")[1] for path in tree if path.startswith(SOURCE)})


def digests(tree: Tree) -> dict[str, str]:
    """Running and saving a notebook does not change its digest; nor do Windows line endings."""
    found = {}
    for name, data in tree.items():
        if name.endswith(".ipynb"):
            with suppress(ValueError, LookupError, TypeError):
                data = json.dumps(list(map(_authored, json.loads(data)["cells"]))).encode()
        if not name.endswith(_GENERATED):
            found[name] = hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]
    return found


@dataclass
class ContentRecord:
    """The digests of every version of each file that `init` or `update` put into a folder."""

    path: Path
    versions: dict[str, list[str]]

    @classmethod
    def of(cls, course: Course) -> "ContentRecord":
        path = course.root / RECORD
        try:
            return cls(path, json.loads((path if path.exists() else _BEFORE_RECORDS).read_bytes()))
        except ValueError:
            raise CourseError(f"{path} is damaged. Restore it, or delete it.") from None

    def has(self, assignment: str) -> bool:
        return any(name.startswith(f"{SOURCE}{assignment}/") for name in self.versions)

    def knows(self, name: str, data: bytes) -> bool:
        return digests({name: data})[name] in self.versions.get(name, ())

    def add(self, tree: Tree) -> None:
        for name, value in digests(tree).items():
            self.versions[name] = sorted({value, *self.versions.get(name, ())})
        files.write(self.path, f"{json.dumps(self.versions, indent=1, sort_keys=True)}\n".encode())


def _read(root: Path, source: Path) -> Tree:
    settings = {CONFIG: (root / CONFIG).read_bytes()} if (root / CONFIG).exists() else {}
    return settings | read_tree(source, SOURCE) | read_tree(root / EXERCISES, EXERCISES)


def _authored(cell: notebooks.Cell) -> list[object]:
    roles = [
        key for key in ("grade", "solution", "task", "locked") if notebooks.meta(cell).get(key)
    ]
    grading = [roles, notebooks.grade_id(cell), notebooks.points(cell)]
    pictures = sorted(cell.get("attachments", ()))
    tags = cell["metadata"].get("tags", [])
    return [cell["cell_type"], notebooks.text(cell), grading, tags, pictures]
