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


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def encode(
    value: Any, other: Callable[[Any], list[Any]] = _refuse, pack: Callable[[bytes], Any] = _base64
) -> Any:
    """A JSON-ready form, in which every list starts with a tag.

    `pack` gives what stands for the bytes of an array, and `other` encodes what is left.
    """
    if isinstance(value, _NUMPY) and value.dtype.kind in "biufcU":
        tag = "array" if isinstance(value, np.ndarray) else "scalar"
        return [tag, value.dtype.str, [*value.shape], pack(np.asarray(value).tobytes())]
    if isinstance(value, _IN_JSON):
        return value
    if isinstance(value, tuple) and (fields := getattr(value, "_fields", None)):
        return ["named", type(value).__name__, list(fields), encode(list(value), other, pack)]
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return [tag] + [encode(item, other, pack) for item in value]
    if isinstance(value, dict):
        return ["dict"] + [[encode(x, other, pack) for x in pair] for pair in value.items()]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return ["objects", list(value.shape)] + [encode(item, other, pack) for item in value.flat]
    if isinstance(value, Code):
        return ["code", value.text, value.setup]
    return other(value)


def decode(
    data: Any,
    other: Callable[[list[Any]], Any] = _refuse,
    unpack: Callable[[Any], bytes] = base64.b64decode,
) -> Any:
    """The inverse of `encode`. It meets the arrays in the order in which they were packed."""
    if isinstance(data, _IN_JSON):
        return data
    match data:
        case ["array" | "scalar" as tag, dtype, shape, packed] if isinstance(dtype, str):
            array = np.frombuffer(unpack(packed), dtype).reshape(shape).copy()
            return array if tag == "array" else array[()]
        case ["tuple" | "list" | "set" as tag, *items]:
            return _CONTAINERS[tag]([decode(item, other, unpack) for item in items])
        case ["dict", *pairs]:
            return {decode(k, other, unpack): decode(v, other, unpack) for k, v in pairs}
        case ["objects", shape, *items]:
            objects = (decode(item, other, unpack) for item in items)
            return np.fromiter(objects, object).reshape(shape)
        case ["code", str(text), str(setup)]:
            return Code(text, setup)
        case ["named", str(name), list(fields), items] if len(fields) <= _MOST_FIELDS:
            return _record(name, *fields)(*decode(items, other, unpack))
    return other(data)


@functools.lru_cache(maxsize=16)
def _record(name: str, *fields: str) -> Any:
    return collections.namedtuple(name, fields)


_NUMPY = np.ndarray, np.generic
_IN_JSON = bool, int, float, str, type(None)
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "list": list, "set": set}
_MOST_FIELDS = 100
