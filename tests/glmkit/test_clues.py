"""General clues: each names the fault, none gives the code, and the notebook is left as it was."""

import sys

import numpy as np
import pytest

from glmkit.checking import clues, work
from glmkit.checking.clues import parts, reading, search
from glmkit.checking.visible import explanation

HEADS = {
    "predict": "theta, X",
    "cost": "theta, X, y",
    "gradient": "theta, X, y",
    "descend": "theta, X, y, alpha, steps",
    "softplus": "z",
    "bell": "y, sigma",
    "form": "y, lam, eta",
    "mean": "eta",
}
STEP = "alpha * X.T @ (X @ theta - y)"
LOOP = "for _ in range(steps):\n    "
FORM = "return dict(eta={}, T=y, a={}, b={})"


def clues_for(student, name, body):
    student.run(f"def {name}({HEADS[name]}):\n    " + body.replace("\n", "\n    "))
    said = explanation(name, student.names)[2]
    return " ".join(part for part in said if str(part).startswith("Clue: "))


@pytest.fixture(autouse=True)
def no_clue_may_raise(student, monkeypatch):
    monkeypatch.setenv("GLMKIT_STRICT", "1")


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        (
            "gradient",
            "return X.T @ (y - X @ theta) / len(y)",
            "Its sign is reversed. Also, it is divided by the number of rows of `X`.",
        ),
        ("gradient", "return 2 * X.T @ (X @ theta - y)[:, None]", "wrong. Also, it is 2 times"),
        ("gradient", "return X * (X @ theta - y)[:, None]", "rows are not yet added"),
        ("cost", "r = X @ theta - y\nreturn r @ r / 2, r", "only the first is asked for"),
        ("cost", "return sum((X @ theta - y) ^ 2) / 2", "`^` is not a power"),
        ("cost", "return sum((X[i] @ theta - y(i)) ** 2 for i in range(3))", "In `y(i)` (line 2)"),
        ("cost", "return np.sum((X @ theta[:, None] - y) ** 2) / 2", "table of shape (3, 3)"),
        ("cost", "print(np.sum((X @ theta - y) ** 2) / 2)", "no `return`"),
        ("cost", "return np.sum((x @ theta - y) ** 2) / 2", "`x` is not defined, but `X` is"),
        ("cost", "return np.sum((X @ theta) ** 2) / 2", "never uses its argument `y`"),
        (
            "cost",
            "J = 0\nfor r in X @ theta - y:\n    J = r**2 / 2\nreturn J",
            "Look at `J = r**2 / 2` (line 4)",
        ),
        ("descend", f"{LOOP}theta = theta + {STEP} / len(y)\nreturn theta", "uses `alpha`. Its s"),
        ("descend", f"{LOOP}theta = theta - {STEP}\n    return theta", "inside the loop"),
        ("descend", f"{LOOP}theta -= {STEP}\nreturn theta", "writes into the caller's `theta`"),
        (
            "descend",
            f"for _ in range(1, steps):\n    theta = theta - {STEP}\nreturn theta",
            "as if `steps` were smaller by 1",
        ),
        (
            "descend",
            f"step = {STEP}\n{LOOP}theta = theta - step\nreturn theta",
            "Check which lines belong inside the loop",
        ),
        (
            "cost",
            "return sum((X[i] @ theta - y[i]) ** 2 for i in range(1, len(y))) / len(y) / 2",
            "more than one mistake. Look first at `1` in `range(1, len(y))`",
        ),
        (
            "cost",
            "return np.sum((X @ theta + y) * 2) / 2",
            "Small changes there make every example",
        ),
        ("softplus", "return np.logaddexp(0, z) / 7", "It is 0.142857 times the expected"),
        ("form", FORM.format("sp.log(lam)", "sp.exp(eta)", "-sp.loggamma(y + 1)"), "not log b"),
        ("cost", "sum = 0\nreturn sum((X @ theta - y) ** 2) / 2", "hides Python's own `sum`"),
        ("cost", "return f'{np.sum((X @ theta - y) ** 2) / 2}'", "You return text."),
        ("cost", "return ((X @ theta + y) @ (X @ theta + y)) / 2", "Check the signs."),
        ("descend", f"for _ in steps:\n    theta = theta - {STEP}\nreturn theta", "a sequence"),
        (
            "descend",
            f"for _ in range(steps + 1):\n    theta = theta - {STEP} / len(y)\nreturn theta",
            "`steps` were larger by 1. Look at how your function uses `alpha`. It is divided by",
        ),
        ("softplus", "return np.ln(1 + np.exp(z))", "numpy has no `ln`"),
        (
            "descend",
            f"{LOOP}theta = theta - {STEP} / len(y)\nreturn theta, [1]",
            "asks for one. Also: Look at how your function uses `alpha`",
        ),
        (
            "softplus",
            "a = z\na[0] += 1\nb = z\nb[0] -= 1\nreturn a",
            "`a = z` (line 2) makes no copy",
        ),
        ("cost", "return np.sum((X @ theta) ** 2 - y**2) / 2", "Check the algebra."),
        ("cost", "h = X @ theta\nreturn h @ h + h @ y + y @ y", "`h @ h` (line 3) and `h @ y`"),
        ("cost", "return sum((X @ theta - y) ** 2) / 2 * len(y) / (len(y) - 1)", "by m/(m − 1)"),
        ("gradient", "return X.sum(axis=0) * np.sum(X @ theta - y)", "added up too early"),
        ("cost", "return np.sum((X[:, 1] - y) ** 2) / 2 + 0 * theta[0]", "Look at `X[:, 1]`"),
        ("cost", "return np.sum((X @ theta - y) ** 2) / len(theta) ** 2", "`len(theta) ** 2`"),
        ("gradient", "return X.T @ (X @ theta - np.tan(np.exp(y)))", "`np.tan(np.exp(y))`"),
        ("gradient", "return X.T @ (X @ theta - y) * theta * y[0] * 1", "does not belong"),
        ("gradient", "return X.T @ (X @ theta - y**2)", "Look at `y**2`"),
        ("bell", "return sp.exp(-(y**2)), y / sigma", "Look for a missing factor"),
        (
            "gradient",
            "a = b = X @ theta\na[:] = a - y\nreturn X.T @ (b - y)",
            "gives one array two names",
        ),
        ("softplus", "return math.log(1 + math.exp(z))", "`math.exp(z)` (line 2) takes one number"),
        ("softplus", "return np.log(1 + np.exp(z))", "`np.exp(z)` (line 2) overflows"),
        ("softplus", "return z if z > 30 else np.log1p(np.exp(z))", "`z > 30` (line 2) needs one"),
        ("bell", "return sp.exp(-y**2 / sigma^2), y / sigma", "`^` is not a power"),
        ("bell", "return np.exp(-y**2 / sigma**2), y / sigma", "are sympy symbols"),
        (
            "bell",
            "return sp.exp(-y**2 / sigma**2), -y / sigma",
            "Only the second item is wrong. Its sign",
        ),
        ("bell", "return sp.exp(-y**2 + sigma**2), y / sigma", "Look at `-y**2 + sigma**2`"),
        ("form", FORM.format("sp.log(lam)", "sp.exp(eta)", "1 / math.factorial(y)"), "`math.fac"),
        ("form", FORM.format("sp.log(lam)", "sp.exp(eta)", "sp.factorial(y)"), "look at b"),
        ("form", FORM.format("sp.log(lam)", "eta", "1 / sp.factorial(y)"), "look at a"),
        ("form", FORM.format("sp.log(lam)", "sp.exp(eta)", "y == 1"), "In `y == 1` (line 2), `y`"),
    ],
)
def test_a_clue_names_the_fault(student, name, body, words):
    said = clues_for(student, name, body)
    assert words in said
    assert "sp.exp" not in said.replace("`sp.exp(", "")


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("descend", f"{LOOP}new = theta - {STEP}\nreturn new", "only the last round counts"),
        ("gradient", "return np.linalg.inv(X) @ y @ theta", "There, `X` has shape (3, 2)."),
        (
            "gradient",
            "r = X @ theta - y\nreturn [r.sum(), r @ X[:, 1]]",
            "`X` has more than two columns",
        ),
        ("gradient", "return np.invert(X.T @ X) @ theta + y[0]", "There, `X.T @ X` has shape"),
        ("gradient", "return X[9] * theta * y[0]", "past the end"),
        (
            "gradient",
            "g = np.zeros(len(theta))\nfor j in range(len(g)):\n    g[j] = X[0] @ theta + y[1]"
            "\nreturn g",
            "does not depend on `j`",
        ),
        ("cost", "return np.tan(sum(a * b for a, b in zip(theta, y))) + X[0, 1]", "2 and 3 items"),
        (
            "descend",
            f"h = X @ theta\n{LOOP}theta = theta - alpha * np.tan(X.T @ (h - y))\nreturn theta",
            "goes on using the first `h`",
        ),
        ("form", FORM.format("lam", "eta", "1 / sp.factorial(y)"), "Correct η or T first"),
        ("cost", "return np.sum((X @ theta - y) ** 2) / len(y)", "what `len(y)` (line 2) counts"),
    ],
)
def test_a_clue_stands_in_where_no_edit_helps(student, monkeypatch, name, body, words):
    later = clues.CLUES[clues.CLUES.index(search.small_edits) + 1 :]
    monkeypatch.setattr(
        clues, "CLUES", [parts.wrong_part_of_form, reading.unused_loop_variable, *later]
    )
    assert words in clues_for(student, name, body)


def test_an_edit_is_pointed_at_and_not_given(student):
    said = clues_for(student, "cost", "r = X @ theta + y\nreturn r @ r / 2")
    assert "`X @ theta + y` (line 2)" in said
    assert "-" not in said


def test_the_search_reaches_into_a_helper(student):
    student.run("def misses(theta, X, y):\n    return X @ theta * y")
    said = clues_for(student, "cost", "return np.sum(misses(theta, X, y) ** 2) / 2")
    assert "`X @ theta * y` (line 2) in `misses`" in said


def test_the_search_does_not_blame_a_provided_function(student):
    student.run("def given(theta, X):\n    return -X @ theta")
    said = clues_for(student, "cost", "return np.sum((given(theta, X) - y) ** 2) / 2")
    assert "Look at `given(theta, X) - y` (line 2)." in said


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return sp.exp(eta)", "right for another choice"),
        ("return 2 * sp.exp(-2 * eta)", "Look at"),
    ],
)
def test_a_follow_up_is_explained_in_the_students_own_terms(student, body, words):
    own = "eta=sp.log(lam) / 2, T=2 * y, a=sp.exp(2 * eta), b=1 / sp.factorial(y)"
    student.run(f"def form(y, lam, eta):\n    return dict({own})")
    assert words in clues_for(student, "mean", body)
    assert "η and T that you chose in `form`" in str(explanation("mean", student.names))


def test_the_notebooks_own_data_is_named(student):
    student.run("price = np.ones(3)")
    said = clues_for(student, "cost", "return np.sum((X @ theta - price) ** 2) / 2")
    assert "`price` is not an argument" in said


def test_an_earlier_fault_hides_only_the_clues_that_it_could_cause(student):
    student.run("def predict(theta, X):\n    return 2 * X @ theta")
    said = clues_for(student, "cost", "return np.sum(predict(theta, X) ** 2)")
    assert said.startswith("Clue: `cost` uses `predict`")
    assert said.endswith("again. Clue: Your function never uses its argument `y`.")


def test_an_answer_that_resembles_nothing_gets_no_clue(student):
    assert clues_for(student, "cost", "return np.cosh(X.sum() + theta[0] * y[1])") == ""


def test_the_search_leaves_variables_output_and_random_numbers_alone(student, capsys):
    student.run("calls, total = [], 0")
    body = "global total\ntotal += 1\ncalls.append(np.random.rand())\nprint('here')\n"
    np.random.seed(0)
    assert "Look at" in clues_for(student, "cost", body + "return sum((X @ theta + y) ** 2) / 2")
    assert (len(student.names["calls"]), student.names["total"]) == (3, 3)
    assert np.random.rand() == np.random.RandomState(0).rand(4)[3]
    assert capsys.readouterr().out == "here\n" * 3


def test_code_that_writes_a_file_is_not_run_again(student, tmp_path):
    body = "with open('log', 'a') as f:\n    f.write('x')\nreturn sum((X @ theta + y) ** 2) / 2"
    clues_for(student, "cost", body)
    assert (tmp_path / "log").read_text() == "xxx"


def test_edits_that_make_a_loop_endless_do_not_hang_the_search(student):
    body = "k, r = 0, X @ theta - y\nwhile k < 1:\n    k += 1\nreturn r @ r / 2 + np.tan(y[1])"
    assert "`r @ r / 2 + np.tan(y[1])`" in clues_for(student, "cost", body)


@pytest.mark.parametrize("growth", ["out.append(k)", "out = out + [k]", "k = k + 2"])
def test_edits_that_make_a_value_explode_do_not_hang_the_search(student, monkeypatch, growth):
    monkeypatch.setattr(clues, "_MOST_SECONDS", 0)  # no timer, as on Windows
    loop = f"out, k = [], 2\nfor _ in range(40):\n    {growth}\nnp.array(out)\n"
    assert "`z + 9`" in clues_for(student, "softplus", loop + "return np.logaddexp(0, z + 9)")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no CPU timer")
def test_the_last_resort_ends_one_enormous_operation():
    reached = False
    with work.last_resort(0.01):
        reached = bool(pow(7, 10**9))
    assert not reached


def test_an_endless_loop_is_stopped_and_its_output_capped(student, monkeypatch, capsys):
    monkeypatch.delenv("GLMKIT_STRICT")
    monkeypatch.setattr(work, "_ENDLESS_SECONDS", 0)
    said = student.run("def softplus(z):\n    while True:\n        print(1)\ncheck('softplus')")
    assert "The loop `while True:` (line 2)" in said
    assert len(capsys.readouterr().out.splitlines()) < 110


@pytest.mark.parametrize(
    "result",
    [
        "{}",
        "[]",
        "'text'",
        "[[1], [2, 3]]",
        "[None, 1]",
        "np.empty((0, 2))",
        "np.nan",
        "cost",
        "1j",
    ],
)
@pytest.mark.parametrize("name", ["cost", "gradient", "bell"])
def test_no_result_breaks_a_clue(student, monkeypatch, name, result):
    cheap = [
        clue for clue in clues.CLUES if clue.__name__ not in ("small_edits", "misused_argument")
    ]
    monkeypatch.setattr(clues, "CLUES", cheap)
    student.run("cost = len")
    student.run(f"def {name}({HEADS[name]}):\n    {HEADS[name]}\n    return {result}")
    assert explanation(name, student.names)[0] == "failed"
