"""fit (first version)."""

from types import SimpleNamespace
import numpy as np
from glmlib import likelihood as L
from glmlib.errors import CollinearityError, DomainError, SeparationError
from glmlib.model import get_model


@np.errstate(all="ignore")
def fit(
    X,
    y,
    family="gaussian",
    link=None,
    weights=None,
    offset=None,
    intercept=True,
    l2=0.0,
    solver="newton",
    **_,
):
    model = get_model(family, link)
    f = model.family

    def design(X):
        X = np.asarray(X, float)
        X = X.reshape(len(X), -1)
        return np.c_[np.ones(len(X)), X] if intercept else X

    X, classes = design(X), None
    if f.name == "multinomial":
        classes, y = np.unique(np.asarray(y), return_inverse=True)
    y = np.asarray(y, float)
    y = y if f.name == "dirichlet" else y.ravel()
    if not (np.isfinite(X).all() and f.support(y).all()):
        raise DomainError(f"y must be {f.support_text}.")
    w = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    t = f.statistic(y)

    def solve(X, l2):
        if np.linalg.matrix_rank(X / np.linalg.norm(X, axis=0)) < X.shape[1] and not l2:
            raise CollinearityError("Dependent columns.")
        z0 = (
            model.link.link(np.average(t, axis=0, weights=w))
            if f.name != "dirichlet"
            else np.ones(t.shape[1])
        )
        theta = np.linalg.lstsq(X, z0 + 0 * t - (0 if offset is None else np.asarray(offset)))[0]
        pen = np.full(theta.shape, float(l2))
        pen[0] *= not intercept
        args = (X, y, family, link, w, offset)
        J = lambda th: L.cost(th, *args) + (pen * th * th).sum() / 2
        for _ in range(200):
            H = L.hessian(theta, *args) + np.diag(pen.ravel())
            if np.linalg.eigvalsh(H)[0] <= 0:
                H = L.hessian(theta, *args, True) + np.diag(pen.ravel())
            step = np.linalg.lstsq(
                H / np.sqrt(np.outer(np.diag(H), np.diag(H))),
                (L.gradient(theta, *args) + pen * theta).ravel() / np.sqrt(np.diag(H)),
                1e-300,
            )[0]
            step = (step / np.sqrt(np.diag(H))).reshape(theta.shape)
            if np.abs(X @ step).max() <= 1e-9 * np.abs(X @ theta).max() + 1e-14:
                return theta - step, pen
            while (
                not J(theta - step) <= J(theta) + 1e-12 * abs(J(theta)) and np.abs(step).max() > 0
            ):
                step = step / 2
            theta = theta - step
            if not np.isfinite(theta).all() or J(theta) < 1e-30 and f.name == "bernoulli":
                break
        raise SeparationError("No finite maximum. Use l2.")

    theta, pen = solve(X, l2)
    args = (X, y, family, link, w, offset)
    deviance, df, dispersion, phi = 2 * L.cost(theta, *args), (w > 0).sum() - theta.size, 1.0, 1.0
    mu = L.hypothesis(theta, X, family, link, offset)
    if f.free_dispersion:
        dispersion = float(w @ ((y - mu) ** 2 / f.variance(f.natural(mu))) / df)
        phi = deviance / ((w > 0).sum() if f.weights == "precision" else w.sum())
    cov = dispersion * np.linalg.inv(L.hessian(theta, *args, True) + np.diag(pen.ravel()))
    loglik = L.log_likelihood(theta, *args, phi)
    return SimpleNamespace(
        theta=theta,
        se=np.sqrt(np.diag(cov)).reshape(theta.shape),
        covariance=cov,
        deviance=deviance,
        null_deviance=2 * L.cost(solve(X[:, :1], 0)[0], X[:, :1], *args[1:])
        if intercept
        else np.nan,
        loglik=loglik,
        aic=2 * (theta.size + f.free_dispersion - loglik),
        dispersion=dispersion,
        fitted=mu,
        df_residual=df,
        classes=classes,
        predict=lambda X, offset=None: L.hypothesis(theta, design(X), family, link, offset),
    )
