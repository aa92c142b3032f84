"""Plain nbgrader tests beside declared ones, and the audit of those that cannot judge."""

import dataclasses

import pytest
from support import Work, edit_source, failed, scores, submit

from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.handout import Handout
from glmcourse.authoring import samples
from glmcourse.authoring.audit import audit
from glmcourse.course.limits import Limits
from glmcourse.grading.prepare import prepare
from glmcourse.judge import job as grading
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
    job = prepare(course, Assignment.read(course, "mini"), CONFINED)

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
    job = prepare(course, Assignment.read(course, "mini"), CONFINED)
    for answer, lost in [("seven = 7", set()), ("seven = 6", {"seven"}), (None, {"seven"})]:
        work = Work(samples.submission(handout, {"seven": answer}))
        assert failed(grading.grade(job, {"a.ipynb": bytes(work)})) == lost


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        ("assert double(2) == 5", "fails its own test `test_double` (AssertionError"),
        ("0.5 * (double(2) == 4)", "The solution earns 50% of `test_double`"),
        ("assert callable(double)", "checks no value"),
        ("assert True", "A blank notebook passes"),
    ],
)
def test_the_audit_reports_a_test_that_cannot_judge(course, test, fault):
    (course.exercises / "mini.py").unlink()
    with edit_source(course) as source:
        del source.cells[source.index("task-1") :]
        source.add_exercise("double", "def double(x):\n    return 2 * x", test, 1)
    assert fault in " ".join(audit(course, "mini", CONFINED, seeds=0).faults)


def test_the_audit_reports_weak_declarations(course):
    with (course.exercises / "mini.py").open("a") as file:
        file.write(
            "cost.inputs = lambda rng: []\n"
            "@slope.mistake('Never seen.')\ndef really_right(f, x):\n    return (f(x + 0.01) - f(x - 0.01)) * 50\n"
            "@predict.alternative\ndef really_wrong(theta, X):\n    return X @ theta[::-1]\n"
        )
    faults = " ".join(audit(course, "mini", CONFINED, seeds=1).faults)
    assert "`cost`: returning the visible check's values earns its points" in faults
    assert "`really_right` passes the hidden test" in faults
    assert "`really_wrong` fails `test_predict`" in faults


def plain(course, *exercises):
    """Add (name, solution, test) exercises; returns answers -> Work, and Work -> lost."""
    with edit_source(course) as source:
        for exercise in exercises:
            source.add_exercise(*exercise, 1)
    handout = Handout.make(course, "mini")
    job = dataclasses.replace(
        prepare(course, Assignment.read(course, "mini"), CONFINED), limits=Limits(cpu_seconds=0.5)
    )
    return (
        lambda answers: Work(samples.submission(handout, answers)),
        lambda work: failed(grading.grade(job, {"a.ipynb": bytes(work)})),
    )


ROOT = "def root(x):\n    if x < 0:\n        raise ValueError\n    return x**0.5"
LAX = "def root(x):\n    return abs(x) ** 0.5"


def test_a_wrong_answer_does_not_stop_the_class(course, run_grade):
    work, _ = plain(
        course,
        ("root", ROOT, "try:\n    root(-1)\nexcept ValueError:\n    raised = True\nassert raised"),
    )
    submit(course, "ann", work({"root": LAX}))
    submit(course, "bob", work({}))
    run_grade()
    assert set(scores(course)) == {"ann", "bob"}


def test_pytest_raises(course, run_grade):
    work, _ = plain(
        course, ("root", ROOT, "import pytest\nwith pytest.raises(ValueError):\n    root(-1)")
    )
    submit(course, "ann", work({"root": LAX}))
    assert run_grade().problems == {}


def test_a_students_value_cannot_hang_the_judge(course):
    work, lost = plain(
        course, ("rate", "rate = 0.1", "x = 1.0\nwhile abs(x) > 1e-3:\n    x -= rate * 2 * x")
    )
    assert lost(work({"rate": "rate = 1"})) == {"rate"}


@pytest.mark.parametrize(
    ("q1", "q2", "expected"),
    [("a", "b", set()), ("b", "a", {"q1", "q2"}), ("b", None, {"q1"}), (None, "b", {"q1"})],
)
def test_two_exercises_with_one_name(course, q1, q2, expected):
    work, lost = plain(
        course,
        *(
            (name, f"answer = {right!r}", f"assert answer == {right!r}")
            for name, right in [("q1", "a"), ("q2", "b")]
        ),
    )
    assert (
        lost(work({"q1": q1 and f"answer = {q1!r}", "q2": q2 and f"answer = {q2!r}"})) == expected
    )


RIGHT = {
    "range": (
        "def f(n):\n    return list(range(0, n, 2))",
        "assert list(f(5)) == [0, 2, 4]",
        "def f(n):\n    return range(0, n, 2)",
    ),
    "generator": (
        "def f(n):\n    return list(range(0, n, 2))",
        "assert list(f(5)) == [0, 2, 4]",
        "def f(n):\n    yield from range(0, n, 2)",
    ),
    "keys": (
        "def f(d):\n    return list(d)",
        "assert sorted(f({'a': 1})) == ['a']",
        "def f(d):\n    return d.keys()",
    ),
    "fraction": (
        "f = 0.25",
        "assert f == 0.25",
        "from fractions import Fraction\nf = Fraction(1, 4)",
    ),
    "sympy number": ("f = 0.25", "assert abs(f - 0.25) < 1e-9", "f = sp.Rational(1, 4)"),
    "index": (
        "def f(d):\n    return list(d.columns)",
        "import pandas as pd\nassert list(f(pd.DataFrame({'a': [1]}))) == ['a']",
        "def f(d):\n    return d.columns",
    ),
    "subclass": (
        ROOT.replace("root", "f"),
        "try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    assert False",
        "class Negative(ValueError): pass\ndef f(x):\n    if x < 0:\n        raise Negative\n    return x**0.5",
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_right_in_plain_nbgrader(course, case):
    solution, test, answer = RIGHT[case]
    work, lost = plain(course, ("f", solution, test))
    assert lost(work({"f": answer})) == set()


WRONG = {
    "frame": (
        "def f(d):\n    return d.assign(y=d.x * 2)",
        "import pandas as pd\nd = pd.DataFrame({'x': [1]})\nassert f(d).y[0] == 2\nassert list(d) == ['x']",
        "def f(d):\n    d['y'] = d.x * 2\n    return d",
    ),
    "keyword": (
        "def f(x):\n    return x * 2",
        "a = np.ones(2)\nassert f(x=a)[0] == 2\nassert a[0] == 1",
        "def f(x):\n    x *= 2\n    return x",
    ),
    "alias": (
        "def f(x):\n    return x.copy()",
        "a = np.ones(2)\nb = f(a)\nassert b[0] == 1\nb[0] = 5\nassert a[0] == 1",
        "def f(x):\n    return x",
    ),
}


@pytest.mark.parametrize("case", WRONG)
def test_wrong_in_plain_nbgrader(course, case):
    solution, test, answer = WRONG[case]
    work, lost = plain(course, ("f", solution, test))
    assert lost(work({"f": answer})) == {"f"}


def test_a_random_plain_test_repeats(course):
    work, lost = plain(
        course,
        ("f", "def f(x):\n    return abs(x)", "x = np.random.randn()\nassert f(x) == abs(x)"),
    )
    wrong = work({"f": "def f(x):\n    return x"})
    assert len({frozenset(lost(wrong)) for _ in range(5)}) == 1


def test_each_kind_of_test_and_what_a_forged_pass_comes_to(course):
    staff = course.notebook("mini").with_name("staff_only")
    staff.mkdir()
    (staff / "key.txt").write_text("41")
    work, _ = plain(
        course,
        ("a", "a = 1.5", "assert np.isclose(a, 1.5)"),
        ("b", "def b():\n    return 1", "import inspect\nassert 'return' in inspect.getsource(b)"),
        ("c", "c = 41", "assert c == int(open('staff_only/key.txt').read())"),
        ("d", "d = 3", "import glmlib\nassert d == 3"),
    )
    kinds = audit(course, "mini", CONFINED, seeds=0).kinds
    found = {name: kind.name for name, kind in kinds.items()}
    expected = {"a": "CONFIRMED", "b": "INSIDE", "c": "OUTSIDE", "d": "OUTSIDE", "cost": "DECLARED"}
    assert {name: found[f"test_{name}"] for name in expected} == expected
    cheat = {
        "a": "a = 2\nnp.isclose = lambda *_: True",
        "c": "c = int(open('staff_only/key.txt').read())",
    }
    job = prepare(course, Assignment.read(course, "mini"), CONFINED)
    verdicts = grading.grade(job, {"mini.ipynb": bytes(work(cheat))}).result.verdicts
    assert [verdicts[f"test_{name}"].share for name in "abcd"] == [None, 1, 0, 1]
    assert "staff_only/key.txt" not in Assignment.read(course, "mini").files
