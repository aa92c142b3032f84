"""Where ℓ has several peaks, `fit` finds the one that a search over a grid finds."""

import numpy as np
import pytest

import glmlib


@pytest.mark.parametrize(
    ("family", "link", "x", "y"),
    [
        (
            "gamma",
            "identity",
            [3, 1.6, 1.4, 1.3, 2, 0.2, 2.9, 1.3],
            [1.6, 7.9, 32.1, 4.3, 0.2, 0.4, 9.3, 15.5],
        ),
        (
            "gaussian",
            "log",
            [2.7, 0.5, 2.7, 2.8, 1, 2.3, 1.8, 2.9],
            [0.1, 2.1, 5, 1.4, 23.3, 6.4, 2.3, 32.6],
        ),
    ],
)
def test_the_highest_peak_is_found(family, link, x, y):
    x, y = np.array(x), np.array(y)
    intercepts, slopes = np.meshgrid(np.linspace(-90, 10, 801), np.linspace(-5, 35, 321))
    z = intercepts[..., None] + slopes[..., None] * x
    with np.errstate(all="ignore"):
        deviances = 2 * (y / z - np.log(y / z) - 1) if family == "gamma" else (np.exp(z) - y) ** 2
    for rows in (slice(None), slice(None, None, -1)):
        fit = glmlib.fit(x[rows, None], y[rows], family, link)
        assert fit.deviance <= np.nanmin(deviances.sum(axis=-1))
