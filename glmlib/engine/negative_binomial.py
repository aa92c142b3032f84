"""The negative binomial's shape k, by Newton's method on the profile likelihood of log k.

As k grows the model becomes the Poisson, so the search sets out from the Poisson fit.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from glmlib.arrays import Array, weigh
from glmlib.engine.maximum import maximise
from glmlib.engine.newton import Run, modified_newton, warm_start
from glmlib.engine.objective import Objective, Point
from glmlib.errors import BoundaryError, ConvergenceError
from glmlib.families import Family
from glmlib.labels import Labels
from glmlib.model import get_model, make_model

# Beyond this many times the largest count, k adds under a millionth to any variance.
_AS_GOOD_AS_INFINITE = 1e6


def maximise_with_shape(objective: Objective, labels: Labels) -> Run:
    """The maximum over θ and k. The run's objective has the family with that k."""
    with_shape = objective.model.family.with_shape
    assert with_shape is not None
    poisson = maximise(replace(objective, model=get_model("poisson")), labels)
    counts = _Counts(poisson.objective)
    peaks = [_local_maximum(poisson, with_shape, counts, 1.0)]
    # Large counts can favour one shape and small counts another. The moments follow the large.
    excess, squares = poisson.end.add_up(_excess_variance)
    found = peaks[0].objective.model.family.shape or np.inf
    if not excess > 0:
        peaks.append(poisson)
    elif abs(np.log(squares / excess / found)) > 2:
        peaks.append(_local_maximum(poisson, with_shape, counts, squares / excess))
    best = max(peaks, key=counts.log_likelihood) if len(peaks) > 1 else peaks[0]
    if best is poisson:
        error = BoundaryError(
            "y varies no more than a Poisson count does, so the likelihood keeps rising as the "
            'shape grows. Use family="poisson", which is that limit, or "quasipoisson".'
        )
        error.theta = poisson.basis.restore(poisson.theta) if poisson.basis else poisson.theta
        raise error
    return best


def shape_information(point: Point) -> float:
    """−∂²ℓ/∂k²."""
    return -_derivatives(point, _Counts(point.objective))[1]


class _Counts:
    """The distinct values of y and their weights: the costly terms of ℓ depend on y alone."""

    def __init__(self, objective: Objective) -> None:
        if objective.weights is None:
            self.values, self.weights = np.unique(objective.t, return_counts=True)
        else:
            self.values, which = np.unique(objective.t, return_inverse=True)
            self.weights = np.bincount(which, objective.weights)

    def log_likelihood(self, run: Run) -> float:
        saturated = np.vdot(self.weights, run.objective.model.family.log_peak(self.values))
        return float(saturated) - run.end.cost


def _local_maximum(
    poisson: Run, with_shape: Callable[[float], Family], counts: _Counts, k: float
) -> Run:
    """The peak uphill from k, or the Poisson's run if ℓ rises for ever."""
    log_k, low, high = np.log(k), -np.inf, np.inf
    theta, inverse, steps = poisson.theta, None, poisson.steps
    for _ in range(100):
        if (k := float(np.exp(log_k))) > _AS_GOOD_AS_INFINITE * counts.values[-1]:
            return poisson
        start = replace(poisson.objective, model=make_model(with_shape(k))).at(theta)
        run = warm_start(start, inverse) or modified_newton(start)
        if not (run.converged and (inverse := run.inverse)):
            break
        steps += run.steps
        first, second, mixed = _derivatives(run.end, counts)
        drift = k * inverse.solve(mixed)  # dθ/d(log k)
        slope, bend = k * first, k * (first + k * second + mixed @ drift)
        if not np.isfinite(bend):
            break
        low, high = (log_k, high) if slope > 0 else (low, log_k)
        step = np.clip(-slope / bend, -2, 2) if bend < 0 else np.copysign(2, slope)
        if min(abs(step), high - low) < 1e-9:
            return replace(run, steps=steps, basis=poisson.basis, shape_estimated=True)
        if not low < log_k + step < high:
            step = (low + high) / 2 - log_k
        log_k, theta = log_k + step, run.theta + step * drift
    raise ConvergenceError(
        f"The negative binomial's shape had not settled, at about {k:.3g}. Look for extreme "
        'values in y and the offset, or use family="quasipoisson".'
    )


def _derivatives(point: Point, counts: _Counts) -> tuple[float, float, Array]:
    """∂ℓ/∂k, ∂²ℓ/∂k² and ∂²ℓ/∂θ∂k."""
    k = point.objective.model.family.shape
    assert k is not None
    sums = point.add_up(partial(_terms_with_mean, k))
    gaps = _digamma_gap(np.append(k, counts.values + k))
    first, second = (gaps[:, 1:] - gaps[:, :1]) @ counts.weights + sums[:2]
    return first, second, sums[2:]


def _terms_with_mean(k: float, block: Objective, z: Array) -> Array:
    mu = np.exp(z)
    total = mu + k
    u = (block.t - mu) / total
    weighted = weigh(u, block.weights)
    logs = np.log1p(u)
    if len(far := np.flatnonzero(u < -0.99)):  # Here 1 + u has lost its digits.
        logs[far] = np.log((block.t[far] + k) / total[far])
    first, second = weigh(logs - u, block.weights).sum(), weighted @ (u / (block.t + k))
    return np.append([first, second], block.X.T @ (weighted * mu / total))


def _digamma_gap(x: Array) -> Array:
    """ψ(x) − log x, and its derivative. For large x the two cancel, so this uses the series."""
    u, small = 1 / x, x < 100
    gaps = np.array([-u / 2 - u**2 / 12 + u**4 / 120, u**2 / 2 + u**3 / 6 - u**5 / 30])
    x = x[small]
    gaps[:, small] = special.digamma(x) - np.log(x), special.zeta(2, x) - 1 / x
    return gaps


def _excess_variance(block: Objective, z: Array) -> Array:
    """Σ((y − μ)² − y) and Σμ². Their ratio estimates 1/k."""
    mu = np.exp(z)
    return np.array([weigh(v, block.weights).sum() for v in ((block.t - mu) ** 2 - block.t, mu**2)])
