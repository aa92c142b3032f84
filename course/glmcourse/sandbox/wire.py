"""The channel between the judge and a student's process: JSON and array bytes, never pickle.

Either end can ask the other to do something, and answers requests while it waits, which is how a
function passed as an argument gets called back.
"""

import builtins
import io
import json
import socket
import struct
import sys
from collections.abc import Callable
from functools import partialmethod
from types import SimpleNamespace
from typing import Any

import numpy as np

from glmkit.checking import values

MOST_BYTES = 16_000_000

_SIZES = struct.Struct("!QQ")
"""Starts a message: the length of its JSON, and that of the arrays' bytes that follow."""
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_MUTABLE = ("list", "dict", "set", "Series", "DataFrame")


class Closed(BaseException):
    """The other end has gone, or broke the protocol. No `except Exception` may swallow this."""


class RemoteError(Exception):
    """Marks an exception that was raised at the other end."""

    name: str
    place: Any


class Peer:
    """One end of the channel. A subclass offers operations as methods named `do_…`."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._received = bytearray()
        self._lent: list[Any] = []

    def ask(self, operation: str, *arguments: Any) -> Any:
        self._send(self._message(operation, arguments))
        return self.serve()

    def serve(self) -> Any:
        """Answer requests until a reply comes, and return or raise it."""
        while True:
            match self._receive():
                case ["return", value]:
                    return value
                case ["raise", (str(name), str(message), None | (str(), int()) as place)]:
                    raise remote_error(name, message, place)
                case [operation, arguments] if hasattr(self, f"do_{operation}"):
                    self._answer(getattr(self, f"do_{operation}"), arguments)
                case _:
                    raise Closed

    def do_call(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        """The result; which argument it is, if any; and the arguments, if the call changed them."""
        if isinstance(function, Remote):  # its own end watches the arguments
            return function._peer.ask("call", function, arguments, keywords)
        given = [*arguments, *keywords.values()]
        before = self._encode(given, lend=False)
        result = function(*arguments, **keywords)
        same = next((number for number, each in enumerate(given) if each is result), None)
        return result, same, given if self._encode(given, lend=False) != before else []

    def watch(self) -> None:
        """Called while waiting and between messages; raise `Closed` to give up."""

    def place(self, error: BaseException) -> Any:
        """Where an exception was raised, as plain data."""
        return None

    def encode_other(self, value: Any) -> Any:
        """A form for a type that only this end understands."""
        return None

    def decode_other(self, data: list[Any]) -> Any:
        raise ValueError(data[:1])

    def stand_in(self, number: int) -> "Remote":
        return Remote(self, number)

    def _answer(self, operation: Callable[..., Any], arguments: Any) -> None:
        try:
            reply = self._message("return", operation(*arguments))
        except Closed:
            raise
        except BaseException as error:
            failure = _standard_name(error), str(error)[:2000], self.place(error)
            reply = self._message("raise", failure)
        self._send(reply)

    def _message(self, kind: str, value: Any) -> bytes:
        data, arrays = self._encode(value)
        text = _as_json([kind, data]).encode()
        return _SIZES.pack(len(text), len(arrays)) + text + arrays

    def _encode(self, value: Any, lend: bool = True) -> tuple[Any, bytes]:
        arrays = io.BytesIO()

        def encoded(item: Any) -> Any:
            return values.encode(item, other, arrays.write)

        def other(item: Any) -> Any:
            if isinstance(item, Remote) and item._peer is self:
                return ["yours", item._number]
            if isinstance(item, SimpleNamespace):
                return ["namespace", encoded(vars(item))]
            if (pandas := sys.modules.get("pandas")) and isinstance(item, pandas.Series):
                return ["series", encoded((item.to_numpy(), [*item.index], item.name))]
            if pandas and isinstance(item, pandas.DataFrame):
                return ["frame", encoded(dict(item.items()))]
            if (known := self.encode_other(item)) is not None:
                return known
            if lend:
                self._lent.append(item)
            return ["mine", len(self._lent) - 1]

        return encoded(value), arrays.getvalue()

    def _decode(self, data: Any, arrays: io.BytesIO) -> Any:
        def other(item: list[Any]) -> Any:
            match item:
                case ["mine", int(number)]:
                    return self.stand_in(number)
                case ["yours", int(number)]:
                    return self._lent[number]
                case ["namespace", fields]:
                    return SimpleNamespace(**self._decode(fields, arrays))
                case ["series" | "frame" as kind, content]:
                    import pandas

                    content = self._decode(content, arrays)
                    if kind == "frame":
                        return pandas.DataFrame(dict(content))
                    return pandas.Series(content[0], index=content[1], name=content[2])
            return self.decode_other(item)

        return values.decode(data, other, arrays.read)

    def _send(self, message: bytes) -> None:
        unsent = memoryview(message)
        while unsent:
            unsent = unsent[self._patiently(self._channel.send, unsent) :]

    def _receive(self) -> tuple[Any, Any]:
        """The kind of the next message, and its value."""
        text_size, arrays_size = _SIZES.unpack(self._read(_SIZES.size))
        if text_size + arrays_size > MOST_BYTES:
            raise Closed
        text, arrays = self._read(text_size), io.BytesIO(self._read(arrays_size))
        try:
            kind, data = json.loads(text.decode())
            return kind, self._decode(data, arrays)
        except Exception as error:
            raise Closed from error

    def _read(self, size: int) -> bytearray:
        while len(self._received) < size:
            if not (more := self._patiently(self._channel.recv, 1 << 16)):
                raise Closed
            self._received += more
        wanted = self._received[:size]
        del self._received[:size]
        return wanted

    def _patiently(self, transfer: Callable[[Any], Any], argument: Any) -> Any:
        while True:
            self.watch()
            try:
                return transfer(argument)
            except TimeoutError:
                continue
            except OSError as error:
                raise Closed from error


class Remote:
    """Stands for an object at the other end. It has its calls, items and public attributes."""

    def __init__(self, peer: Peer, number: int) -> None:
        self._peer, self._number = peer, number

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        given = [*arguments, *keywords.values()]
        match self._peer.ask("call", self, arguments, keywords):
            case (result, int() | None as same, list(changed)):
                for mine, theirs in zip(given, changed, strict=False):
                    _copy_into(mine, theirs)
                return given[same] if same in range(len(given)) else result  # type: ignore[index]
        raise Closed

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._peer.ask("attribute", self, name)

    def _special(self, name: str, *arguments: Any) -> Any:
        try:
            method = self._peer.ask("attribute", self, f"__{name}__")
        except AttributeError:
            raise TypeError(f"the object has no __{name}__") from None
        return method(*arguments)

    __iter__ = partialmethod(_special, "iter")
    __next__ = partialmethod(_special, "next")
    __len__ = partialmethod(_special, "len")
    __getitem__ = partialmethod(_special, "getitem")

    def __bool__(self) -> bool:
        raise TypeError("an object that is not plain data has no truth value in a hidden test")


def _copy_into(mine: Any, theirs: Any) -> None:
    """Repeat here what a call did to its argument, so that a test can see it."""
    if isinstance(mine, np.ndarray) and isinstance(theirs, np.ndarray):
        if mine.shape == theirs.shape:
            mine[...] = theirs
    elif type(mine) is type(theirs) and type(mine).__name__ in _MUTABLE:
        if isinstance(mine, dict):
            mine.clear()
        mine.__init__(theirs)


def _standard_name(error: BaseException) -> str:
    """The nearest class that the other end knows too."""
    if isinstance(error, RemoteError):
        return error.name
    known = (
        k for k in type(error).__mro__ if k.__module__ == "builtins" or k is np.linalg.LinAlgError
    )
    return next(known).__name__


def remote_error(name: str, message: str, place: Any) -> RemoteError:
    """An exception that `except ValueError` and the like catch as they would the original."""
    original: Any = (
        np.linalg.LinAlgError if name == "LinAlgError" else getattr(builtins, name, None)
    )
    usable = (
        name.endswith(("Error", "StopIteration")) and original and not name.startswith("Unicode")
    )
    kind = type("RemoteError", (RemoteError, original) if usable else (RemoteError,), {})
    error: RemoteError = kind(message)
    error.name, error.place = name, place
    return error
