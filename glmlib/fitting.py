"""`fit`: from the user's data to the maximum of the likelihood, or to a named error."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from glmlib import inputs
from glmlib.engine import descent
from glmlib.engine.blocks import serial_blas
from glmlib.engine.design import Design
from glmlib.engine.maximum import maximise
from glmlib.engine.negative_binomial import maximise_with_shape
from glmlib.engine.objective import Objective
from glmlib.inference.result import Fit
from glmlib.inference.solution import Solution
from glmlib.model import FamilyLike, LinkLike, get_model

_OPTIONS = {
    "newton": (),
    "bgd": ("alpha", "max_steps"),
    "sgd": ("alpha", "decay", "batch_size", "epochs"),
}


@np.errstate(all="ignore")
def fit(
    X: Any,
    y: Any,
    family: FamilyLike = "gaussian",
    link: LinkLike = None,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    l2: float = 0.0,
    solver: str = "newton",
    *,
    frequencies: Any = None,
    alpha: float | None = None,
    max_steps: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    decay: float | None = None,
    seed: int | None = 0,
) -> Fit:
    """Fit a generalized linear model by maximum likelihood.

    X          (m, n) array, list or data frame, without a column of ones
    y          (m,) responses or class labels; (m, 2) successes and failures for the binomial;
               (m, K) shares for the Dirichlet
    family     a name or a `Family`; `link` is a name, a `Link`, or None for the default
    weights    as in R, a row's variance is divided by its weight: the trials of a proportion, or
               the exposure of a rate. Rows of weight 0 count as absent.
    frequencies
               as if each row were written that many times
    offset     added to θᵀx, such as log(exposure)
    l2         adds ½·l2·‖θ‖² to the cost J, the intercept excepted
    solver     "newton", "bgd" or "sgd"

    alpha      bgd, sgd: a step size, used on X as given. By default the columns are standardised
               and α is chosen.
    max_steps  bgd: when to give up (20,000)
    epochs     sgd: make exactly this many passes. By default SGD runs until every coefficient is
               within about a tenth of a standard error of the maximum.
    batch_size, decay, seed
               sgd: the rows in each update (1, but more for a vector family on many rows);
               update t steps by α / (1 + decay·t); the seed of the shuffle

    Raises DomainError, CollinearityError, SeparationError, BoundaryError or ConvergenceError.
    """
    _check_options(
        solver,
        l2=l2 or None,
        alpha=alpha,
        max_steps=max_steps,
        epochs=epochs,
        batch_size=batch_size,
        decay=decay,
    )
    model, intercept = get_model(family, link), bool(intercept)
    if model.family.free_shape and model.link.power != 0:
        raise ValueError("The negative binomial's shape is estimated only under the log link.")
    data = inputs.read(X, y, model.family, weights, frequencies, offset, intercept)
    design = Design.of(data.X, intercept, read_often=solver == "newton" and not model.least_squares)
    penalty = np.sqrt(l2) * np.eye(design.shape[1])[intercept:] if l2 else None
    t = np.asfortranarray(model.family.T(data.y))
    objective = Objective(model, design, t, data.total_weights, data.offset, penalty, intercept)

    with serial_blas(*design.shape):
        if solver == "newton":  # `maximise` runs the lecture's loop, `solvers.newton`, on this J.
            find = maximise_with_shape if model.family.free_shape else maximise
            return Fit(Solution(data, find(objective, data.labels)), solver, l2)

        if model.family.free_shape:
            objective.model = maximise_with_shape(objective, data.labels).objective.model
        repeats = data.count / objective.rows
        plan = descent.prepare(objective, data.labels, alpha is None, repeats)
        if solver == "bgd":
            run = descent.batch(plan, alpha, max_steps or 20_000)
        else:
            run = descent.stochastic(plan, alpha, decay, batch_size, epochs, seed)
        run.shape_estimated = model.family.free_shape
        return Fit(Solution(data, run), solver, l2)


def _check_options(solver: str, **options: Any) -> None:
    if solver not in _OPTIONS:
        raise ValueError(f"Unknown solver {solver!r}. Choose from: {', '.join(_OPTIONS)}.")
    for name, value in options.items():
        if value is None:
            continue
        if name != "l2" and name not in _OPTIONS[solver]:
            owners = " or ".join(f'"{owner}"' for owner in _OPTIONS if name in _OPTIONS[owner])
            raise ValueError(f'{name} is an option of solver={owners}, not of "{solver}".')
        if name in ("l2", "decay"):
            valid, rule = (
                isinstance(value, Real) and 0 <= float(value) < np.inf,
                "a number, 0 or more",
            )
        elif name == "alpha":
            valid, rule = isinstance(value, Real) and 0 < float(value) < np.inf, "a number above 0"
        else:
            valid, rule = isinstance(value, Integral) and int(value) > 0, "a whole number above 0"
        if not valid:
            raise ValueError(f"{name} must be {rule}, not {value!r}.")
