"""How many wrong answers does the visible check explain, and how fast?

    python benchmarks/clues.py [ASSIGNMENT ...] [--each 8] [--seed 0] [--answers FILE] [--show]

Run it in a course folder. It puts seeded one-token slips into each solution, or takes wrong answers
from a file of Python functions, each under a line `# ps1: what is wrong`. A count cannot tell
whether a clue is true, so read `--show`. Two kinds are tested: an edit that a clue points at,
and a factor that it names, must also fit the hidden test.
"""

import argparse
import ast
import contextlib
import json
import linecache
import random
import re
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import answer_files
import numpy as np
from slips import slips

from glmcourse import hidden
from glmkit import output
from glmkit.checking import probes, sheet
from glmkit.checking.assess import assess
from glmkit.checking.clues import results, search
from glmkit.checking.clues.evidence import Evidence
from glmkit.checking.notebook import Notebook
from glmkit.checking.spec import Outcome, Spec
from glmkit.checking.visible import explanation


def run(cell: str, names: dict[str, Any]) -> None:
    file = f"<cell {len(linecache.cache)}>"
    linecache.cache[file] = (len(cell), None, cell.splitlines(keepends=True), file)
    exec(compile(cell, file, "exec"), names)


def solved(folder: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The variables of the solved notebook, and each answer's source without its docstring."""
    names: dict[str, Any] = {"__name__": "__main__"}
    answers = {}
    for cell in json.loads(next(folder.glob("*.ipynb")).read_bytes())["cells"]:
        marks, source = cell["metadata"].get("nbgrader", {}), "".join(cell["source"])
        shown_only = "illustration" in cell["metadata"].get("tags", [])
        if cell["cell_type"] == "code" and not (marks.get("grade") or shown_only):
            run(source, names)
            for node in ast.parse(source).body if marks.get("solution") else ():
                if isinstance(node, ast.FunctionDef) and node.name == marks["grade_id"]:
                    node.body = node.body[bool(ast.get_docstring(node)) :]
                    answers[node.name] = ast.unparse(node) + "\n"
    return names, answers


def wrong_answers(
    folder: Path, answers: dict[str, str], options: argparse.Namespace
) -> Iterator[tuple[str, str]]:
    if options.answers:
        yield from answer_files.read(options.answers, folder.name)
        return
    for name, source in answers.items():
        if name in sheet.load().specs and sheet.load().specs[name].probe != "applied":
            every = list(slips(source))
            random.Random(f"{options.seed} {name}").shuffle(every)
            yield from ((name, slip) for slip in every[: options.each])


def passes(spec: Spec, function: Any, names: dict[str, Any]) -> bool:
    def observe(wanted: Spec) -> Any:
        answer = function if wanted.name == spec.name else names[wanted.name]
        return probes.run(wanted.probe, answer, wanted.cases, wanted.options)

    found = assess(spec, observe)
    return found is None or found.share > 0


def by_chance(said: str, name: str, names: dict[str, Any], hidden_spec: Spec) -> bool:
    """Whether an edit or a factor that fits the public examples does not fit the hidden ones."""
    notebook = Notebook(names, sheet.load())

    def evidence(spec: Spec, outcomes: list[Outcome]) -> Evidence:
        return Evidence(spec, outcomes, names, list(notebook.specs), notebook.provided)

    if "every example right" in said:
        repairs = search.repairs(evidence(*notebook.result(name).examples))
        return not all(passes(hidden_spec, repair.function, names) for repair in repairs)
    if said.startswith("Clue: Your result differs") and not hidden_spec.follows:
        outcomes = probes.run(
            hidden_spec.probe, names[name], hidden_spec.cases, hidden_spec.options
        )
        examples = evidence(hidden_spec, outcomes).examples
        usable = [each for each in examples if not (each.error or each.broken)]
        return not results.relation(evidence(hidden_spec, outcomes), usable)
    return False


def measure(folder: Path, options: argparse.Namespace, counts: Counter[str]) -> Iterator[float]:
    """Count what becomes of each wrong answer, and yield the CPU time of each failing check."""
    exercises = hidden.declared(folder.parents[1] / "course" / "exercises", folder.name)
    sheet.load.cache_clear()
    names, answers = solved(folder)
    for name, code in wrong_answers(folder, answers, options):
        right = dict(names)
        run(code, names)
        start = time.process_time()
        with output.capped(0):
            tone, headline, parts = explanation(name, names)
        seconds = time.process_time() - start
        causes = [p for p in parts if isinstance(p, str) and re.match("Clue:|Likely cause:", p)]
        kind = "passes the check" if tone == "passed" else "explained" if causes else "unexplained"
        with output.capped(0), np.errstate(all="ignore"):
            hidden_spec = exercises[name].spec(0)
            if tone == "passed" and not passes(hidden_spec, names[name], names):
                kind = "passes the check, but fails the hidden test"
            elif by_chance(" ".join(causes), name, names, hidden_spec):
                kind = "explained by chance"
        counts[kind] += 1
        if tone != "passed":
            yield seconds
        if options.show:
            changed = [line for line in code.splitlines() if line not in answers[name].splitlines()]
            shown = code.splitlines() if options.answers else changed
            print(f"--- {kind}, {seconds:.2f} s: {headline}", *shown, *causes, sep="\n")
        names.clear()
        names.update(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", default=[""])
    parser.add_argument("--each", type=int, default=8, help="slips for each exercise")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--answers", type=lambda text: Path(text).resolve())
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts, times = Counter[str](), list[float]()
    for folder in sorted(path.parent for path in Path.cwd().glob(f"source/*/{sheet.FILE}")):
        if any(not a or folder.name.startswith(f"{a}_") for a in options.assignments):
            with contextlib.chdir(folder):
                times += measure(folder, options, counts)
    explained = counts["explained"]
    print(dict(counts))
    print(f"{explained} of {len(times)} failing answers explained ({explained / len(times):.0%})")
    median, high, most = 1000 * np.quantile(times, [0.5, 0.9, 1])
    mean = 1000 * np.mean(times)
    print(f"CPU-ms: mean {mean:.0f}, median {median:.0f}, 90% {high:.0f}, most {most:.0f}")


if __name__ == "__main__":
    main()
