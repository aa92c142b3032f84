"""Grade submitted/<student>/<assignment>/ into the gradebook."""

import functools
from argparse import ArgumentParser, Namespace

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.words import some


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=int, metavar="N", help="worker processes; default: one per CPU"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    parser.add_argument("--force", action="store_true", help="grade again what has not changed")
    commands.add_students(parser)
    commands.add_no_sandbox(parser)


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    if not (students := course.submitters(name)):
        raise CourseError(
            f"There is no submitted/<student>/{name}/. Run `glmcourse collect` first."
        )
    if arguments.student:
        students = _holders(course, name, set(arguments.student), set(students))
    if arguments.jobs is not None and arguments.jobs < 1:
        raise CourseError("--jobs must be at least 1.")
    from glmcourse.grading import pool
    from glmcourse.judge import warm

    confined = not arguments.no_sandbox
    jobs = min(arguments.jobs or pool.processors(), len(students))
    # Getting ready early saves a second if there is work to do, and wastes more if there is none.
    expect_work = arguments.force or any(_looks_new(course, s, name) for s in students)
    if expect_work and not arguments.scheduler:
        warm.start_early(confined, jobs)
    from glmcourse import hidden
    from glmcourse.grading import batch

    if expect_work:
        hidden.declared(course.exercises, name)  # forked workers then share what it imports
    with pool.cluster(arguments.scheduler) if arguments.scheduler else pool.local(jobs) as workers:
        track = functools.partial(commands.progress, label=f"Grading {name}")
        summary = batch.grade_class(
            course,
            name,
            workers,
            force=arguments.force,
            confined=confined,
            track=track,
            students=students,
        )
    for student, changes in sorted(summary.changes.items()):
        print(f"{student}: changed {changes}.")
    for student, problem in sorted(summary.problems.items()):
        print(f"{student}: {problem}")
    print(
        f"{name}: {summary.graded} graded, {summary.unchanged} unchanged, "
        f"{len(summary.problems)} to look at. Next: `glmcourse report {arguments.assignment}`."
    )
    if summary.unreleased:
        print(f"Note: source/{name}, which was used, has changes that are not in release/.")
    if summary.failed:
        raise CourseError(
            "The grader failed on the submissions named above. Run it again, or report it."
        )
    if arguments.student and summary.refused:
        raise CourseError(f"The present work of {some(summary.refused)} could not be graded.")


def _looks_new(course: Course, student: str, name: str) -> bool:
    """A quick guess, from the folders' times. Digests decide what is graded."""
    submitted, graded = course.submitted(student, name), course.autograded(student, name)
    return not graded.is_dir() or submitted.stat().st_mtime > graded.stat().st_mtime


def _holders(course: Course, name: str, asked: set[str], submitters: set[str]) -> list[str]:
    """The ids under which these students' work is kept: a group's is under one member's."""
    if not asked <= submitters:
        from glmcourse.gradebook import database, participants

        with database.open_gradebook(course) as gradebook:
            holders = participants.holders(course, gradebook, name)
        asked = {holders.get(student, student) for student in asked}
    if absent := sorted(asked - submitters):
        raise CourseError(f"Nothing of {name} has been collected from {some(absent)}.")
    return sorted(asked)
