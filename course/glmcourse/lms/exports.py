"""Standings as a spreadsheet: a plain one, or one that Canvas or Moodle takes back."""

import re
from dataclasses import dataclass, field

from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.words import points, some
from glmcourse.gradebook.database import open_gradebook
from glmcourse.grading.standing import Standings
from glmcourse.lms import tables
from glmcourse.lms.enrolment import Enrolment
from glmcourse.lms.state import CollectState
from glmcourse.lms.tables import Value

_DRAFT = "A draft, never submitted."


@dataclass
class Spreadsheet:
    header: list[str]
    rows: list[list[Value]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For the TA."""


def plain(classes: list[Standings], by_exercise: bool) -> Spreadsheet:
    header = ["student_id", "name", "assignment", "status", "score", "max_score", "late_penalty"]
    everyone = [s for each in classes for s in each.students]
    grouped = any(s.group for s in everyone)
    banked = any(s.timing.slip_days_left is not None for s in everyone)
    header += ["note", *["group"] * grouped, *["slip_days_used", "slip_days_left"] * banked]
    prefixed = len(classes) > 1
    columns = [(c.assignment, item.name) for c in classes for item in c.items if by_exercise]
    sheet = Spreadsheet([*header, *(f"{a}/{name}" if prefixed else name for a, name in columns)])
    for each in classes:
        for s in each.students:
            marks = {(each.assignment, m.item.name): m.score for m in s.marks if not m.unmarked}
            row: list[Value] = [s.student, s.name, each.assignment, s.status]
            row += [s.score, each.max_score, s.timing.penalty if s.scored else None]
            row.append(f"{s.note} {_DRAFT * s.draft}".strip())
            if grouped:
                row.append(s.group.name if s.group else "")
            if banked:
                row += [s.timing.slip_days if s.scored else None, s.timing.slip_days_left]
            sheet.rows.append([*row, *map(marks.get, columns)])
    return sheet


def canvas(course: Course, classes: list[Standings], column: str | None) -> Spreadsheet:
    """Only our own columns, so that an upload cannot undo what was marked in Canvas meanwhile."""
    enrolment = _enrolment(course, classes[0].assignment)
    people = [person for _, person in sorted(enrolment.people.items()) if person.canvas_id]
    listed = {person.id for person in people}
    sheet = Spreadsheet(["Student", "ID", "Section"], [["Points Possible", None, None]])
    for person in people:
        name = ", ".join(filter(None, (person.last_name, person.first_name)))
        sheet.rows.append([name or person.id, person.canvas_id, person.section])
    for each in classes:
        _note_left_out(each, listed, "the Canvas gradebook export", sheet)
        header = _column(course, each.assignment, list(enrolment.roster.columns), column, sheet)
        out_of = enrolment.roster.columns.get(header) or each.max_score
        scores = _scaled(each, out_of, sheet)
        excused = set(enrolment.roster.excused.get(header, ()))
        sheet.header.append(header)
        sheet.rows[0].append(out_of)
        for person, row in zip(people, sheet.rows[1:], strict=True):
            row.append("EX" if person.canvas_id in excused else scores.get(person.id))
        if kept := [p.id for p in people if p.canvas_id in excused and p.id in scores]:
            sheet.notes.append(f"Excused in Canvas, and left so despite a score: {some(kept)}.")
    return sheet


def moodle(course: Course, each: Standings) -> Spreadsheet:
    enrolment = _enrolment(course, each.assignment)
    if not (worksheet := enrolment.roster.worksheet):
        raise CourseError(
            "Moodle takes back only its own grading worksheet. Download it from the assignment's "
            "page, and give it as --roster."
        )
    if not (columns := worksheet.grade_columns()):
        raise CourseError(
            "The worksheet has no maximum grade. Set the assignment to be graded in points, "
            "download its worksheet again, and give it as --roster."
        )
    grade, maximum = columns
    width = worksheet.upload_width()
    sheet = Spreadsheet(worksheet.header[:width])
    listed = [enrolment.participant(worksheet.participant(row)) or "" for row in worksheet.rows]
    _note_left_out(each, set(listed), "the grading worksheet", sheet)
    out_of = tables.number(worksheet.rows[-1][maximum]) or each.max_score
    scores = _scaled(each, out_of, sheet)
    if capped := [student for student, score in scores.items() if round(score, 2) > out_of]:
        sheet.notes.append(f"Moodle takes nothing over {points(out_of)}. Capped: {some(capped)}.")
    for student, row in zip(listed, worksheet.rows, strict=True):
        score = min(scores[student], out_of) if student in scores else None
        sheet.rows.append([*row[:grade], score, *row[grade + 1 : width]])
    return sheet


def _enrolment(course: Course, assignment: str) -> Enrolment:
    with open_gradebook(course) as gradebook:
        return Enrolment(course, gradebook, assignment)


def _note_left_out(each: Standings, listed: set[str], roster: str, sheet: Spreadsheet) -> None:
    scored = [standing.student for standing in each.scored()]
    if left_out := [student for student in scored if student not in listed]:
        if len(left_out) == len(scored):
            raise CourseError(
                f"The LMS's ids of the students of {each.assignment} are not known. "
                f"Give {roster} as --roster."
            )
        sheet.notes.append(
            f"Scored, but left out since they are not in {roster}: {some(left_out)}."
        )


def _scaled(each: Standings, out_of: float, sheet: Spreadsheet) -> dict[str, float]:
    """The LMS would take 40 points as 40 of its own maximum."""
    factor = out_of / each.max_score if each.max_score else 1
    if factor != 1:
        sheet.notes.append(
            f"{each.assignment} is out of {points(each.max_score)} here and of {points(out_of)} "
            "in the LMS, so the scores were scaled."
        )
    return {s.student: s.score * factor for s in each.students if s.score is not None}


def _column(
    course: Course, assignment: str, known: list[str], chosen: str | None, sheet: Spreadsheet
) -> str:
    """The column whose title starts as the assignment's name does: "PS 1: …" for ps1_…."""
    state = CollectState(course, assignment)
    titles = {header: header.rpartition(" (")[0] for header in known}
    if chosen:
        matches = [header for header, title in titles.items() if chosen in (header, title)]
        if known and not matches:
            raise CourseError(f"Canvas has no column {chosen!r}. It has: {'; '.join(known)}.")
    elif remembered := state.column():
        number = remembered.rpartition(" (")[2]  # the id outlasts a change of title
        same = (h for h in known if h.endswith(f" ({number}") or titles[h] == remembered)
        return next(same, remembered)
    else:
        own, short = _words(assignment), _words(assignment.partition("_")[0])
        matches = [header for header, title in titles.items() if _words(title) == own]
        matches = matches or [h for h, t in titles.items() if _words(t)[: len(short)] == short]
    if len(matches) > 1:
        raise CourseError(
            f"{assignment} could be any of these in Canvas: {'; '.join(matches)}. "
            "Choose one with --column."
        )
    header = next(iter(matches), chosen or assignment)
    if chosen:
        state.keep_column(header)
    elif matches:
        sheet.notes.append(f"{assignment} goes into the Canvas column {header}.")
    else:
        sheet.notes.append(
            f"No Canvas column is known for {assignment}, so Canvas will offer to make one. To "
            "fill an existing one, name it with --column."
        )
    return header


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[1-9]\d*", title.casefold())
