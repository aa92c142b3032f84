"""Runs the SGD loop on an objective: through numba for large jobs, where it is installed.

numba compiles the loop in `solvers` and the family's own formulas. No mathematics is restated.
"""

import ctypes
import inspect
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from math import ceil
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from glmlib import solvers
from glmlib.arrays import Array, pick
from glmlib.engine.blocks import BLOCK_ENTRIES, prefetch
from glmlib.engine.objective import Objective
from glmlib.likelihood import score_rule
from glmlib.model import Model

# About as many updates as Python does in the time that compiling takes.
WORTH_COMPILING = 200_000

Loop = Callable[..., None]
_loops: dict[Model, Loop | None] = {}
# The updates made so far in this process, so that many small jobs count as one large one.
_updates: WeakKeyDictionary[Model, int] = WeakKeyDictionary()


class Schedule(NamedTuple):
    """Update t = 0, 1, … steps by rate / (lag + decay·(clock + t))."""

    rate: float
    decay: float
    clock: int = 0
    lag: float = 1.0

    def after(self, updates: int) -> "Schedule":
        return self._replace(clock=self.clock + updates)

    def first(self, updates: int) -> Array:
        t = np.arange(self.clock, self.clock + updates, dtype=float)
        return self.rate / (self.lag + self.decay * t)


class SgdUpdater:
    """Makes SGD updates on the rows of an objective."""

    def __init__(self, objective: Objective, batch_size: int, planned_rows: int) -> None:
        self.objective, self.batch_size, self.planned_rows = objective, batch_size, planned_rows
        self.in_batches = batch_size > 1 or objective.model.family.vector
        small = objective.X.written_out and objective.X.values.size <= 2 * BLOCK_ENTRIES
        self.in_cache = self._arrays(slice(None)) if small else None

    def __call__(self, theta: Array, order: Array, alphas: Schedule) -> Array:
        """The θ after visiting `order`, with one α for each mini-batch."""
        theta, size = theta.copy(), self.batch_size
        loop = self._loop(len(order))
        X = self.objective.X
        length = size * ceil(max(min(2 * X.tile, 2**17) // len(theta), 64) / size)
        firsts = range(0, len(order), length)
        apply = prefetch if X.borrowed and loop is _loops.get(self.objective.model) else map
        pieces = apply(lambda first: self._piece(order[first : first + length]), firsts)
        for first, (arrays, visits) in zip(firsts, pieces, strict=True):
            whole, rest = divmod(len(visits), size)
            rates = alphas.after(first // size).first(whole + (rest > 0))
            if self.in_batches:
                loop(*arrays, theta, visits[: whole * size].reshape(whole, size), rates)
            else:
                loop(*arrays, theta, visits, rates)
            if rest:
                loop(*arrays, theta, visits[None, -rest:], rates[whole:])
        return theta

    def _loop(self, updates: int) -> Loop:
        model = self.objective.model
        in_python = partial(solvers.stochastic_gradient_descent, score_rule(model))
        if self.in_batches:
            return in_python
        _updates[model] = _updates.get(model, 0) + updates
        if model not in _loops and max(self.planned_rows, _updates[model]) >= WORTH_COMPILING:
            _loops[model] = _compile(model) if find_spec("numba") else None
        return _loops.get(model) or in_python

    def _piece(self, rows: Array) -> tuple[tuple[Array, ...], Array]:
        """The loop's arrays, and where in them these rows are."""
        if self.in_cache:
            return self.in_cache, rows
        # Rows gathered in bulk come from memory side by side, where the loop would wait for each.
        return self._arrays(rows), np.arange(len(rows))

    def _arrays(self, rows: slice | Array) -> tuple[Array, ...]:
        """X, t, the weights and the offset, each written out."""
        objective = self.objective
        X, t = objective.X.gathered(rows), pick(objective.t, rows)
        weights = np.ones(len(t)) if objective.weights is None else objective.weights[rows]
        offset = np.zeros(t.shape) if objective.offset is None else objective.offset[rows]
        return X, t, weights[:, None] if t.ndim == 2 else weights, offset


def _compile(model: Model) -> Loop | None:
    """The compiled loop, or None if the family uses something that numba cannot compile."""
    import numba

    _register_linear_algebra()
    score = score_rule(model)
    _register(score)

    def loop(
        X: Array, t: Array, weights: Array, offset: Array, theta: Array, order: Array, alphas: Array
    ) -> None:
        solvers.stochastic_gradient_descent(score, X, t, weights, offset, theta, order, alphas)

    def reads(dtype: Any, ndim: int = 1, layout: Any = "A") -> Any:
        return numba.types.Array(dtype, ndim, layout, readonly=True)

    vector = reads(numba.float64)
    signature = (
        reads(numba.float64, 2, "C"),
        vector,
        vector,
        vector,
        numba.float64[::1],
        reads(numba.intp),
        vector,
    )
    try:
        return numba.njit(signature, error_model="numpy", nogil=True)(loop)
    except numba.core.errors.NumbaError:
        return None


@cache
def _register(function: Callable[..., Any]) -> None:
    """Let numba compile a Python function, and the functions that it calls."""
    from numba.extending import register_jitable

    register_jitable(error_model="numpy")(function)
    names = inspect.getclosurevars(function)
    used = [*names.nonlocals.values(), *names.globals.values()]
    if any(value is special for value in used):
        used += [getattr(special, name, None) for name in function.__code__.co_names]
    for value in used:
        if inspect.isfunction(value):
            _register(value)
        elif isinstance(value, np.ufunc) and getattr(special, value.__name__, None) == value:
            _register_special(value.__name__)


@cache
def _register_special(name: str) -> None:
    """Let numba call a scipy.special function of one number, through scipy's C interface."""
    from numba.extending import get_cython_function_address, overload
    from scipy.special import cython_special

    for symbol, capsule in cython_special.__pyx_capi__.items():
        if symbol.lstrip("_").removeprefix("pyx_fuse_").lstrip(
            "0123456789"
        ) == name and '"double (double, int ' in repr(capsule):
            address = get_cython_function_address(cython_special.__name__, symbol)
            in_c = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(address)
            break
    else:
        return
    overload(getattr(special, name))(lambda x: lambda x: in_c(x, 0))


@cache
def _register_linear_algebra() -> None:
    """The loop's two vector operations, spelt out so that they allocate nothing."""
    from numba.extending import overload, register_jitable

    def dot(X: Array, i: int, theta: Array) -> float:
        total = 0.0
        for j in range(len(theta)):
            total += X[i, j] * theta[j]
        return total

    def add_rows(theta: Array, X: Array, i: int, amounts: float) -> None:
        for j in range(len(theta)):
            theta[j] += amounts * X[i, j]

    options: Any = {"fastmath": {"reassoc", "contract"}}
    overload(solvers.dot, options, strict=False)(lambda X, i, theta: dot)
    overload(solvers.add_rows, options, strict=False)(lambda theta, X, i, amounts: add_rows)
    register_jitable(solvers.stochastic_gradient_descent)
