"""A fit as a table, in text and in HTML."""

from html import escape
from itertools import product
from typing import Any

import numpy as np


class Summary(str):
    """The table as text. Jupyter shows it as HTML."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def summarise(fit: Any) -> Summary:
    """`fit` is a `Fit`; only its public attributes are read."""
    title = f"{fit.family.name.capitalize()} regression, {fit.link.name} link, {fit.rows:,} rows"
    letter = "t" if fit.family.free_dispersion else "z"
    header = ["", "estimate", "std. error", letter, "p", "2.5%", "97.5%"]
    columns = [fit.theta, fit.se, fit.statistic, fit.p_values, *fit.confidence_interval()]
    formats = [".6g", ".4g", ".4g", ".3g", ".5g", ".5g"]
    body = [
        [name, *map(format, figures, formats)]
        for name, figures in zip(
            _row_names(fit), np.column_stack([np.ravel(c, "F") for c in columns]), strict=True
        )
    ]
    notes = _notes(fit)
    summary = Summary("\n".join([title, "", *_aligned([header, *body]), "", *notes]))
    summary.html = _html(title, header, body, notes)
    return summary


def _row_names(fit: Any) -> list[str]:
    if fit.theta.ndim == 1:
        return fit.names
    return [
        f"{part}: {name}" for part, name in product(fit.classes[-fit.theta.shape[1] :], fit.names)
    ]


def _notes(fit: Any) -> list[str]:
    how = "estimated" if fit.family.free_dispersion else "fixed"
    deviance = f"Deviance {fit.deviance:.6g} on {fit.df_residual:.10g} degrees of freedom"
    likelihood = f"Log-likelihood {fit.loglik:.6g}; AIC {fit.aic:.6g}"
    notes = [
        f"{deviance}; null deviance {fit.null_deviance:.6g}",
        f"{likelihood}; dispersion {fit.dispersion:.6g} ({how})",
    ]
    if fit.family.name in ("bernoulli", "multinomial"):
        notes.append(f"Reference class: {fit.classes[0]}")
    if fit.l2:
        notes.append(
            f"Penalised with l2 = {fit.l2:g}: the estimates are shrunk, and tests are only a guide"
        )
    if not fit.converged:
        notes.append(f"SGD stopped after {fit.steps} epoch(s), short of the maximum")
    return notes


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _html(title: str, header: list[str], body: list[list[str]], notes: list[str]) -> str:
    def cells(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    rows = "".join(f"<tr>{cells('th', row[:1])}{cells('td', row[1:])}</tr>" for row in body)
    # The classes keep MathJax from reading a $ in a column's name as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(title)}</strong></p>'
        f"<table><thead><tr>{cells('th', header)}</tr></thead><tbody>{rows}</tbody></table>"
        f"<p>{'<br>'.join(map(escape, notes))}</p></div>"
    )
