"""Prove the tests: right answers pass, and wrong ones fail with their own hint."""

import functools
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import count

if TYPE_CHECKING:
    from glmcourse.judge.testing import Kind

_MOST_PARTS = 4
"""Of one assignment's audit. Each takes seconds to start, so more would gain little."""


def configure(parser: ArgumentParser) -> None:
    commands.add_assignments(parser)
    parser.add_argument(
        "--seeds", type=int, default=5, metavar="N", help="other hidden seeds to try"
    )
    commands.add_no_sandbox(parser)


def run(arguments: Namespace) -> None:
    course = commands.here()
    names = commands.chosen(course, arguments)
    from glmcourse.authoring.audit import AuditResult, audit
    from glmcourse.grading import pool

    confined, seeds = not arguments.no_sandbox, arguments.seeds
    parts = min(max(pool.processors() // max(len(names), 1), 1), _MOST_PARTS)
    calls = [
        ((name, part), functools.partial(audit, course, name, confined, seeds, part, parts))
        for name in names
        for part in range(parts)
    ]
    found: dict[str, dict[int, AuditResult]] = {name: {} for name in names}
    failed = []
    with pool.local(min(len(calls), pool.processors()) or 1) as workers:
        for (name, part), future in workers.as_completed(calls):
            found[name][part] = future.result()
            if len(found[name]) == parts:
                results = [found[name][each] for each in range(parts)]
                faults = list(dict.fromkeys(f for result in results for f in result.faults))
                _print(name, faults, results[0].kinds)
                failed += [name] * bool(faults)
    if failed:
        raise CourseError(
            f"The audit failed for {', '.join(sorted(failed))}. Correct the faults above."
        )


def _print(name: str, faults: list[str], kinds: dict[str, "Kind"]) -> None:
    print(f"{name}: {count(len(faults), 'fault') if faults else 'passed'}")
    for kind in dict.fromkeys(kinds.values()):
        tests = [test for test in kinds if kinds[test] is kind]
        print(f"  {kind.value}: {'every test' if tests == [*kinds] else ', '.join(tests)}")
    print("".join(f"  - {fault}\n" for fault in faults), end="")
