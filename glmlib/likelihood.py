"""Cost and likelihood (first version)."""

import numpy as np
from glmlib.model import get_model


def _setup(theta, X, y, family, link, weights, offset):
    model = get_model(family, link)
    theta, X = np.asarray(theta, float), np.asarray(X, float)
    t = model.family.statistic(y, theta.shape[-1])
    z = X @ theta + (0 if offset is None else np.asarray(offset, float))
    w = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    eta, d1, d2 = model.chain(z) if model.chain else (z, np.ones_like(z), np.zeros_like(z))
    return model.family, X, t, w, eta, d1, d2


@np.errstate(all="ignore")
def hypothesis(theta, X, family="gaussian", link=None, offset=None):
    z = np.asarray(X, float) @ np.asarray(theta, float)
    return get_model(family, link).predict(z if offset is None else z + offset)


@np.errstate(all="ignore")
def cost(theta, X, y, family="gaussian", link=None, weights=None, offset=None):
    f, X, t, w, eta, _, _ = _setup(theta, X, y, family, link, weights, offset)
    total = float(w @ f.loss(t, eta))
    return np.inf if np.isnan(total) else total


@np.errstate(all="ignore")
def log_likelihood(
    theta, X, y, family="gaussian", link=None, weights=None, offset=None, dispersion=1.0
):
    f, X, t, w, eta, _, _ = _setup(theta, X, y, family, link, weights, offset)
    if f.weights == "precision":
        total = float(f.log_density(y, eta, dispersion / w)[w > 0].sum())
    else:
        total = float(w @ f.log_density(y, eta, dispersion))
    return -np.inf if np.isnan(total) else total


@np.errstate(all="ignore")
def gradient(theta, X, y, family="gaussian", link=None, weights=None, offset=None):
    f, X, t, w, eta, d1, _ = _setup(theta, X, y, family, link, weights, offset)
    return -(X.T * w) @ (f.residual(t, eta) * d1)


def score(theta, X, y, family="gaussian", link=None, weights=None, offset=None, dispersion=1.0):
    return -gradient(theta, X, y, family, link, weights, offset) / dispersion


@np.errstate(all="ignore")
def hessian(theta, X, y, family="gaussian", link=None, weights=None, offset=None, expected=False):
    f, X, t, w, eta, d1, d2 = _setup(theta, X, y, family, link, weights, offset)
    extra = f.residual(t, eta) * d2 * (not expected)
    if not f.vector:
        return (X.T * (w * (f.variance(eta) * d1 * d1 - extra))) @ X
    c = f.variance(eta) * d1[:, :, None] * d1[:, None, :] - extra[:, :, None] * np.eye(eta.shape[1])
    size = X.shape[1] * eta.shape[1]
    return np.einsum("i,ij,ikl,im->jkml", w, X, c, X, optimize=True).reshape(size, size)
