"""source/ → release/: byte for byte the same each time, and all or nothing."""

import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import glmkit
from glmcourse.assignment.assignment import Assignment
from glmcourse.authoring.leaks import refuse_leaks
from glmcourse.course import files
from glmcourse.course.files import Tree, read_tree
from glmcourse.course.folder import Course
from glmcourse.gradebook import structure
from glmcourse.gradebook.database import open_gradebook
from glmkit.checking import sheet

ZIPS, SINGLE = "zips", "single"
_KIT = "glmkit"
_STUDENT_FILES = Path(__file__).with_name("student")


def release(course: Course, assignments: list[str], zipped: Container[str] = ()) -> None:
    """Release these assignments, and write an archive for each of `zipped`."""
    with ExitStack() as stack:
        for name in ["release", *sorted(set(assignments))]:
            stack.enter_context(course.lock(name))
        sources = [Assignment.read(course, name) for name in assignments]
        trees = {source.name: _assignment_tree(course, source) for source in sources}
        shared, removed = _shared_tree(), _removed(course)
        with open_gradebook(course) as gradebook, _replacing(course, shared, trees) as swap:
            for source in sources:
                structure.update(course, gradebook, source)
            swap()
            gradebook.db.commit()
        for name in removed:
            (course.root / ZIPS / f"{name}.zip").unlink(missing_ok=True)
            (course.root / SINGLE / f"{name}.ipynb").unlink(missing_ok=True)
        for name, tree in trees.items():
            # The solution notebook's own visible checks read this copy.
            files.write(course.source / name / sheet.FILE, tree[f"{name}/{sheet.FILE}"])
            if name in zipped:
                files.write(course.root / ZIPS / f"{name}.zip", files.zipped(shared | tree))


def stale(course: Course, assignments: list[str]) -> list[str]:
    """The files that a release would add, change or remove."""
    folder, wanted, found = course.release, _shared_tree(), list[str]()
    if not (folder / _KIT).exists():  # a course may keep this copy out of git
        wanted = {name: data for name, data in wanted.items() if not name.startswith(f"{_KIT}/")}
    present = {name: data for name, data in read_tree(folder).items() if name in wanted}
    for name in assignments:
        wanted |= _assignment_tree(course, Assignment.read(course, name))
        present |= read_tree(folder / name, f"{name}/")
        own = f"{name}/{sheet.FILE}"
        if read_tree(course.source / name, f"{name}/").get(own) != wanted[own]:
            found.append(str(course.shown(course.source / own)))
    changed = (name for name in wanted | present if wanted.get(name) != present.get(name))
    return sorted([*found, *(str(course.shown(folder / n)) for n in (*changed, *_removed(course)))])


def _removed(course: Course) -> list[str]:
    """Released assignments that the source no longer has. Other folders there are not ours."""
    released = {path.parent.name for path in course.release.glob(f"*/{sheet.FILE}")}
    return sorted(released - set(course.assignments()))


def _assignment_tree(course: Course, source: Assignment) -> Tree:
    refuse_leaks(course, source)
    made = {f"{handout.name}.ipynb": handout.notebook_bytes() for handout in source.handouts}
    made[sheet.FILE] = source.sheet_bytes(course)
    return {f"{source.name}/{name}": data for name, data in (source.files | made).items()}


def _shared_tree() -> Tree:
    return read_tree(_STUDENT_FILES) | read_tree(
        Path(glmkit.__file__).parent, f"{_KIT}/src/{_KIT}/"
    )


@contextmanager
def _replacing(
    course: Course, shared: Tree, trees: dict[str, Tree]
) -> Iterator[Callable[[], None]]:
    """Build the new release aside. The block swaps it in; if it fails, the old one returns."""
    live = course.release.resolve()  # it may be a link, or on another disk
    new, old = (live.with_name(f".{live.name}-{age}") for age in ("new", "old"))
    if old.exists() and not live.exists():  # killed between the two renames
        old.rename(live)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)

    def swap() -> None:
        live.rename(old)
        new.rename(live)

    live.mkdir(parents=True, exist_ok=True)
    try:
        replaced = [_KIT, *trees, *_removed(course)]
        shutil.copytree(
            live, new, ignore=lambda folder, _: replaced if Path(folder) == live else []
        )
        for tree in (shared, *trees.values()):
            files.write_tree(new, tree)
        yield swap
    except BaseException:
        if old.exists():
            shutil.rmtree(live, ignore_errors=True)
            old.rename(live)
        raise
    finally:
        shutil.rmtree(new, ignore_errors=True)
    shutil.rmtree(old)
