"""What the marking page asks of its server. tests/browser/test_marking_page.py drives the page."""

import itertools
import time
from pathlib import Path

import pytest
from classes import GUIDE, exported, record, set_guide
from support import edit_source, mark

from glmcourse.course.errors import CourseError
from glmcourse.course.result import Verdict
from glmcourse.gradebook.database import open_gradebook
from glmcourse.marking import actions, order, queue
from glmcourse.marking.questions import OpenAssignment, Questions

REQUESTS = itertools.count()


class Marker:
    def __init__(self, questions, name):
        self.questions, self.name = questions, name

    def ask(self, action, **request):
        base = {"question": "why_half", "marker": self.name, "tab": self.name}
        return actions.perform(self.questions, action, base | request)

    def sync(self, holding=(), **more):
        return self.ask("sync", holding=list(holding), inHand=len(holding), skipped=[], **more)

    def next(self, **more):
        return next(iter(self.sync(**more)["answers"]), None)

    def open(self, student, **more):
        return self.ask("open", students=[student], **more)["answer"]

    def items(self):
        return self.ask("sync", holding=[], inHand=2, skipped=[])["question"]["items"]

    def save(self, answer, keys=(), adjustment=0, **more):
        items = [self.items()[key - 1] for key in keys]
        score = adjustment + sum(item["points"] for item in items)
        given = {"ticked": [item["id"] for item in items], "adjustment": adjustment, "score": score}
        rest = {"request": next(REQUESTS), "remark": "", "reason": ""}
        place = {name: answer[name] for name in ("question", "students", "version")}
        return self.ask("save", **(place | given | rest | more))

    def change(self, items, **recipients):
        request = {"before": self.items(), "items": items, "recipients": recipients}
        preview = self.ask("rubric", **request, seen=None)
        assert not preview["applied"]
        return preview, lambda: self.ask("rubric", **request, seen=preview["changes"])


@pytest.fixture
def markers(course):
    set_guide(course)
    with open_gradebook(course) as gradebook:
        questions = Questions(OpenAssignment(course, gradebook, "mini"))
        yield Marker(questions, "A"), Marker(questions, "B")


def test_blank_answers_are_left_out_and_identical_ones_are_marked_once(course, markers):
    a, _ = markers
    record(course, {"1": "It  cancels.", "2": "", "3": "It cancels.\n", "4": "it cancels"})
    seen = []
    while answer := a.next():
        seen.append(answer["students"])
        a.save(answer, [1] if len(answer["students"]) > 1 else [2])
    assert sorted(seen) == [["1", "3"], ["4"]]
    assert exported() == {"1": 2, "2": 0, "3": 2, "4": 1}

    record(course, {"5": "It cancels."})
    late = a.next()
    assert (late["fromSameAnswer"], len(late["draft"]["ticked"]), exported()["5"]) == (
        True,
        1,
        None,
    )


def test_like_answers_come_together():
    topics = {"a": "the derivative loses its two", "b": "no idea sorry", "c": "tradition mostly"}
    texts = {f"{n}{key}": f"{text} word{n}" for n in range(3) for key, text in topics.items()}
    runs = itertools.groupby(key[1] for key in order.by_likeness(texts))
    assert len(list(runs)) == 3


def test_an_answer_is_with_one_marker_until_the_claim_runs_out(course, markers, monkeypatch):
    a, b = markers
    record(course, {"1": "One."})
    answer = a.next()
    assert b.next() is None
    assert b.sync([answer])["lost"] == ["A has this answer open."]
    later = time.time() + queue.CLAIM_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert b.next()["students"] == ["1"]
    assert a.sync([answer])["lost"] == ["B has this answer open."]


@pytest.mark.parametrize("meanwhile", ["a marker", "formgrader", "a resubmission"])
def test_nothing_unseen_is_overwritten(course, markers, meanwhile):
    a, b = markers
    record(course, {"1": "Same.", "2": "Same."})
    answer = a.next()
    if meanwhile == "a marker":
        b.save(b.open("2"), [2])
    elif meanwhile == "formgrader":
        mark(course, "2", "why_half", 1, "")
    else:
        record(course, {"2": "Different."})
    assert a.save(answer, [1, 3])["refused"] == ["2"]
    assert exported() == {"1": 3, "2": None if meanwhile == "a resubmission" else 1}


def test_a_save_that_arrives_twice_counts_once(course, markers):
    a, b = markers
    record(course, {"1": "One."})
    answer = a.next()
    first = a.save(answer, [1], request="r")
    assert a.save(answer, [1], request="r") == first
    b.save(b.open("1"), [3])
    again = a.save(answer, [1], request="r")
    assert a.save(answer | {"version": again["version"]}, [2])["refused"] == ["1"]
    assert [(e["marker"], e["score"]) for e in a.open("1")["history"]] == [("B", 1), ("A", 2)]


def test_a_changed_answer_comes_back_with_its_old_mark(course, markers):
    a, b = markers
    record(course, {"1": "One."})
    a.save(a.next(), [1], remark="Which?")
    record(course, {"1": "One, revised."})
    again = b.next()
    assert (again["marker"], again["score"], again["draft"]["remark"]) == ("A", 2, "Which?")
    assert exported() == {"1": None}
    b.save(again, [1], remark="Which?")
    assert exported() == {"1": 2}


def test_a_new_rubric_rescores_what_it_said_and_keeps_remarks(course, markers, command):
    a, b = markers
    record(course, {str(n): f"Answer {n}." for n in range(1, 6)})
    a.save(a.open("1"), [1, 3], remark="Good.")
    a.save(a.open("2"), [1])
    mark(course, "3", "why_half", 2, "From formgrader.")
    first, lesser, last = a.items()
    new = {"id": "n", "points": 0.5, "text": "is brief.", "note": "", "lesser": False}
    edited = [first | {"points": 1.5}, lesser, last, new]

    preview, apply = b.change(edited, n="full")
    assert (preview["changes"], preview["kept"]) == ([[2, 1.5, 1], [3, 3, 1]], 1)
    assert exported()["2"] == 2
    a.save(a.open("4"), [1], 0.25)
    assert not apply()["applied"]  # 2.25 to 1.75 was not in the preview
    stale = a.open("5")
    assert b.change(edited, n="full")[1]()["applied"]
    assert a.save(stale, [1], score=2)["why"] == "The rubric has changed."
    assert exported() == {"1": 3, "2": 1.5, "3": 2, "4": 1.75, "5": None}
    assert {m["name"] for m in a.ask("tally")["tally"]["markers"]} == {"A", "formgrader"}
    with pytest.raises(CourseError, match="changed this rubric"):
        apply()

    command("feedback", "mini")
    page = (course.feedback("1", "mini") / "mini.html").read_text()
    assert all(text in page for text in ("✓ 1.5/1.5: names the", "✓ 0.5/0.5: is brief", "Good."))
    assert "Accept" not in page

    b.change([*edited, new | {"id": "m", "points": -1}], m="again")[1]()
    assert set(exported().values()) == {None}


def test_editing_the_notebooks_guide_changes_no_mark(course, markers):
    a, _ = markers
    record(course, {"1": "One."})
    a.save(a.next(), [1])
    set_guide(course, GUIDE.replace("- 2 points", "- 1.5 points").replace("\n- 1 ", "\n- 1.5 "))
    a.ask("overview")
    question = a.sync()["question"]
    assert (question["guideChanged"], question["items"][0]["points"]) == (True, 2)
    assert a.change(question["guideItems"])[0]["changes"] == [[2, 1.5, 1]]


def test_a_mark_out_of_points_that_have_changed_meanwhile_is_not_saved(course, markers, command):
    a, _ = markers
    record(course, {"1": "One."})
    answer = a.next()
    with edit_source(course) as source:
        source["why_half"]["metadata"]["nbgrader"]["points"] = 5
    command("release")
    assert a.save(answer, adjustment=3)["refused"] == ["1"]
    assert a.sync()["question"]["max"] == 5


def test_undecided_tests_and_overrides(course, markers):
    a, _ = markers
    code = {"cost": "def cost(): ..."}
    verdicts = {"1": {"cost": Verdict("undecided", "Why")}, "2": {"cost": Verdict("wrong")}}
    record(course, {"1": code, "2": code}, verdicts)
    assert [p["left"] for p in a.ask("tally")["progress"]] == [1, 0]
    undecided = a.next(question="test_cost")
    assert undecided["students"] == ["1"]
    assert "def cost()" in undecided["html"]
    a.save(undecided, adjustment=2)

    wrong = a.open("2", question="test_cost")
    with pytest.raises(CourseError, match="reason"):
        a.save(wrong, adjustment=1)
    a.save(wrong, adjustment=1, reason="A typo.")
    assert exported() == {"1": 0, "2": -1}
    overridden = a.open("2", question="test_cost")
    assert overridden["history"][0]["reason"] == "A typo."
    assert overridden["draft"]["remark"] == "Regraded from 0 to 1: A typo."

    a.save(overridden, adjustment=0)  # the test's own score again, so a regrade may change it
    record(course, {"2": code})
    assert exported()["2"] == 0


def test_a_course_folder_of_an_earlier_release_is_marked_as_it_is(earlier_course, command, export):
    """Its answers are only in the graded notebooks, and its marks came from formgrader."""
    before = export("ps1")["s2"]
    with open_gradebook(earlier_course) as gradebook:
        source = OpenAssignment(earlier_course, gradebook, "ps1_linear_regression")
        a, question = Marker(Questions(source), "A"), {"question": "bedroom_sign"}
        opened = a.ask("open", students=["s2"], **question)
        answer = opened["answer"]
        assert (answer["marker"], answer["draft"]["remark"]) == ("formgrader", "Say why.")
        assert "only then" in answer["html"]
        assert [item["points"] for item in opened["question"]["items"]] == [3, 3, 1, 2, 1]
        assert not a.save(answer, adjustment=answer["score"] - 1)["refused"]
    assert float(export("ps1")["s2"]["score"]) == float(before["score"]) - 1
    command("report", "ps1")
    assert "only then" in Path("reports/ps1_linear_regression/s2/work.html").read_text()


def test_it_says_when_there_is_nothing_to_mark(course, command):
    assert "glmcourse grade mini" in command("mark", "mini", status=1)
