"""However a product is arranged, it is the one that the formula gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glmlib.engine import products

LAYOUTS = {"rows": np.array, "columns": np.asfortranarray, "gaps": lambda X: np.tile(X, 2)[:, ::2]}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rows", [1, 300, 2048, 2100])
def test_gram_and_inner(rows, layout):
    rng = np.random.default_rng(rows)
    for columns in (0, 1, 2, 19, 20, 28):
        X, c = LAYOUTS[layout](rng.normal(size=(rows, columns))), rng.normal(size=rows)
        assert_allclose(products.gram(X, None), X.T @ X, atol=1e-10)
        assert_allclose(products.inner(c[:, None], X), [c @ X], atol=1e-10)
        for weights in (c, np.abs(c), -np.abs(c)):
            assert_allclose(products.gram(X, weights), (X.T * weights) @ X, atol=1e-10)
