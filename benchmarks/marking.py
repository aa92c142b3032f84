"""Count what marking costs a TA, beside formgrader, and time the staff pages on a large class.

python benchmarks/marking.py keys [A]      the same 30 answers on both pages
python benchmarks/marking.py scale [A]     the marking page, `similar` and `report` at 2,000

Both need Chromium on PATH, and `pip install -e ".[test]"`.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from grading import BIN, made_up_class, run
from playwright.sync_api import Page, sync_playwright

from glmcourse.assignment.outline import Item, outline
from glmcourse.authoring import scaffold
from glmcourse.course import files, notebooks
from glmcourse.course.folder import Course
from glmcourse.course.result import Passage
from glmcourse.gradebook import results
from glmcourse.gradebook.database import open_gradebook
from glmcourse.grading.batch import Submission
from glmcourse.marking import guide

GRADED, LARGE = 30, 2000
_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
"""Formgrader would fetch MathJax from the network, and be timed with it."""
_NO_MATHJAX = "MathJax = { Hub: { Config() {}, Startup: { signal: { Interest() {} } } } }"
"""Without this much, its shortcuts do not work."""
SEED = random.Random(0)


def prose(item: Item) -> str:
    """As long as the model answer, and of its words, in an order of its own."""
    words = re.findall(r"[a-z]+", guide.read(item.model_answer, 0).model_answer)
    return " ".join(SEED.choices(words, k=len(words)))


def graded_class(folder: Path, prefix: str) -> tuple[Course, str, list[Item]]:
    course = scaffold.create(folder)
    name = course.assignment(prefix)
    written = [item for item in outline(course, name, {}) if item.manual]
    for student, content in made_up_class(course, name, GRADED):
        notebook, answers = json.loads(content), {item.name: prose(item) for item in written}
        for cell in notebook["cells"]:
            cell["source"] = answers.get(notebooks.grade_id(cell), cell["source"])
        files.write(course.submitted(student, name) / f"{name}.ipynb", notebooks.to_bytes(notebook))
    run(course, "glmcourse", "grade", name)
    return course, name, written


def enlarge(course: Course, name: str, written: list[Item], size: int) -> None:
    """Copies of the graded results, each with written answers of its own."""
    with open_gradebook(course) as gradebook:
        graded, work = list(results.records(gradebook, name)), dict(results.work(gradebook, name))
        recorder = results.Recorder(gradebook, name)
        for number in range(len(graded), size):
            original, student = SEED.choice(graded), f"s{number:04}"
            for folder in (course.submitted, course.autograded):
                source, target = folder(original.student, name), folder(student, name)
                shutil.copytree(source, target, copy_function=os.link)
            own = {
                cell: work[SEED.choice(graded).student][cell] for cell in work[original.student]
            } | {item.name: [Passage(prose(item), False)] for item in written}
            digest = Submission.read(course, student, name).digest
            result = replace(original.result, work=own)
            copy = replace(original, student=student, submission_digest=digest, result=result)
            recorder.record(copy, None)
        gradebook.db.commit()


@contextmanager
def opened(course: Course, *command: str) -> Iterator[tuple[Page, str]]:
    """A browser, and the address that the command prints."""
    with subprocess.Popen(
        [BIN / command[0], *command[1:]],
        cwd=course.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            assert server.stdout
            addresses = (re.search(r"http://127\S+token=\w+", line) for line in server.stdout)
            address = next(filter(None, addresses))[0]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=[_OFFLINE]
                )
                yield browser.new_page(viewport={"width": 1280, "height": 720}), address
        finally:
            server.kill()


# From the key that moves on until the frame in which the next answer is drawn.
_WAITS = """() => {
  window.waits = [];
  let pressed;
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  new MutationObserver(() => {
    const since = pressed;
    requestAnimationFrame(() => waits.push(performance.now() - since));
  }).observe(document.getElementById("answer"), { childList: true });
}"""


def keys_for(item: Item) -> Iterator[tuple[list[str], float]]:
    """For each of 30 answers, the fewest keys and the score: each item is met 3 times in 4."""
    rng = random.Random(0)
    items = guide.read(item.model_answer, item.max_score).items
    keyed = {str(key): each.points for key, each in enumerate(items, 1) if not each.lesser}
    for _ in range(GRADED):
        met = [key for key in keyed if rng.random() < 0.75]
        keys = min(met or ["0"], ["f", *(key for key in keyed if key not in met)], key=len)
        yield [*keys, "Enter"], sum(keyed[key] for key in met)


def ours(course: Course, name: str, item: Item) -> tuple[float, list[float]]:
    """Keystrokes for each answer, and the waits in ms."""
    start = time.perf_counter()
    with opened(course, "glmcourse", "mark", name, "--no-browser", "--port=0") as (page, address):
        print(f"`mark` and the browser start in {time.perf_counter() - start:.1f} s.")
        page.goto(address)
        page.fill("#name", "TA")
        page.keyboard.press("Enter")
        page.wait_for_selector("#answer p")
        page.evaluate(_WAITS)
        pressed = 0
        for number, (keys, _) in enumerate(keys_for(item)):
            page.wait_for_function(f"() => waits.length >= {number}")
            page.wait_for_timeout(500)  # far less than reading takes
            for key in keys:
                page.keyboard.press(key)
            pressed += len(keys)
        page.get_by_text(f"{GRADED} marked,").first.wait_for()
        return pressed / GRADED, page.evaluate("waits")


def formgrader(course: Course, name: str, item: Item) -> tuple[float, list[float]]:
    """By its shortcuts: the focus stays on the question's box from one submission to the next."""
    with open_gradebook(course) as gradebook:
        first = min(each.id for each in gradebook.notebook_submissions(name, name))
    command = "jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1"
    with opened(course, *command) as (page, address):
        page.add_init_script(_NO_MATHJAX)
        page.goto(address.replace("/lab", "/formgrader/gradebook"))  # sets the cookie
        page.goto(address.replace("/lab", f"/formgrader/submissions/{first}/"))
        ready = "window.formgrader?.grades?.loaded && formgrader.comments?.loaded"
        box, pressed, waits = page.locator(f"input#{item.name}"), 0, []
        page.wait_for_function(ready)
        for number, (_, score) in enumerate(keys_for(item), 1):
            box.focus()
            page.keyboard.type(typed := f"{score:g}")
            pressed += len(typed) + 2  # Ctrl and the full stop
            if number < GRADED:
                before, start = page.evaluate("submission_id"), time.perf_counter()
                page.keyboard.press("Control+.")
                page.wait_for_function(f"{ready} && submission_id != '{before}'")
                waits.append(1000 * (time.perf_counter() - start))
        with page.expect_response(lambda response: response.request.method == "PUT"):
            box.blur()
        return pressed / GRADED, waits


def row(label: str, keystrokes: float, waits: list[float]) -> str:
    return f"| {label} | {keystrokes:.1f} | {statistics.median(waits):.0f} | {max(waits):.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["keys", "scale"])
    parser.add_argument("assignment", nargs="?", default="ps1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        course, name, written = graded_class(Path(folder, "course"), arguments.assignment)
        if arguments.what == "keys":
            copy = Course(shutil.copytree(course.root, Path(folder, "copy")))
            rows = [
                row("`glmcourse mark`", *ours(course, name, written[0])),
                row("formgrader", *formgrader(copy, name, written[0])),
            ]
        else:
            enlarge(course, name, written, LARGE)
            rows = [row(f"`glmcourse mark`, class of {LARGE}", *ours(course, name, written[0]))]
            for verb in ("similar", "report"):
                print(
                    "`{}` takes {:.1f} s and {:.0f} MB.".format(
                        verb, *run(course, "glmcourse", verb, name)
                    )
                )
    print("| Page | Keys | Median wait, ms | Longest |", "|---|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
