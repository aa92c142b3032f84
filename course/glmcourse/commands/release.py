"""Make the students' notebooks: source/ → release/."""

from argparse import ArgumentParser, Namespace

from glmcourse import commands
from glmcourse.course.errors import CourseError
from glmcourse.course.words import count


def configure(parser: ArgumentParser) -> None:
    commands.add_assignments(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="only report whether release/ is stale")
    mode.add_argument("--zip", action="store_true", help="also write zips/A.zip, to post on an LMS")
    parser.add_argument(
        "--single",
        action="store_true",
        help="also write single/A.ipynb, which works alone in Colab",
    )


def run(arguments: Namespace) -> None:
    course = commands.here()
    names = commands.chosen(course, arguments)
    from glmcourse.authoring import release, single

    if arguments.check and arguments.single:
        raise CourseError("--check writes nothing, so it does not go with --single.")
    if not arguments.check:
        # Earlier copies are made again: students would be graded on other exercises than they got.
        earlier_zips = {path.stem for path in (course.root / release.ZIPS).glob("*.zip")}
        earlier_singles = {
            path.name.removesuffix(".ipynb") for path in (course.root / release.SINGLE).glob("*")
        }
        zipped = [name for name in names if arguments.zip or name in earlier_zips]
        singles = [name for name in names if arguments.single or name in earlier_singles]
        release.release(course, names, zipped)
        single.write(course, singles)
        where = ", ".join(["release/", *["zips/"] * bool(zipped), *["single/"] * bool(singles)])
        print(f"Released {count(len(names), 'assignment')} into {where}.")
    elif stale := release.stale(course, names):
        raise CourseError(f"Out of date: {', '.join(stale)}. Run `glmcourse release`.")
    else:
        print("release/ is up to date.")
