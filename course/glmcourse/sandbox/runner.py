"""The student's process: runs statements and calls functions as the judge asks."""

import __future__

import ast
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy
from IPython.display import display

from glmcourse.sandbox import expressions
from glmcourse.sandbox.shell import OUTPUTS
from glmcourse.sandbox.wire import Peer
from glmkit import trouble
from glmkit.checking import probes

# As under Python 3.14, or after a `from __future__` line in the student's notebook.
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Runner(Peer):
    def __init__(self, channel: Any, shell: Any) -> None:
        super().__init__(channel)
        self._shell = shell
        self._names: dict[str, Any] = shell.user_ns

    def do_run(self, source: str, file: str, line: int, echo: bool) -> None:
        """Run one statement. With `echo`, show its value as a cell's last line does."""
        body = ast.parse("\n" * (line - 1) + source, file).body
        last = body.pop() if echo else None
        exec(compile(ast.Module(body, []), file, "exec", _LAZY_ANNOTATIONS), self._names)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), file, "eval"), self._names)
            if value is not None:
                display(value)

    def do_outputs(self) -> list[list[str]]:
        """End a cell: draw its figures, and hand over all that it showed."""
        self._shell.events.trigger("post_execute")
        return OUTPUTS.take()

    def do_get(self, names: list[str]) -> dict[str, Any]:
        return {name: self._names[name] for name in names if name in self._names}

    def do_bind(self, names: dict[str, Any]) -> None:
        self._names.update(names)

    def do_attribute(self, owner: Any, name: str) -> Any:
        return getattr(owner, name)

    def do_observe(self, probe: str, function: Any, cases: Any, options: Any) -> list[Any]:
        outcomes = probes.run(probe, function, cases, options)
        return [(each.value, each.error, each.changed, each.place) for each in outcomes]

    def place(self, error: BaseException) -> Any:
        own = trouble.own_frame(error)
        return own and (own[0].f_code.co_filename, own[1])

    def encode_other(self, value: Any) -> Any:
        if isinstance(value, Fraction | Decimal | sympy.Rational | sympy.Float):
            return int(value) if isinstance(value, sympy.Integer) else float(value)
        if isinstance(value, sympy.Basic | sympy.MatrixBase):
            return ["expression", expressions.to_tree(value)]
        return None

    def decode_other(self, data: list[Any]) -> Any:
        return expressions.from_tree(data[1])
