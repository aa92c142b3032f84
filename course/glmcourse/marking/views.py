"""What the page shows, as JSON. Each field named `html` has been through the allow-list."""

import statistics
from collections import Counter, defaultdict
from typing import Any

from glmcourse.course import markdown, notebooks
from glmcourse.gradebook import participants
from glmcourse.gradebook.marks import GradeRow, LoggedMark
from glmcourse.lms.enrolment import Enrolment
from glmcourse.marking.questions import Answer, OpenAssignment, Question, Questions
from glmcourse.marking.saving import REGRADED
from glmcourse.reports import work

Json = dict[str, Any]

_MOST_REMARKS = 200
_EXCERPT = 160


def progress(questions: Questions) -> list[Json]:
    """The written questions, and any test that has needed a TA."""
    counts, every = questions.marks.progress(), list(questions.by_name.values())
    listed = [asked for asked in every if asked.item.manual or asked.name in counts] or every[:1]
    return [
        {"name": asked.name, "title": asked.title, "left": left, "done": done}
        for asked in listed
        for left, done in [counts.get(asked.name, (0, 0))]
    ]


def question(asked: Question) -> Json:
    guide, item, stored = asked.guide, asked.item, asked.marks.rubric(asked.name)
    texts = {"prompt": item.question, "model": guide.model_answer}
    if item.task:
        texts = {"prompt": guide.model_answer, "model": ""}
    texts |= {"guide": guide.text, "advice": guide.advice}
    return {
        "name": asked.name,
        "title": asked.title,
        "manual": item.manual,
        "max": asked.max_score,
        "html": {name: markdown.render(text, item.attachments) for name, text in texts.items()},
        "items": [
            vars(each)
            | {"html": markdown.render(each.text), "noteHtml": markdown.render(each.note)}
            for each in asked.rubric().items
        ],
        "guideItems": list(map(vars, guide.items)),
        "guideChanged": bool(stored and stored[1] != guide.text),
    }


def answer(asked: Question, shown: Answer) -> Json:
    """If the same answer has been marked for someone else, that mark is offered as a start."""
    row, result = shown.rows[0], asked.result(shown.students[0])
    others = asked.same_answer(row) if row.score is None else []
    start = next((r for r in others if r.entry and not r.waiting and REGRADED not in r.remark), row)
    verdict = result.verdicts.get(asked.name)
    return {
        "question": asked.name,
        "students": shown.students,
        "version": shown.version,
        "html": _work(asked, row.student, with_tests=verdict is None),
        "verdict": verdict and {"kind": verdict.kind, "text": [verdict.message, verdict.hint]},
        "notices": result.notices,
        "score": row.score,
        "autoScore": row.auto_score,
        "extraCredit": row.extra_credit,
        "waiting": row.waiting,
        "marker": _marker(start),
        "fromSameAnswer": start is not row,
        "draft": _draft(start),
        "history": list(map(_logged, asked.marks.history(row))),
    }


def _work(asked: Question, student: str, with_tests: bool) -> str:
    """Plain nbgrader gives no verdict, so the tests' own output has to tell."""
    passages = asked.passages(student)
    if asked.item.task or any(passage.is_code for passage in passages):  # with their outputs
        section = asked.section(student)
        if cells := section and [
            cell for cell in section.cells if with_tests or not notebooks.is_test(cell)
        ]:
            return work.cells_html(cells)
    return work.passages_html(passages)


def _draft(row: GradeRow) -> Json:
    entry = row.entry
    return {
        "ticked": entry.ticked if entry else [],
        "adjustment": entry.adjustment if entry else row.score or 0.0,
        "remark": row.remark,
        "decided": row.score is not None,
    }


def _logged(entry: LoggedMark) -> Json:
    return {
        name: getattr(entry, name) for name in ("marker", "at", "score", "reason", "rescored_by")
    }


def _marker(row: GradeRow) -> str:
    entry = row.entry
    return entry.marker if entry else "" if row.manual_score is None else "formgrader"


def tally(asked: Question) -> Json:
    """How the marking of a question stands."""
    rows, scores, remarks = asked.rows(), defaultdict(list), Counter[str]()
    for row in rows:
        if row.manual_score is not None and not row.waiting:
            scores[_marker(row)].append(row.manual_score)
            remarks.update(filter(_reusable, row.remark.split("\n\n")))
    claims = asked.marks.claims(asked.name)
    return {
        "markers": [
            {"name": name, "count": len(given), "mean": statistics.fmean(given)}
            for name, given in sorted(scores.items())
        ],
        "remarks": [remark for remark, _ in remarks.most_common(_MOST_REMARKS)],
        "holders": sorted({claims[r.student] for r in rows if r.waiting and r.student in claims}),
    }


def _reusable(remark: str) -> bool:
    return bool(remark) and not remark.startswith(REGRADED)


def marked(asked: Question) -> list[Json]:
    """The latest first."""
    rows = [row for row in asked.rows() if row.manual_score is not None]
    found = [
        {
            "students": each.students,
            "score": row.score,
            "marker": _marker(row),
            "at": row.entry.at if row.entry else 0,
            "ticked": _draft(row)["ticked"],
            "text": asked.text(row)[:_EXCERPT],
        }
        for each in asked.answers(rows)
        for row in each.rows[:1]
    ]
    return sorted(found, key=lambda each: -each["at"])


def students(source: OpenAssignment) -> list[Json]:
    """Those who have handed in. A group's `work` is under the id of one member."""
    course, gradebook, assignment = source.course, source.gradebook, source.assignment
    people = Enrolment(course, gradebook, assignment).people
    owners = {student: (student, "") for student in course.submitters(assignment)}
    for holder, group in participants.groups(course, gradebook, assignment).items():
        owners |= dict.fromkeys(group.members, (holder, group.name))
    return [
        {"id": student, "name": person.name, "email": person.email, "work": holder, "group": group}
        for student, (holder, group) in sorted(owners.items())
        if (person := people.get(student))
    ]


def student(questions: Questions, name: str) -> list[Json]:
    """Their mark on each question."""
    return [
        {"name": asked.name, "title": asked.title, "max": asked.max_score, "score": row.score}
        | {"waiting": row.waiting, "marker": _marker(row)}
        for asked in questions.by_name.values()
        for row in asked.rows([name])
    ]
