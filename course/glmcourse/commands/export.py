"""Write the grades as a CSV file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="A", nargs="?", help="default: all")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)


def run(arguments: Namespace) -> None:
    import csv

    from glmcourse.gradebook.database import open_gradebook
    from glmcourse.gradebook.results import records

    course = commands.here()
    names = [course.assignment(arguments.assignment)] if arguments.assignment else None
    with open_gradebook(course) as gradebook, arguments.output.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["student_id", "assignment", "status", "score", "max_score"])
        for assignment in gradebook.assignments:
            if names and assignment.name not in names:
                continue
            scored = {s.student_id: s for s in assignment.submissions}
            for record in records(gradebook, assignment.name):
                status, score = "unreadable", ""
                if not record.result.unreadable:
                    work = scored[record.student]
                    status = "needs_manual" if work.needs_manual_grade else "graded"
                    score = f"{work.score:g}"
                writer.writerow(
                    [record.student, assignment.name, status, score, f"{assignment.max_score:g}"]
                )
