"""Find the places where one or two small edits make the student's function right."""

import ast
import itertools
from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from glmkit.checking.clues import edits, reading, running
from glmkit.checking.clues.edits import Edit, Kind
from glmkit.checking.clues.evidence import Clue, Evidence, Example, convincing
from glmkit.checking.clues.results import listed
from glmkit.checking.clues.substitutes import INSTEAD, Hole, Level
from glmkit.checking.clues.trees import Tree
from glmkit.checking.clues.trial import Target, Trial

_FOR_ANOTHER_PLACE = 2500
"""The budget for going on once an edit is found."""
_FOR_A_BROKEN_LOOP = 20_000
"""Where a loop does not carry its values on, a simple edit corrects it or none does."""


class Repair(NamedTuple):
    tree: Tree
    edits: list[Edit]
    function: Any
    target: Target
    failing: list[Example]

    @property
    def complete(self) -> bool:
        return self.target.right and not self.failing

    @property
    def place(self) -> str:
        return self.tree.in_words([edit.old for edit in self.edits])

    @property
    def advice(self) -> str:
        kinds = dict.fromkeys(edit.what for edit in self.edits)
        return " ".join(
            f"{'Look for' if k.startswith(('some', 'a ')) else 'Check'} {k}." for k in kinds
        )


Stage = Generator[Repair, None, None]


def small_edits(evidence: Evidence) -> Clue | None:
    if not (repairs_found := repairs(evidence)):
        return None
    found, *others = repairs_found
    change = "One small change there makes" if len(found.edits) == 1 else "Small changes there make"
    if others:
        advice = f" {found.advice}" if found.advice == others[0].advice else ""
        return Clue(
            f"Look at {found.place}, or at {others[0].place}. One small change in either makes "
            f"every example right.{advice}"
        )
    if found.complete:
        return Clue(f"Look at {found.place}. {change} every example right. {found.advice}")
    if found.failing:
        count = len(evidence.examples)
        rest = running.first_not_finite(evidence, found.function, found.failing[0].case)
        return Clue(
            f"Look at {found.place}. {change} {count - len(found.failing)} of the {count} examples "
            f"right. {found.advice} With that change the rest still fail{rest and ': '}{rest}."
        )
    if found.target.factor:
        left = f"only a factor is wrong in the result. {listed(found.target.factor)}"
    else:
        left = f"your results are those of a common mistake: {found.target.hint}"
    return Clue(
        f"There is more than one mistake. Look first at {found.place}. {found.advice} "
        f"With that changed, {left}"
    )


def repairs(evidence: Evidence) -> list[Repair]:
    """The simplest edits that make every example right, and another place that does as well.

    Failing that, an edit that leaves only a few examples, a wrong factor or a listed mistake.
    """
    if not (evidence.scratch and evidence.definitions and evidence.wrong):
        return []
    if evidence.spec.probe == "applied" or not convincing(evidence.spec.expected):
        return []
    if reading.rounds_unconnected(evidence) or reading.stale_value(evidence):
        evidence.budget = min(evidence.budget, _FOR_A_BROKEN_LOOP)
    partial: list[Repair] = []
    for number, (stage, most) in enumerate(_Search(evidence).stages()):
        kept = max(evidence.budget - most, 0)
        evidence.budget -= kept
        with closing(stage):
            for found in stage:
                if found.complete:
                    evidence.budget = min(evidence.budget, _FOR_ANOTHER_PLACE)
                    others = (r for r in stage if r.complete and _apart(found, r))
                    return [found, *itertools.islice(others, number == 0)]
                if found.target.right and all(each.extreme for each in found.failing):
                    return [found]
                partial.append(found)
        evidence.budget += kept
        # An edit that leaves a listed mistake is the least sure, so the wider stages go first.
        if number >= 4 and (evidence.wrong[0].error or any(not r.target.hint for r in partial)):
            break
    return sorted(partial, key=lambda r: (bool(r.target.hint), not r.target.right, len(r.failing)))[
        :1
    ]


def _apart(one: Repair, other: Repair) -> bool:
    a, b = one.edits[0].old, other.edits[0].old
    return a not in ast.walk(b) and b not in ast.walk(a) and one.place != other.place


class _Search:
    """Each stage yields the repairs that it finds, for as long as the budget lasts."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._trial = evidence, Trial(evidence)
        self._trees = [Tree(evidence, definition) for definition in evidence.definitions]
        self._holes: list[Hole] = []

    def stages(self) -> list[tuple[Stage, int]]:
        """Each with the most that it may spend, so that a long function reaches them all."""
        stages = [
            (self._single_edits(edits.KINDS), 26_000),
            (self._repeated_edits(), 2500),
            (self._substitutes(Hole.one_name_or_step), 14_000),
            (self._substitutes(Hole.one_operand), 24_000),
            (self._rescaled_terms(), 1000),
        ]
        wider = [
            (self._single_edits(edits.OF_ANY_VALUE), 1500),
            (self._substitutes(Hole.one_expression, must_be_right=True), 9000),
            (self._two_edits(), 4000),
            (self._substitutes(Hole.two_operands, must_be_right=True), 16_000),
        ]
        return stages + wider if self._evidence.enough_for_two_faults else stages

    def _single_edits(self, kinds: list[Kind]) -> Stage:
        for kind, tree in itertools.product(kinds, self._trees):
            for edit in self._of_kind(kind, tree):
                yield from self._tried(tree, [edit])

    def _repeated_edits(self) -> Stage:
        tree = self._trees[0]
        for kind, nodes in itertools.product(edits.REPEATED, tree.copies()):
            for alike in zip(*(kind(node, tree.scope) for node in nodes), strict=False):
                yield from self._tried(tree, list(alike))

    def _two_edits(self) -> Stage:
        tree = self._trees[0]
        for kind in edits.TWICE:
            for first in self._of_kind(kind, tree):
                with tree.applied(first):
                    edited = Tree(self._evidence, tree.definition)
                    seconds = (e for e in self._of_kind(kind, edited) if e.old is not first.new)
                    found = next(
                        (r for e in seconds for r in self._tried(edited, [e]) if r.complete), None
                    )
                if found:
                    yield found._replace(tree=tree, edits=[first, *found.edits])

    def _rescaled_terms(self) -> Stage:
        """Several terms of one sum have a wrong sign or factor.

        Doubling a term shows what it adds to the result, so the factors need no run of their own.
        """
        trial, tree = self._trial, self._trees[0]

        def scaled(term: ast.expr, factor: float) -> Edit:
            new = ast.BinOp(ast.Constant(factor), ast.Mult(), term)
            return Edit(term, new, "the signs" if factor == -1 else "the factors")

        for terms in (terms for terms in map(edits.terms, tree.nodes) if 1 < len(terms) <= 3):
            variants = [[], *([scaled(term, 2)] for term in terms)]
            got, *doubled = (trial.result(tree.compiled(each, **trial.names)) for each in variants)
            if self._evidence.budget < 0:
                return
            if self._evidence.enough_for_two_faults and all(
                each.shape == trial.expected.shape for each in [got, *doubled]
            ):
                weights = np.array(
                    [*itertools.product([1, -1, 2, -2, 0.5, -0.5], repeat=len(terms))]
                )
                fits = np.isclose(got + (weights - 1) @ (doubled - got), trial.expected).all(axis=1)
                for row in weights[fits].tolist():
                    changes = [scaled(t, f) for t, f in zip(terms, row, strict=True) if f != 1]
                    yield from (r for r in self._tried(tree, changes) if r.complete)

    def _substitutes(self, level: Level, must_be_right: bool = False) -> Stage:
        is_form = self._evidence.spec.probe == "family"  # a trial calls it at many points
        if self._trial.on_numbers and not is_form and not self._holes:
            self._holes = [
                hole
                for tree in self._trees
                for hole in Hole.all_of(self._evidence, self._trial, tree)
            ]
        for hole in self._holes:
            for changes, targets in hole.promising(level):
                wanted = [target for target in targets if target.right or not must_be_right]
                yield from self._confirmed(hole.tree, changes, wanted)

    def _of_kind(self, kind: Kind, tree: Tree) -> Generator[Edit, None, None]:
        every = (edit for node in tree.nodes for edit in kind(node, tree.scope))
        yield from itertools.takewhile(lambda _: self._evidence.budget > 0, every)

    def _tried(self, tree: Tree, changes: list[Edit]) -> Stage:
        if self._evidence.budget > 0 and (function := tree.compiled(changes, **self._trial.names)):
            yield from self._confirmed(tree, changes, self._trial.screen(function))

    def _confirmed(self, tree: Tree, changes: list[Edit], targets: list[Target]) -> Stage:
        for target in (t for t in targets if changes and _may_reach(tree, changes, t)):
            function = tree.compiled(changes, np=np)
            if (failing := self._trial.still_failing(function, target)) is not None:
                yield Repair(tree, changes, function, target, failing)
                return


def _may_reach(tree: Tree, changes: list[Edit], target: Target) -> bool:
    """Whether the fault that is left is the student's, and not one that the edit brings in."""
    edit = changes[0]
    if target.factor:
        averages = "mean" in ast.unparse(getattr(edit.new, "func", edit.new)).rpartition(".")[2]
        return len(changes) == 1 and not averages and edit.what != INSTEAD
    divides = isinstance(edit.old, ast.BinOp) and isinstance(edit.old.op, ast.Div)
    divisor_dropped = divides and edit.new is edit.old.left
    sweeping = edit.what in (edits.SURPLUS, INSTEAD) or edit.what.endswith(("factor", "term"))
    sweeping |= isinstance(edit.new, ast.Name) and not isinstance(edit.old, ast.Name)
    zeroed = ast.unparse(edit.new) in ("0", "1 - 1") and isinstance(
        tree.parents[edit.old], ast.BinOp
    )
    return target.right or divisor_dropped or not (sweeping or zeroed)
