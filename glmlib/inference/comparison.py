"""Comparing nested models: the likelihood-ratio test, and the analysis of deviance."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from glmlib.arrays import Array
from glmlib.engine.fast_path import sample_stride
from glmlib.engine.objective import Objective
from glmlib.engine.starts import project
from glmlib.inference.result import Fit
from glmlib.inference.solution import in_fit_context

if TYPE_CHECKING:
    import pandas as pd


class LikelihoodRatio(NamedTuple):
    statistic: float
    df: int
    p_value: float


@np.errstate(all="ignore")
def likelihood_ratio_test(smaller: Fit, larger: Fit) -> LikelihoodRatio:
    """Test whether the larger of two nested models is needed.

    The statistic is the fall in deviance over the larger model's dispersion, against χ².
    """
    fall, df = _compare(larger, smaller)
    statistic = float(np.divide(fall, larger.dispersion))
    return LikelihoodRatio(statistic, df, float(special.chdtrc(df, statistic)))


@np.errstate(all="ignore")
def anova(smaller: Fit, larger: Fit, *still_larger: Fit) -> "pd.DataFrame":
    """The analysis of deviance: a row for each model, which tests it against the one before.

    The test is χ², or F with the largest model's dispersion where that is estimated.
    """
    import pandas as pd

    fits = [smaller, larger, *still_larger]
    tests = [_compare(fit, before) for before, fit in pairwise(fits)]
    fall, df = np.array([(np.nan, np.nan), *tests]).T
    columns = {
        "df_residual": [fit.df_residual for fit in fits],
        "deviance": [fit.deviance for fit in fits],
        "df": df,
    }
    if fits[-1].family.free_dispersion:
        F = fall / df / fits[-1].dispersion
        columns |= {"fall": fall, "F": F, "p_value": special.fdtrc(df, fits[-1].df_residual, F)}
    else:
        columns |= {"chi2": fall, "p_value": special.chdtrc(df, fall)}
    names = [fit.formula or f"model {number}" for number, fit in enumerate(fits, 1)]
    table = np.array(list(columns.values())).T
    return pd.DataFrame(table, _index(*names).copy(), _index(*columns).copy(), copy=False)


@lru_cache(maxsize=16)
def _index(*labels: str) -> "pd.Index":
    """pandas takes longer to make labels than the test takes on a few thousand rows."""
    import pandas as pd

    return pd.Index(labels)


@in_fit_context
def _compare(larger: Fit, smaller: Fit) -> tuple[float, int]:
    """The fall in deviance, and the number of added coefficients."""
    for fit in (smaller, larger):
        fit._require_plain_maximum("The test")
    small, large = smaller._solution, larger._solution
    same_data = np.array_equal(small.data.y, large.data.y) and all(
        one is other or np.all((1 if one is None else one) == (1 if other is None else other))
        for one, other in [
            (small.data.weights, large.data.weights),
            (small.data.frequencies, large.data.frequencies),
        ]
    )
    two_shapes = small.run.shape_estimated and large.run.shape_estimated
    same_model = (
        two_shapes or smaller.family is larger.family
    ) and smaller.link.name == larger.link.name
    if not (same_model and same_data):
        raise ValueError("The two models must have the same family, link, y and weights.")
    if (df := larger.theta.size - smaller.theta.size) <= 0:
        raise ValueError("Each model must have more coefficients than the one before it.")
    if not _reproduces(larger, small.z):
        raise ValueError(
            "The models are not nested: the larger cannot reproduce the smaller. Compare their "
            "aic instead."
        )
    # Deviances under different shapes are measured from different saturated models.
    fall = (
        2 * (larger.loglik - smaller.loglik) if two_shapes else smaller.deviance - larger.deviance
    )
    return max(fall, 0.0), df


def _reproduces(fit: Fit, z: Array) -> bool:
    """Whether some θ of this model gives that z. On many rows, a sample usually finds the θ."""
    solution = fit._solution
    target = replace(solution.point().objective, t=z)
    slack = 1e-6 * (solution.objective.z_unit + max(z.max(), -z.min()))
    for stride in sorted({1, sample_stride(target, 100 * target.size, longest=47)}, reverse=True):
        nearest = project(target.thinned(stride) if stride > 1 else target)
        if nearest and target.at(nearest.theta).add_up(_largest_gap, np.maximum) <= slack:
            return True
    return False


def _largest_gap(block: Objective, z: Array) -> float:
    return np.abs(z - block.t).max()
