"""Pack an assignment into a `Job`."""

import functools
import hashlib
import importlib.util
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from glmcourse import notebooks
from glmcourse.course import Course
from glmcourse.grading import reading
from glmcourse.grading.job import Job
from glmcourse.handout import Handout
from glmcourse.limits import Limits
from glmcourse.sandbox.confine import PRIVATE_PACKAGES


def prepare(course: Course, handout: Handout, confined: bool, seed: int | None = None) -> Job:
    seed = course.seed if seed is None else seed
    limits = Limits.configured(dict(course.config.get("Limits", {})))
    others = [name for name in course.assignments() if name != handout.assignment]
    declarations = _declarations(course, handout.assignment, others)
    solution, release = map(notebooks.to_bytes, (handout.solution, handout.release))
    code = [
        (notebooks.text(cell), notebooks.meta(cell), notebooks.is_illustration(cell))
        for cell in handout.solution["cells"]
    ]
    settings = json.dumps([code, seed, repr(limits), _software()]).encode()
    return Job(
        handout.assignment,
        digest({"": settings}, handout.files, declarations),
        solution,
        release,
        handout.files,
        declarations,
        dict(_signatures(course, others)),
        seed,
        limits,
        confined,
    )


def digest(*folders: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for files in folders:
        for name, content in sorted(files.items()):
            total.update(json.dumps([name, len(content)]).encode() + content)
    return total.hexdigest()


def _declarations(course: Course, assignment: str, others: list[str]) -> dict[str, bytes]:
    """Its module and all shared files; another assignment's module only if these name it."""
    paths = (p for p in course.exercises.rglob("[!.]*") if p.is_file() and p.suffix != ".pyc")
    files = {path.relative_to(course.exercises).as_posix(): path.read_bytes() for path in paths}
    foreign = {name: files.pop(f"{name}.py") for name in others if f"{name}.py" in files}
    while named := [name for name in foreign if any(name.encode() in f for f in files.values())]:
        files |= {f"{name}.py": foreign.pop(name) for name in named}
    return files


def _signatures(course: Course, names: list[str]) -> Iterable[tuple[str, reading.Signature]]:
    for name in names:
        # Another assignment may be half written, which is no reason not to grade this one.
        with suppress(Exception):
            cells = json.loads(course.notebook(name).read_bytes())["cells"]
            yield name, reading.signature((c["cell_type"], notebooks.text(c)) for c in cells)


@functools.cache
def _software() -> str:
    """A digest of the grader and the reference library, so that an upgrade regrades."""
    specs = filter(None, map(importlib.util.find_spec, ("glmkit", *PRIVATE_PACKAGES)))
    roots = [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    return digest(
        *({str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*.py")} for root in roots)
    )
