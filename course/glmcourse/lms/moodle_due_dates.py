"""Each due date that Moodle's worksheets have given, and whether staff have overruled it."""

import datetime as dt

from nbgrader import api

from glmcourse.course.folder import Course
from glmcourse.gradebook import deadlines
from glmcourse.lms.state import CollectState, DueDates


class MoodleDueDates:
    """By participant's number and as the worksheet writes them, since ids and zones can change."""

    def __init__(self, course: Course, gradebook: api.Gradebook, assignment: str) -> None:
        self._state = CollectState(course, assignment)
        self._overruled = self._state.due_dates() or self._of_kept_worksheet(gradebook, assignment)

    def add(self, participant: str, due: dt.datetime) -> None:
        self._overruled.setdefault(participant, {}).setdefault(due.isoformat(), False)

    def is_overruled(self, participant: str, due: dt.datetime) -> bool:
        return self._overruled.get(participant, {}).get(due.isoformat(), False)

    def overrule(self, participant: str) -> None:
        """All their dates so far. One that Moodle gives later is a new decision, and counts."""
        if dates := self._overruled.get(participant):
            self._overruled[participant] = dict.fromkeys(dates, True)

    def save(self) -> None:
        if self._overruled:
            self._state.keep_due_dates(self._overruled)

    def _of_kept_worksheet(self, gradebook: api.Gradebook, assignment: str) -> DueDates:
        """Up to version 1.3.0, an extension given here was the only record of an overruling."""
        roster, extended = self._state.roster(), deadlines.extensions(gradebook, assignment)
        if not (sheet := roster.worksheet):
            return {}
        overruled = {person.participant for person in roster.people if person.id in extended}
        dates = {sheet.participant(row): sheet.dates(row)[1] for row in sheet.rows}
        return {n: {due.isoformat(): n in overruled} for n, due in dates.items() if due}
