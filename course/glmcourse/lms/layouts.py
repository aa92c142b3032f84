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
from glmcourse.lms.archive import ArchiveEntry

PLAIN = "plain folders"
CANVAS_FEEDBACK = (".ipynb", ".zip", ".html")
"""The kinds of file as which feedback can go back through Canvas, the best first."""

# Canvas keeps combining marks in a name, and `\w` does not match them.
_CANVAS_LETTER = r"[\w\x80-\U0010ffff]"
_AFTER_CANVAS_NAME = (
    r"(?P<late>LATE_)?(?P<key>\d+|anon_\w{5})_"
    r"(?:(?P<number>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_CANVAS_NUMBERED_GROUP = re.compile(rf"(?P<name>{_CANVAS_LETTER}*?_\d+)_{_AFTER_CANVAS_NAME}")
# Blackboard's names would pass for Canvas's where the title and the username end in numbers.
_PATTERNS = {
    "Blackboard": re.compile(
        r"(?P<start>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
    ),
    "Moodle": re.compile(
        r"(?P<label>(?P<name>.*?)(?:_(?P<key>\d+))?_assignsubmission_)[a-z]+_?(?P<file>.*)"
    ),
    "Canvas": re.compile(
        rf"(?:(?!LATE_anon_|anon_\w{{5}}_)(?P<name>{_CANVAS_LETTER}*?)_|(?=LATE_anon_|anon_))"
        + _AFTER_CANVAS_NAME
    ),
}
_PLAIN_FILE = re.compile(r"(?P<key>.+?)(?: \(\d+\))?(?P<kind>\.ipynb(?:\.\w+)?|\.\w+)", re.I)
# A name that is taken gains -1, -2, …; after the seventh copy, a UUID.
_CANVAS_COPY = re.compile(r"-(\d\d?|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=(\.\w+)*$)")
_WORK = re.compile(r"\.(ipynb(\.\w+)?|zip)$", re.I)


class Owner(NamedTuple):
    system: str
    key: str
    name: str = ""


@dataclass
class LmsAttempt:
    owner: Owner
    label: str
    """The name of its file or folder in the download."""
    entries: list[ArchiveEntry] = field(default_factory=list)
    """By their paths within the submission."""
    order: str = ""
    time: dt.datetime | None = None
    """As the download has it: without a zone."""
    late: bool = False
    draft: bool = False
    copies: list[str] = field(default_factory=list)
    """The labels of the same work under other members of the group."""


class Download(NamedTuple):
    system: str
    attempts: list[LmsAttempt]
    """Each student's in order of time."""
    strays: list[ArchiveEntry]


def recognise(
    found: list[ArchiveEntry],
    assignments: list[str],
    knows: Callable[[str], object],
    is_canvas_group: Callable[[str], bool],
    closing: ExitStack,
) -> Download:
    """`assignments` starts with the one being collected; `knows` tells an id or a group's name."""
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
    if system == "Canvas":
        return Download(system, _canvas(named, is_canvas_group), strays)
    return Download(system, _moodle(named), strays)


def moodle_owner(label: str) -> Owner:
    """From the name of a folder. Moodle's default group has no number."""
    match = _PATTERNS["Moodle"].fullmatch(label)
    return Owner("Moodle", match["key"] or "", match["name"]) if match else Owner("Moodle", "")


def _system(found: list[ArchiveEntry], knows: Callable[[str], object]) -> str | None:
    """The one whose pattern fits most of the names that may be work."""
    names = {e.parts[0] for e in found if len(e.parts) > 1 or _WORK.search(e.parts[0])}
    names = names or {entry.parts[0] for entry in found}
    for system, pattern in _PATTERNS.items():
        fitting = [name for name in names if pattern.fullmatch(name) and not knows(_key(name))]
        if fitting and 2 * len(fitting) >= len(names):
            return system
    return None


def _wrapper(found: list[ArchiveEntry], knows: Callable[[str], object]) -> str | None:
    """The one folder or zip that holds everything, unless it is known to be a student's."""
    tops = {entry.parts[0]: len(entry.parts) > 1 for entry in found if not entry.refusal}
    holders = [name for name, is_folder in tops.items() if is_folder or _WORK.search(name)]
    if len(holders) == 1 and not (knows(holders[0]) or knows(_key(holders[0]))):
        return holders[0]
    return None


def _holds_students(
    inner: list[ArchiveEntry], assignment: str, knows: Callable[[str], object]
) -> bool:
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
    found: list[ArchiveEntry],
    assignments: list[str],
    knows: Callable[[str], object],
    strays: list[ArchiveEntry],
) -> Download:
    """`<id>.ipynb`, `<id>/…` or, as in nbgrader's own folders, `<id>/<assignment>/…`."""
    attempts: dict[str, LmsAttempt] = {}
    for entry in found:
        top, *rest = entry.parts
        key = top if rest else _key(top)
        if len(rest) > 1 and rest[0] in assignments and rest.pop(0) != assignments[0]:
            continue
        if rest or _WORK.search(top) or knows(key):
            attempt = attempts.setdefault(key, LmsAttempt(Owner(PLAIN, key), top))
            attempt.entries.append(entry.at(*(rest or [top])))
        else:
            strays.append(entry)
    return Download(PLAIN, list(attempts.values()), strays)


Named = list[tuple[re.Match[str], ArchiveEntry]]


def _moodle(named: Named) -> list[LmsAttempt]:
    attempts: dict[str, LmsAttempt] = {}
    for match, entry in named:
        label = f"{match['label']}file"
        new = LmsAttempt(moodle_owner(label), label)
        parts = tuple(filter(None, (match["file"], *entry.parts[1:]))) or entry.parts
        attempts.setdefault(match["key"] or label, new).entries.append(entry.at(*parts))
    return list(attempts.values())


def _blackboard(named: Named, knows: Callable[[str], object]) -> list[LmsAttempt]:
    # Both title and username may hold underscores. The title is what all the names start with.
    starts = [match["start"].split("_") for match, _ in named]
    columns = zip(*starts, strict=False)
    shared = sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, columns))
    shared = min(shared, *(len(words) - 1 for words in starts))
    attempts: dict[tuple[str, str], LmsAttempt] = {}
    for (match, entry), words in zip(named, starts, strict=True):
        keys = ["_".join(words[title:]) for title in range(1, shared + 1)] or [words[-1]]
        key = next(filter(knows, keys), keys[-1])
        new = LmsAttempt(Owner("Blackboard", key), entry.parts[0], order=match["time"])
        with suppress(ValueError):
            new.time = dt.datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        file = match["file"] or "Blackboard's receipt.txt"
        attempts.setdefault((key, new.order), new).entries.append(entry.at(file, *entry.parts[1:]))
    return [attempts[key] for key in sorted(attempts)]


def _canvas(named: Named, is_group: Callable[[str], bool]) -> list[LmsAttempt]:
    """A download holds only the latest attempt, so all of a student's files belong together."""
    by_key: dict[str, Named] = defaultdict(list)
    for match, entry in named:
        # In team_1_55_901_a.ipynb, the 1 is not an id if a group is called team_1.
        other = _CANVAS_NUMBERED_GROUP.fullmatch(match[0])
        if other and is_group(other["name"]) and not is_group(match["name"] or ""):
            match = other
        by_key[match["key"]].append((match, entry))
    attempts = []
    for key, own in by_key.items():
        own.sort(key=lambda pair: -int(pair[0]["number"] or 0))
        entries = [entry.at(m["file"] or m["typed"], *entry.parts[1:]) for m, entry in own]
        # Feedback goes back as one of their files, so take one that can hold a page.
        main = min((m for m, _ in own), key=lambda m: (not m["number"], _feedback_rank(m[0])))
        name = main["name"] or ""
        # On upload, Canvas takes the first number between underscores for the user's id.
        label = name.replace("_", "") + main[0].removeprefix(name)
        order = f"{int(number):020}" if (number := own[0][0]["number"]) else ""
        owner, late = Owner("Canvas", key, name), bool(own[0][0]["late"])
        attempts.append(LmsAttempt(owner, label, _as_uploaded(entries), order, late=late))
    return attempts


def _feedback_rank(file: str) -> int:
    kinds = (rank for rank, kind in enumerate(CANVAS_FEEDBACK) if file.lower().endswith(kind))
    return next(kinds, len(CANVAS_FEEDBACK))


def _as_uploaded(entries: list[ArchiveEntry]) -> list[ArchiveEntry]:
    """Undo Canvas's renaming, since the notebook knows its files by their first names."""
    taken, found = {entry.parts[0] for entry in entries}, []
    for entry in entries:
        name, *inside = entry.parts
        first = _CANVAS_COPY.sub("", name)
        # No module has a hyphen in its name. Other files may have had it from the start.
        if is_module := name.endswith(".py"):
            first = re.sub(r"(-\d+)+(?=\.py$)", "", first)
        if first in taken or inside or _WORK.search(name):
            found.append(entry)
        else:
            taken.add(first)
            found += [entry.at(first)] if is_module else [entry, entry.at(first)]
    return found
