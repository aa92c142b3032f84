"""Write the grades as a plain CSV file, or as one to upload to Canvas or Moodle."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands
from glmcourse.course.errors import CourseError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="A", nargs="?", help="name or prefix; default: all")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    parser.add_argument("--format", choices=["csv", "canvas", "moodle"], default="csv")
    parser.add_argument(
        "--partial", action="store_true", help="for an LMS, export although marking is unfinished"
    )
    parser.add_argument("--exercises", action="store_true", help="csv: a column for each exercise")
    parser.add_argument("--column", metavar="TITLE", help="canvas: the assignment's title there")
    parser.add_argument(
        "--roster", metavar="CSV", type=Path, help="the LMS's sheet, if collect was not given it"
    )


def run(arguments: Namespace) -> None:
    course, kind = commands.here(), arguments.format
    if (arguments.exercises and kind != "csv") or (arguments.column and kind != "canvas"):
        raise CourseError("--exercises is for --format csv, and --column for --format canvas.")
    names = [course.assignment(arguments.assignment)] if arguments.assignment else []
    from glmcourse.grading import standing
    from glmcourse.lms import collecting, exports, tables

    names = names or course.assignments()
    if kind != "csv" and len(names) > 1:
        names = [name for name in names if course.submitters(name)] or names
    if len(names) > 1 and (kind == "moodle" or arguments.column or arguments.roster):
        raise CourseError(f"This is for one assignment. Name one of {', '.join(names)}.")
    if arguments.roster:
        collecting.add_roster(course, names[0], arguments.roster)
    classes = [standing.read(course, name) for name in names]
    unfinished = [note for each in classes for note in each.unfinished()]
    if kind == "csv":
        sheet = exports.plain(classes, arguments.exercises)
    elif not any(each.scored() for each in classes):
        raise CourseError("There are no scores yet. Collect and grade first.")
    elif unfinished and not arguments.partial:
        raise CourseError(f"{' '.join(unfinished)} Or pass --partial to export the scores so far.")
    elif kind == "canvas":
        sheet = exports.canvas(course, classes, arguments.column)
    else:
        sheet = exports.moodle(course, classes[0])
    tables.write(arguments.output, sheet.header, sheet.rows)
    cautions = [note for each in classes for note in each.cautions()]
    print(*unfinished, *cautions, *sheet.notes, f"Wrote {arguments.output}.", sep="\n")
