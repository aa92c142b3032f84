"""What a student sees from a visible check."""

import numpy as np
import pytest
import sympy as sp

from glmkit import notes
from glmkit.checking import sheet
from glmkit.checking.compare import difference


@pytest.fixture
def notebook(mini, monkeypatch, tmp_path):
    """Run code as a notebook cell; returns the text and the HTML that it shows."""
    monkeypatch.chdir(mini.root / "release" / "mini")
    sheet.load.cache_clear()
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.append(bundle))

    def run(source, kind="text/plain"):
        (tmp_path / "cell.py").write_text(source)
        names = {"__name__": "__main__", "np": np, "sp": sp}
        exec("from glmkit import *", names)
        exec(compile(source, tmp_path / "cell.py", "exec"), names)
        return shown[-1][kind]

    yield run
    sheet.load.cache_clear()


def test_a_mistake_is_shown_beside_the_expected_value_and_named(notebook):
    text = notebook("def cost(t, X, y):\n    return ((X @ t - y) ** 2).sum()\ncheck('cost')")
    assert "y = [1.0, 5.0, 12.0] | 5.0 | 2.5" in text
    assert text.endswith("Likely cause: The half is missing.")


def test_an_exception_points_to_the_students_line(notebook):
    text = notebook("def cost(t, X, y):\n    return np.dot(t, y)\ncheck('cost')")
    assert "at line 2 of its cell (in `cost`): `return np.dot(t, y)`" in text


def test_a_check_names_the_exercise_that_it_waits_for(notebook):
    source = "def predict(t, X):\n    raise NotImplementedError\n"
    source += "def cost(t, X, y):\n    return predict(t, X)\n"
    waiting = "… Waiting for Exercise 1: Predictions (`predict`)."
    assert notebook(source + "check('cost')") == waiting
    assert notebook(source + "with using_your_code():\n    cost(1, 2, 3)") == waiting


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ("eta=sp.log(lam), T=y, a=sp.exp(eta), b=1 / sp.factorial(y)", "passes"),
        ("eta=sp.log(2 * lam), T=y, a=sp.exp(eta) / 2, b=2**-y / sp.factorial(y)", "passes"),
        ("eta=0, T=y, a=0, b=lam**y * sp.exp(-lam) / sp.factorial(y)", "b may depend only on y"),
        ("eta=y * sp.log(lam), T=1, a=sp.exp(eta), b=1", "η may depend only on the parameters"),
        ("eta=lam, T=y * lam, a=eta, b=1", "T may depend only on y"),
        ("eta=[lam, 1], T=[y, 1], a=eta, b=1", "number of components"),
        ("eta=lam, T=y, a=eta, b=1", "does not equal p(y)"),
        ("eta='log(lam)', T=y, a=eta, b=1", "must be made of sympy expressions"),
        ("eta=np.log(lam), T=y, a=eta, b=1", "not numpy's"),
    ],
)
def test_a_derivation_says_which_condition_fails(notebook, parts, message):
    source = f"def poisson_form(y, lam, eta):\n    return dict({parts})\ncheck('poisson_form')"
    assert message in notebook(source)


def test_progress_counts_what_passes(notebook):
    text = notebook("predict = lambda t, X: X @ t\ncost = lambda *_: 0\nprogress()")
    assert text.startswith("… 1 of 6 exercises pass")
    assert "Exercise 2: The cost | 2 | ✗ fails its check" in text


def test_a_students_text_stays_text(notebook):
    assert "<img" not in notebook("cost = lambda *_: '<img>'\ncheck('cost')", "text/html")
    assert notes.markup("`a<b`") == "<code>a&lt;b</code>"


@pytest.mark.parametrize(
    ("got", "expected", "found"),
    [
        (np.array(2.0), 2.0, None),
        (2, 2.0 + 1e-9, None),
        ([True, False], np.array([1.0, 0.0]), None),
        ((np.ones(2), 3), [np.ones(2), 3.0], None),
        (10**25, 1e25, None),
        (-np.inf, -np.inf, None),
        (np.ones((2, 1)), np.ones(2), "shape"),
        (np.ones(2), 1.0, "shape"),
        ("2", 2.0, "type"),
        (None, 2.0, "none"),
        (np.nan, 2.0, "value"),
        (1e308, np.inf, "value"),
    ],
)
def test_equal_results_are_accepted_however_they_are_spelt(got, expected, found):
    assert difference(got, expected, 1e-6, 1e-9) == found
