"""Who needs attention, and why."""

from collections import defaultdict
from typing import NamedTuple

from glmcourse.course.clock import span
from glmcourse.course.words import points
from glmcourse.grading.standing import Mark, Standing, Standings

_LOW = 0.5

_ADVICE = {
    "Not graded": "Run `glmcourse grade`. Until then they have no score.",
    "Unreadable": "They have no score. Ask for the notebook, then collect and grade again.",
    "Earlier result kept": "Their latest file could not be graded, so the score is an older one.",
    "To look at": "The grader gave a score, but noticed something.",
    "Undecided": "The grader could not tell. Decide in `glmcourse mark`.",
    "Timed out or stopped": "An answer went over a limit or ended its process.",
    "Draft": "They uploaded work but did not submit it. It was graded as usual.",
    "Low score": "Under half of the points that are marked so far, before any late penalty.",
    "Late": "After their own due date. Only work with a time of handing in gets a penalty here.",
    "Missing": "Nothing was collected from them.",
    "To mark again": "What was marked has changed. It is back in the queue of `glmcourse mark`.",
    "To mark": "Run `glmcourse mark`.",
    "Repaired": "These were graded as usual after the repair, and their feedback says so.",
}


class Category(NamedTuple):
    """Students who need attention for one reason."""

    title: str
    advice: str
    students: list[tuple[Standing, str]]
    """Each with the particulars."""


def categories(standings: Standings, called_late: set[str]) -> list[Category]:
    found: dict[str, list[tuple[Standing, str]]] = defaultdict(list)
    for s in standings.students:
        for title, text in _particulars(s, s.filed_under in called_late).items():
            if text:
                found[title].append((s, text))
    found["Low score"].sort(key=lambda entry: entry[0].earned)
    found["Missing"] = [(standing, "") for standing in standings.having("missing")]
    return [
        Category(title, advice, found[title]) for title, advice in _ADVICE.items() if found[title]
    ]


def _particulars(s: Standing, called_late: bool) -> dict[str, str]:
    def verdicts(kind: str, marks: list[Mark]) -> str:
        found = ((mark, v) for mark in marks for v in mark.verdicts if v.kind == kind)
        return " ".join(f"{mark.item.title}: {verdict.message}" for mark, verdict in found)

    unmarked = [mark for mark in s.marks if mark.unmarked]
    earned = sum(mark.score for mark in s.marks if not mark.unmarked)
    out_of = sum(mark.item.max_score for mark in s.marks if not mark.unmarked)
    return {
        "Not graded": s.problem * (s.status == "ungraded"),
        "Unreadable": s.problem * (s.status == "unreadable"),
        "Earlier result kept": s.problem * s.scored,
        "To look at": " ".join(s.notices),
        "Undecided": verdicts("undecided", unmarked),
        "Timed out or stopped": verdicts("stopped", s.marks),
        "Draft": (s.file or "A draft.") * s.draft,
        "Low score": f"{points(earned)} of {points(out_of)}" * (earned < _LOW * out_of),
        "Late": _lateness(s, called_late),
        "To mark again": "; ".join(mark.item.title for mark in s.marks if mark.redo),
        "To mark": "; ".join(mark.item.title for mark in unmarked if mark.item.manual),
        "Repaired": " ".join(s.repairs),
    }


def _lateness(s: Standing, called_late: bool) -> str:
    if not (timing := s.timing).seconds_late:
        return "Late, says Canvas." * (called_late and not timing.handed_in)
    return f"By {span(timing.seconds_late)}, with {timing.cost}."
