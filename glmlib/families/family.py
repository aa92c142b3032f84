"""The record that describes one exponential family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glmlib.arrays import Array
from glmlib.links import LINKS, Link

Formula = Callable[..., Array]

Chain = Callable[[Array], tuple[Array, Array, Array]]
"""z to η, dη/dz and d²η/dz²."""


class ClosedForms(NamedTuple):
    """The chain rule multiplied out, as functions of (y, z), for where η itself would underflow."""

    loss: Formula
    score: Formula
    curvature: Formula
    expected_curvature: Formula


class KnownLink(NamedTuple):
    """What is known of a family under one link that is not the canonical one."""

    link: Link
    concave: bool
    """Whether ℓ is concave, so that it has only one peak."""
    chain: Chain | None = None
    """A closed form, for where going through μ would lose η."""
    closed_forms: ClosedForms | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Family:
    """The distributions p(y; η) = b(y) exp(ηᵀT(y) − a(η)).

    Every formula takes and returns numpy arrays. In a scalar family they act element by element.
    In a vector family η and T(y) lie along the last axis, and Cov[T] along the last two.

    Only the fields down to `support` are required. The geometric family, for y = 0, 1, 2, …:

    >>> geometric = Family(
    ...     "geometric",
    ...     a=lambda eta: -np.log(-np.expm1(eta)),
    ...     mean=lambda eta: 1 / np.expm1(-eta),
    ...     variance=lambda eta: np.exp(eta) / np.expm1(eta) ** 2,
    ...     natural=lambda mu: np.log(mu / (1 + mu)),
    ...     log_b=lambda y: 0 * y,
    ...     support=lambda y: (y >= 0) & (y % 1 == 0),
    ...     eta_range=(-np.inf, 0),
    ... )
    >>> round(float(np.exp(geometric.log_density(2, np.log(0.5)))), 3)
    0.125
    """

    name: str
    a: Formula
    """a(η), the log of the normaliser."""
    mean: Formula
    """∇a(η) = E[T(y)]."""
    variance: Formula
    """∇²a(η) = Cov[T(y)], at dispersion 1."""
    natural: Formula
    """η from E[T(y)]: the inverse of `mean`."""
    log_b: Formula
    """log b(y), at dispersion 1."""
    support: Formula
    """Whether each y is possible."""

    eta_range: tuple[float, float] = (-np.inf, np.inf)
    """The open interval in which a(η) is finite."""
    T: Formula = np.asarray
    sampler: Formula | None = None
    """(rng, η, dispersion) to one draw for each η."""
    support_text: str = "in the family's support"
    links: tuple[str, ...] = ("canonical", *LINKS)
    """The links that `fit` accepts, the default first."""
    canonical_link: str = "canonical"
    """The usual name of the link under which η = θᵀx."""

    vector: bool = False
    response_mean: Formula | None = None
    """E[y] from η, where T(y) is not y."""
    free_dispersion: bool = False
    """Whether the dispersion is estimated, or else fixed at 1."""
    weights: Literal["frequency", "precision"] = "frequency"
    """How ℓ reads a weight w: as w·log p(y), or as the dispersion over w. θ is the same."""

    # Optional forms that keep their digits where the definitions cancel or overflow.
    stable_loss: Formula | None = None
    stable_residual: Formula | None = None
    stable_log_peak: Formula | None = None
    third_cumulant: Formula | None = None
    """a‴(η). Only the speed of Newton's method under a non-canonical link depends on it."""
    known_links: tuple[KnownLink, ...] = ()

    # What the family can do. The rest of glmlib asks these fields, and never which family it is.
    response: Literal["number", "binary", "proportion", "class", "shares"] = "number"
    """What y is. "binary" and "class" take labels, and "proportion" successes and failures."""
    discrete: bool = False
    rates: bool = False
    """Whether y may be a count divided by its weight: the trials, or the exposure."""
    least_squares: bool = False
    """Whether the loss is ½(η − y)²."""
    reciprocal_least_squares: bool = False
    """Whether the loss is ½y(1/μ − 1/y)²."""
    saturated: bool = True
    """Whether one row alone has a best η, from which its deviance is measured."""
    quasi: bool = False
    """Whether only the mean and the variance are modelled, so that there is no ℓ."""
    response_variance: Formula | None = None
    """From η, the variance that scales each part's Pearson residual, where T(y) is not y."""
    tails: Callable[..., tuple[Array, Array]] | None = None
    """(y, η, dispersion) to P(Y ≤ y) and P(Y > y). Quantile residuals need it."""
    with_shape: "Callable[[float], Family] | None" = None
    """The negative binomial of a given shape."""
    shape: float | None = None

    def __post_init__(self) -> None:
        if self.vector and not (self.stable_loss and self.stable_log_peak):
            raise ValueError("A vector family needs `stable_loss` and `stable_log_peak`.")
        has_dispersion = self.free_dispersion or self.weights == "precision"
        if has_dispersion and not (self.quasi or self.stable_log_peak):
            raise ValueError("With a dispersion, b depends on it: give `stable_log_peak`.")

    def __repr__(self) -> str:
        return f"<{self.name} family>"

    @property
    def free_shape(self) -> bool:
        """Whether `fit` has a shape to estimate."""
        return self.with_shape is not None and self.shape is None

    def holds_rates(self, y: Array) -> bool:
        """Whether this y is counts divided by their weights, and not plain counts."""
        return self.rates and not (y == np.floor(y)).all()

    def supports_rate(self, y: Array) -> Array:
        """Whether each y lies between two possible counts."""
        return self.support(np.floor(y)) & self.support(np.ceil(y))

    def b(self, y: ArrayLike) -> Array:
        """The base measure b(y)."""
        return np.exp(self.log_b(np.asarray(y, float)))

    def statistic(self, y: ArrayLike, width: int = 0) -> Array:
        """T(y). Classes beyond the highest label in y get columns of 0, up to `width`."""
        t = np.asarray(self.T(np.asarray(y, float)), float)
        if self.vector and t.shape[-1] < width:
            return np.pad(t, [(0, 0)] * (t.ndim - 1) + [(0, width - t.shape[-1])])
        return t

    @property
    def residual(self) -> Formula:
        """(t, η) to T(y) − E[T(y)], the lecture's y − h. t is T(y)."""
        mean = self.mean
        return self.stable_residual or (lambda t, eta: t - mean(eta))

    def loss(self, t: Array, eta: Array) -> Array:
        """How far log p(y; η) falls below `log_peak`: half the unit deviance. t is T(y)."""
        if self.stable_loss:
            return self.stable_loss(t, eta)
        low, high = self.eta_range
        loss = self._best_exponent(t) - (eta * t - self.a(eta))
        return np.where((low < eta) & (eta < high), loss, np.inf)

    def log_peak(self, y: Array, dispersion: ArrayLike = 1.0) -> Array:
        """log p(y) when the mean is y itself: the saturated model."""
        if self.stable_log_peak:
            return self.stable_log_peak(y, dispersion)
        return self.log_b(y) + self._best_exponent(self.T(y))

    def _best_exponent(self, t: Array) -> Array:
        """The largest value of ηt − a(η)."""
        eta = self.natural(t)
        # At an end of the support, such as a count of 0, p(y) tends to 1 as η runs away.
        return np.where(np.isfinite(eta), eta * t - self.a(eta), -self.log_b(t))

    @np.errstate(all="ignore")
    def log_density(self, y: ArrayLike, eta: ArrayLike, dispersion: ArrayLike = 1.0) -> Array:
        """log p(y; η): −∞ outside the support.

        The dispersion is σ² for the Gaussian, 1/shape for the Gamma, 1/trials for the binomial.
        """
        if self.quasi:
            raise ValueError(f"The {self.name} family has a mean and a variance, but no density.")
        y, eta, dispersion = (np.asarray(value, float) for value in (y, eta, dispersion))
        t = self.statistic(y, eta.shape[-1] if self.vector else 0)
        log_p = self.log_peak(y, dispersion) - self.loss(t, eta) / dispersion
        return np.where(self.support(y), log_p, -np.inf)[()]

    def sample(
        self,
        eta: ArrayLike,
        rng: np.random.Generator | int | None = None,
        dispersion: ArrayLike = 1.0,
    ) -> Array:
        """One draw of y for each η. `rng` is a generator or a seed."""
        if self.sampler is None:
            raise ValueError(f"The {self.name} family has no `sampler`.")
        eta, dispersion = np.asarray(eta, float), np.asarray(dispersion, float)
        return self.sampler(np.random.default_rng(rng), eta, dispersion)
