"""Whatever happened to the notebook around the work, the work earns the same."""

import json

import nbformat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import POINTS, Work, cell, edit_source, failed

from glmcourse.assignment.assignment import Assignment
from glmcourse.authoring import samples
from glmcourse.course import notebooks
from glmcourse.grading.prepare import prepare
from glmcourse.judge import job as grading
from glmcourse.sandbox import confine

WRONG_SLOPE = "def slope(f, x):\n    return 0.125"
ANSWER = "It cancels the two that differentiating brings."


def written(graded):
    return "".join(passage.text for passage in graded.result.work["why_half"][:1])


def test_a_clean_notebook_needs_no_repair(grade, solved, blank):
    assert grade(solved).result.repairs == grade(blank).result.repairs == []
    assert failed(grade(solved)) == set()
    assert {v.kind for v in grade(blank).result.verdicts.values()} == {"blank"}


def test_each_repair_is_noted_with_its_exercise(grade, solved):
    solved.after("slope", solved["slope"]["source"]).delete("slope", "test_cost")
    solved.paste("predict", after="predict").set("test_predict", "pass")
    assert set(grade(solved).result.repairs) == {
        "Restored a missing cell: Exercise 2: The cost.",
        "Took an answer from a new cell: Exercise 3: A central difference.",
        "Merged copies of a cell: Exercise 1: Predictions.",
        "Restored an edited cell, and kept what was added: Exercise 1: Predictions.",
    }


def test_all_answers_in_one_cell_of_a_new_notebook(grade, solved):
    source = "\n".join(solved[name]["source"] for name in POINTS) + "\nthis is not python"
    assert failed(grade(Work({"cells": [cell(source)]}))) == set()


def test_a_stub_below_the_answer_does_not_override_it(grade, solved, blank):
    for name in POINTS:
        solved.paste(name, after="progress", source=blank[name]["source"] + "\n# to do")
    assert failed(grade(solved)) == set()


def test_a_correction_below_a_wrong_answer_counts(grade, solved):
    assert not failed(
        grade(solved.after("progress", solved["slope"]["source"]).set("slope", WRONG_SLOPE))
    )


def test_an_answer_in_a_pasted_copy_of_another_cell(grade, solved, blank):
    solved.paste("cost", after="cost", source=solved["slope"]["source"])
    assert not failed(grade(solved.set("slope", blank["slope"]["source"])))


def test_an_answer_in_a_test_cell_or_a_text_cell(grade, solved):
    solved.set("test_slope", solved["slope"]["source"] + '\ncheck("slope")')
    solved.after("task-2", f"Mine:\n```python\n{solved['cost']['source']}\n```", "markdown")
    assert not failed(grade(solved.delete("slope", "cost")))


def test_an_answer_in_a_text_cell_beside_scratch_work_of_its_name(grade, solved):
    solved["cost"]["cell_type"] = "markdown"
    assert not failed(grade(solved.after("progress", "cost = 3").strip()))


def test_helpers_run_wherever_they_are(grade, solved):
    solved.set("setup", "import math\n" + solved["setup"]["source"])
    solved.set(
        "slope", "@plain\ndef slope(f, x):\n    return math.fsum([f(x + H), -f(x - H)]) / 2 / H"
    )
    solved.after("progress", "%%time\nH = 0.01\ndef plain(f):\n    return f")
    assert not failed(grade(solved))


def test_a_helper_module_beside_the_notebook(grade, solved):
    module = solved["slope"]["source"].encode()
    files = {
        "work/mini.ipynb": solved.set("slope", "from mine import slope"),
        "work/mine.py": module,
    }
    assert not failed(grade(files))


def test_a_helper_name_used_again_later(grade, solved):
    solved.set(
        "slope", "step = 0.01\ndef slope(f, x):\n    return (f(x + step) - f(x - step)) / 0.02"
    )
    assert not failed(grade(solved.after("poisson_mean", "step = 5")))


def test_a_name_from_a_skipped_illustration_is_still_there(grade, solved):
    solved.set(
        "slope", "def slope(f, x):\n    return (f(x + .01) - f(x - .01)) * 50 * fitted[0] / 3"
    )
    assert not failed(grade(solved))


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    "place",
    [
        lambda work: work.set("why_half", ANSWER),
        lambda work: work.set("why_half", f"YOUR ANSWER HERE\n{ANSWER}"),
        lambda work: work.after("why_half", ANSWER, "markdown"),
        lambda work: work.before("why_half", ANSWER, "raw"),
        lambda work: work.after("why_half", f"# {ANSWER}"),
        lambda work: work.after("why_half", ANSWER).delete("why_half"),
        lambda work: work.after("why_half", ANSWER, "markdown").delete("why_half", "question"),
        lambda work: work.set("question", f"{work['question']['source']}\n\n{ANSWER}"),
        lambda work: work.set("question", f"{work['question']['source']} {ANSWER}"),
        lambda work: work.after("progress", ANSWER, "markdown"),
        lambda work: work.paste("why_half", after="why_half", source=ANSWER),
    ],
)
def test_written_answers_are_recovered(grade, solved, place, stripped):
    place(solved)
    graded = grade(solved.strip() if stripped else solved)
    assert ANSWER in written(graded)
    assert graded.result.answers["why_half"]


def test_no_written_answer_is_not_invented(grade, solved):
    assert grade(solved.after("why_half", "x = 1").strip()).result.answers["why_half"] == ""


def test_the_notebook_with_most_work_is_graded(grade, solved, blank):
    result = grade({"mini.ipynb": blank, "a/Copy of it.txt": solved, "notes.pdf": b"%PDF"}).result
    assert result.file == "a/Copy of it.txt"
    assert result.notices == []


def test_the_assignments_own_file_name_is_preferred_to_a_longer_copy(grade, solved):
    older = Work(solved.notebook).set("slope", WRONG_SLOPE + "\n    print(1)" * 50)
    graded = grade({"mini.ipynb": solved, "mini-Copy1.ipynb": older, "same.ipynb": solved})
    assert failed(graded) == set()
    assert graded.result.notices == ["Graded mini.ipynb. Other work is in mini-Copy1.ipynb."]


@pytest.mark.parametrize("place", ["progress", "setup", "why_half"])
@pytest.mark.parametrize(
    "text", ["It cancels the 2.", "微分で2が消えるから", "เพื่อตัดเลขสอง", "Чтобы сократить двойку"]
)
def test_a_written_answer_as_a_comment_goes_to_a_ta(grade, solved, place, text):
    assert text in written(grade(Work(solved.notebook).after(place, f"# {text}")))
    assert text in written(grade(solved.set("cost", f"{solved['cost']['source']}\n# {text}")))


def test_a_test_cell_released_empty_is_no_repair(course):
    with edit_source(course) as source:
        source.add_exercise("seven", "seven = 7", "assert seven == 7", 1)
    assignment = Assignment.read(course, "mini")
    work = notebooks.to_bytes(samples.submission(assignment.handouts[0], {}))
    job = prepare(course, assignment, not confine.unavailable())
    assert grading.grade(job, {"mini.ipynb": work}).result.repairs == []


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7", "is a PDF"),
        (b"<!DOCTYPE html>", "is a web page"),
        (b'{"cells": [{"cell_type": "co', "is cut off or damaged"),
        (b'{"a": 1}', "is not a notebook"),
        (b'{"worksheets": []}', "nbformat 3"),
        (b'{"cells": []}', "holds nothing of this assignment"),
        (b'{"cells": ' + b"[" * 100_000, "is cut off or damaged"),
        (b'{"cells": [\n<<<<<<< HEAD\n', "merge conflict"),
        (json.dumps({"cells": [{}] * 2001}).encode(), "more than 2000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_say_why(grade, blank, content, reason):
    assert reason in grade({"mini.ipynb": content}).result.unreadable
    assert reason in grade({"mini.ipynb": content, "old.ipynb": blank}).result.unreadable


def _paste(work, i, j):
    work.cells.insert(j, {**work.cells[i], "id": "pasted"})


def _delete_provided(work, i, _):
    if work.cells[i].get("provided"):
        del work.cells[i]


def _move(work, i, j):
    work.cells.insert(j, work.cells.pop(i))


def _retype(work, i, j):
    work.cells[i]["cell_type"] = ["raw", "markdown"][j % 2]


def _edit_provided(work, i, _):
    if work.cells[i].get("provided"):
        work.cells[i]["source"] += "\nprint(1 / 0)"


def _retype_in_new_cell(work, i, _):
    work.cells[i] = cell(work.cells[i]["source"], work.cells[i]["cell_type"])


def _swap_labels(work, i, j):
    first, second = work.cells[i], work.cells[j]
    first["metadata"], second["metadata"] = second["metadata"], first["metadata"]


def _scratch(work, i, j):
    lines = [
        "cost = 3",
        "np = None",
        "1 +",
        "!ls\n%nonsense",
        "del slope",
        "sum = sp = 0",
        "input()",
    ]
    work.cells.insert(i, cell(lines[j % len(lines)]))


def _windows_lines(work, *_):
    for each in work.cells:
        each["source"] = each["source"].replace("\r", "").replace("\n", "\r\n")


def _colab(work, *_):
    work.notebook.update(nbformat_minor=0, metadata={"colab": {}})
    for each in work.strip().cells:
        each["metadata"] = {"id": each.pop("id")}


DAMAGE = [
    _paste, _delete_provided, _move, _retype, _edit_provided, _retype_in_new_cell, _swap_labels,
    _scratch, _windows_lines, _colab,
]  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck))
@given(
    damage=st.lists(
        st.tuples(st.sampled_from(DAMAGE), st.integers(0, 99), st.integers(0, 99)),
        min_size=2,
        max_size=12,
    ),
    stubs=st.lists(st.tuples(st.sampled_from(list(POINTS)), st.integers(0, 99)), max_size=2),
    wrong=st.sets(st.sampled_from(list(POINTS)), max_size=2),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_combined_damage_never_changes_the_score(sample, grade, damage, stubs, wrong, encoding):
    answers = {name: f"def {name}(*arguments):\n    return 0.125" for name in wrong}
    work, released = sample(answers), sample(dict.fromkeys(POINTS))
    for each in work.cells:
        each["provided"] = not notebooks.is_solution(each)
    for name, place in stubs:
        work.cells.insert(place % len(work.cells), dict(released[name]))
    for harm, i, j in damage:
        harm(work, i % len(work.cells), j % len(work.cells))
    graded = grade({"work.ipynb": bytes(work).decode().encode(encoding)})
    assert failed(graded) == wrong
    assert "It cancels the 2" in graded.notebooks["mini"].decode()
    assert graded.result.answers["why_half"]
    nbformat.validate(json.loads(graded.notebooks["mini"]))


@pytest.mark.parametrize("first", ["from numpy import square", "from numpy import *"])
@pytest.mark.parametrize("later", ["from sympy import sqrt as square", "from sympy import *"])
def test_a_later_import_does_not_break_an_earlier_answer(grade, solved, first, later):
    cost = "from numpy import sqrt\ndef cost(t, X, y):\n    return sqrt(square(X @ t - y) ** 2).sum() / 2"
    solved.set("cost", f"{first}\n{cost}").set(
        "square_slope", f"{later}\n{solved['square_slope']['source']}"
    )
    assert failed(grade(solved)) == set()


def test_code_from_a_newer_python(grade, solved):
    newer = 'def slope(f: Callable, x):\n    print(f"{dict(x=x)["x"]}")\n'
    assert (
        failed(grade(solved.set("slope", newer + "    return 50 * (f(x + 0.01) - f(x - 0.01))")))
        == set()
    )


def test_text_of_an_earlier_release_is_no_edit_and_no_answer(grade, solved):
    for name in ("title", "question"):
        older = solved.set(name, solved[name]["source"] + "\nA line that was cut since.")[name]
        older["metadata"][notebooks.RELEASED] = notebooks.fingerprint(older["source"])
    result = grade(solved).result
    assert (result.repairs, result.answers["why_half"]) == ([], "")


@pytest.mark.parametrize(
    "text",
    [
        "It cancels the 2 of the derivative:\nJ = r**2 / 2\nso the slope is r.",
        "print('It cancels the 2 of the derivative')",
        "answer = 'It cancels the 2'",
        "It cancels the 2. Why else would it be there?",
    ],
)
def test_a_written_answer_in_a_cell_retyped_to_code(grade, solved, text):
    solved.set("why_half", text)["why_half"].update(
        cell_type="code", outputs=[], execution_count=None
    )
    assert "cancels" in written(grade(solved))


def test_a_written_answer_with_a_formula_for_an_unanswered_exercise(grade, sample):
    work = sample({"slope": None}).set(
        "why_half", "The half cancels the 2, so that\n\nslope = r * x\n\nwith no factor."
    )
    assert "cancels" in written(grade(work))


def test_a_photo_pasted_in_colab_costs_nothing(grade, solved):
    graded = grade(
        solved.set("why_half", f"![image.png](data:image/png;base64,{'AAAA' * 1_300_000})")
    )
    assert failed(graded) == set()
    assert written(graded).startswith("![picture](attachment:")


def test_two_pasted_pictures_both_survive(grade, solved):
    solved.set("why_half", "![image.png](attachment:image.png)").after(
        "why_half", "Page 2 ![image.png](attachment:image.png)", "markdown"
    )
    for offset, data in enumerate(["AAAA", "BBBB"]):
        solved.cells[solved.index("why_half") + offset]["attachments"] = {
            "image.png": {"image/png": data}
        }
    assert len(grade(solved).result.work["why_half"][0].attachments) == 2


def test_a_restored_illustration_does_not_replace_a_helper(grade, solved):
    solved.delete("show-predict").after("setup", "def fitted(theta, X):\n    return X @ theta")
    solved.set("cost", "def cost(theta, X, y):\n    return np.sum((fitted(theta, X) - y) ** 2) / 2")
    assert failed(grade(solved)) == set()


def test_a_restored_setup_does_not_replace_an_import(grade, solved):
    solved.before("title", "import numpy as np\nimport scipy as sp").delete("setup")
    solved.set("cost", "def cost(theta, X, y):\n    return sp.linalg.norm(X @ theta - y) ** 2 / 2")
    assert "cost" not in failed(grade(solved))


def test_writefile_helper_with_follow_through(grade, solved):
    solved.after("setup", "from mine import half").after(
        "setup", "%%writefile mine.py\ndef half(r):\n    return (r**2).sum() / 2"
    )
    solved.set("cost", "def cost(theta, X, y):\n    return half(predict(theta, X) - y)")
    assert failed(grade(solved)) == set()
    assert failed(grade(solved.set("predict", "def predict(theta, X):\n    return X"))) == {
        "predict"
    }


def test_a_helper_package(grade, solved):
    solved.set(
        "cost",
        "from lib.mine import half\ndef cost(theta, X, y):\n    return half(predict(theta, X) - y)",
    )
    assert (
        failed(
            grade(
                {"mini.ipynb": solved, "lib/mine.py": b"def half(r):\n    return (r**2).sum() / 2"}
            )
        )
        == set()
    )


def test_the_sixth_try_then_a_reused_name(grade, solved):
    for n in range(6):
        solved.before("slope", f"def slope(f, x):\n    return {n}")
    solved.set(
        "slope", "h = 0.01\ndef slope(f, x):\n    return (f(x + h) - f(x - h)) / (2 * h)"
    ).after("progress", "h = 1")
    assert failed(grade(solved)) == set()


@pytest.mark.parametrize("scratch", ["print(view[0])", "%timeit -n1 -r1 -q print(view[0])"])
def test_the_notebooks_data_is_loaded_for_a_student_who_reads_it(course, scratch):
    with edit_source(course) as source:
        source["setup"]["source"] = notebooks.text(source["setup"]) + (
            "\nfrom glmkit import datasets"
            "\ndays = datasets.strikes().to_numpy(float).copy()"
            "\nview = days[:, 0]"
            "\nother = days[0]"
            "\nother[0] = 1234"
        )
    assignment = Assignment.read(course, "mini")
    work = Work(samples.submission(assignment.handouts[0], {})).after("cost", scratch)
    job = prepare(course, assignment, not confine.unavailable())
    shown = json.loads(grading.grade(job, {"mini.ipynb": bytes(work)}).notebooks["mini"])
    [outputs] = [each["outputs"] for each in shown["cells"] if each["source"] == scratch]
    assert [output.get("text") for output in outputs] == ["1234.0\n"]
