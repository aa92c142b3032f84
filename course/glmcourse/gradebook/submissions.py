"""Whose a submission is in the gradebook. The caller commits each change."""

import datetime as dt

import sqlalchemy as sa
from nbgrader import api

from glmcourse.gradebook.database import RESULTS, WORK


def has_score(gradebook: api.Gradebook, assignment: str, student: str) -> bool:
    submission = _find(gradebook, assignment, student)
    return bool(submission and submission.notebooks)


def set_extension(
    gradebook: api.Gradebook, assignment: str, student: str, extension: dt.timedelta | None
) -> None:
    """nbgrader keeps it with the submission, so one without notebooks may be made to hold it."""
    db = gradebook.db
    if submission := _find(gradebook, assignment, student):
        submission.extension = extension or None
        if not (extension or submission.notebooks):
            db.delete(submission)  # formgrader would list it as handed in
    elif extension:
        key = {"assignment_id": gradebook.find_assignment(assignment).id, "student_id": student}
        db.add(api.SubmittedAssignment(**key, extension=extension))
    db.flush()


def transfer(gradebook: api.Gradebook, assignment: str, old: str, new: str) -> None:
    """The result and the marks of `old` replace those of `new`. Extensions stay where they are."""
    db, source = gradebook.db, _find(gradebook, assignment, old)
    if source and source.notebooks:
        extension, replaced = source.extension, _find(gradebook, assignment, new)
        source.extension = replaced and replaced.extension
        if replaced:
            db.delete(replaced)
            db.flush()
        source.student_id = new
        db.flush()
        set_extension(gradebook, assignment, old, extension)
    for table in (RESULTS, WORK):
        own = {"assignment": assignment, "student": old}
        if db.execute(sa.select(table).filter_by(**own)).first():
            db.execute(sa.delete(table).filter_by(assignment=assignment, student=new))
            db.execute(sa.update(table).filter_by(**own).values(student=new))


def discard(gradebook: api.Gradebook, assignment: str, student: str) -> None:
    """Remove their result and marks. An extension stays."""
    db = gradebook.db
    if submission := _find(gradebook, assignment, student):
        extension = submission.extension
        db.delete(submission)
        db.flush()
        set_extension(gradebook, assignment, student, extension)
    for table in (RESULTS, WORK):
        db.execute(sa.delete(table).filter_by(assignment=assignment, student=student))


def _find(
    gradebook: api.Gradebook, assignment: str, student: str
) -> api.SubmittedAssignment | None:
    rows = gradebook.db.query(api.SubmittedAssignment).filter_by(student_id=student)
    return rows.join(api.Assignment).filter_by(name=assignment).one_or_none()
