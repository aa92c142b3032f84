"""The notebooks as a student meets them, in JupyterLab."""

import shutil
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
ASSIGNMENT = "ps1_linear_regression"


@pytest.fixture(autouse=True)
def as_a_student(monkeypatch):
    monkeypatch.delenv("GLMKIT_STRICT", raising=False)


@pytest.fixture
def notebook(tmp_path):
    """A student's own copy of the released notebook."""
    shutil.copytree(ROOT / "release" / ASSIGNMENT, tmp_path, dirs_exist_ok=True)
    return tmp_path / f"{ASSIGNMENT}.ipynb"


def fill_in_solutions(path):
    source = nbformat.read(ROOT / "source" / ASSIGNMENT / path.name, 4)
    answers = {
        c.id: c.source for c in source.cells if c.metadata.get("nbgrader", {}).get("solution")
    }
    released = nbformat.read(path, 4)
    for cell in released.cells:
        cell.source = answers.get(cell.id, cell.source)
    nbformat.write(released, path)


def run_all(page, server, path):
    """Run → Run All Cells, and return the headline of the last cell's summary."""
    page.goto(server.url(f"lab/tree/{path.name}"))
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    return page.get_by_text("exercises pass their visible checks").inner_text()


def test_moving_a_slider_redraws_the_figure(notebook, start_lab, page):
    fill_in_solutions(notebook)
    assert "10 of 10" in run_all(page, start_lab(notebook.parent), notebook)
    widget = page.locator(".widget-vbox")
    figure, caption = widget.locator("img.widget-image"), widget.get_by_role("status")
    assert "J = 98,099." in caption.inner_text()
    before = figure.screenshot()

    widget.get_by_role("slider").first.press("ArrowLeft")

    caption.filter(has_not_text="J = 98,099.").wait_for()
    figure.evaluate("image => image.decode()")
    assert figure.screenshot() != before


def test_an_untouched_notebook_runs_to_the_end(notebook, start_lab, page):
    assert "0 of 10" in run_all(page, start_lab(notebook.parent), notebook)
    assert page.get_by_text("Waiting for Exercise 1: The design matrix").count() > 1
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert page.locator("[data-mime-type='application/vnd.jupyter.error']").count() == 0
