"""The student's process: runs statements and calls functions as the judge asks."""

import __future__

import ast
import linecache
import random
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from IPython.core.compilerop import PyCF_MASK
from IPython.display import display

from glmcourse.sandbox import expressions, lending
from glmcourse.sandbox.shell import OUTPUTS
from glmcourse.sandbox.wire import Peer
from glmkit import trouble
from glmkit.checking import probes, visible

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Runner(Peer):
    def __init__(self, channel: Any, shell: Any) -> None:
        super().__init__(channel)
        self._shell = shell
        self._names: dict[str, Any] = shell.user_ns
        self._borrowed: dict[str, Any] = {}
        self._file, self._flags, self._showing = "", 0, False

    def do_run(
        self, source: str, file: str, line: int, prompt: int, unless_bound: list[str]
    ) -> None:
        """Run one statement as a kernel would. `prompt` numbers the cell whose value it gives."""
        if unless_bound and self._names.keys() >= set(unless_bound):
            return
        self._enter(file)
        lines = linecache.cache.get(file, (0, None, []))[2]  # type: ignore[misc]
        own = f"{source}\n".splitlines(keepends=True)
        lines += ["\n"] * (line - 1 - len(lines))
        lines[line - 1 : line - 1 + len(own)] = own
        linecache.cache[file] = (0, None, lines, file)
        placed = "\n" * (line - 1) + source
        try:
            if prompt:
                body: list[Any] = ast.parse(placed, file).body
                self._execute(ast.Module(body[:-1], []), file)
                value = eval(compile(ast.Expression(body[-1].value), file, "eval"), self._names)
                if value is not None and not source.rstrip().endswith(";"):
                    self._show(value, prompt)
            else:
                self._execute(placed, file)
        finally:
            self._restore_borrowed()

    def do_test(self, source: str, seed: int) -> str:
        """Run a plain test cell, and give the text of the value that it ends with."""
        self._enter("")
        random.seed(seed)
        np.random.seed(seed)
        result = self._shell.run_cell(source, store_history=True)
        result.raise_error()
        return (
            ""
            if result.result is None
            else self._shell.display_formatter.format(result.result)[0]["text/plain"]
        )

    def do_begin_outputs(self) -> None:
        self._enter("")
        OUTPUTS.take()
        self._showing = True
        self._shell.display_formatter.active_types = ["text/plain", "image/png"]

    def do_outputs(self) -> list[list[str]]:
        self._enter("")
        self._showing = False
        self._shell.display_formatter.active_types = ["text/plain"]
        return OUTPUTS.take()

    def do_explain(self, name: str) -> list[Any]:
        tone, headline, parts = visible.explanation(name, self._names)
        return [] if tone == "passed" else [headline, *filter(None, parts)]

    def do_get(self, names: list[str]) -> dict[str, Any]:
        return {name: self._names[name] for name in names if name in self._names}

    def do_lend(self, names: list[str], declared: list[str]) -> dict[str, Any]:
        found = self.do_get(names).items()
        return {name: (value, lending.arity(value), name in declared) for name, value in found}

    def do_borrow(self, lent: dict[str, Any]) -> None:
        """Put these in the place of the student's names, whatever the notebook then defines."""
        for name, (value, arity, takes_arrays) in lent.items():
            plain = arity is None
            self._borrowed[name] = value if plain else lending.StandIn(value, arity, takes_arrays)
        self._restore_borrowed()

    def do_misfits(self, names: list[str]) -> bool:
        borrowed = map(self._borrowed.get, names)
        return any(isinstance(each, lending.StandIn) and each.misfit for each in borrowed)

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

    def _enter(self, file: str) -> None:
        """At the end of a cell, a kernel draws its figures and closes them."""
        if self._file and file != self._file:
            self._shell.events.trigger("post_execute")
        self._file = file

    def _execute(self, module: str | ast.Module, file: str) -> None:
        code = compile(module, file, "exec", self._flags)
        self._flags |= code.co_flags & PyCF_MASK
        try:
            exec(code, self._names)
        except NameError:
            first = ast.parse(module, file).body[0]
            if not isinstance(first, ast.FunctionDef | ast.ClassDef | ast.AnnAssign):
                raise
            # Python 3.14 lets an annotation name something that was never imported.
            exec(compile(module, file, "exec", _LAZY_ANNOTATIONS), self._names)

    def _show(self, value: Any, prompt: int) -> None:
        hook = self._shell.displayhook
        self._shell.execution_count += prompt - hook.prompt_count
        hook.check_for_underscore()
        hook.update_user_ns(value)
        if self._showing:
            display(value)

    def _restore_borrowed(self) -> None:
        for name, borrowed in self._borrowed.items():
            if isinstance(borrowed, lending.StandIn):
                borrowed.imitate(self._names.get(name))
            self._names[name] = borrowed
