"""The notebooks as a student meets them, in JupyterLab with a real kernel."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

RELEASE = Path(__file__).parents[2] / "release" / "ps1_linear_regression"
SET_UP = """
import numpy as np
from glmkit import check, using_your_code
from glmkit.figures import ps1 as figures
def design_matrix(features):
    return np.column_stack([np.ones(len(features)), features])
def hypothesis(theta, X):
    return X @ theta
"""
COST = "def cost(theta, X, y):\n    return np.sum((X @ theta - y) ** 2)"
CELLS = [
    SET_UP + COST,
    "figures.line_explorer(design_matrix, hypothesis, cost)",
    COST + " / 2",
    COST + " / (2",
    "check('cost')",
    "def gradient(theta, X, y):\n    while True:\n        print(theta)\ncheck('gradient')",
    "with using_your_code():\n    gradient(1, 2, 3)",
    "from glmkit.figures.own import your_plot\nyour_plot(lambda ax: ax.plot([1, 3, 2]))",
]


@pytest.fixture(scope="module")
def open_notebook(start_shared_lab, tmp_path_factory):
    """One server for a student's own copy of the assignment, and a notebook of `CELLS` in it."""
    folder = tmp_path_factory.mktemp("student")
    shutil.copytree(RELEASE, folder, dirs_exist_ok=True)
    kernel = json.loads(next(RELEASE.glob("*.ipynb")).read_bytes())["metadata"]["kernelspec"]
    notebook = new_notebook(cells=list(map(new_code_cell, CELLS)), metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "mine.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GLMKIT_STRICT", raising=False)
        server = start_shared_lab(folder)

    def show(page, name):
        page.goto(server.url(f"lab/workspaces/{name}/tree/{name}.ipynb"))
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()

    return show


def test_an_untouched_notebook_runs_to_the_end(open_notebook, page):
    open_notebook(page, RELEASE.name)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    assert "0 of 10" in page.get_by_text("exercises pass their visible checks").inner_text()
    assert page.get_by_text("Waiting for Exercise 1: The design matrix").count() > 1
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert page.locator("[data-mime-type='application/vnd.jupyter.error']").count() == 0


def test_widgets_and_checks_follow_the_code_and_survive_a_printing_loop(open_notebook, page):
    open_notebook(page, "mine")

    def run(index):
        cell = page.locator(".jp-CodeCell").nth(index)
        cell.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        return cell.locator(".jp-OutputArea")

    def cost_shown():
        return int(re.search(r"J = ([\d,]+)", caption.inner_text())[1].replace(",", ""))

    run(0)
    widget = run(1)
    caption = widget.get_by_role("status")
    widget.get_by_text("Run All Cells").wait_for()
    caption.filter(has_text="J = ").wait_for()
    before, doubled = caption.inner_text(), cost_shown()
    run(2)
    caption.filter(has_text="J = ", has_not_text=before).wait_for()
    assert abs(cost_shown() - doubled / 2) <= 1

    figure, before = widget.locator("img.widget-image"), caption.inner_text()
    picture = figure.screenshot()
    widget.get_by_role("slider").first.press("ArrowLeft")
    caption.filter(has_not_text=before).wait_for()
    figure.evaluate("image => image.decode()")
    assert figure.screenshot() != picture

    run(3)
    run(4).get_by_text("Its cell had a syntax error").wait_for()

    checked = run(5)
    checked.get_by_text("was still running").wait_for()
    assert len(checked.inner_text().splitlines()) < 120

    provided = run(6)
    provided.get_by_text("Further output is not shown").wait_for()
    page.get_by_role("button", name="Interrupt the kernel").click()
    error = provided.locator("[data-mime-type='application/vnd.jupyter.stderr']")
    error.get_by_text("Interrupted").wait_for()  # JupyterLab adds the box before its text
    assert re.fullmatch(r"Interrupted at line \d .*", error.inner_text().strip())
    assert len(provided.inner_text().splitlines()) < 120

    plotted = run(7)
    plotted.locator("img").wait_for()
    plotted.get_by_text("Label both axes").wait_for()
    assert "Further output" not in plotted.inner_text()
