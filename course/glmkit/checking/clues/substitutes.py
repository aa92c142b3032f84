"""Build other expressions from the student's own, and try them in the place of one of them.

The function is compiled once, with a hole in that place. A substitute then costs one call, and
none if it has no value there, or the value of one that was tried before.
"""

import ast
import copy
import functools
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from glmkit.checking.clues import edits
from glmkit.checking.clues.edits import Edit
from glmkit.checking.clues.evidence import Evidence
from glmkit.checking.clues.trees import Tree
from glmkit.checking.clues.trial import Target, Trial
from glmkit.checking.work import Stopped

_NAME = "_hole"
_OLD = "_old"
_MOST_ENTRIES = 2000
_LARGEST_COUNT = 200
_COST_OF_A_TERM = 0.7
_OPERATORS = {
    "*": operator.mul,
    "/": operator.truediv,
    "+": operator.add,
    "-": operator.sub,
    "@": operator.matmul,
}
_POWERS = dict.fromkeys(["{}**2", "{}**0.5"], "a missing power or root")
_STEPS = {"-{}": "the signs", "1 / {}": "what is divided by what", "1 - {}": "a missing step"}
_STEPS_FOR_ARRAYS = {
    **dict.fromkeys(["{}.T", "{}[:, None]", "np.diag({})"], "the shape"),
    **dict.fromkeys(["np.sum({})", "np.mean({})"], "a missing sum or mean"),
    "~{}": "which entries it selects",
    "np.unique({})": "whether a value comes more than once",
    "np.linalg.inv({})": "a missing step",
}
_TOTALS = ["sum(axis=0)", "sum(axis=1)", "mean(axis=0)", "std(axis=0)"]
INSTEAD = "whether this is the quantity that is needed there"

Names = dict[str, Any]


class Term(NamedTuple):
    text: str
    evaluate: Callable[[Names], Any]
    values: list[Any]
    """At the first and the last time that the function comes to the hole."""

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.values[0])

    @property
    def key(self) -> Any:
        return tuple((array.shape, array.tobytes()) for array in map(np.asarray, self.values))


Offers = Iterator[tuple[str, Term]]
"""Each substitute, after the words for what is wrong if it works."""


class Hole:
    """Stands for an expression, or for all its copies. It is called with a lambda for the old."""

    def __init__(
        self, evidence: Evidence, trial: Trial, tree: Tree, nodes: Sequence[ast.AST]
    ) -> None:
        self._evidence, self._trial, self.tree, self._nodes = evidence, trial, tree, nodes
        self._term: Term | None = None
        self._visits: list[Names] = []
        self._screened: dict[Any, list[Target]] = {}

    @classmethod
    def all_of(cls, evidence: Evidence, trial: Trial, tree: Tree) -> list["Hole"]:
        """A slip in a slice is often made at both ends, so those places come first."""
        single = [
            n for n in tree.nodes if isinstance(n, ast.Constant) or edits.is_value(n, tree.scope)
        ]
        copies = [nodes for nodes in tree.copies() if edits.is_value(nodes[0], tree.scope)]
        indices = [
            nodes for nodes in copies if any(isinstance(tree.parents[n], ast.Slice) for n in nodes)
        ]
        places = list(dict.fromkeys([*indices, *((node,) for node in single), *copies]))
        if any(each.right for each in evidence.examples):  # then the start is probably right
            places.sort(key=lambda nodes: not tree.in_a_loop(nodes[0]))
        return [cls(evidence, trial, tree, nodes) for nodes in places]

    def __call__(self, old: Callable[[], Any]) -> Any:
        if self._term and len(self._visits) == 1:
            return copy.copy(self._term.values[0])
        frame: Any = sys._getframe(1)
        outermost, names = frame.f_globals, {_OLD: old}
        while frame.f_globals is outermost:
            names, frame = frame.f_locals | names, frame.f_back
        names = outermost | names
        if self._term:
            self._evidence.budget -= 0.5
            return _usable(self._term.evaluate(names))
        # The variables that `old` reads may change later, so its value is kept.
        self._visits[1:] = [names]
        value = old()
        names[_OLD] = functools.partial(copy.copy, copy.copy(value))
        return value

    def promising(self, level: "Level") -> Iterator[tuple[list[Edit], list[Target]]]:
        """The substitutes of this level that reach a target on the trial's example, as edits."""
        function = self._evidence.budget > 0 and self._function
        for what, term in level(self) if function and self._visits else ():
            if self._evidence.budget < 0:
                return
            if (key := term.key) not in self._screened:
                self._term = term
                self._screened[key] = self._trial.screen(function)
            if targets := self._screened[key]:
                yield self._edits(term.text.replace(f"{_OLD}()", _OLD), what), targets

    @functools.cached_property
    def _function(self) -> Any:
        """The student's function with this hole. Its first run records the visits."""
        holed = self._edits(f"{_NAME}(lambda: {_OLD})", "")
        function = self.tree.compiled(holed, **self._trial.names, **{_NAME: self})
        self._trial.result(function)
        return function

    def _edits(self, template: str, what: str) -> list[Edit]:
        return [Edit(old, edits.expression(template, **{_OLD: old}), what) for old in self._nodes]

    def one_name_or_step(self) -> Offers:
        yield from self._alike(("the variables", term) for term in self._variables)
        yield from self._stepped(self._old, self._steps)

    def one_operand(self) -> Offers:
        yield from self._alike(self._extended(self._simple))
        yield from self._alike((INSTEAD, term) for term in self._sizes + self._others)
        if isinstance(self._nodes[0], ast.Call):
            inner = self._terms(map(ast.unparse, edits.operands(self._nodes[0])[:1]))
            yield from (("the choice of function", t) for _, t in self._stepped(inner, self._steps))

    def one_expression(self) -> Offers:
        yield from ((INSTEAD, term) for term in self._variables + self._others)
        yield from self._alike(self._extended(self._others))
        if self._old and not self._old[0].shape:
            yield from self._extended(self._variables + self._others)
        stepped = self._stepped(self._variables + self._others, self._steps)
        yield from self._alike((INSTEAD, term) for _, term in stepped)

    def two_operands(self) -> Offers:
        simple, known = self._simple, self._simple + self._others
        powers = [term for _, term in self._stepped(self._variables, _POWERS)]
        pairs = [term for _, term in self._combined(simple, simple + powers)]
        negated = [term for _, term in self._stepped(pairs, {"-{}": ""})]
        yield from self._alike((INSTEAD, term) for term in pairs + negated)
        yield from self._alike(self._extended(_distinct(powers + pairs)))
        yield from self._alike((INSTEAD, term) for _, term in self._combined(known, known))

    def _alike(self, offers: Offers) -> Offers:
        """Those of the old shape, unless the shapes may be what is wrong."""
        shapes = [old.shape for old in self._old if self._trial.has_right_size]
        return (offer for offer in offers if not shapes or offer[1].shape in shapes)

    @functools.cached_property
    def _old(self) -> list[Term]:
        return self._terms([f"{_OLD}()"])

    @functools.cached_property
    def _variables(self) -> list[Term]:
        return self._terms(self.tree.scope.variables)

    @functools.cached_property
    def _sizes(self) -> list[Term]:
        variables = self.tree.scope.variables
        sizes = (self._terms(map(form.format, variables)) for form in ("len({})", "{}.shape[1]"))
        return [term for terms in sizes for term in _distinct(terms)]

    @functools.cached_property
    def _simple(self) -> list[Term]:
        return self._variables + self._terms(["1", "2"]) + self._sizes

    @functools.cached_property
    def _others(self) -> list[Term]:
        """The student's other expressions, and what is usually made of the variables."""
        nodes = (n for n in ast.walk(self.tree.scope.tree) if edits.is_value(n, self.tree.scope))
        own = dict.fromkeys(ast.unparse(n) for n in nodes if not isinstance(n, ast.Name))
        arrays = [term.text for term in self._variables if term.shape]
        tables = [term.text for term in self._variables if len(term.shape) == 2]
        indices = [t.text for t in self._variables if np.asarray(t.values[0]).dtype.kind in "ib"]
        functions = [
            name for name, parameters in self.tree.scope.functions.items() if parameters == 1
        ]
        products = self._terms(f"{a} @ {b}" for a, b in itertools.product(tables, arrays))
        usual = [f"{f}{term.text}" for f, term in itertools.product(["", *functions], products)]
        usual += [f"{a}.{total}" for a, total in itertools.product(tables, _TOTALS)]
        usual += [f"{a}[{i}]" for a, i in itertools.product(arrays, indices)]
        usual += [f"{f}{a}" for f, a in itertools.product(["sum", *functions], arrays)]
        return self._terms(own) + _distinct(self._terms(usual))

    @functools.cached_property
    def _steps(self) -> dict[str, str]:
        """What can be done to one value. That includes the special functions in the answer."""
        scope = self.tree.scope
        called = (ast.unparse(n) for n in ast.walk(scope.tree) if isinstance(n, ast.Attribute))
        functions = [name for name, parameters in scope.functions.items() if parameters == 1]
        functions += [f"{scope.library}.exp", f"{scope.library}.log", "abs"]
        functions += [text for text in called if text.startswith(("special.", "sp."))]
        steps = _STEPS | _POWERS | {f"{name}({{}})": "a missing function" for name in functions}
        return steps | (_STEPS_FOR_ARRAYS if scope.library == "np" else {})

    def _extended(self, by: list[Term]) -> Offers:
        # Taking away an operand that is there already shows that it is too much, not missing.
        present = tuple(f" ({ast.unparse(part)}))" for part in edits.operands(self._nodes[0]))
        for sign, term in self._combined(self._old, by):
            kind = "term" if sign in "+-" else "factor"
            cancels = sign in "-/" and term.text.endswith(present)
            yield f"each {kind}" if cancels else f"a missing {kind}", term

    def _combined(self, left: list[Term], right: list[Term]) -> Offers:
        for (sign, apply), a, b in itertools.product(_OPERATORS.items(), left, right):
            if term := self._applied(f"{{}} {sign} {{}}", apply, a, b):
                yield sign, term

    def _stepped(self, terms: list[Term], steps: dict[str, str]) -> Offers:
        for form, what in steps.items():
            apply = eval(_code(f"lambda _: {form.format('_')}"), self._visits[0])
            yield from ((what, new) for term in terms if (new := self._applied(form, apply, term)))

    def _applied(self, form: str, apply: Callable[..., Any], *parts: Term) -> Term | None:
        self._evidence.budget -= _COST_OF_A_TERM
        try:
            values = [_usable(apply(*x)) for x in zip(*(p.values for p in parts), strict=True)]
        except Exception:
            return None
        text = f"({form.format(*(part.text for part in parts))})"
        return Term(text, lambda names: apply(*(part.evaluate(names) for part in parts)), values)

    def _terms(self, texts: Iterable[str]) -> list[Term]:
        """Those that are numbers or arrays at the hole."""
        found = []
        for text in texts:
            evaluate = functools.partial(eval, _code(text))
            runs = (functools.partial(evaluate, names) for names in self._visits)
            try:
                values = [_usable(self._evidence.metered(run, 1)) for run in runs]
            except (Exception, Stopped):
                continue
            found.append(Term(f"({text})", evaluate, values))
        return found


Level = Callable[[Hole], Offers]


@functools.lru_cache(maxsize=4096)
def _code(text: str) -> CodeType:
    return compile(text, "<substitute>", "eval")


def _usable(value: Any) -> Any:
    """Raises unless it is numeric, and harmless as a size or a number of steps."""
    if isinstance(value, int | np.integer):
        fits = abs(int(value)) <= _LARGEST_COUNT
    elif isinstance(value, np.ndarray):
        fits = value.size <= _MOST_ENTRIES and value.dtype.kind in "biuf"
    elif isinstance(value, tuple):
        fits = len(value) <= _LARGEST_COUNT and all(isinstance(x, float) for x in value)
    else:
        fits = isinstance(value, float)
    if not fits:
        raise TypeError("not a small array or number")
    return value


def _distinct(terms: Iterable[Term]) -> list[Term]:
    first: dict[Any, Term] = {}
    for term in terms:
        first.setdefault(term.key, term)
    return list(first.values())
