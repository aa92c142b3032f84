"""Files of wrong answers: Python functions, each under a line `# ps1: what is wrong`."""

import re
from collections.abc import Iterator
from pathlib import Path

FRESH = Path(__file__).with_name("fresh_answers.txt")
"""Answers that did not guide the clues."""


def read(path: Path, assignment: str) -> Iterator[tuple[str, str]]:
    """Each answer to this assignment, after its exercise's name."""
    for block in re.split(r"(?m)^(?=# (?:ps\d+|project):)", path.read_text(encoding="utf-8")):
        if block.startswith(f"# {assignment.split('_')[0]}:"):
            yield re.findall(r"(?m)^def (\w+)", block)[-1], block.rstrip() + "\n"
