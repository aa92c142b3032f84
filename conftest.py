"""Settings for the tests and for the solution notebooks that nbval runs."""

import os

import pytest

# The tests run in several processes, whose BLAS threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """In a solution notebook, a failed check or figure must raise. Its kernel starts here."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setitem(os.environ, "GLMKIT_STRICT", "1")
        return (yield)
