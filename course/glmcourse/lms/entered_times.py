"""Times of handing in and extensions, for many students at once."""

import datetime as dt
from pathlib import Path
from typing import NamedTuple

from nbgrader import api

from glmcourse.course import files
from glmcourse.course.clock import Clock, stamp
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.words import some
from glmcourse.gradebook import deadlines, participants
from glmcourse.lms import dates, roster
from glmcourse.lms.enrolment import Enrolment
from glmcourse.lms.moodle_due_dates import MoodleDueDates
from glmcourse.lms.roster import Person
from glmcourse.submission.reading import TIMESTAMP

# Headers as `roster.listing` has them.
_HANDED_IN = ["handedin", "submitted", "submittedat", "submissiontime", "timestamp"]
_EXTENSION = ["extension", "extend", "until", "due", "duedate", "deadline"]
_NOTHING = {"", "-", "n/a", "na", "nan", "nat"}


class EnteredTime(NamedTuple):
    """What a TA says of one student. Times are in UTC."""

    where: str
    """The line of the file, for messages."""
    person: Person
    handed_in: dt.datetime | None
    extend: bool
    until: dt.datetime | None
    """None takes an extension back."""


def read(path: Path, clock: Clock, day_first: bool | None) -> list[EnteredTime]:
    rows = roster.listing(path, _HANDED_IN + _EXTENSION, "`handed in` or `extension`")
    texts = [(_cell(row.cells, _HANDED_IN), _cell(row.cells, _EXTENSION)) for row in rows]
    if not any(map(any, texts)):
        raise CourseError(f"{path} holds no times. Is it the right file?")
    for row, (time, until) in zip(rows, texts, strict=True):
        if time and until and time == row.cells.get("timestamp"):  # as a request form saves it
            raise CourseError(
                f"{row.where}: `timestamp` could be when the work was handed in, or when the "
                "extension was asked for. Rename that column `handed in`, or delete it."
            )
    if day_first is None:
        day_first = dates.is_day_first(text for pair in texts for text in pair)

    def moment(where: str, text: str, deadline: bool) -> dt.datetime | None:
        if text.casefold() in ("", "none"):
            return None
        try:
            found = dates.parse(text, deadline=deadline, day_first=day_first)
        except ValueError as error:
            raise CourseError(f"{where}: {text!r} {error}.") from None
        if deadline and (found.hour, found.minute) == (0, 0):  # as a spreadsheet writes a day
            raise CourseError(
                f"{where}: {text!r} could mean the start or the end of that day. "
                "Write the day alone, or a time such as 23:59."
            )
        return clock.utc(found)

    return [
        EnteredTime(
            where, person, moment(where, time, False), bool(until), moment(where, until, True)
        )
        for (where, person, _), (time, until) in zip(rows, texts, strict=True)
        if time or until
    ]


def enter(
    course: Course, gradebook: api.Gradebook, assignment: str, entries: list[EnteredTime]
) -> tuple[dict[str, dt.datetime], list[str]]:
    """All of them or none. Returns the times of handing in, and the ids that were new."""
    enrolment = Enrolment(course, gradebook, assignment)
    known, holders = set(enrolment.people), participants.holders(course, gradebook, assignment)
    handed_in: dict[str, dt.datetime] = {}
    until: dict[str, dt.datetime | None] = {}
    for entry in entries:
        student = enrolment.listed(entry.person, entry.where)
        holder, time = holders.get(student, student), entry.handed_in
        if (time and handed_in.setdefault(holder, time) != time) or (
            entry.extend and until.setdefault(student, entry.until) != entry.until
        ):
            raise CourseError(
                f"{entry.where}: an earlier line has another time for {student} or their group. "
                "Keep one."
            )
    if absent := [s for s in handed_in if not course.submitted(s, assignment).is_dir()]:
        raise CourseError(
            f"Nothing of {assignment} has been collected from {some(absent)}. Collect it."
        )
    from_moodle = MoodleDueDates(course, gradebook, assignment)
    for student, due in until.items():
        deadlines.extend(gradebook, assignment, student, due)
        from_moodle.overrule(enrolment.people[student].participant)
    from_moodle.save()
    enrolment.save()
    for student, time in handed_in.items():
        files.write(course.submitted(student, assignment) / TIMESTAMP, stamp(time))
    return handed_in, sorted(enrolment.people.keys() - known)


def _cell(cells: dict[str, str], headers: list[str]) -> str:
    text = next((cells[header] for header in headers if header in cells), "")
    return "" if text.casefold() in _NOTHING else text
