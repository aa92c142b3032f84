"""What `audit` says after an exercise is dropped."""

from support import edit_source

from glmcourse.assignment.assignment import Assignment
from glmcourse.authoring import audit, references
from glmcourse.sandbox import confine


def test_each_cell_that_fails_and_each_missing_number_is_named(course, monkeypatch):
    monkeypatch.setattr(audit._Audit, "_on_exercise", lambda *_: [])  # slow, and tested elsewhere
    with edit_source(course) as source:
        source.after("progress", "As in Exercises 1 and 3, but not Exercise 3 of ps2.", "markdown")
        source.after("progress", "print([round(g) for g in [steep]])")
        source.after("progress", "%matplotlib inline\nflat = 0\nsteep = slope(np.exp, 1.0)")
        source.after("progress", "def later():\n    return flat + last\nlast = 1")
    assert not list(references.faults(course, Assignment.read(course, "mini")))
    with edit_source(course) as source:
        source.delete("task-3", "slope", "test_slope")
    faults = audit.audit(course, "mini", not confine.unavailable(), seeds=0).faults
    for words in ("inline') fails: it needs `slope`", "needs `steep`", "refers to Exercise 3"):
        assert sum(words in fault for fault in faults) == 1
    assert not any("later" in fault for fault in faults)
