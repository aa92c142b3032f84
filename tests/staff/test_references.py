"""What `audit` says after an exercise is dropped, and how its work is shared."""

from support import POINTS, edit_source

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


def test_an_audit_that_processors_share_leaves_out_no_step(
    course, command, warm_workers, monkeypatch
):
    monkeypatch.setattr("glmcourse.grading.pool.processors", lambda: 3)
    monkeypatch.setattr(audit._Audit, "_on_whole_notebooks", lambda _: ["whole"])
    monkeypatch.setattr(audit._Audit, "_on_exercise", lambda _, exercise: [exercise.name])
    monkeypatch.setattr(audit._Audit, "_on_seed", lambda _, seed: [str(seed)])
    said = command("audit", "--seeds=2", *["--no-sandbox"] * bool(confine.unavailable()), status=1)
    listed = [line.removeprefix("  - ") for line in said.splitlines() if line.startswith("  - ")]
    assert sorted(listed) == sorted(["whole", "0", "1", *POINTS])
