"""release/<a>/ → one notebook that works alone, with all that it needs packed into one cell."""

import base64
import json
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import nbformat

import glmkit
from glmcourse.authoring.release import SINGLE
from glmcourse.course import files, notebooks
from glmcourse.course.files import Tree, read_tree
from glmcourse.course.folder import Course
from glmcourse.course.notebooks import Cell, Notebook
from glmkit.checking import sheet

_BESIDE = "beside"
"""The folder, in the package, of the files that belong beside the notebook."""
_NOTATION = "NOTATION.md"
_DATA = "glmkit/datasets/"

_FROM_IMPORT = re.compile(r"\bfrom +(glmkit[\w.]*) +import +(\([^)]*\)|.*)")
_DOTTED = re.compile(r"\bglmkit(?:\.\w+)+")

# Each notebook keeps its checks apart: on Colab, or in Downloads, all share one folder.
_SET_UP = f"""\
{notebooks.SET_UP_START}
def _set_up(package):
    import atexit, base64, io, pathlib, shutil, sys, tempfile, zipfile

    folder = pathlib.Path(tempfile.mkdtemp(prefix="glmkit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(package))).extractall(folder)
    for file in (folder / "{_BESIDE}").rglob("*"):
        target = file.relative_to(folder / "{_BESIDE}")
        if file.is_file() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    sys.path.insert(0, str(folder))
    from glmkit.checking import sheet

    sheet.FILE = str(folder / "{sheet.FILE}")
    print("The checks, figures and data are ready.")


_set_up("PACKAGE")
{notebooks.SET_UP_END}"""


def write(course: Course, assignments: list[str]) -> None:
    for assignment in assignments:
        for name, notebook in make(course, assignment).items():
            content = f"{nbformat.writes(nbformat.from_dict(notebook))}\n"
            files.write(course.root / SINGLE / name, content.encode())


def make(course: Course, assignment: str) -> dict[str, Notebook]:
    """By path: `<a>.ipynb` or, if the assignment has several notebooks, `<a>/<notebook>.ipynb`."""
    released = read_tree(course.release / assignment)
    names = [path.name for path in course.notebooks(assignment)]
    found = {name: json.loads(released.pop(name)) for name in names}
    package = {sheet.FILE: released.pop(sheet.FILE)}
    if (notation := course.release / _NOTATION).exists():
        released.setdefault(_NOTATION, notation.read_bytes())
    package |= {f"{_BESIDE}/{name}": content for name, content in released.items()}
    modules = [data.decode(errors="replace") for n, data in released.items() if n.endswith(".py")]
    for notebook in found.values():
        cells = notebook["cells"]
        needed = package | _needed_of_glmkit([*map(_code_in, cells), *modules])
        first = next((i for i, cell in enumerate(cells) if cell["cell_type"] == "code"), 0)
        cells.insert(first, _set_up_cell(needed, numbered=notebook["nbformat_minor"] >= 5))
    if len(names) == 1:
        return {f"{assignment}.ipynb": found[names[0]]}
    return {f"{assignment}/{name}": notebook for name, notebook in found.items()}


def _set_up_cell(package: Tree, numbered: bool) -> Cell:
    source = _SET_UP.replace("PACKAGE", base64.b64encode(files.zipped(package)).decode())
    cell = notebooks.new_cell("code", source, "single-file-set-up")
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}  # for Colab, and JupyterLab
    cell["metadata"] = folded | {"deletable": False, "editable": False}
    return cell if numbered else {key: value for key, value in cell.items() if key != "id"}


def _code_in(cell: Cell) -> str:
    """A task may name, as code, a data set that only the student's answer loads."""
    text = notebooks.text(cell)
    return text if cell["cell_type"] == "code" else "\n".join(re.findall(r"`+([^`]+)`+", text))


def _needed_of_glmkit(sources: list[str]) -> Tree:
    """The modules that these import, directly or not, and the data sets that any of them names."""
    kit = read_tree(Path(glmkit.__file__).parent, "glmkit/")
    words = set(re.findall(r"\w+", "\n".join(sources)))
    pending, found = ["import glmkit.checking.sheet", *sources], dict[str, bytes]()
    while pending:
        for path in _imported(pending.pop()):
            if path in kit and path not in found:
                found[path] = kit[path]
                pending.append(source := kit[path].decode())
                if not path.startswith(_DATA):
                    words.update(_data_sets_in(source))
    packages = {PurePosixPath(path).parent for path in found}
    for path, file in ((path, PurePosixPath(path)) for path in kit):
        # Other files of a package, such as the data's credits, go with it.
        if file.stem in words if file.suffix == ".csv" else file.suffix != ".py":
            found |= {path: kit[path]} if file.parent in packages else {}
    return found


def _imported(source: str) -> Iterable[str]:
    """The paths that its imports of glmkit may load, with the packages above them."""
    names = _DOTTED.findall(source)
    for package, members in _FROM_IMPORT.findall(source):
        names += (f"{package}.{member}" for member in re.findall(r"\w+", members))
    for parts in (name.split(".") for name in names):
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def _data_sets_in(module: str) -> list[str]:
    imports = (names for package, names in _FROM_IMPORT.findall(module) if "datasets" in package)
    return re.findall(r"\bdatasets\.(\w+)", module) + re.findall(r"\w+", " ".join(imports))
