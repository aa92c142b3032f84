"""Time whole glmcourse commands beside stock nbgrader, on the same made-up class.

python benchmarks/grading.py stock [A ...]     grade and feedback, as ratios
python benchmarks/grading.py scale [A]         each command on a class of 5, 200 and 2,000
python benchmarks/grading.py course [A ...]    each command that needs no class
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import answer_files
import psutil

from glmcourse import hidden
from glmcourse.assignment.handout import Handout
from glmcourse.authoring import samples, scaffold
from glmcourse.course import files, notebooks
from glmcourse.course.folder import CONFIG, Course

BIN = Path(sys.executable).parent


def made_up_class(
    course: Course, assignment: str, size: int, listed: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Distinct notebooks. Of the answers, 80% are right, 15% wrong and 5% blank.

    The wrong ones are in the styles of learners, unless only `listed` mistakes are wanted.
    """
    written = [] if listed else list(answer_files.read(answer_files.FRESH, assignment))
    handout, rng = Handout.make(course, assignment), random.Random(assignment)
    solution = {
        notebooks.grade_id(c): notebooks.solution_text(c) for c in handout.solution["cells"]
    }
    choices = {
        name: (
            [solution[name], *(samples.source_of(a, name) for a in exercise.alternatives)],
            [source for exercise_name, source in written if exercise_name == name]
            or [samples.source_of(answer, name) for answer, _ in exercise.mistakes],
        )
        for name, exercise in hidden.declared(course.exercises, assignment).items()
    }
    for number in range(size):
        cells: dict[str, str | None] = {}
        for name, (right, wrong) in choices.items():
            [kind] = rng.choices([right, wrong, []], [80, 15, 5])
            # The comment makes each cell unique, so that no cache can help.
            cells[name] = f"{rng.choice(kind)}\n    # student {number}" if kind else None
        notebook = samples.submission(handout, cells)
        if number % 2:
            scratch = notebooks.new_cell(
                "code", f"trial = np.arange({number})\nprint(trial.sum())", "own"
            )
            notebook["cells"].insert(len(notebook["cells"]) // 2, scratch)
        yield f"s{number:04}", notebooks.to_bytes(notebook)


def run(course: Course, *command: str) -> tuple[float, float]:
    """Seconds, and the largest resident size in MB that any one of its processes reached."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            [BIN / command[0], *command[1:]], cwd=course.root, stdout=log, stderr=log
        )
        while True:
            try:
                status = process.wait(0.25)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _largest(process))
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()[-2000:]}")
    return seconds, peak / 2**20


def _largest(process: psutil.Process) -> int:
    try:
        return max(each.memory_info().rss for each in [process, *process.children()])
    except psutil.NoSuchProcess:
        return 0


def against_stock(folder: Path, options: argparse.Namespace) -> None:
    [size], sample = options.students or [200], options.sample
    ours = scaffold.create(folder / "ours")
    run(ours, "glmcourse", "release")
    stock = Course(Path(shutil.copytree(ours.root, folder / "stock")))
    (stock.root / CONFIG).write_text("")
    (stock.root / "gradebook.db").unlink()
    print(
        "| Assignment | Grade: stock | ours | ratio | one worker | Feedback: stock | ours | ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in map(ours.assignment, options.assignments or ours.assignments()):
        run(stock, "nbgrader", "generate_assignment", name, "--force")
        for number, (student, content) in enumerate(
            made_up_class(ours, name, size, options.listed)
        ):
            for course in (ours, stock) if number < sample else (ours,):
                files.write(course.submitted(student, name) / f"{name}.ipynb", content)
        row = []
        for verb, stock_verb in [("grade", "autograde"), ("feedback", "generate_feedback")]:
            # The second run finds nothing to do, so it is the start-up, which a class would share.
            first, start_up = (run(stock, "nbgrader", stock_verb, name)[0] for _ in range(2))
            theirs = (first - start_up) / sample + start_up / size
            mine = run(ours, "glmcourse", verb, name)[0] / size
            row += [f"{theirs:.2f} s", f"{mine * 1000:.0f} ms", f"{theirs / mine:.0f}x"]
            if verb == "grade":
                alone = (
                    options.one and run(ours, "glmcourse", verb, name, "--force", "--jobs", "1")[0]
                )
                row.append(f"{theirs * size / alone:.0f}x" if alone else "")
        print(f"| {name} | {' | '.join(row)} |", flush=True)


def scale(folder: Path, prefix: str, sizes: list[int]) -> None:
    rows: dict[str, list[str]] = {}
    for size in sizes:
        course = scaffold.create(folder / str(size))
        name = course.assignment(prefix)
        run(course, "glmcourse", "release", name)
        for student, content in made_up_class(course, name, size):
            files.write(course.root / "download" / student / f"{name}.ipynb", content)
        for label, command in {
            "collect": ["collect", name, "download"],
            "deadline": ["deadline", name, "--due", "2027-02-01"],
            "grade": ["grade", name],
            "grade, nothing changed": ["grade", name],
            "similar": ["similar", name],
            "feedback --zip": ["feedback", name, "--zip"],
            "report": ["report", name],
            "export": ["export", name, "-o", "grades.csv"],
        }.items():
            seconds, megabytes = run(course, "glmcourse", *command)
            rows.setdefault(label, []).append(f"{seconds:.1f} s, {megabytes:.0f} MB")
    print(f"| Students | {' | '.join(map(str, sizes))} |\n|---|{'--:|' * len(sizes)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |")


def without_a_class(folder: Path, prefixes: list[str]) -> None:
    print("| Command | Fastest assignment | Slowest |\n|---|--:|--:|")
    for command in ("demo", "init course"):
        print(f"| {command} | {run(Course(folder), 'glmcourse', *command.split())[0]:.1f} s | |")
    course = Course(folder / "course")
    for command in ("release", "release --single", "update"):
        print(f"| {command}, all | {run(course, 'glmcourse', *command.split())[0]:.1f} s | |")
    for verb in ("score", "audit", "gradescope", "solutions"):
        times = []
        for name in map(course.assignment, prefixes or course.assignments()):
            rest = {"score": [str(course.notebook(name))], "gradescope": ["-o", "autograder.zip"]}
            times.append((run(course, "glmcourse", verb, name, *rest.get(verb, ()))[0], name))
        cells = (f"{seconds:.1f} s, {name}" for seconds, name in (min(times), max(times)))
        print(f"| {verb} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["stock", "scale", "course"])
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--students", type=int, nargs="+")
    parser.add_argument("--sample", type=int, default=6, help="how many of them stock grades")
    parser.add_argument("--one", action="store_true", help="also grade with one worker")
    parser.add_argument("--listed", action="store_true", help="make only listed mistakes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "stock":
            against_stock(Path(folder), options)
        elif options.what == "scale":
            [prefix] = options.assignments or ["ps1"]
            scale(Path(folder), prefix, options.students or [5, 200, 2000])
        else:
            without_a_class(Path(folder), options.assignments)


if __name__ == "__main__":
    main()
