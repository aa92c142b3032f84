"""A download → submitted/<student>/<assignment>/. Safe to repeat and to kill; it loses nothing."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader import api

from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.words import some
from glmcourse.gradebook import deadlines, participants
from glmcourse.gradebook.database import open_gradebook
from glmcourse.gradebook.participants import Participant
from glmcourse.lms import archive, groups, layouts, roster
from glmcourse.lms.enrolment import Enrolment
from glmcourse.lms.groups import Groups
from glmcourse.lms.layouts import Download, LmsAttempt, Owner
from glmcourse.lms.moodle_due_dates import MoodleDueDates
from glmcourse.lms.roster import Person, Roster
from glmcourse.lms.submitted import Outcome, SubmittedFolders, unpack
from glmcourse.lms.worksheet import Worksheet
from glmcourse.submission.reading import TIMESTAMP

_HOW_TO_MATCH = {
    "Canvas": "Give the gradebook export from Canvas as --roster, and download without anonymity.",
    "Moodle": "Give this assignment's grading worksheet from Moodle as --roster.",
    "Blackboard": "Give a --roster with a column of usernames.",
    layouts.PLAIN: "Name each folder or notebook by an id on the roster: <id>/… or <id>.ipynb.",
}

Work = dict[tuple[str, ...], list[LmsAttempt]]
"""By the student, or by all members of the group: the attempts in order of time."""


@dataclass
class Collected:
    system: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By student; for a group, by its holder."""
    kept_earlier: bool = False
    """Whether any attempt was set aside."""
    groups: int = 0
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    absent: list[Person] = field(default_factory=list)
    untimed: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    """Those whom Canvas calls late, with no time."""
    drafts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def counts(self) -> str:
        return ", ".join(f"{n} {word}" for word, n in Counter(self.outcomes.values()).items())


def collect(
    course: Course,
    assignment: str,
    source: Path,
    roster_file: Path | None,
    groups_file: Path | None = None,
    *,
    replace: bool = False,
) -> Collected:
    """With `replace`, this download overrules whatever was collected before."""
    given = roster.read(roster_file) if roster_file else None
    listed = groups.read(groups_file) if groups_file else None
    inside = source.resolve()
    if course.root.is_relative_to(inside) or inside.is_relative_to(course.folder("submitted")):
        raise CourseError(f"{source} is the course's own. Name the download, or its folder.")
    with ExitStack() as stack:
        found = archive.entries(source, stack)
        for lock in (assignment, "roster"):
            stack.enter_context(course.lock(lock))
        collection = _Collection(course, stack.enter_context(open_gradebook(course)), assignment)
        if replace and given and given.worksheet:
            collection.forget_worksheet()
        if given:
            collection.enrolment.add(given)
        if listed is not None:
            collection.groups.take_file(listed)
        download = collection.recognise(found, stack)
        collection.submitted.detector.refuse_another(unpack(a).files for a in download.attempts)
        sheet = given.worksheet if given else None
        if sheet and listed is None:
            collection.take_groups(sheet, [attempt.owner for attempt in download.attempts])
        summary = Collected(download.system, notes=given.notes if given else [])
        if not (work := collection.match(download, summary)):
            example = f", such as {summary.unmatched[0]}," if summary.unmatched else ""
            raise CourseError(
                f"No file in {source}{example} belongs to a student, so nothing was collected. "
                + _HOW_TO_MATCH[download.system]
            )
        if sheet:
            collection.take_dates(sheet, work if download.system == "Moodle" else {})
        collection.save()
        collection.store(work, summary, replace)
        collection.keep_unmatched(download, summary.unmatched, replace)
        summary.notes += collection.advice(download, given, summary)
    return summary


def add_roster(course: Course, assignment: str, roster_file: Path) -> None:
    given = roster.read(roster_file)
    with course.lock(assignment), course.lock("roster"), open_gradebook(course) as gradebook:
        collection = _Collection(course, gradebook, assignment)
        collection.enrolment.add(given)
        if sheet := given.worksheet:
            if not collection.groups.exist:
                collection.take_groups(sheet, [])
            numbers = {person.participant for person in given.people}
            folders = collection.moodle_folders()
            if folders and not any(
                o.key in numbers or collection.groups.named(o.name) for o in folders
            ):
                raise CourseError(
                    f"{roster_file} lists none of the participants of {assignment}. "
                    "Download that assignment's own worksheet."
                )
            collection.take_dates(sheet, {})
        collection.save()


class _Collection:
    """What is known of the class during one collection. Nothing is written before `save`."""

    def __init__(self, course: Course, gradebook: api.Gradebook, assignment: str) -> None:
        self._course, self._gradebook, self._assignment = course, gradebook, assignment
        self.submitted = SubmittedFolders(course, assignment)
        self.enrolment = Enrolment(course, gradebook, assignment)
        self._known = participants.read(gradebook, assignment)
        self.groups = Groups(self._known, self.enrolment)
        self._due_dates = MoodleDueDates(course, gradebook, assignment)
        self._overruled: list[str] = []

    def forget_worksheet(self) -> None:
        """It may have been another assignment's, with other dates and groups."""
        self.enrolment.forget_worksheet()
        self._known.clear()
        self.groups = Groups(self._known, self.enrolment)

    def recognise(self, found: list[archive.ArchiveEntry], closing: ExitStack) -> Download:
        def knows(key: str) -> str | None:
            return self.enrolment.find(key) or self.groups.named(key)

        names = [self._assignment, *self._course.assignments()]
        return layouts.recognise(found, names, knows, self.groups.is_canvas_name, closing)

    def moodle_folders(self) -> list[Owner]:
        """Of the work collected so far."""
        receipts = self.submitted.receipts.values()
        return [layouts.moodle_owner(r.label) for r in receipts if r.system == "Moodle"]

    def take_groups(self, sheet: Worksheet, owners: list[Owner]) -> None:
        folders = [owner for owner in owners if owner.system == "Moodle"]
        self.groups.take_worksheet(sheet, self.moodle_folders() + folders)

    def match(self, download: Download, summary: Collected) -> Work:
        by_owner: dict[tuple[str, ...], dict[str, list[LmsAttempt]]] = {}
        strays = list(download.strays)
        for attempt in download.attempts:
            if not (students := tuple(self.groups.whose(attempt.owner))):
                strays += attempt.entries
                continue
            member = attempt.owner.key if len(students) > 1 else ""  # each may hand in a copy
            own = by_owner.setdefault(students, {}).setdefault(member, [])
            if own and download.system == layouts.PLAIN:
                own[0].entries += attempt.entries  # under two of their ids
            else:
                own.append(attempt)
        summary.unmatched = sorted(entry.name for entry in strays if not entry.refusal)
        summary.refused = [f"{entry.name}: {entry.refusal}" for entry in strays if entry.refusal]
        return {
            students: _one_copy(self.groups.of(students[0]), list(copies.values()))
            for students, copies in by_owner.items()
        }

    def take_dates(self, sheet: Worksheet, work: Work) -> None:
        """`work` came with this sheet. Any other sheet tells of other attempts than these."""
        attempts = {student: own[-1] for students, own in work.items() for student in students}
        for row in sheet.rows:
            number = sheet.participant(row)
            if not (student := self.enrolment.participant(number)):
                continue
            participant = self._known.setdefault(student, Participant())
            handed_in, due = sheet.dates(row)
            if due and self._due_dates.is_overruled(number, due):
                self._overruled.append(student)
            elif due:
                self._due_dates.add(number, due)
                due = self.submitted.clock.utc(due)
                # Never earlier, or collecting an old download again would undo an extension.
                participant.due = max(due, participant.due or due)
            if attempt := attempts.get(student):
                attempt.draft = sheet.is_draft(row)
                if handed_in:
                    attempt.time, attempt.order = handed_in, handed_in.isoformat()

    def save(self) -> None:
        self._due_dates.save()
        participants.write(self._gradebook, self._assignment, self._known)
        self.enrolment.save()
        self._refile()
        deadlines.apply_penalties(self._course, self._gradebook, self._assignment)

    def store(self, work: Work, summary: Collected, replace: bool) -> None:
        submitted, holders = self.submitted, {students: self._holder(students) for students in work}
        for students, attempts in work.items():
            holder, latest = holders[students], attempts[-1]
            group = self.groups.of(holder)
            outcome = summary.outcomes[holder] = submitted.put(holder, attempts, group, replace)
            summary.kept_earlier |= len(attempts) > 1 or outcome in ("replaced", "older")
            summary.groups += bool(group)
            if outcome == "older":
                continue
            if not (submitted.folder(holder) / TIMESTAMP).exists():
                summary.untimed.append(holder)
                summary.late += [holder] * latest.late
            if outcome != "unchanged" or latest.time:  # or no worksheet has said anything new
                for student in students:
                    self._known.setdefault(student, Participant()).draft = latest.draft
            summary.drafts += students * latest.draft
        participants.write(self._gradebook, self._assignment, self._known)
        self._gradebook.db.commit()
        summary.refused += submitted.refused
        if replace:
            self._withdraw_others(summary)
        present = set(self._course.submitters(self._assignment))
        present.update(*(self.groups.members(self.groups.of(holder)) for holder in set(present)))
        people = Enrolment(self._course, self._gradebook, self._assignment).people
        summary.absent = [people[student] for student in sorted(people.keys() - present)]

    def keep_unmatched(self, download: Download, names: list[str], replace: bool) -> None:
        """With those of earlier downloads that are still nobody's."""
        state = self.submitted.state
        seen = {entry.name for attempt in download.attempts for entry in attempt.entries}
        earlier = set() if replace else set(state.unmatched()) - seen
        state.keep_unmatched(sorted(earlier | set(names)))

    def advice(self, download: Download, given: Roster | None, summary: Collected) -> list[str]:
        notes = []
        if download.system == "Moodle" and not (given or self.enrolment.roster.worksheet):
            notes.append(f"Students go by participant numbers. {_HOW_TO_MATCH['Moodle']}")
        if download.system == "Canvas" and not self.groups.exist and summary.absent:
            owners = [attempt.owner for attempt in download.attempts]
            if 2 * sum(map(self.enrolment.has_other_name, owners)) > len(owners):
                notes.append("The files do not have the students' names. For groups, add --groups.")
        own_dates = deadlines.own_due_dates(self._gradebook, self._assignment)
        if longer := [s for s, p in self._known.items() if p.due and p.due == own_dates.get(s)]:
            notes.append(f"Moodle gives these more time, which counts here too: {some(longer)}.")
        if self._overruled:
            notes.append(f"`--extend` has replaced Moodle's date for {some(self._overruled)}.")
        if len(summary.untimed) < len(summary.outcomes) and download.system != layouts.PLAIN:
            notes.append(f"Times were read as being in {self.submitted.clock.name}.")
        return notes

    def _holder(self, students: tuple[str, ...]) -> str:
        holders = [student for student in students if self.submitted.folder(student).is_dir()]
        if len(holders) > 1:
            folders = [str(self._course.shown(self.submitted.folder(holder))) for holder in holders]
            raise CourseError(
                f"{self.groups.of(holders[0])} can have one submission, but has "
                f"{' and '.join(folders)}. Move all but one of these away, and collect again."
            )
        return next(iter(holders), students[0])

    def _refile(self) -> None:
        """Work moves, with its marks, when a roster or a change of groups shows whose it is."""
        for old, receipt in list(self.submitted.receipts.items()):
            folder = layouts.moodle_owner(receipt.label if receipt.system == "Moodle" else "")
            members = self.groups.members(self.groups.named(folder.name) or receipt.group)
            unnamed = old == roster.participant_id(receipt.key)
            if members and old not in members:
                new = min(members, key=lambda member: self.submitted.folder(member).exists())
            elif unnamed and not members and self.groups.is_participants(folder):
                new = self.enrolment.participant(receipt.key) or old
            else:
                continue
            if new != old:
                self.submitted.move(self._gradebook, old, new, same_person=unnamed)

    def _withdraw_others(self, summary: Collected) -> None:
        others = [s for s in self._course.submitters(self._assignment) if s not in summary.outcomes]
        scored = [s for s in others if not self.submitted.withdraw(self._gradebook, s)]
        summary.kept_earlier |= len(scored) < len(others)
        if scored:
            summary.notes.append(f"Not in this download, but scored and so kept: {some(scored)}.")


def _one_copy(group: str, copies: list[list[LmsAttempt]]) -> list[LmsAttempt]:
    """Several members may hand in for a group, as long as it is the same work."""
    if len(copies) == 1:
        return copies[0]
    unpacked = [unpack(attempts[-1]).files for attempts in copies]
    stamps = [content.pop(TIMESTAMP, b"") for content in unpacked]
    labels = [attempts[-1].label for attempts in copies]
    if len({frozenset(content.values()) for content in unpacked}) > 1:
        raise CourseError(
            f"The members of {group} handed in different work: {some(labels)}. "
            "Remove all but one from the download, or correct the groups."
        )
    first = min(range(len(copies)), key=lambda index: (copies[index][-1].order, stamps[index]))
    copies[first][-1].copies = labels[:first] + labels[first + 1 :]
    return copies[first]
