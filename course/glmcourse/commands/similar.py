"""Look for strong evidence of copying, from each other or from the solutions. No score changes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import count, some

_MOST_PRINTED = 20


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="also write a CSV file")


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    from glmcourse.grading import standing
    from glmcourse.lms import tables
    from glmcourse.reports.similar import leads

    standings = standing.read(course, name)
    if not standings.scored():
        raise CourseError(f"Nothing of {name} is graded. Run `glmcourse grade {name}` first.")
    if ungraded := [s.student for s in standings.having("ungraded")]:
        print(f"Left out until `glmcourse grade {name}` has run: {some(ungraded)}.")
    path, found = leads.write(course, standings)
    for lead in found[:_MOST_PRINTED]:
        print(f"{some(lead.students)}: {lead.summary}")
    compared = count(len(standings.submissions()), "submission")
    if found:
        print(f"{count(len(found), 'lead')} among {compared}. See the work side by side in {path}.")
    else:
        print(f"No strong evidence among {compared}.")
    if arguments.output:
        tables.write(arguments.output, ["student_id", "other_id", "evidence"], leads.rows(found))
        print(f"Wrote {arguments.output}.")
