"""Prove the tests: right answers pass, and wrong ones fail with their own hint."""

import functools
from argparse import ArgumentParser, Namespace

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import count


def configure(parser: ArgumentParser) -> None:
    commands.add_assignments(parser)
    parser.add_argument(
        "--seeds", type=int, default=5, metavar="N", help="other hidden seeds to try"
    )
    commands.add_no_sandbox(parser)


def run(arguments: Namespace) -> None:
    course = commands.here()
    names = commands.chosen(course, arguments)
    from glmcourse.authoring.audit import audit
    from glmcourse.grading import pool

    confined = not arguments.no_sandbox
    calls = ((n, functools.partial(audit, course, n, confined, arguments.seeds)) for n in names)
    failed = []
    with pool.local(min(len(names), pool.processors()) or 1) as workers:
        for name, future in workers.as_completed(calls):
            faults, kinds = future.result()
            print(f"{name}: {count(len(faults), 'fault') if faults else 'passed'}")
            for kind in dict.fromkeys(kinds.values()):
                tests = [test for test in kinds if kinds[test] is kind]
                print(f"  {kind.value}: {'every test' if tests == [*kinds] else ', '.join(tests)}")
            print("".join(f"  - {fault}\n" for fault in faults), end="")
            failed += [name] * bool(faults)
    if failed:
        raise CourseError(
            f"The audit failed for {', '.join(sorted(failed))}. Correct the faults above."
        )
