"""Show or set an assignment's due date, extensions and times of handing in."""

import datetime as dt
from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import some


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    parser.add_argument(
        "--due", metavar="TIME", help="'2027-02-01 17:00', a day (to its end), or none"
    )
    whom = parser.add_mutually_exclusive_group()
    whom.add_argument(
        "--student", metavar="ID", action="append", default=[], help="may be given several times"
    )
    whom.add_argument(
        "--csv", metavar="FILE", type=Path, help="columns: id, and `extension` or `handed in`"
    )
    for option, words in [
        ("--extend", "their own due date, or none"),
        ("--handed-in", "when they handed in, if the download did not say"),
    ]:
        parser.add_argument(option, metavar="TIME", action="append", default=[], help=words)
    parser.add_argument(
        "--dates", choices=["dmy", "mdy"], help="how the CSV file writes a date such as 01/02/2027"
    )


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    students, extend, handed_in = arguments.student, arguments.extend, arguments.handed_in
    if bool(students) != bool(extend or handed_in):
        raise CourseError("--student goes with --extend or --handed-in. Give both.")
    if max(len(extend), len(handed_in)) > 1 or (len(students) > 1 and extend and handed_in):
        raise CourseError("Give one time for all the students named. For several, use --csv.")
    from glmcourse.course import clock
    from glmcourse.gradebook import deadlines
    from glmcourse.gradebook.database import open_gradebook
    from glmcourse.lms import entered_times
    from glmcourse.lms.roster import Person

    zone = clock.Clock(course)

    def deadline(text: str | None) -> dt.datetime | None:
        return zone.parse(text, deadline=True) if text and text != "none" else None

    due, until = deadline(arguments.due), deadline(extend[0] if extend else None)
    time = zone.parse(handed_in[0], deadline=False) if handed_in else None
    entries = [
        entered_times.EnteredTime("--student", Person(s), time, bool(extend), until)
        for s in students
    ]
    if arguments.csv:
        entries = entered_times.read(
            arguments.csv, zone, arguments.dates and arguments.dates == "dmy"
        )
    with course.lock(name), course.lock("roster"), open_gradebook(course) as gradebook:
        if arguments.due:
            deadlines.set_due_date(gradebook, name, due)
        entered, new = (
            entered_times.enter(course, gradebook, name, entries) if entries else ({}, [])
        )
        gradebook.db.commit()
        deadlines.apply_penalties(course, gradebook, name)
        timings = deadlines.timings(course, gradebook, name)
        due, own = deadlines.due_date(gradebook, name), deadlines.own_due_dates(gradebook, name)
    if new:
        print(f"There is no roster yet, so these were taken for new students' ids: {some(new)}.")
    if due:
        print(f"{name} is due at {zone.show(due)}. Times are in {zone.name}.")
    else:
        print(f"{name} has no due date.")
    for student, moment in sorted(own.items()):
        print(f"  {student} has until {zone.show(moment)}.")
    for student, moment in sorted(entered.items()):
        print(f"  {student} handed in at {zone.show(moment)}.")
    for student, timing in sorted(timings.items()):
        if timing.seconds_late and not entered:
            print(f"  {student} is {clock.span(timing.seconds_late)} late, with {timing.cost}.")
    if entered:
        print(f"For these times to count, run `glmcourse grade {name}`.")
