"""Keep preloaded packages out of `sys.modules` until a notebook imports them.

A test that bans a library traces every call once that library is imported, which is slow. No
student should lose that time because the server imported it for another.
"""

import sys
from collections.abc import Iterable
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType


def set_aside(packages: Iterable[str]) -> None:
    for package in sys.modules.keys() & packages:
        sys.meta_path.insert(0, _Restorer(package))


class _Restorer(Loader):
    """Holds a package's modules, and puts them all back when it is next imported."""

    def __init__(self, package: str) -> None:
        names = [name for name in sys.modules if name.partition(".")[0] == package]
        self._package, self._modules = package, {name: sys.modules.pop(name) for name in names}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == self._package else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules.update(self._modules)
        sys.meta_path.remove(self)
