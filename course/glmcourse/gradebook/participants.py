"""What an LMS or a groups file says of each student in one assignment.

A group's work is kept once, under the id of one member: its *holder*.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

import sqlalchemy as sa
from nbgrader import api

from glmcourse.course.folder import Course
from glmcourse.gradebook.database import PARTICIPANTS


@dataclass
class Participant:
    group_name: str = ""
    due: dt.datetime | None = None
    """Their own due date in the LMS, in UTC."""
    draft: bool = False
    """They uploaded work, but did not press the LMS's Submit button."""


class Group(NamedTuple):
    name: str
    members: list[str]
    """Those who get the holder's result, the holder included."""


def read(gradebook: api.Gradebook, assignment: str) -> dict[str, Participant]:
    query = sa.select(PARTICIPANTS).filter_by(assignment=assignment)
    rows = gradebook.db.execute(query.order_by(PARTICIPANTS.c.student))
    return {row.student: Participant(row.group_name, row.due, row.draft) for row in rows}


def write(gradebook: api.Gradebook, assignment: str, known: Mapping[str, Participant]) -> None:
    """Replace them all; the caller commits."""
    gradebook.db.execute(sa.delete(PARTICIPANTS).filter_by(assignment=assignment))
    rows = [
        {"assignment": assignment, "student": student, **asdict(participant)}
        for student, participant in known.items()
        if participant != Participant()
    ]
    if rows:
        gradebook.db.execute(sa.insert(PARTICIPANTS), rows)


def forget_due_date(gradebook: api.Gradebook, assignment: str, student: str) -> None:
    own = sa.update(PARTICIPANTS).filter_by(assignment=assignment, student=student)
    gradebook.db.execute(own.values(due=None))


def members(known: Mapping[str, Participant]) -> dict[str, list[str]]:
    """By the group's name, in order of id."""
    found = defaultdict(list)
    for student, participant in sorted(known.items()):
        if participant.group_name:
            found[participant.group_name].append(student)
    return dict(found)


def groups(course: Course, gradebook: api.Gradebook, assignment: str) -> dict[str, Group]:
    """The groups that have handed in, by holder. A member with work of their own keeps that."""
    found = {}
    for name, students in members(read(gradebook, assignment)).items():
        holder, *apart = [s for s in students if course.submitted(s, assignment).is_dir()] or [""]
        if holder:
            found[holder] = Group(name, [s for s in students if s not in apart])
    return found


def holders(course: Course, gradebook: api.Gradebook, assignment: str) -> dict[str, str]:
    """For each member of a group that has handed in, its holder."""
    found = groups(course, gradebook, assignment)
    return {member: holder for holder, group in found.items() for member in group.members}
