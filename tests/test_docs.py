"""The manual's commands and examples, run as they are written."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, Work, cell, graded_cell

from glmcourse.assignment.handout import Handout
from glmcourse.authoring import samples
from glmcourse.course import notebooks
from glmcourse.course.folder import Course

BLOCK = re.compile(r"(?:<!-- test: (.*?) -->\n)?^```(\w+)\n(.*?)^```", re.M | re.S)
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """(directive, language, text) for each fenced block."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return [
        (directive.split(), language, body) for directive, language, body in BLOCK.findall(text)
    ]


@pytest.fixture
def shell(command, warm_workers, tmp_path, monkeypatch):
    """Runs a guide's lines in this process, starting in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(script):
        for line in script.splitlines():
            match shlex.split(line):
                case ["cd", folder]:
                    monkeypatch.chdir(folder)
                case ["glmcourse", *arguments]:
                    command(*arguments)
                case _:
                    pytest.fail(f"A guide has a command that this test cannot run: {line}")

    return run


@pytest.mark.parametrize("page", ["README.md", "docs/glmlib.md"])
def test_python_examples(page):
    script = "\n".join(body for _, language, body in blocks(page) if language == "python")
    assert script
    exec(script, {})


def test_the_tas_guide(shell):
    shell("glmcourse demo\ncd demo")
    for _, language, body in blocks("docs/tas.md"):
        if language == "sh":
            shell(body)
        elif language == "python":
            with Path("nbgrader_config.py").open("a") as config:
                config.write(body)
    assert "Student" in Path("canvas.csv").read_text(encoding="utf-8-sig")


def test_the_instructors_guide(shell):
    name = "ps1_linear_regression"
    steps = blocks("docs/instructors.md") + blocks("docs/exercises.md")
    # The guide audits after each change. Once, after the last, proves them all.
    steps.sort(key=lambda step: step[2].startswith("glmcourse audit"))
    for directive, language, body in steps:
        match directive:
            case ["append", file]:
                with Path(file).open("a", encoding="utf-8") as module:
                    module.write(f"\n\n{body}")
            case ["cell", kind, *identifier]:
                path = Course(Path.cwd()).notebook(name)
                work = Work(json.loads(path.read_bytes()))
                added = (
                    cell(body, "markdown")
                    if kind == "task"
                    else graded_cell(kind, *identifier, body)
                )
                work.cells.insert(-1, added)
                path.write_bytes(bytes(work))
            case _ if language == "sh":
                if body.startswith("glmcourse audit"):
                    # This process has imported the unedited declarations from the first folder.
                    shutil.copytree(".", "../edited")
                    shell("cd ../edited")
                shell(body)

    course = Course(Path.cwd())
    wrong = {"largest_miss": "def largest_miss(h, y):\n    return max(h - y)"}
    work = notebooks.to_bytes(samples.submission(Handout.make(course, name), wrong))
    course.submitted("a", name).mkdir(parents=True)
    (course.submitted("a", name) / "work.ipynb").write_bytes(work)
    shell("glmcourse grade ps1\nglmcourse feedback ps1")
    [page] = course.feedback("a", name).glob("*.html")
    assert "A miss below the response counts" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", words).replace(" ", "-") for words in headings]
