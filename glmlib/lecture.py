"""The solvers in lecture form (first version)."""

from typing import NamedTuple
import numpy as np
from glmlib.likelihood import cost, gradient, hessian


class Path(NamedTuple):
    thetas: np.ndarray
    costs: np.ndarray

    @property
    def theta(self):
        return self.thetas[-1]


def _path(thetas, *args):
    return Path(np.array(thetas), np.array([cost(t, *args) for t in thetas]))


@np.errstate(all="ignore")
def batch_gradient_descent(
    X, y, theta, alpha, steps, family="gaussian", link=None, *, weights=None, offset=None
):
    thetas, args = [np.array(theta, float)], (X, y, family, link, weights, offset)
    for _ in range(steps):
        thetas.append(thetas[-1] - alpha * gradient(thetas[-1], *args))
    return _path(thetas, *args)


@np.errstate(all="ignore")
def stochastic_gradient_descent(
    X,
    y,
    theta,
    alpha,
    order,
    family="gaussian",
    link=None,
    *,
    batch_size=1,
    decay=0.0,
    record_every=1,
    weights=None,
    offset=None,
):
    X, y, order = np.asarray(X, float), np.asarray(y), np.asarray(order, int)
    theta = np.array(theta, float)
    thetas, starts = [theta], range(0, len(order), batch_size)
    for t, start in enumerate(starts):
        r = order[start : start + batch_size]
        extra = [None if v is None else np.asarray(v)[r] for v in (weights, offset)]
        theta = theta - alpha / (1 + decay * t) * gradient(theta, X[r], y[r], family, link, *extra)
        if (t + 1) % record_every == 0 or t + 1 == len(starts):
            thetas.append(theta)
    return _path(thetas, X, y, family, link, weights, offset)


@np.errstate(all="ignore")
def newton(
    X,
    y,
    theta,
    steps,
    family="gaussian",
    link=None,
    *,
    halving=False,
    expected=False,
    weights=None,
    offset=None,
):
    thetas, args = [np.array(theta, float)], (X, y, family, link, weights, offset)
    for _ in range(steps):
        theta = thetas[-1]
        step = np.linalg.solve(
            hessian(theta, *args, expected), gradient(theta, *args).ravel()
        ).reshape(theta.shape)
        now = cost(theta, *args)
        for _ in range(60 * halving):
            if cost(theta - step, *args) <= now + 1e-13 * abs(now):
                break
            step = step / 2
        thetas.append(theta - step)
    return _path(thetas, *args)
