"""Who is in the class, from the gradebook and the rosters, and whom a download's id means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa
from nbgrader import api

from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.lms.layouts import PLAIN, Owner
from glmcourse.lms.roster import Person, Roster, is_usable_id, loosely, participant_id
from glmcourse.lms.state import CollectState


class _Index:
    """Finds the one student that an id means: exactly if possible, and otherwise loosely."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)
        for key, student in pairs:
            self.add(key, student)

    def add(self, key: str, student: str) -> None:
        if key:
            self._exact[key].add(student)
            self._loose[loosely(key)].add(student)

    def find(self, key: str) -> str | None:
        found = self._exact.get(key) or self._loose.get(loosely(key), set())
        return next(iter(found)) if key and len(found) == 1 else None


class Enrolment:
    """Hold `course.lock("roster")` from making one until it is saved."""

    def __init__(self, course: Course, gradebook: api.Gradebook, assignment: str) -> None:
        self._gradebook, self._state = gradebook, CollectState(course, assignment)
        self.roster = self._state.roster()
        listed = {person.id: person for person in self.roster.people}
        self.people = {
            row.id: replace(
                listed.get(row.id, Person(row.id)),
                first_name=row.first_name or "",
                last_name=row.last_name or "",
                email=row.email or "",
                canvas_id=row.lms_user_id or "",
            )
            for row in gradebook.db.execute(sa.select(api.Student.__table__))
        }
        for student in course.submitters(assignment):
            self.people.setdefault(student, Person(student))
        self._listed = listed.keys() & self.people.keys()
        self._just_given = False
        self._index()

    def add(self, roster: Roster) -> None:
        """Someone already known by any of their ids keeps the id that they have."""
        own = {person.id for person in roster.people}
        for new in roster.people:
            student = self._known_as(new, own)
            old = self.people.get(student, Person(student))
            given = {name: value for name, value in vars(new).items() if value}
            given.update(id=student, aliases=list(dict.fromkeys(old.aliases + new.aliases)))
            self.people[student] = replace(old, **given)
            self._listed.add(student)
        kept, sheet = self.roster, roster.worksheet
        if sheet and kept.worksheet and kept.worksheet.header == sheet.header:
            # One sheet for each group: they are filled in as one.
            rows = {sheet.participant(row): row for row in kept.worksheet.rows + sheet.rows}
            sheet = replace(sheet, rows=list(rows.values()))
        kept.worksheet = sheet or kept.worksheet
        if roster.columns:
            others = {h: [i for i in ids if i not in own] for h, ids in kept.excused.items()}
            kept.columns = roster.columns
            kept.excused = {h: others.get(h, []) + roster.excused.get(h, []) for h in kept.columns}
        self._just_given = True
        self._index()

    def forget_worksheet(self) -> None:
        self.roster.worksheet = None
        for person in self.people.values():
            person.participant = ""

    def find(self, key: str) -> str | None:
        """By any id but those that belong to Canvas or Moodle."""
        return self._by_id.find(key) or self._by_alias.find(key)

    def listed(self, person: Person, where: str) -> str:
        """The student whom a TA names, who is enrolled now if the class is open."""
        keys = person.aliases or [person.id]
        student = self._by_canvas_id.find(person.canvas_id)
        if not student and person.canvas_id and self.is_open:
            student = self.match(Owner("Canvas", person.canvas_id))
        student = student or next(filter(None, map(self.find, keys)), None)
        student = student or self._by_canvas_id.find(person.id)
        if not (student := student or self.match(Owner(PLAIN, person.id))):
            raise CourseError(f"{where}: no student on the roster has the id {person.id!r}.")
        self._by_id.add(student, student)
        return student

    @property
    def is_open(self) -> bool:
        """With no roster, anyone who hands in is in the class."""
        return not self._listed

    def match(self, owner: Owner) -> str | None:
        """The student that a download means, who is enrolled now if the class is open."""
        if owner.system == "Canvas":
            student = self._by_canvas_id.find(owner.key) or self._unless_numbered(owner.key)
            new = owner.key if self.is_open else None
        elif owner.system == "Moodle":
            student = self._by_participant.find(owner.key) or self._if_name_agrees(owner)
            # Nothing but this assignment's worksheet can tell who a participant is.
            told = self._just_given or self.roster.worksheet
            new = None if told else participant_id(owner.key)
        else:
            student, new = self.find(owner.key), owner.key if self.is_open else None
        if student is None and new and is_usable_id(new):
            student = self.people.setdefault(new, Person(new, last_name=owner.name)).id
        if student and owner.system == "Canvas" and owner.key.isdecimal():
            self.people[student].canvas_id = owner.key
        return student

    def participant(self, number: str) -> str | None:
        return self._by_participant.find(number)

    def has_other_name(self, owner: Owner) -> bool:
        """Whether Canvas has named the file after someone else than its user: their group."""
        person = self.people.get(self._by_canvas_id.find(owner.key) or "")
        surname = "".join(re.findall(r"\w", person.last_name.lower())) if person else ""
        return surname not in "".join(re.findall(r"\w", owner.name))

    def save(self) -> None:
        db = self._gradebook.db
        rows = {row.id: row for row in db.query(api.Student)}
        for person in self.people.values():
            db.add(row := rows.get(person.id) or api.Student(id=person.id))
            row.first_name, row.last_name = person.first_name or None, person.last_name or None
            row.email, row.lms_user_id = person.email or None, person.canvas_id or None
        db.commit()
        self.roster.people = [self.people[student] for student in sorted(self._listed)]
        self._state.keep_roster(self.roster)

    def _index(self) -> None:
        people = self.people.values()
        self._by_id = _Index((p.id, p.id) for p in people)
        self._by_alias = _Index((alias, p.id) for p in people for alias in (*p.aliases, p.email))
        self._by_canvas_id = _Index((p.canvas_id, p.id) for p in people)
        self._by_participant = _Index((p.participant, p.id) for p in people)

    def _known_as(self, new: Person, own: set[str]) -> str:
        """Never an id among `own`, the roster's, that stands on another of its rows."""
        candidates = [self._by_canvas_id.find(new.canvas_id)]
        for key in (*new.aliases, new.id):
            student = self.find(key)
            other = self.people[student].canvas_id if student else ""
            # One person's student number may be another's Canvas id.
            clash = other and (new.canvas_id not in ("", other) or (key == other != new.id))
            candidates.append(None if clash else student)
        return next((s for s in candidates if s and (s == new.id or s not in own)), new.id)

    def _unless_numbered(self, key: str) -> str | None:
        """A plain roster's ids may be Canvas's, but not for one who has another Canvas id."""
        student = self._by_id.find(key)
        return student if student and not self.people[student].canvas_id else None

    def _if_name_agrees(self, owner: Owner) -> str | None:
        """A participant's number is not their id, so it could be someone else's by chance."""
        student = self._by_id.find(owner.key)
        agrees = student and _words(self.people[student].name) == _words(owner.name)
        return student if agrees else None


def _words(name: str) -> list[str]:
    return sorted(re.findall(r"\w+", re.sub(r"['’]", "", name).casefold()))
