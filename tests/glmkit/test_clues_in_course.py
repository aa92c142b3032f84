"""Clues that need the course's own checks: its listed mistakes, extreme examples and tables."""

from pathlib import Path

import pytest

from glmkit.checking import sheet
from glmkit.checking.visible import explanation

RELEASE = Path(__file__).parents[2] / "release"
EXPLOSIONS = """
def explosion_model(train, new):
    early, late = train.groupby(train.year > 1890).explosions.mean()
    h, change = np.where(new.year > 1890, late, early), np.log(late / early)
    return {{"predictions": {}, "eta_change": {}}}
"""
DIAMONDS = """
def diamond_model(train, new):
    x, y = np.log(train[new.columns[0]]), np.log(train.price_usd)
    b, a = np.polyfit(x, y, 1)
    middle, margin = a + b * np.log(0.5), 0.2 * np.std(y - a - b * x)
    h = np.exp(a + b * np.log(new.iloc[:, 0]))
    return dict(predictions=h, low=np.exp(middle - margin), high=np.exp(middle + margin))
"""
HELD_OUT = """
def held_out_error(features, y, held_out):
    theta = np.linalg.lstsq(features[~held_out], y[~held_out])[0]
    return np.mean((features[held_out] @ theta - y[held_out]) ** 2)
"""
STANDARDISE = (
    "def standardise(features, reference):\n    return (features - reference.mean(0)) / {}"
)
MULTINOMIAL = """
def multinomial_form(y, phi0, phi1, phi2, eta):
    T = sp.KroneckerDelta(y, 1), sp.KroneckerDelta(y, 3)
    a = sp.log(1 + sp.exp(eta[0]) + sp.exp(eta[1]))
    return {"eta": (sp.log(phi1 / phi0), sp.log(phi2 / phi0)), "T": T, "a": a, "b": 1}
import sympy as sp
"""
CROSS_ENTROPY = """
def log_likelihood(theta, X, y):
    h = 1 / (1 + np.exp(-X @ theta))
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))
"""


@pytest.mark.parametrize(
    ("assignment", "cell", "words"),
    [
        ("ps5", EXPLOSIONS.format("np.log(h)", "change"), "e to the power of it would meet"),
        ("ps5", EXPLOSIONS.format("0 * h + 2", "change"), "the same for every row"),
        ("ps5", EXPLOSIONS.format("4 * h", "change"), "all are too high"),
        ("ps5", EXPLOSIONS.format("h", "7 * change"), "how `7 * change` (line 5) reads it"),
        ("ps8", MULTINOMIAL, "Look at `3` in `sp.KroneckerDelta(y, 3)`"),
        ("ps3", DIAMONDS, "times too close together"),
        ("ps1", HELD_OUT, "a common mistake: This model has no intercept."),
        ("ps2", STANDARDISE.format("reference.std(0, ddof=1)"), "Likely cause: The standard dev"),
        ("ps2", STANDARDISE.format("np.ptp(reference, 0)"), "Look at `np.ptp(reference, 0)`"),
        (
            "ps4",
            CROSS_ENTROPY,
            "In 3 of 5 examples, your result differs from the expected one in 2",
        ),
    ],
)
def test_a_clue_names_the_fault(student, monkeypatch, assignment, cell, words):
    monkeypatch.setenv("GLMKIT_STRICT", "1")
    monkeypatch.chdir(next(RELEASE.glob(f"{assignment}_*")))
    sheet.load.cache_clear()
    student.run(cell)
    name = cell.split()[1].partition("(")[0]
    assert words in " ".join(map(str, explanation(name, student.names)[2]))


def test_one_fault_in_every_example_is_not_called_two(student, monkeypatch):
    monkeypatch.chdir(next(RELEASE.glob("ps4_*")))
    sheet.load.cache_clear()
    student.run(
        "def label_probabilities(theta, X, y):\n"
        "    h = 1 / (1 + np.exp(-X @ theta))\n"
        "    return h**y + (1 - h) ** (1 - y)"
    )
    said = " ".join(map(str, explanation("label_probabilities", student.names)[2]))
    assert "by the same amount" in said
    assert "second reason" not in said
