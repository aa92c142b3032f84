"""The assignments themselves."""

import ast
import json
import os
import platform
import re
import shutil
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from support import ROOT

from glmcourse import hidden
from glmcourse.assignment.handout import Handout, rows
from glmcourse.authoring import release, samples
from glmcourse.authoring.audit import audit
from glmcourse.course import notebooks
from glmcourse.course.files import read_tree
from glmcourse.course.folder import Course
from glmcourse.exercise import Function
from glmcourse.sandbox import confine
from glmkit.checking import sheet, values

COURSE = Course(ROOT)
each_assignment = pytest.mark.parametrize("name", COURSE.assignments())


def test_the_committed_release_is_current():
    assert release.stale(COURSE, COURSE.assignments()) == []


def test_the_course_is_complete():
    exercises = []
    for name in COURSE.assignments():
        exercises += hidden.declared(COURSE.exercises, name).values()
        table = rows(json.loads(COURSE.notebook(name).read_bytes()))
        assert sum(row.points for row in table) == 100
        assert sum(row.written for row in table) in ((0,) if name == "ps0_warm_up" else (1, 2))
    assert len(COURSE.assignments()) >= 10
    assert len(exercises) >= 70
    assert sum(not isinstance(exercise, Function) for exercise in exercises) >= 15


@each_assignment
def test_the_audit_passes(name):
    assert audit(COURSE, name, not confine.unavailable(), seeds=1).faults == []


@each_assignment
def test_nothing_that_students_get_gives_an_answer_away(name, everything_released):
    handout = Handout.make(COURSE, name)
    secrets = [
        "BEGIN SOLUTION",
        "HIDDEN TESTS",
        "glmcourse.hidden",
        "Model answer",
        "Marking guide",
    ]
    for cell in handout.solution["cells"]:
        if notebooks.is_answer(cell):
            [body] = re.findall(r"BEGIN SOLUTION\n(.*)### END", notebooks.text(cell), re.S)
            secrets.append(body)
        elif notebooks.is_solution(cell):
            assert "Marking guide" in notebooks.text(cell)
            secrets += [line for line in notebooks.text(cell).splitlines() if len(line) > 60]
    for exercise in hidden.declared(COURSE.exercises, name).values():
        drawn, other = (random_inputs(exercise.spec(seed)) for seed in (COURSE.seed, 0))
        secrets += drawn - other
    assert [s for s in secrets if notebooks.squeezed(s) in everything_released] == []


def random_inputs(spec):
    """As they would be stored. Round numbers are left out: they may well recur by chance."""
    inputs = (value for case in spec.cases for value in case.values())
    reals = (x for x in inputs if np.asarray(x).dtype == float and np.any(np.round(x, 8) != x))
    return {json.dumps(values.encode(x)) for x in reals}


@pytest.fixture(scope="module")
def everything_released():
    files = read_tree(ROOT / "release") | read_tree(ROOT / "course" / "glmkit")
    texts = (
        "".join(map(notebooks.text, json.loads(content)["cells"]))
        if name.endswith(".ipynb")
        else content.decode()
        for name, content in files.items()
    )
    return notebooks.squeezed("".join(texts))


FRESH_START = """
import os, sys
hooks = get_ipython().events.callbacks["post_run_cell"]
hooks[:] = [hook for hook in hooks if not hook.__module__.startswith("glmkit")]
for name in [name for name in sys.modules if name.startswith("glmkit")]:
    del sys.modules[name]
os.chdir({folder!r})
%reset -f
"""


@pytest.fixture(scope="module")
def kernel():
    """One for all, which imports the libraries once. nbval starts a new one for each solution."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@each_assignment
def test_run_all_on_the_untouched_notebook_only_waits(name, kernel):
    folder = ROOT / "release" / name
    notebook = nbformat.read(folder / f"{name}.ipynb", 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(FRESH_START.format(folder=str(folder))))
    client = nbclient.NotebookClient(notebook, kernel, store_widget_state=False)
    client.execute()
    client.kc.stop_channels()
    for cell in notebook.cells:
        shown = [output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", ())]
        assert not any(text.startswith("✗") for text in shown), cell.source
        assert not any(output.get("name") == "stderr" for output in cell.get("outputs", ()))
        if notebooks.is_test(cell):
            assert shown[0].startswith("… Waiting for Exercise")
    assert shown[0].startswith("… 0 of ")


def test_validate_reports_unsolved_work_and_passes_solved_work(mini, handout, tmp_path):
    shutil.copy(mini.root / "release" / "mini" / sheet.FILE, tmp_path)
    (tmp_path / "half.ipynb").write_bytes(
        notebooks.to_bytes(samples.submission(handout, {"slope": None}))
    )
    command = [sys.executable, "-m", "nbgrader", "validate", "half.ipynb"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "VALIDATION FAILED ON 1 CELL(S)" in report
    assert 'check("slope")' in report


@each_assignment
def test_no_provided_cell_defines_an_answer_of_any_assignment(name):
    answers = {a for each in COURSE.assignments() for a in hidden.declared(COURSE.exercises, each)}
    for cell in Handout.make(COURSE, name).release["cells"]:
        if cell["cell_type"] == "code" and not notebooks.is_answer(cell):
            nodes = ast.walk(ast.parse(cell["source"]))
            assert not answers & {node.name for node in nodes if isinstance(node, ast.FunctionDef)}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86-64 kernel")
def test_the_audit_passes_under_another_blas_kernel():
    """ps2 finds eigenvalues of singular matrices, where kernels round differently."""
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    command = [sys.executable, "-m", "glmcourse", "audit", "ps2", "--seeds", "1"]
    command += ["--no-sandbox"] * bool(confine.unavailable())
    done = subprocess.run(command, cwd=COURSE.root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
