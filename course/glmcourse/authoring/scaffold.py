"""Copy the course content out of the installed package."""

from pathlib import Path

from glmcourse.authoring import content
from glmcourse.course import files
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course

_PRIVATE = [".glmcourse", "autograded", "feedback", "gradebook.db*", "reports", "submitted"]
_GENERATED = ["single", "solutions", "zips"]


def create(folder: Path) -> Course:
    if folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise CourseError(f"{folder} is not empty. Name a new folder.")
    shipped = content.shipped()
    files.write_tree(folder, shipped)
    content.ContentRecord(folder / content.RECORD, {}).add(shipped)
    with (folder / ".gitignore").open("a") as file:
        ignored = [
            *(f"/{name}" for name in _PRIVATE + _GENERATED),
            "__pycache__",
            ".ipynb_checkpoints",
        ]
        file.writelines(f"{name}\n" for name in ignored)
    return Course(folder.resolve())
