"""Clues for an answer that makes a listed mistake, and a second one that hides it."""

from glmkit.checking import assess
from glmkit.checking.clues.evidence import Clue, Evidence, convincing
from glmkit.checking.spec import Mistake

LABEL = "Likely cause"


def telling(mistake: Mistake) -> bool:
    """Whether matching it means something: any two answers that always raise look alike."""
    return not all(outcome.error.endswith("Error") for outcome in mistake.outcomes)


def with_a_side_rule_broken(evidence: Evidence) -> Clue | None:
    outcomes = [outcome._replace(changed=()) for outcome in evidence.in_floats[1]]
    mistake = assess.recognised(evidence.spec, outcomes)
    return Clue(mistake.hint, label=LABEL) if mistake and telling(mistake) else None


def in_ordinary_examples(evidence: Evidence) -> Clue | None:
    """The extreme examples fail in some other way, such as an overflow."""
    for mistake in evidence.spec.mistakes if evidence.spec.probe in ("function", "formula") else ():
        pairs = [
            p for p in zip(evidence.examples, mistake.outcomes, strict=True) if not p[0].extreme
        ]
        if all(not each.error and evidence.agrees(known, each.got) for each, known in pairs):
            wrong = [known.value for each, known in pairs if not each.right]
            if convincing(wrong, freedom=2):
                return Clue(mistake.hint, label=LABEL)
    return None
