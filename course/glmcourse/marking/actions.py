"""What the page can ask for. Each action is one transaction, from JSON to JSON."""

from collections.abc import Callable
from typing import Any

from glmcourse.course.errors import CourseError
from glmcourse.marking import queue, saving, views
from glmcourse.marking.questions import Question, Questions
from glmcourse.marking.rubric import Rubric, RubricItem
from glmcourse.marking.views import Json


def perform(questions: Questions, action: str, request: Json) -> Json:
    """When this returns, what it wrote is on disk."""
    db = questions.source.gradebook.db
    try:
        questions.follow_gradebook()
        reply = ACTIONS[action](questions, request)
        db.commit()
        return reply
    finally:
        db.rollback()


def _overview(questions: Questions, _: Json) -> Json:
    questions.refresh()
    return {"assignment": questions.source.assignment, "progress": views.progress(questions)}


def _sync(questions: Questions, request: Json) -> Json:
    """Renew the page's claims, and top up its answers."""
    asked, tab = _question(questions, request), queue.Tab(request["tab"], _marker(request))
    questions.marks.lock()
    questions.marks.release(tab.id, request.get("beforeReload"))
    lost = [
        queue.keep(_question(questions, held), tab, held["students"], held["version"])
        for held in request["holding"]
    ]
    given = queue.hand_out(asked, tab, request["inHand"], request["skipped"])
    return {
        "lost": lost,
        "answers": [views.answer(asked, answer) for answer in given],
        "question": views.question(asked),
    }


def _tally(questions: Questions, request: Json) -> Json:
    """It reads the whole class, so the page asks for it apart from the next answer."""
    asked = _question(questions, request)
    return {"tally": views.tally(asked), "progress": views.progress(questions)}


def _open(questions: Questions, request: Json) -> Json:
    """The first student's answer, with those of the others that are the same."""
    asked = _question(questions, request)
    rows = asked.rows(request["students"])
    if not rows:
        raise CourseError("That answer is no longer in the gradebook.")
    return {
        "answer": views.answer(asked, asked.answers(rows)[0]),
        "question": views.question(asked),
    }


def _save(questions: Questions, request: Json) -> Json:
    asked = _question(questions, request)
    mark = saving.SentMark(
        request=str(request["request"]),
        marker=_marker(request),
        students=list(request["students"]),
        version=request["version"],
        ticked=list(request["ticked"]),
        adjustment=float(request["adjustment"]),
        score=float(request["score"]),
        remark=str(request["remark"]),
        reason=str(request["reason"]),
    )
    questions.marks.lock()
    return saving.save(asked, mark)._asdict()


def _rubric(questions: Questions, request: Json) -> Json:
    """Say what the new items would change, and store them if the TA has `seen` just that."""
    asked = _question(questions, request)
    questions.marks.lock()
    if _items(request["before"]) != asked.rubric().items:
        raise CourseError("Someone has changed this rubric meanwhile. Close this and start again.")
    rubric = Rubric(_items(request["items"]), asked.max_score)
    rescoring = saving.Rescoring(asked, rubric, request["recipients"])
    changes = sorted([*scores, count] for scores, count in rescoring.changes.items())
    # Others may mark meanwhile, so the counts can grow; a new kind of change needs a new look.
    seen = request["seen"] is not None and {
        (old, new) for old, new, _ in changes if old != new
    } <= {(old, new) for old, new, _ in request["seen"]}
    if seen:
        rescoring.apply(_marker(request))
    return {"applied": seen, "changes": changes, "kept": rescoring.kept, "again": rescoring.again}


def _leave(questions: Questions, request: Json) -> Json:
    questions.marks.release(request["tab"])
    return {}


ACTIONS: dict[str, Callable[[Questions, Json], Json]] = {
    "overview": _overview,
    "sync": _sync,
    "tally": _tally,
    "open": _open,
    "save": _save,
    "rubric": _rubric,
    "marked": lambda questions, request: {"marked": views.marked(_question(questions, request))},
    "students": lambda questions, _: {"students": views.students(questions.source)},
    "student": lambda questions, request: {"marks": views.student(questions, request["student"])},
    "leave": _leave,
}


def _question(questions: Questions, request: Json) -> Question:
    if (asked := questions.by_name.get(request["question"])) is None:
        raise CourseError(f"The assignment no longer has {request['question']}. Reload the page.")
    return asked


def _marker(request: Json) -> str:
    if not (name := str(request["marker"]).strip()):
        raise CourseError("Give your name first.")
    return name


def _items(sent: list[dict[str, Any]]) -> tuple[RubricItem, ...]:
    return tuple(
        RubricItem(str(i["id"]), float(i["points"]), _line(i["text"]), i["note"], bool(i["lesser"]))
        for i in sent
    )


def _line(text: str) -> str:
    return " ".join(text.split())
