"""Feedback pages in one zip, named as the LMS that the work came from expects them."""

from pathlib import Path

from glmcourse.course import files, notebooks
from glmcourse.course.folder import Course
from glmcourse.gradebook import participants
from glmcourse.gradebook.database import open_gradebook
from glmcourse.lms.layouts import CANVAS_FEEDBACK
from glmcourse.lms.state import CollectState, Receipt


def write(course: Course, assignment: str, pages: dict[str, Path]) -> tuple[Path, list[str]]:
    """Returns the zip, and those whose page the LMS cannot take."""
    receipts = CollectState(course, assignment).receipts()
    with open_gradebook(course) as gradebook:
        holders = participants.holders(course, gradebook, assignment)
    members: dict[str, bytes] = {}
    left_out = []
    for student, page in pages.items():
        # An LMS passes a group's one file on to all its members.
        if own := _members(student, receipts.get(holders.get(student, student), Receipt()), page):
            members |= own
        else:
            left_out.append(student)
    path = course.folder("feedback") / f"{assignment}.zip"
    files.write(path, files.zipped(members))
    return path, left_out


def _members(student: str, receipt: Receipt, page: Path) -> dict[str, bytes]:
    content, name = page.read_bytes(), f"{page.stem}_feedback.html"
    if receipt.system == "Moodle":
        return {f"{label}/{name}": content for label in (receipt.label, *receipt.copies)}
    if receipt.system != "Canvas":
        return {f"{student}/{page.name}": content}
    # Canvas gives what comes back the name of the student's own file, so it must open as that.
    kind = Path(receipt.label).suffix.lower()
    if kind not in CANVAS_FEEDBACK or not receipt.order:  # typed text is no file of theirs
        return {}
    if kind == ".ipynb":
        return {receipt.label: _as_notebook(content.decode())}
    return {receipt.label: files.zipped({name: content}) if kind == ".zip" else content}


def _as_notebook(page: str) -> bytes:
    body = page[page.index("<main>") : page.rindex("</body>")]
    data = {"text/html": body, "text/plain": "Open this notebook in Jupyter to see the feedback."}
    cell = notebooks.new_cell("code", "# Your feedback is below. Do not run this cell.", "feedback")
    cell["outputs"] = [{"output_type": "display_data", "data": data, "metadata": {}}]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return notebooks.to_bytes(
        {"cells": [cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    )
