"""Work that every student's process would otherwise repeat."""

import contextlib

import matplotlib.font_manager  # noqa: F401 - reads the font cache, which confinement will hide
import numpy as np
import scipy.special  # noqa: F401 - the checks load it late
import sympy as sp

from glmcourse.sandbox.set_aside import set_aside
from glmkit import datasets
from glmkit.checking import libraries, probes
from glmkit.checking.values import Code


def preload(imports: list[str]) -> None:
    for statement in imports:
        with contextlib.suppress(Exception):  # the notebook's own run will meet it again
            exec(statement, {})
    set_aside(libraries.BANNED)


def warm_up() -> None:
    """Load the data, and take the paths that libraries load on first use."""
    datasets.preload()
    datasets.houses().describe()
    Code("np.linalg.lstsq(np.eye(2), np.random.default_rng(0).normal(size=2))").build()
    np.random.seed(0)

    def expression(x: sp.Symbol, k: sp.Symbol) -> sp.Expr:
        terms = sp.log(1 + sp.exp(-x)) / sp.sqrt(2 * sp.pi * x**2) - sp.loggamma(x) * sp.gamma(x)
        return sp.diff(terms, x) + x**k / sp.factorial(k) + sp.log(-x / 2) * (1 - x) ** (1 - k)

    probes.run("formula", expression, [{"x": 0.3, "k": 2}, {"x": -1.7, "k": 0}], {})
