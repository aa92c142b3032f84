"""Grade one submission without the gradebook, and print its points and hints."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands
from glmcourse.course.errors import CourseError


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    parser.add_argument(
        "path", metavar="PATH", type=Path, help="a notebook, or a folder with its files"
    )
    parser.add_argument("--json", action="store_true", help="print Gradescope's results.json")
    commands.add_no_sandbox(parser)


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    if not arguments.path.exists():
        raise CourseError(f"{arguments.path} does not exist.")
    from glmcourse.judge import warm

    warm.start_early(not arguments.no_sandbox)
    from glmcourse.assignment.assignment import Assignment
    from glmcourse.grading.prepare import prepare
    from glmcourse.grading.scoring import Score

    job = prepare(course, Assignment.read(course, name), not arguments.no_sandbox)
    score = Score.of(job, arguments.path)
    print(json.dumps(score.as_gradescope(), indent=1) if arguments.json else score.as_text())
