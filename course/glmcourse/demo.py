"""A term in miniature, with a class made up from one assignment's own solutions."""

import itertools
import shutil
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.table import Table

from glmcourse import hidden
from glmcourse.assignment.handout import Handout, rows
from glmcourse.authoring import release, samples, scaffold
from glmcourse.authoring.content import RECORD
from glmcourse.course import files, notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import CONFIG, Course
from glmcourse.course.words import points
from glmcourse.grading import batch, pool, standing
from glmcourse.grading.standing import Standings
from glmcourse.lms import exports, tables
from glmcourse.lms.collecting import collect
from glmcourse.reports import feedback, report
from glmcourse.sandbox import confine

DOWNLOAD, ROSTER, GRADES = "submissions.zip", "roster.csv", "grades.csv"

_MARKER = ".glmcourse-demo"
_MADE = {CONFIG, DOWNLOAD, ROSTER, GRADES, ".gitignore", ".glmcourse", "gradebook.db"}
_MADE |= {RECORD, "source", "course", "release", "submitted", "autograded", "feedback", "reports"}
_FIRST_ID = 1001
_WRITTEN = r"This is sample answer {}, for trying out marking. Maths is shown too: $\theta^\top x$."


def run(folder: Path, track: batch.Track) -> None:
    course = fresh_course(folder)
    name = course.assignment("ps1")
    print(f"Made a course in {folder}, and will take {name} through a term.")
    if reason := confine.unavailable():
        print(f"Code cannot be confined here: {reason}. The demo's own samples run unconfined.")
    release.release(course, [name])
    handout = Handout.make(course, name)
    work = _sample_class(course, handout)
    _write_download(course, handout, list(work.values()))
    collected = collect(course, name, course.root / DOWNLOAD, course.root / ROSTER)
    print(f"Released it, and collected {len(collected.outcomes)} samples from a Canvas zip.")
    with pool.local(min(pool.processors(), 4)) as workers:
        summary = batch.grade_class(
            course, name, workers, force=False, confined=not reason, track=track
        )
    if summary.failed:
        raise CourseError(f"The demo could not be graded: {' '.join(summary.problems.values())}")
    standings = standing.read(course, name)
    pages = feedback.write_all(course, standings)
    overview = report.write(course, standings)
    sheet = exports.plain([standings], by_exercise=True)
    tables.write(course.root / GRADES, sheet.header, sheet.rows)
    (folder / _MARKER).touch()

    Console().print(_table(standings, list(work)))
    with_hints = standings.students[list(work).index("typical mistakes")].student
    shown = {
        "the class report": overview,
        "a student's feedback": pages[with_hints],
        "the grades": course.root / GRADES,
        "what students get": course.release / name / f"{handout.name}.ipynb",
    }
    print("Open next:")
    for what, path in shown.items():
        print(f"  {what:<22}{folder / path.relative_to(course.root)}")
    print(f"To mark the written answers, run `glmcourse mark {name}` in {folder}.")


def fresh_course(folder: Path) -> Course:
    """An earlier demo makes way. Whatever else was put beside it stays where it is."""
    marker = folder / _MARKER
    if not marker.is_file():
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise CourseError(f"{folder} holds something other than a demo. Name a new folder.")
        files.write(marker, b"`glmcourse demo` made this folder, and may start it afresh.\n")
    earlier = [folder / name for name in _MADE if (folder / name).exists()]
    paths = (path for top in earlier for path in (top, *top.rglob("*")))
    changed = any(path.lstat().st_ctime_ns > marker.stat().st_mtime_ns for path in paths)
    aside = folder / ".earlier" / files.time_tag()
    for path in earlier:
        aside.mkdir(parents=True, exist_ok=True)
        path.rename(aside / path.name)
    if changed:
        print(f"The earlier demo had been worked in, so it is kept in {aside}.")
    elif earlier:
        shutil.rmtree(aside)
        with suppress(OSError):
            aside.parent.rmdir()
    draft = folder / f"{_MARKER}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    for path in scaffold.create(draft).root.iterdir():
        path.rename(folder / path.name)
    draft.rmdir()
    return Course(folder.resolve())


def _sample_class(course: Course, handout: Handout) -> dict[str, bytes | None]:
    """What each student hands in, by a description of it."""
    table = rows(handout.release)
    questions, numbers = [row.name for row in table if row.written], itertools.count(1)
    exercises = hidden.declared(course.exercises, handout.assignment)
    coded = [exercises[row.name] for row in table if row.name in exercises]

    def solved_but(answers: dict[str, str | None]) -> notebooks.Notebook:
        written = dict.fromkeys(questions, _WRITTEN.format(next(numbers)))
        return samples.submission(handout, {**written, **answers})

    def mistaken(step: int, which: int) -> notebooks.Notebook:
        wrong = (e for e in coded[::step] if e.mistakes)
        return solved_but({e.name: samples.source_of(e.mistakes[which][0], e.name) for e in wrong})

    other = {e.name: samples.source_of(e.alternatives[0], e.name) for e in coded if e.alternatives}
    damaged = solved_but({})
    cells = damaged["cells"]
    cells.remove(next(filter(notebooks.is_test, cells)))
    cells.append(next(filter(notebooks.is_answer, handout.release["cells"])) | {"id": "pasted"})
    made = {
        "all right": solved_but({}),
        "right, written differently": solved_but({**other}),
        "first half only": solved_but(dict.fromkeys(row.name for row in table[len(table) // 2 :])),
        "typical mistakes": mistaken(4, 0),
        "more of the same mistakes": mistaken(2, 0),
        "other mistakes": mistaken(3, -1),
        "blank": handout.release,
        "right, in a damaged notebook": damaged,
    }
    work: dict[str, bytes | None] = {label: notebooks.to_bytes(n) for label, n in made.items()}
    return work | {"an upload that was cut off": handout.notebook_bytes()[:900], "nothing": None}


def _write_download(course: Course, handout: Handout, work: list[bytes | None]) -> None:
    """As Canvas gives them: the zip of submissions, and the gradebook export."""
    total, members = sum(row.points for row in rows(handout.release)), {}
    roster: list[list[tables.Value]] = [["    Points Possible", "", "", total]]
    for user, content in enumerate(work, _FIRST_ID):
        number = f"{user - _FIRST_ID + 1:02}"
        roster.append([f"{number}, Student", str(user), "Section 1", ""])
        if content is not None:
            members[f"{number}student_{user}_7{user}_{handout.name}.ipynb"] = content
    files.write(course.root / DOWNLOAD, files.zipped(members))
    header = ["Student", "ID", "Section", f"{handout.assignment} (501)"]
    tables.write(course.root / ROSTER, header, roster)


def _table(standings: Standings, descriptions: list[str]) -> Table:
    automatic = sum(item.max_score for item in standings.items if not item.manual)
    table = Table("Student", "Handed in", "Autograded", "Notes", box=None, padding=(0, 1))
    table.columns[2].justify = "right"
    for s, description in zip(standings.students, descriptions, strict=True):
        hints = sum(bool(verdict.hint) for mark in s.marks for verdict in mark.verdicts)
        notes = ["repaired"] * bool(s.repairs) + [f"{hints} with a hint"] * bool(hints)
        notes += {"graded": [], "needs_manual": ["to mark"]}.get(s.status, [s.status])
        score = f"{points(s.earned)} / {points(automatic)}" if s.scored else "–"
        table.add_row(s.name, description, score, ", ".join(notes))
    return table
