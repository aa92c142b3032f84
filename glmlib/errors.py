"""The named ways in which a fit can fail. Each message says what to change."""

from collections.abc import Sequence

from glmlib.arrays import Array


class GLMError(ValueError):
    """Base of glmlib's errors. `columns` (names) and `rows` (labels) say where the fault is."""

    def __init__(
        self, message: str, *, columns: Sequence[str] = (), rows: Sequence[object] = ()
    ) -> None:
        super().__init__(message)
        self.columns = list(columns)
        self.rows = list(rows)


class DomainError(GLMError):
    """A value is missing, infinite, or impossible under the family or the link."""


class CollinearityError(GLMError):
    """Some columns are linearly dependent, so their coefficients are not determined."""


class SeparationError(GLMError):
    """The likelihood keeps rising as some coefficients grow: it has no finite maximum."""


class ConvergenceError(GLMError):
    """The solver diverged, or stopped short of the maximum."""


class BoundaryError(ConvergenceError):
    """The maximum lies on the edge of the link's domain, such as a Poisson mean of exactly 0.

    `theta` is that maximum, to about six digits. Standard errors have no meaning there.
    """

    theta: Array


def listing(items: Sequence[object], limit: int = 8) -> str:
    """Items as a message names them: "a, b, c and 12 more"."""
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"
