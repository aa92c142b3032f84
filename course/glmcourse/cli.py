"""The `glmcourse` command. Each verb is a module in `commands/`."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from importlib.metadata import version

from glmcourse.course.errors import CourseError

_VERBS = [
    "demo",
    "init",
    "release",
    "audit",
    "collect",
    "deadline",
    "grade",
    "mark",
    "similar",
    "score",
    "gradescope",
    "feedback",
    "report",
    "export",
    "solutions",
    "update",
]


def main(argv: list[str] | None = None) -> int:
    # Our arrays are small and the work is spread over processes: BLAS threads only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # jsonschema would spend over a second building this optional parser, which we never need.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Searching the libraries' objects for garbage, as they load and at exit, would take a quarter
    # of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names may not fit the terminal's encoding. In a log, an error must follow what led to it.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    parser = argparse.ArgumentParser(
        prog="glmcourse",
        description="Release, collect and grade the course. Run it in the course folder.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('glm-course')}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for verb in _VERBS:
        module = importlib.import_module(f"glmcourse.commands.{verb}")
        command = verbs.add_parser(verb, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except CourseError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        print(
            f"{cause}. Nothing was lost; put that right and run the command again.", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the command again to finish.", file=sys.stderr)
        return 130
    return 0
