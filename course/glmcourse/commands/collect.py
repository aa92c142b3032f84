"""To come."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> None:
    raise NotImplementedError
