"""A model is a family and a link. Together they turn z = θᵀx into the natural parameter η.

Under the canonical link η = z. Any other link goes z → μ → η, and the chain rule then puts one
factor, dη/dz, into the gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from glmlib import families, links
from glmlib.arrays import Array
from glmlib.families import Family
from glmlib.families.family import Chain, ClosedForms, KnownLink
from glmlib.links import Link

FamilyLike = str | Family
LinkLike = str | Link | None


@dataclass(frozen=True, eq=False)
class Model:
    family: Family
    link: Link
    chain: Chain | None = None
    """None under the canonical link."""
    closed_forms: ClosedForms | None = None
    convex: bool = True
    """Whether J is known to be convex, so that a local minimum is the minimum."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name where possible, since the records hold lambdas."""
        family, link = self.family, self.link
        listed = families.FAMILIES.get(family.name)
        if listed and listed.with_shape and family.shape:
            return _with_shape, (family.name, family.shape, link.name)
        named_link = self.chain is None or link is links.LINKS.get(link.name)
        return get_model, (
            family.name if family is listed else family,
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
    def least_squares(self) -> bool:
        """Whether J is ½Σ(z − y)²."""
        return self.family.least_squares and self.chain is None

    @cached_property
    def z_range(self) -> tuple[float, float]:
        """The open interval of z that gives a possible mean."""
        family = self.family
        if self.chain is None:
            return family.eta_range
        if family.vector or family.least_squares:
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

    def margin(self, z: Array) -> Array:
        """How far z is inside `z_range`: negative outside it."""
        low, high = self.z_range
        return np.minimum(z - low, high - z)


@lru_cache(maxsize=128)
def get_model(family: FamilyLike, link: LinkLike = None) -> Model:
    """The model with this family and link. `None` is the family's default link."""
    return make_model(family, link)


def make_model(family: FamilyLike, link: LinkLike = None) -> Model:
    """The same, but not kept for the next call."""
    family = families.get_family(family)
    if not family.links:
        raise ValueError(f'{family.name} is a distribution only. To fit, use family="gaussian".')
    link = link or family.links[0]
    if link in ("canonical", family.canonical_link):
        return Model(family, _canonical_link(family))
    if isinstance(link, str):
        if link not in family.links:
            raise ValueError(
                f"The {family.name} family has no link {link!r}. "
                f"Choose from: {', '.join(family.links)}."
            )
        link = links.LINKS[link]
    if link.matches(links.LINKS.get(family.canonical_link)):
        return Model(family, link)
    known = next((k for k in family.known_links if link.matches(k.link)), KnownLink(link, False))
    if family.vector and not known.chain:
        raise ValueError(f"The {family.name} family takes only the link {family.links[0]!r}.")
    chain = known.chain or _through_the_mean(family, link)
    return Model(family, link, chain, known.closed_forms, known.concave)


def _with_shape(family: str, shape: float, link: str) -> Model:
    with_shape = families.get_family(family).with_shape
    assert with_shape is not None
    return get_model(with_shape(shape), link)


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
