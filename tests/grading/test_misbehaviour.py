"""Misbehaving code costs only its own exercise, and a scratch cell costs nothing."""

import json
import textwrap

import psutil
import pytest
from support import Work, failed

from glmcourse.assignment.assignment import Assignment
from glmcourse.grading.prepare import prepare
from glmcourse.judge import job as grading
from glmcourse.sandbox import confine

MISBEHAVIOUR = {
    "exception": "1 / 0",
    "input": "input('name? ')",
    "debugger": "breakpoint(); 1 / 0",
    "exit": "raise SystemExit",
    "hard exit": "import os; os._exit(0)",
    "crash": "import ctypes; ctypes.string_at(0)",
    "stopped": "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)",
    "deaf loop": "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
    "sleep": "import time; time.sleep(1e6)",
    "memory": "hoard = []\nwhile True: hoard.append(bytearray(2**24))",
    "processes": "import os\nwhile True: os.fork()",
    "threads": "import threading, time\nwhile True: threading.Thread(target=time.sleep, args=[99]).start()",
    "big file": "file = open('big', 'wb')\nwhile True: file.write(bytes(2**20))",
    "many files": "for n in range(10**9): open(str(n), 'w').close()",
    "deep folders": "import os\nwhile True: os.mkdir('d'); os.chdir('d')",
    "output": "while True: print('x' * 10**6)",
    "recursion": "import sys; sys.setrecursionlimit(10**9); f = lambda: [*map(lambda _: f(), [1])]; f()",
    "closed channel": "import os; os.closerange(0, 64)",
}

INTERFERENCE = [
    "np = sp = None",
    "import scipy as sp",
    "cost = predict = 3",
    "def cost(theta, X, y):\n    return 0",
    "del predict",
    "np.einsum = np.square = None",
    "np.seterr(all='raise'); import warnings; warnings.simplefilter('error')",
    "import json; json.dumps = None",
    "import sys; sys.stdout = None; sys.setrecursionlimit(40)",
    "import os; os.chdir('/')",
    "%reset -f",
    "import threading; threading.Thread(target=lambda: sum(range(10**12))).start()",
    "def broken(:",
    "(" * 5000,
    "x = '" + "a" * 300_000 + "'",
    "x = '\0\ud800'",
]


@pytest.mark.parametrize("source", MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_it_costs_its_own_exercise_and_nothing_in_a_scratch_cell(grade, job, solved, source):
    assert failed(grade(Work(solved.notebook).after("predict", source))) == set()
    solved.set("predict", "def predict(theta, X):\n" + textwrap.indent(source, "    "))
    assert failed(grade(solved)) == {"predict"}
    with grading.worker_for(job) as worker:
        server = worker.server
    assert list(server.root.glob("tmp*")) == []
    assert not any(
        child.children()
        for child in psutil.Process().children()
        if child.status() != "zombie" and child.cwd() == str(server.root)
    )


@pytest.mark.parametrize("place", ["setup", "predict", "progress"])
@pytest.mark.parametrize("source", INTERFERENCE, ids=lambda source: ascii(source[:30]))
def test_scratch_work_cannot_break_an_answer(grade, solved, source, place):
    assert failed(grade(solved.after(place, source))) == set()


def test_one_answer_cannot_break_another(grade, solved):
    solved.set("predict", "def predict(theta, X):\n    sp.log = None\nnp.square = None")
    assert failed(grade(solved)) == {"predict"}


def test_endless_scratch_cells_are_bounded(grade, solved):
    for number in range(200):
        solved.after("setup", f"while {number + 1}: pass")
    assert failed(grade(solved)) == set()


@pytest.mark.parametrize(
    "line",
    [
        "%nonsense",
        "%%nonsense",
        "!pip install nothing",
        "pip install nothing",
        "%matplotlib qt",
        "np.sum?",
        "import absent",
        "1 +",
        "raise NotImplementedError()",
        "import os; os._exit(1)",
    ],
)
def test_a_failing_line_does_not_take_its_cell(grade, solved, line):
    assert (
        failed(grade(solved.set("slope", f"{line}\n{solved['slope']['source']}\n{line}"))) == set()
    )


def test_a_syntax_error_is_reported_with_its_line(grade, solved):
    graded = grade(solved.set("predict", "\ndef predict(theta, X):\n    return X @"))
    assert failed(graded) == {"predict"}
    assert graded.result.verdicts["test_predict"].message.startswith("Syntax error on line 3")


def test_an_exception_points_to_the_students_line(grade, solved):
    graded = grade(solved.set("slope", "def slope(f, x):\n    y = f(x)\n    return y[3]"))
    assert graded.result.verdicts["test_slope"].message.endswith("Your line: `return y[3]`")


def test_a_known_mistake_is_named(grade, solved):
    solved.set("cost", "def cost(t, X, y):\n    return ((X @ t - y) ** 2).mean() / 2")
    verdict = grade(solved).result.verdicts["test_cost"]
    assert (verdict.mistake, verdict.hint) == ("mean for sum", "This is the mean; J is a sum.")


@pytest.mark.parametrize(
    "body", ["return 0.125", "raise NotImplementedError()", "while True: pass"]
)
def test_follow_through_credit(grade, solved, body):
    for name in ("predict", "poisson_form"):
        solved.set(name, f"def {name}(*arguments):\n    {body}")
    graded = grade(solved)
    assert failed(graded) == {"predict", "poisson_form"}
    assert "given the course's `predict`" in graded.result.verdicts["test_cost"].message


def test_follow_through_does_not_excuse_a_mistake_of_its_own(grade, solved):
    solved.set("predict", "def predict(theta, X):\n    return 0.125")
    solved.set("cost", "def cost(theta, X, y):\n    return ((predict(theta, X) - y) ** 2).sum()")
    assert grade(solved).result.verdicts["test_cost"].mistake == "half dropped"


def test_follow_through_from_an_answer_that_passes_but_fails_its_caller(grade, solved):
    solved.set("predict", "def predict(theta, X):\n    return list(X @ theta)")
    solved.set(
        "cost", "def cost(theta, X, y):\n    return ((-predict(theta, X) + y) ** 2).sum() / 2"
    )
    assert failed(grade(solved)) == set()


def test_errors_that_cancel_keep_their_points(grade, solved):
    solved.set("predict", "def predict(theta, X):\n    return -X @ theta")
    solved.set(
        "cost", "def cost(theta, X, y):\n    return ((predict(theta, X) + y) ** 2).sum() / 2"
    )
    assert failed(grade(solved)) == {"predict"}


def test_a_follow_up_is_judged_in_the_students_own_terms(grade, solved):
    solved.set(
        "poisson_form",
        "def poisson_form(y, lam, eta):\n"
        "    return dict(eta=-sp.log(lam) / 2, T=1 - 2 * y, a=sp.exp(-2 * eta) + eta, b=1 / sp.gamma(y + 1))",
    )
    assert (
        failed(
            grade(
                solved.set(
                    "poisson_mean", "def poisson_mean(eta):\n    return 1 - 2 * sp.exp(-2 * eta)"
                )
            )
        )
        == set()
    )
    assert failed(grade(solved.set("poisson_mean", "poisson_mean = sp.exp"))) == {"poisson_mean"}


@pytest.mark.parametrize("mean", ["-sp.exp(-eta)", "sp.exp(eta)"])
def test_a_slip_in_b_does_not_cost_the_follow_up(grade, solved, mean):
    form = "dict(eta=-sp.log(lam), T=-y, a=sp.exp(-eta), b=1)"
    solved.set("poisson_form", f"def poisson_form(y, lam, eta):\n    return {form}")
    solved.set("poisson_mean", f"def poisson_mean(eta):\n    return {mean}")
    assert failed(grade(solved)) == {"poisson_form"}


def test_the_students_own_output_is_kept_for_the_ta(grade, solved):
    solved.after(
        "cost",
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])\nprint('seen')\n6 * 7",
    )
    work = Work(json.loads(grade(solved).notebooks["mini"]))
    text, picture = work.cells[work.index("cost") + 1]["outputs"]
    assert text["text"].endswith("seen\n42\n")
    assert picture["data"]["image/png"].startswith("iVBOR")


@pytest.mark.parametrize(
    ("signature", "call"),
    [
        ("theta, X", "predict(list(theta), X.tolist())"),
        ("t, rows", "predict(rows=X, t=theta)"),
        ("theta, X, verbose=False", "predict(theta, X, verbose=True)"),
    ],
)
def test_the_reference_is_called_as_the_student_calls_their_own(grade, solved, signature, call):
    solved.set("predict", f"def predict({signature}):\n    return 0.125")
    solved.set("cost", f"def cost(theta, X, y):\n    return np.sum(({call} - y) ** 2) / 2")
    assert failed(grade(solved)) == {"predict"}


@pytest.mark.parametrize(
    ("signature", "call"),
    [("X, theta", "predict(X, theta)"), ("t, X, y=0", "y + predict(theta, X, y)")],
)
def test_a_ta_decides_when_the_reference_cannot_stand_in(grade, solved, signature, call):
    solved.set("predict", f"def predict({signature}):\n    return 0.125")
    solved.set("cost", f"def cost(theta, X, y):\n    return np.sum(({call} - y) ** 2) / 2")
    assert grade(solved).result.verdicts["test_cost"].kind == "undecided"


def test_a_wrong_answer_comes_with_the_visible_checks_words(grade, solved):
    solved.set("cost", "def cost(t, X, y):\n    return ((X @ t - y) ** 2).mean() / 2")
    explanation = grade(solved).result.verdicts["test_cost"].explanation
    assert "Likely cause: This is the mean; J is a sum." in explanation
    assert any(part[0] == ["Input", "Yours", "Expected"] for part in explanation)


def test_a_draft_above_a_wrong_answer_earns_nothing(grade, solved):
    solved.before("slope", solved["slope"]["source"]).set("slope", "def slope(f, x):\n    return 1")
    assert failed(grade(solved)) == {"slope"}


def test_a_library_that_one_student_calls_is_not_imported_for_the_next(course, sample):
    declarations = course.exercises / "mini.py"
    declarations.write_text(f"{declarations.read_text()}\ncost.from_scratch = True\n")
    job = prepare(course, Assignment.read(course, "mini"), not confine.unavailable())
    right = "np.sum((X @ theta - y) ** 2) / 2"

    def verdict(*lines):
        work = sample({"cost": "\n    ".join(["def cost(theta, X, y):", *lines])})
        return grading.grade(job, {"mini.ipynb": bytes(work)}).result.verdicts["test_cost"]

    library = "from sklearn.linear_model import Ridge"
    assert "scikit-learn" in verdict(library, "Ridge()", f"return {right}").message
    assert verdict("import sys", f"return {right} + ('sklearn' in sys.modules)").passed
    assert verdict("import sklearn.metrics", "sklearn.linear_model", f"return {right}").passed


def test_a_false_place_of_an_error_costs_only_its_own_exercise(grade, solved):
    source = """
def predict(theta, X):
    import sys
    frame = sys._getframe()
    while not hasattr(runner := frame.f_locals.get("self"), "do_observe"):
        frame = frame.f_back
    runner.place = lambda error: np.zeros((2, 2), "U1")
    raise SystemExit
"""
    assert failed(grade(solved.set("predict", source))) == {"predict"}
