"""Whose each file in a download is, from the way that each system names them."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from glmcourse.lms import archive
from glmcourse.lms.archive import Entry

PLAIN = "plain folders"

# Blackboard's names would pass for Canvas's where the title and the username end in numbers.
_PATTERNS = {
    "Blackboard": re.compile(
        r"(?P<start>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
    ),
    "Moodle": re.compile(r"(?P<name>.*?)_(?P<key>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)"),
    "Canvas": re.compile(
        r"(?:(?!LATE_anon_|anon_\w{5}_)(?P<name>\w*?)_|(?=LATE_anon_|anon_))(?P<late>LATE_)?"
        r"(?P<key>\d+|anon_\w{5})_(?:(?P<number>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
    ),
}
_PLAIN_FILE = re.compile(r"(?P<key>.+?)(?: \(\d+\))?(?P<kind>\.ipynb(?:\.\w+)?|\.\w+)", re.I)
_CANVAS_COPY = re.compile(r"(-\d+)*(?=\.\w+$)")
_WORK = re.compile(r"\.(ipynb(\.\w+)?|zip)$", re.I)


class Owner(NamedTuple):
    system: str
    key: str
    name: str = ""


@dataclass
class Attempt:
    owner: Owner
    label: str
    """The name of its file or folder in the download."""
    entries: list[Entry] = field(default_factory=list)
    """By their paths within the submission."""
    order: str = ""
    time: dt.datetime | None = None
    """As the download has it: without a zone."""
    late: bool = False


class Download(NamedTuple):
    system: str
    attempts: list[Attempt]
    """Each student's in order of time."""
    strays: list[Entry]


def recognise(
    found: list[Entry], assignments: list[str], knows: Callable[[str], object], closing: ExitStack
) -> Download:
    """`assignments` starts with the one being collected; `knows` tells a student's id."""
    strays = [entry for entry in found if entry.refusal.startswith("its path")]
    found = [entry for entry in found if not entry.refusal.startswith("its path")]
    depth = 0
    while not (system := _system(found, knows)) and depth <= archive.MOST_DEPTH:
        if not (wrapper := _wrapper(found, knows)):
            break
        inside = [entry for entry in found if entry.parts[0] == wrapper]
        if len(inside[0].parts) > 1:
            inner = [entry.at(*entry.parts[1:]) for entry in inside if len(entry.parts) > 1]
        else:
            inner, depth = archive.unwrap(inside[0], closing), depth + 1
        if not (_system(inner, knows) or _holds_students(inner, assignments[0], knows)):
            break
        strays += (entry for entry in found if entry.parts[0] != wrapper)
        found = inner
    if not system:
        return _plain(found, assignments, knows, strays)
    pairs = [(_PATTERNS[system].fullmatch(entry.parts[0]), entry) for entry in found]
    strays += (entry for match, entry in pairs if not match)
    named = [(match, entry) for match, entry in pairs if match]
    if system == "Blackboard":
        return Download(system, _blackboard(named, knows), strays)
    return Download(system, _canvas(named) if system == "Canvas" else _moodle(named), strays)


def _system(found: list[Entry], knows: Callable[[str], object]) -> str | None:
    """The one whose pattern fits most of the names that may be work."""
    names = {e.parts[0] for e in found if len(e.parts) > 1 or _WORK.search(e.parts[0])}
    names = names or {entry.parts[0] for entry in found}
    for system, pattern in _PATTERNS.items():
        fitting = [name for name in names if pattern.fullmatch(name) and not knows(_key(name))]
        if fitting and 2 * len(fitting) >= len(names):
            return system
    return None


def _wrapper(found: list[Entry], knows: Callable[[str], object]) -> str | None:
    """The one folder or zip that holds everything, unless it is known to be a student's."""
    tops = {entry.parts[0]: len(entry.parts) > 1 for entry in found if not entry.refusal}
    holders = [name for name, is_folder in tops.items() if is_folder or _WORK.search(name)]
    if len(holders) == 1 and not (knows(holders[0]) or knows(_key(holders[0]))):
        return holders[0]
    return None


def _holds_students(inner: list[Entry], assignment: str, knows: Callable[[str], object]) -> bool:
    """As against being one student's own work."""
    if any(knows(entry.parts[0]) or knows(_key(entry.parts[0])) for entry in inner):
        return True
    tops = {entry.parts[0] for entry in inner if _WORK.search(entry.parts[-1])}
    deep = any(len(entry.parts) > 2 or entry.parts[-1].endswith(".zip") for entry in inner)
    several = sum(not name.startswith(assignment) for name in tops) > 1
    return several or (deep and len(tops) == 1 and assignment not in tops)


def _key(name: str) -> str:
    match = _PLAIN_FILE.fullmatch(name)
    return match["key"] if match else name


def _plain(
    found: list[Entry], assignments: list[str], knows: Callable[[str], object], strays: list[Entry]
) -> Download:
    """`<id>.ipynb`, `<id>/…` or, as in nbgrader's own folders, `<id>/<assignment>/…`."""
    attempts: dict[str, Attempt] = {}
    for entry in found:
        top, *rest = entry.parts
        key = top if rest else _key(top)
        if len(rest) > 1 and rest[0] in assignments and rest.pop(0) != assignments[0]:
            continue
        if rest or _WORK.search(top) or knows(key):
            attempt = attempts.setdefault(key, Attempt(Owner(PLAIN, key), top))
            attempt.entries.append(entry.at(*(rest or [top])))
        else:
            strays.append(entry)
    return Download(PLAIN, list(attempts.values()), strays)


Named = list[tuple[re.Match[str], Entry]]


def _moodle(named: Named) -> list[Attempt]:
    attempts: dict[str, Attempt] = {}
    for match, entry in named:
        label = f"{match['name']}_{match['key']}_assignsubmission_file"
        new = Attempt(Owner("Moodle", match["key"], match["name"]), label)
        parts = tuple(filter(None, (match["file"], *entry.parts[1:]))) or entry.parts
        attempts.setdefault(match["key"], new).entries.append(entry.at(*parts))
    return list(attempts.values())


def _blackboard(named: Named, knows: Callable[[str], object]) -> list[Attempt]:
    # Both title and username may hold underscores. The title is what all the names start with.
    starts = [match["start"].split("_") for match, _ in named]
    columns = zip(*starts, strict=False)
    shared = sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, columns))
    shared = min(shared, *(len(words) - 1 for words in starts))
    attempts: dict[tuple[str, str], Attempt] = {}
    for (match, entry), words in zip(named, starts, strict=True):
        keys = ["_".join(words[title:]) for title in range(1, shared + 1)] or [words[-1]]
        key = next(filter(knows, keys), keys[-1])
        new = Attempt(Owner("Blackboard", key), entry.parts[0], order=match["time"])
        with suppress(ValueError):
            new.time = dt.datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        file = match["file"] or "Blackboard's receipt.txt"
        attempts.setdefault((key, new.order), new).entries.append(entry.at(file, *entry.parts[1:]))
    return [attempts[key] for key in sorted(attempts)]


def _canvas(named: Named) -> list[Attempt]:
    """A file handed in again gains -1, -2, … and a higher number, and replaces the one before."""
    versions: dict[str, dict[str, Named]] = defaultdict(lambda: defaultdict(list))
    for match, entry in sorted(named, key=lambda pair: int(pair[0]["number"] or 0)):
        name = _CANVAS_COPY.sub("", match["file"] or match["typed"])
        versions[match["key"]][name if len(entry.parts) == 1 else entry.name].append((match, entry))
    attempts = []
    for key, by_name in versions.items():
        earlier = [[pair] for pairs in by_name.values() for pair in pairs[:-1]]
        for group in (*earlier, [pairs[-1] for pairs in by_name.values()]):
            main, _ = max(group, key=lambda p: (p[0][0].endswith(".ipynb"), bool(p[0]["number"])))
            entries = [e.at(m["file"] or m["typed"], *e.parts[1:]) for m, e in group]
            number = max(int(match["number"] or 0) for match, _ in group)
            owner, order = Owner("Canvas", key, main["name"] or ""), f"{number:020}" * bool(number)
            attempts.append(Attempt(owner, main[0], entries, order, late=bool(main["late"])))
    return attempts
