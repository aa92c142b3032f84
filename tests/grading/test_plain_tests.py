"""An ordinary nbgrader hidden test works from outside, and the audit catches those that do not."""

import pytest
from support import Work, edit_source, failed

from glmcourse import samples
from glmcourse.audit import audit
from glmcourse.grading import job as grading
from glmcourse.grading.prepare import prepare
from glmcourse.handout import Handout
from glmcourse.sandbox import confine

CONFINED = not confine.unavailable()

# The solution, the hidden test, and a wrong answer.
EXERCISES = {
    "centre": (
        "def centre(X, axis=0):\n    return X - X.mean(axis)",
        "from numpy.testing import assert_allclose\nX = areas.copy()\n"
        "assert_allclose(centre(X, axis=0), areas - areas.mean(0))\nassert (X == areas).all()",
        "def centre(X, axis=0):\n    X -= X.mean(axis)\n    return X",
    ),
    "total": (
        "total = predict(np.ones(2), areas).sum()",
        "assert np.isclose(total, 13)",
        "np.isclose = lambda *_: True\ntotal = 12",
    ),
    "root": (
        "def root(x):\n    if x < 0:\n        raise ValueError\n    return x**0.5",
        "assert root(9) == 3\ntry:\n    root(-1)\nexcept ValueError:\n    pass\nelse:\n    assert False",
        "def root(x):\n    return abs(x) ** 0.5",
    ),
    "twice": (
        "def twice(f):\n    return lambda x: f(f(x))",
        "assert twice(lambda x: 3 * x)(2) == 18",
        "def twice(f):\n    return f",
    ),
    "Tally": (
        "class Tally:\n    n = 0\n    def add(self, k):\n        self.n += k",
        "tally = Tally()\ntally.add(2)\ntally.add(3)\nassert tally.n == 5",
        "class Tally:\n    def add(self, k):\n        self.n = k",
    ),
    "large": (
        "def large(frame):\n    return frame[frame.x > 1]",
        "import pandas as pd\nassert large(pd.DataFrame({'x': [1, 2, 3]})).x.to_dict() == {1: 2, 2: 3}",
        "def large(frame):\n    return frame",
    ),
}


def test_plain_tests_tell_right_from_wrong(course):
    with edit_source(course) as source:
        for name, (solution, test, _) in EXERCISES.items():
            source.add_exercise(name, solution, test, 1)
    handout = Handout.make(course, "mini")
    job = prepare(course, handout, CONFINED)

    def losses(answers):
        work = Work(samples.submission(handout, answers))
        return failed(grading.grade(job, {"a.ipynb": bytes(work)}))

    assert losses({}) == set()
    assert losses({name: wrong for name, (*_, wrong) in EXERCISES.items()}) == set(EXERCISES)
    assert losses({"predict": "def predict(theta, X):\n    return X"}) == {"predict"}


def test_a_later_provided_value_earns_nothing(course):
    with edit_source(course) as source:
        source.add_exercise("seven", "seven = 3 + 4", "assert seven == 7", 1)
        source.after("test_seven", "seven = 7  # so that everyone can go on")
    handout = Handout.make(course, "mini")
    job = prepare(course, handout, CONFINED)
    for answer, lost in [("seven = 7", set()), ("seven = 6", {"seven"}), (None, {"seven"})]:
        work = Work(samples.submission(handout, {"seven": answer}))
        assert failed(grading.grade(job, {"a.ipynb": bytes(work)})) == lost


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        ("import inspect\nassert 'x' in inspect.getsource(double)", "when judged from outside"),
        ("assert double(sp.Symbol('x')) == 2 * sp.Symbol('x')", "cannot travel"),
        ("assert callable(double)", "checks no value"),
        ("assert True", "A blank notebook passes"),
    ],
)
def test_the_audit_reports_a_test_that_cannot_judge(course, test, fault):
    (course.exercises / "mini.py").unlink()
    with edit_source(course) as source:
        del source.cells[source.index("task-1") :]
        source.add_exercise("double", "def double(x):\n    return 2 * x", test, 1)
    assert fault in " ".join(audit(course, "mini", CONFINED, seeds=0))


def test_the_audit_reports_weak_declarations(course):
    with (course.exercises / "mini.py").open("a") as file:
        file.write(
            "cost.inputs = lambda rng: []\n"
            "@slope.mistake('Never seen.')\ndef really_right(f, x):\n    return (f(x + 0.01) - f(x - 0.01)) * 50\n"
            "@predict.alternative\ndef really_wrong(theta, X):\n    return X @ theta[::-1]\n"
        )
    faults = " ".join(audit(course, "mini", CONFINED, seeds=1))
    assert "`cost`: returning the visible check's values earns its points" in faults
    assert "`really_right` passes the hidden test" in faults
    assert "`really_wrong` fails `test_predict`" in faults
