"""Empty records for the notebooks to fill in. Every formula acts element by element."""

from collections.abc import Callable
from typing import Any, NamedTuple

Formula = Callable[..., Any]


class Family(NamedTuple):
    """A family p(y; η) = b(y) exp(ηy − a(η)), as functions of its natural parameter."""

    name: str
    a: Formula
    """a(η)."""
    mean: Formula
    """E[y], from η."""
    variance: Formula
    """Var[y], from η."""
    log_b: Formula
    """log b(y)."""


class Model(NamedTuple):
    """A family as functions of its mean μ, with a link from μ to the linear predictor z = θᵀx."""

    name: str
    log_density: Formula
    """log p(y), from (y, μ)."""
    variance: Formula
    """Var[y], from μ."""
    link: Formula
    """z, from μ."""
    mean: Formula
    """μ, from z."""
    slope: Formula
    """dμ/dz, from z."""
