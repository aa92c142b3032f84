"""Plain data as JSON and back. Decoding builds numbers, text and containers, and runs no code."""

import base64
import collections
import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Code:
    """An argument written as an expression, such as a function; `np` and `special` are in scope.

    `setup` runs first, for imports. The visible check shows `text` to the student.
    """

    text: str
    setup: str = ""

    def build(self, **names: Any) -> Any:
        scope = {"np": np, **names}
        if "special" in self.text + self.setup:  # scipy is slow to import
            scope.setdefault("special", importlib.import_module("scipy.special"))
        exec(_compiled(self.setup, "exec"), scope)
        return eval(_compiled(self.text.strip(), "eval"), scope)


@functools.lru_cache(maxsize=256)
def _compiled(text: str, mode: str) -> CodeType:
    return compile(text, "<string>", mode)


def _refuse(value: Any) -> Any:
    raise TypeError(f"{type(value).__name__} is not plain data")


def encode(value: Any, other: Callable[[Any], list[Any]] = _refuse) -> Any:
    """A JSON-ready form, in which every list starts with a tag. `other` encodes what is left."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufcU":
        data = base64.b64encode(np.asarray(value).tobytes()).decode()
        tag = "array" if isinstance(value, np.ndarray) else "scalar"
        return [tag, value.dtype.str, list(value.shape), data]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        return ["objects", list(value.shape), *(encode(item, other) for item in value.flat)]
    if isinstance(value, dict):
        return ["dict", *([encode(k, other), encode(v, other)] for k, v in value.items())]
    if isinstance(value, Code):
        return ["code", value.text, value.setup]
    if isinstance(value, tuple) and (fields := getattr(value, "_fields", None)):
        return ["named", type(value).__name__, list(fields), encode(list(value), other)]
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return [tag, *(encode(item, other) for item in value)]
    return other(value)


def decode(data: Any, other: Callable[[list[Any]], Any] = _refuse) -> Any:
    """The inverse of `encode`. `other` decodes the tags that the caller added."""
    match data:
        case None | bool() | int() | float() | str():
            return data
        case ["array" | "scalar" as tag, str(dtype), shape, text]:
            array = np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
            return array if tag == "array" else array[()]
        case ["objects", shape, *items]:
            return np.fromiter((decode(item, other) for item in items), object).reshape(shape)
        case ["dict", *pairs]:
            return {decode(key, other): decode(value, other) for key, value in pairs}
        case ["code", str(text), str(setup)]:
            return Code(text, setup)
        case ["named", str(name), list(fields), items] if len(fields) <= _MOST_FIELDS:
            return collections.namedtuple(name, fields)(*decode(items, other))
        case [str(tag), *items] if tag in _CONTAINERS:
            return _CONTAINERS[tag](decode(item, other) for item in items)
    return other(data)


_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}
_MOST_FIELDS = 100
