"""See a term in miniature, in a folder of its own: release, collect, grade, feedback, report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", default=Path("demo"), help="default: demo"
    )


def run(arguments: Namespace) -> None:
    from glmcourse import demo

    demo.run(arguments.folder)
