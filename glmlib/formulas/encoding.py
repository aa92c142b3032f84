"""From a formula and a table to X, y and the offset, in the same way for new rows."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Factor

from glmlib.arrays import Array
from glmlib.errors import DomainError, GLMError, listing
from glmlib.formulas.columns import FUNCTIONS, Materializer
from glmlib.labels import Labels
from glmlib.tables import as_numbers

# `center`, `bs` and the like learn from the rows written out in full, which takes memory.
_MOST_REPEATED_ROWS = 10**7


class _ParsedFormula(NamedTuple):
    responses: list[Factor]
    terms: SimpleFormula
    offsets: list[Factor]
    intercept: bool
    text: str
    """Every expression, with the dot written out."""


class FormulaEncoder:
    """Learns the levels of categories and the state of transformations, and applies them again."""

    # What `learn` finds.
    levels: dict[str, pd.Index]
    spec: ModelSpec
    needed_columns: list[str]

    def __init__(
        self,
        formula: str,
        data: Any,
        intercept: bool,
        scope: Mapping[str, Any],
        reserved: list[str],
    ) -> None:
        """`scope` holds the caller's variables. A dot does not stand for `reserved` columns."""
        if not isinstance(formula, str):
            raise ValueError(
                f'The formula must be text, such as "y ~ x", not a {type(formula).__name__}.'
            )
        self.formula, self.table = formula, _as_table(data).copy(deep=False)
        columns = [str(name) for name in self.table.columns.tolist()]
        available = tuple(name for name in columns if name not in reserved)
        self.parsed = _parse(formula, available, bool(intercept))
        self.intercept = self.parsed.intercept
        # A variable called I or scale must not hide the function of that name.
        self.context = {
            name: scope[name]
            for name, call in re.findall(r"(\w+)(\(?)", self.parsed.text)
            if name in scope and name not in columns and scope[name] is not FUNCTIONS.get(name)
            if callable(scope[name]) or not call
        }
        self.sample_row: tuple[int, Array] | None = None
        """A fitted row's position, and its X and offset, until `_require_row_by_row` has run."""

    def column(self, name: str) -> pd.Series:
        return _column(self.table, name)

    def learn(
        self, present: Array | None, frequencies: Array | None, offset: Any
    ) -> tuple[Any, Any, Any]:
        """X, y and the offset. What is learnt comes only from the rows that count."""
        if not len(self.table):
            raise ValueError("The data has no rows.")
        rows = self.table if present is None else self.table.iloc[present]
        materializer, X = self._learn_from(rows)
        used = materializer.variables()
        if frequencies is not None and any(self.spec.transform_state.values()):
            if frequencies.sum() > _MOST_REPEATED_ROWS:
                raise ValueError(
                    f"With frequencies that add up to over {_MOST_REPEATED_ROWS:,}, make the "
                    f"columns {listing(list(self.spec.transform_state))} before the fit."
                )
            copies = frequencies.astype(int)[slice(None) if present is None else present]
            self._learn_from(rows := rows.iloc[np.repeat(np.arange(len(rows)), copies)])
        if rows is not self.table:
            materializer = self._materializer(self.table, strict=False)
            X = self._matrix(materializer)
        offset = self._offset(materializer, offset)
        if materializer.ran_code():
            first = 0 if present is None else present[0]
            self.sample_row = first, self._row(X, offset, first)
        used |= materializer.variables()
        self.needed_columns = [name for name in materializer.data_context if name in used]
        responses = {str(factor): materializer.values(factor) for factor in self.parsed.responses}
        self.context = {
            n: v for n, v in self.context.items() if n in used | materializer.variables()
        }
        for name, value in self.context.items():
            if np.ndim(value) and hasattr(value, "shape") and len(value) == len(self.table):
                raise ValueError(f"{name} is not a column of the data. Add it as one.")
        return X, pd.DataFrame(responses) if len(responses) > 1 else responses.popitem()[1], offset

    def encode(self, rows: Any, offset: Any) -> tuple[Any, Any]:
        rows = _as_table(rows)
        if missing := [name for name in self.needed_columns if name not in map(str, rows.columns)]:
            raise ValueError(
                f"The new rows lack columns that the formula uses: {listing(missing)}."
            )
        self._require_row_by_row()
        materializer = self._materializer(rows)
        X = self._matrix(materializer)
        if X.isna().to_numpy().any() and (error := self.missing_value(rows, None, DomainError(""))):
            raise error
        return X, self._offset(materializer, offset)

    def missing_value(
        self, table: pd.DataFrame, present: Array | None, error: GLMError
    ) -> DomainError | None:
        """The missing value behind a DomainError, which may have spread to a whole column of X."""
        labels = Labels([], table.index, present)
        for name in table.columns if isinstance(error, DomainError) else ():
            if self._mentions(str(name)):
                values = np.asarray(table[name])[labels.present]
                try:
                    labels.require(
                        pd.notna(values), values, name, "known (drop or fill in missing values)"
                    )
                except DomainError as missing:
                    if not error.rows or set(missing.rows) <= set(error.rows):
                        return missing
        return None

    def _require_row_by_row(self) -> None:
        """A term such as I(x - x.mean()) would mean something else on other rows."""
        if self.sample_row is None:
            return
        position, expected = self.sample_row
        materializer = self._materializer(self.table.iloc[[position]], strict=False)
        offset = self._offset(materializer, None)
        alone = self._row(self._matrix(materializer), offset, 0)
        if len(differ := np.flatnonzero(~np.isclose(alone, expected, 1e-6, 1e-12))):
            names = [*self.spec.column_names[self.intercept :], "The offset"]
            raise ValueError(
                f"{names[differ[0]]} depends on the other rows, so it cannot be made for new ones. "
                "Use center() or scale(), which remember the fitted rows, or make the column first."
            )
        self.sample_row = None

    def _row(self, X: pd.DataFrame, offset: Any, position: int) -> Array:
        return np.append(X.to_numpy()[position], offset[position] if self.parsed.offsets else 0)

    def _mentions(self, name: str) -> bool:
        """Whether the formula has this name as a variable, and not only as a function."""
        text = self.parsed.text
        return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?![\w(])", text))

    def _learn_from(self, rows: pd.DataFrame) -> tuple[Materializer, pd.DataFrame]:
        self.levels, self.spec = (
            {},
            ModelSpec(self.parsed.terms, output="numpy", na_action="ignore"),
        )
        materializer = self._materializer(rows)
        return materializer, self._matrix(materializer)

    def _materializer(self, rows: pd.DataFrame, strict: bool = True) -> Materializer:
        names = {str(name): name for name in rows.columns.tolist()}
        columns = {
            text: _widened(rows[name])
            for text, name in names.items()
            if self._mentions(text) and text not in self.context
        }
        context = {**FUNCTIONS, **self.context}
        return Materializer(rows, columns, context, self.levels, self.spec, strict)

    def _matrix(self, materializer: Materializer) -> pd.DataFrame:
        X, self.spec = materializer.matrix()
        names = list(self.spec.column_names)[self.intercept :]
        return pd.DataFrame(X[:, self.intercept :], materializer.data.index, names, copy=False)

    def _offset(self, materializer: Materializer, offset: Any) -> Any:
        if not self.parsed.offsets:
            return _column(materializer.data, offset) if isinstance(offset, str) else offset
        if offset is not None:
            raise ValueError(
                "The formula has an offset, which comes from the rows. Leave out offset=."
            )
        terms = (
            as_numbers(materializer.values(factor), str(factor)) for factor in self.parsed.offsets
        )
        return sum(terms, np.zeros(materializer.nrows))


def _parse(formula: str, columns: tuple[str, ...], intercept: bool) -> _ParsedFormula:
    try:
        parsed: Any = Formula(formula, _context={"__formulaic_variables_available__": columns})
        tokens = [token.token for token in tokenize(formula)]
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"Cannot read the formula {formula!r}: {reason}") from None
    sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
    if not (all(isinstance(side, SimpleFormula) for side in sides) and len(parsed.lhs)):
        raise ValueError(f'A formula has the form "response ~ terms", but this is {formula!r}.')
    # In a formula these operators act on terms, so both would silently fit another model.
    for base, operator in pairwise(tokens):
        if operator in ("^", "**") and base != ")":
            raise ValueError(f"In a formula, {operator} is not a power. Write I({base}**2).")
    if {"*", "/", ":", "-"} & set(tokens[: tokens.index("~") if "~" in tokens else 0]):
        raise ValueError("Put arithmetic on the response inside I(), as in I(deaths / years) ~ x.")
    offsets = [t for t in parsed.rhs if len(t.factors) == 1 and str(t).startswith("offset(")]
    terms = [t for t in parsed.rhs if t not in offsets and (intercept or str(t) != "1")]
    return _ParsedFormula(
        [term.factors[0] for term in parsed.lhs],
        SimpleFormula(terms),
        [term.factors[0] for term in offsets],
        any(str(term) == "1" for term in terms),
        " ".join(factor.expr for term in [*parsed.lhs, *parsed.rhs] for factor in term.factors),
    )


def _as_table(data: Any) -> pd.DataFrame:
    """A Series, or a dict of single values, is one row."""
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping | pd.Series):
        raise ValueError(
            f"A formula needs a pandas data frame or a dict, not a {type(data).__name__}."
        )
    columns = dict(data)
    return pd.DataFrame(columns if any(map(np.ndim, columns.values())) else [columns])


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table.columns:
        raise ValueError(f"The data has no column {name!r}. It has {listing(list(table.columns))}.")
    return table[name]


def _widened(column: pd.Series) -> pd.Series:
    """So that I(age**2) cannot overflow a small type, and numbers stored as objects are numbers."""
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"The data has more than one column named {column.columns[0]!r}.")
    kind = column.dtype.kind
    if column.dtype == object:
        inferred = pd.api.types.infer_dtype(column)
        if inferred in ("integer", "floating", "mixed-integer-float", "decimal"):
            return pd.to_numeric(column)
    elif kind == "u" or (kind in "if" and column.dtype.itemsize < 8):
        return column.astype(float if kind == "f" or column.hasnans else np.int64)
    return column
