"""Settings for the tests and for the solution notebooks that nbval runs."""

import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """In a solution notebook, a failed check or figure must raise. Its kernel starts here."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setitem(os.environ, "GLMKIT_STRICT", "1")
        return (yield)
