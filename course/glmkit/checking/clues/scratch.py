"""A copy of a student's function that can be run and edited without touching the notebook."""

import __future__

import ast
import copy
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from glmkit.checking import source
from glmkit.checking.source import Definition

# Code that uses anything else may draw, wait or write, so it is not run again.
_HARMLESS = {
    *("numpy", "scipy", "sympy", "mpmath", "pandas", "sklearn", "glmkit", "builtins", "math"),
    "statistics",
    *("collections", "copy", "fractions", "functools", "itertools", "operator", "warnings"),
}
_HARMFUL = {"open", "input", "exec", "eval", "globals", "breakpoint", "plot", "hist", "to_csv"}
_HARMFUL |= {"save", "savez", "savetxt", "tofile", "seterr", "set_printoptions"}


class Scratch:
    """The names that these functions reach, with their data copied. The first is the answer."""

    def __init__(self, functions: list[str], names: dict[str, Any]) -> None:
        self._name = functions[0]
        self._names: dict[str, Any] = {"__name__": "__main__"}
        self._names["__builtins__"] = names.get("__builtins__", __builtins__)
        libraries = [name for name in ("np", "sp") if isinstance(names.get(name), ModuleType)]
        for used in dict.fromkeys(
            libraries + [n for f in functions for n in source.reached(f, names)]
        ):
            if used in names:
                self._names[used] = self._copy(names[used])

    @classmethod
    def of(cls, name: str, others: Iterable[str], names: dict[str, Any]) -> "Scratch | None":
        """None if running the function again might have effects outside the copy.

        An edit may call any of the `others` that is harmless too.
        """

        def harmless(function: str) -> bool:
            return all(_harmless(names[n]) for n in source.reached(function, names) if n in names)

        try:
            return cls([name, *filter(harmless, others)], names) if harmless(name) else None
        except (TypeError, copy.Error):  # data that cannot be copied, such as a generator
            return None

    @property
    def functions(self) -> dict[str, FunctionType]:
        return {name: value for name, value in self._names.items() if source.is_own(value)}

    @property
    def function(self) -> Any:
        return self._names[self._name]

    def with_tree(self, definition: Definition, **extra: Any) -> Any:
        """The function, with `definition`, its own or a helper's, as that tree now stands."""
        names = self._names | extra
        for name, value in names.items():
            if source.is_own(value):
                names[name] = _rebound(value, names)
        module = ast.Module([definition.tree], [])
        exec(compile(module, definition.file, "exec", __future__.annotations.compiler_flag), names)
        return names[self._name]

    def _copy(self, value: Any) -> Any:
        if source.is_own(value):
            return _rebound(value, self._names)
        return value if isinstance(value, ModuleType) or callable(value) else copy.deepcopy(value)


def _rebound(function: FunctionType, names: dict[str, Any]) -> FunctionType:
    defaults = copy.deepcopy(function.__defaults__)
    twin = FunctionType(function.__code__, names, None, defaults, function.__closure__)
    twin.__kwdefaults__ = copy.deepcopy(function.__kwdefaults__)
    return twin


def _harmless(value: Any) -> bool:
    if source.is_own(value):
        found = source.definition(value)
        nodes = ast.walk(found.tree) if found else ()
        return not (value.__closure__ or _harmful_names(value.__code__) or any(map(_risky, nodes)))
    if isinstance(value, ModuleType):
        return _known(value.__name__)
    return _known(getattr(value, "__module__", None) or type(value).__module__)


def _harmful_names(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return bool(_HARMFUL.intersection(code.co_names)) or any(map(_harmful_names, inner))


def _risky(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=aliases):
            return not all(_known(alias.name) for alias in aliases)
        case ast.ImportFrom(module=module):
            return not _known(module or "")
        case ast.ExceptHandler(type=None | ast.Name("BaseException")):
            return True  # it would catch the signal that stops an endless loop
    return False


def _known(module: str) -> bool:
    return module.partition(".")[0] in _HARMLESS
