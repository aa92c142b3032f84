"""Write each student's feedback page into feedback/."""

from argparse import ArgumentParser, Namespace

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import count, some


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    commands.add_students(parser)
    parser.add_argument(
        "--zip", action="store_true", help="also write feedback/A.zip, to upload to the LMS"
    )


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    from glmcourse.grading import standing
    from glmcourse.lms import feedback_zip
    from glmcourse.reports import feedback

    with standing.locked(course, name) as standings:
        if arguments.student:
            standings = standings.of(arguments.student)
        if not (pages := feedback.write_all(course, standings)):
            whose = f" for {some(arguments.student)}" if arguments.student else ""
            raise CourseError(
                f"Nothing of {name} is graded{whose}. Run `glmcourse grade {name}` first."
            )
        for note in standings.unfinished() + standings.cautions():
            print(note)
        folder = course.shown(course.feedback("<student>", name))
        print(f"Wrote {count(len(pages), 'page')} into {folder}/.")
        if arguments.zip:
            path, left_out = feedback_zip.write(course, name, pages)
            print(f"To hand them back, upload {course.shown(path)}.")
            if left_out:
                print(f"Canvas cannot carry a page to {some(left_out)}. Send theirs yourself.")
