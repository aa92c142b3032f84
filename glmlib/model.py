"""A model is a family and a link. Together they turn z = θᵀx into the natural parameter η.

Under the canonical link η = z. Any other link goes z → μ → η, and the chain rule then puts one
factor, dη/dz, into the gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from glmlib import families, links
from glmlib.arrays import Array
from glmlib.families import Family
from glmlib.links import Link

Chain = Callable[[Array], tuple[Array, Array, Array]]
"""z to η, dη/dz and d²η/dz²."""


class Direct(NamedTuple):
    """The chain rule multiplied out, as functions of (y, z), for where η itself would underflow."""

    loss: Callable[[Array, Array], Array]
    score: Callable[[Array, Array], Array]
    curvature: Callable[[Array, Array], Array]
    expected_curvature: Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class Model:
    family: Family
    link: Link
    chain: Chain | None
    """None under the canonical link."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name where possible, since the records hold lambdas."""
        family, link = self.family, self.link
        named_link = self.chain is None or link is links.LINKS.get(link.name)
        return get_model, (
            family.name if family is families.FAMILIES.get(family.name) else family,
            link.name if named_link else link,
        )

    def eta(self, z: Array) -> Array:
        """The natural parameter."""
        return z if self.chain is None else self.chain(z)[0]

    def predict(self, z: Array) -> Array:
        """E[y]; for the multinomial, the probability of every class."""
        if self.family.response_mean:
            return self.family.response_mean(self.eta(z))
        return self.link.mean(z)

    @cached_property
    def direct(self) -> Direct | None:
        return _GAMMA_LOG if self.chain is _gamma_log else None

    @cached_property
    def least_squares(self) -> bool:
        """Whether J is ½Σ(z − y)²."""
        return self.family is families.gaussian and self.chain is None

    @cached_property
    def convex(self) -> bool:
        """Whether J is known to be convex, so that a local minimum is the minimum."""
        return self.chain is None or (self.family.mean, self.link) in _CONVEX

    @cached_property
    def z_range(self) -> tuple[float, float]:
        """The open interval of z that gives a possible mean."""
        family = self.family
        if self.chain is None:
            return family.eta_range
        if family.vector or family is families.gaussian:
            return -np.inf, np.inf
        with np.errstate(all="ignore"):
            # Signed zeros make 1/η take its limit from inside the range.
            ends = np.array([family.eta_range[0] or 0.0, family.eta_range[1] or -0.0])
            z = self.link.link(family.mean(ends) + 0.0)
        if np.isnan(z).any() or z[0] == z[1]:  # The link reaches only some of the possible means.
            return -np.inf, np.inf
        return float(z.min()), float(z.max())

    @cached_property
    def bounded(self) -> bool:
        """Whether some z give no possible mean."""
        return self.z_range != (-np.inf, np.inf)

    def room(self, z: Array) -> Array:
        """How far z is inside `z_range`: negative outside it."""
        low, high = self.z_range
        return np.minimum(z - low, high - z)


@lru_cache(maxsize=128)
def get_model(family: str | Family, link: str | Link | None = None) -> Model:
    """The model with this family and link. `None` is the family's default link."""
    family = families.get_family(family)
    if not family.links:
        raise ValueError(f'{family.name} is a distribution only. To fit, use family="gaussian".')
    link = link or family.links[0]
    if link in ("canonical", family.canonical_link):
        return Model(family, _canonical_link(family), None)
    if isinstance(link, str):
        if link not in family.links:
            raise ValueError(
                f"The {family.name} family has no link {link!r}. "
                f"Choose from: {', '.join(family.links)}."
            )
        link = links.LINKS[link]
    if link is links.LINKS.get(family.canonical_link):
        return Model(family, link, None)
    if chain := _STABLE_CHAINS.get((family.mean, link)):
        return Model(family, link, chain)
    if family.vector:
        raise ValueError(f"The {family.name} family takes only the link {family.links[0]!r}.")
    return Model(family, link, _through_the_mean(family, link))


def _canonical_link(family: Family) -> Link:
    if family.canonical_link in links.LINKS:
        return links.LINKS[family.canonical_link]
    return Link(
        family.canonical_link, family.natural, family.mean, family.variance, _third_cumulant(family)
    )


def _third_cumulant(family: Family) -> Callable[[Array], Array]:
    variance = family.variance

    def by_differences(eta: Array) -> Array:
        h = 1e-5 * np.abs(eta) + 1e-12
        return (variance(eta + h) - variance(eta - h)) / (2 * h)

    return family.third_cumulant or by_differences


def _through_the_mean(family: Family, link: Link) -> Chain:
    """Differentiate a′(η) = μ(z) once and twice."""
    natural, variance, third_cumulant = family.natural, family.variance, _third_cumulant(family)
    mean, slope, bend = link.mean, link.slope, link.bend

    def chain(z: Array) -> tuple[Array, Array, Array]:
        eta = natural(mean(z))
        v = variance(eta)
        first = slope(z) / v
        return eta, first, (bend(z) - third_cumulant(eta) * first * first) / v

    return chain


# Where μ rounds to 0 or 1, going through it loses η. These pairs have direct forms.


def _bernoulli_probit(z: Array) -> tuple[Array, Array, Array]:
    below = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))  # φ(z)/Φ(z)
    above = np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))  # φ(z)/Φ(−z)
    eta = special.log_ndtr(z) - special.log_ndtr(-z)
    return eta, below + above, (below + above) * (above - below - z)


def _bernoulli_cloglog(z: Array) -> tuple[Array, Array, Array]:
    # Nothing that a float can hold changes beyond these limits, and they avoid 0/0 and ∞ · 0.
    rate = np.exp(np.minimum(np.maximum(z, -700.0), 300.0))
    first = -rate / np.expm1(-rate)
    return rate + z - np.log(first), first, first * (1 - first * np.exp(-rate))


def _bernoulli_log(z: Array) -> tuple[Array, Array, Array]:
    first = -1 / np.expm1(z)
    return z + np.log(first), first, first * first * np.exp(z)


def _gamma_log(z: Array) -> tuple[Array, Array, Array]:
    rate = np.exp(-z)
    eta = -rate
    return eta, rate, eta


def _gamma_log_loss(y: Array, z: Array) -> Array:
    log_ratio = np.log(y) - z  # log(y/μ)
    return np.expm1(log_ratio) - log_ratio


# This loss grows only linearly as μ overshoots y, so at the maximum a far row can have μ = e⁹⁰⁰.
_GAMMA_LOG = Direct(
    loss=_gamma_log_loss,
    score=lambda y, z: y * np.exp(-z) - 1,
    curvature=lambda y, z: y * np.exp(-z),
    expected_curvature=lambda y, z: np.ones_like(z),
)


def _gamma_inverse(z: Array) -> tuple[Array, Array, Array]:
    zero = 0.0 * z
    return -z, zero - 1, zero


def _dirichlet_log(z: Array) -> tuple[Array, Array, Array]:
    """The Dirichlet's link acts on α itself, not on the mean."""
    alpha = np.exp(z)
    return alpha, alpha, alpha


_STABLE_CHAINS: dict[tuple[Callable[..., Array], Link], Chain] = {
    (families.bernoulli.mean, links.probit): _bernoulli_probit,
    (families.bernoulli.mean, links.cloglog): _bernoulli_cloglog,
    (families.bernoulli.mean, links.log): _bernoulli_log,
    (families.gamma.mean, links.log): _gamma_log,
    (families.gamma.mean, links.inverse): _gamma_inverse,
    (families.dirichlet.mean, links.log): _dirichlet_log,
}

_CONVEX = {
    *(
        (families.bernoulli.mean, link)
        for link in (links.probit, links.cloglog, links.log, links.identity)
    ),
    (families.poisson.mean, links.identity),
    (families.gamma.mean, links.log),
    (families.gamma.mean, links.inverse),
}
