"""The columns of X. formulaic evaluates the terms and decides which levels to leave out.

Its own coding of a category turns a missing or an unseen level into the reference level, and keeps
levels that no row has. So that step is done here, with its contrasts.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.errors import FormulaicError
from formulaic.materializers import PandasMaterializer
from formulaic.materializers.types import EvaluatedFactor, FactorValues
from formulaic.parser.types import Factor
from formulaic.transforms import TRANSFORMS
from formulaic.transforms.contrasts import Contrasts, CustomContrasts, TreatmentContrasts
from interface_meta import override

from glmlib.arrays import Array
from glmlib.errors import DomainError, listing
from glmlib.inputs import MAX_COEFFICIENTS
from glmlib.labels import Labels
from glmlib.tables import as_numbers, is_categorical


class _Coding(NamedTuple):
    contrasts: Contrasts = TreatmentContrasts()
    levels: Any = None


def _category(values: Any, contrasts: Any = TreatmentContrasts, *, levels: Any = None) -> Any:
    """C(values, contrasts, levels=…), which marks a category."""
    contrasts = contrasts() if isinstance(contrasts, type) else contrasts
    contrasts = contrasts if isinstance(contrasts, Contrasts) else CustomContrasts(contrasts)
    coding: Any = _Coding(contrasts, levels)
    return FactorValues(values, kind="categorical", spans_intercept=True, encoder=coding)


FUNCTIONS = {
    **TRANSFORMS,
    "C": _category,
    "offset": lambda values: values,
    "cbind": lambda *columns: np.column_stack([as_numbers(column, "y") for column in columns]),
    "sqrt": np.sqrt,
}


class Materializer(PandasMaterializer):
    """Fills in `levels` if the spec is new. Unless `strict`, an unseen level gives NaN."""

    @override
    def __init__(
        self,
        table: pd.DataFrame,
        columns: dict[str, pd.Series],
        context: dict[str, Any],
        levels: dict[str, pd.Index],
        spec: ModelSpec,
        strict: bool,
    ) -> None:
        self.columns, self.levels, self.spec, self.strict = columns, levels, spec, strict
        self.learning = spec.structure is None
        self.codes: dict[str, Array] = {}
        super().__init__(table, context)

    def matrix(self) -> tuple[Array, ModelSpec]:
        """X, and the spec that makes the same columns from other rows."""
        try:
            X: Any = self.get_model_matrix(self.spec)
        except FormulaicError as error:
            raise self._explained(error) from None
        return X.__wrapped__, X.model_spec

    def values(self, factor: Factor) -> Any:
        """The value of one expression, as it is."""
        try:
            return self._evaluate_factor(factor, self.spec, set()).values.__wrapped__
        except FormulaicError as error:
            raise self._explained(error) from None

    def variables(self) -> set[str]:
        """The names that have been looked up so far."""
        found = [name for f in self.factor_cache.values() for name in f.variables or ()]
        return {*map(str, found), *(str(name.root) for name in found)}

    def ran_code(self) -> bool:
        """Whether some term so far was more than the name of a column."""
        methods = [each.factor.eval_method for each in self.factor_cache.values()]
        return Factor.EvalMethod.PYTHON in methods

    def _explained(self, error: FormulaicError) -> ValueError:
        columns = f" The data has {listing(list(self.data.columns), 20)}."
        return ValueError(f"{error}{columns * isinstance(error.__cause__, NameError)}")

    @property
    @override
    def data_context(self) -> dict[str, pd.Series]:
        return self.columns

    @override
    def _is_categorical(self, values: Any) -> bool:
        values = getattr(values, "__wrapped__", values)
        return is_categorical(values) or (hasattr(values, "dtype") and values.dtype.kind in "OUS")

    @override
    def _encode_evaled_factor(
        self, factor: EvaluatedFactor, spec: ModelSpec, drop_rows: Any, reduced_rank: bool = False
    ) -> dict[str, Any]:
        name, values = factor.expr, factor.values.__wrapped__
        if name in self.levels or (
            self.learning and factor.metadata.kind is Factor.Kind.CATEGORICAL
        ):
            coding = factor.metadata.encoder
            coding = coding if isinstance(coding, _Coding) else _Coding()
            return self._dummies(name, values, coding, reduced_rank)
        if np.ndim(values) == 1:
            columns = {name: values}
        else:
            columns = super()._encode_evaled_factor(factor, spec, drop_rows, reduced_rank)
        return {
            name: np.asarray(as_numbers(getattr(column, "__wrapped__", column), name), float)
            for name, column in columns.items()
        }

    @override
    def _combine_columns(self, cols: Any, spec: ModelSpec, drop_rows: Any) -> Array:
        X = np.empty((self.nrows, len(cols)), order="F")
        for j, (name, column) in enumerate(cols):
            if np.shape(column) != (self.nrows,):
                raise ValueError(f"{name} does not have one value for each row of the data.")
            X[:, j] = column
        return X

    def _dummies(self, name: str, values: Any, coding: _Coding, reduced: bool) -> dict[str, Array]:
        if name not in self.codes:
            self.codes[name] = self._codes(name, values, coding)
        levels, contrasts = self.levels[name].tolist(), coding.contrasts
        if len(levels) < 2:
            raise ValueError(f"{name} needs at least 2 levels, but has only: {listing(levels)}.")
        matrix = np.asarray(contrasts._get_coding_matrix(levels, reduced), float)
        # The code −1 picks the NaN at the end, so `fit` will name that row.
        columns = np.vstack([matrix, np.full(matrix.shape[1], np.nan)]).T.take(self.codes[name], 1)
        template = contrasts.get_factor_format(levels, reduced)
        fields = contrasts.get_coding_column_names(levels, reduced)
        names = [template.format(name=name, field=field) for field in fields]
        return dict(zip(names, columns, strict=True))

    def _codes(self, name: str, values: Any, coding: _Coding) -> Array:
        """Each row's place among the levels, or −1."""
        values = values if hasattr(values, "factorize") else np.asarray(values)
        codes, distinct = pd.factorize(values, sort=True)  # A categorical keeps its own order.
        distinct = pd.Index(np.asarray(distinct))
        if len(distinct) > MAX_COEFFICIENTS:
            raise ValueError(
                f"{name} has {len(distinct):,} levels. The limit is {MAX_COEFFICIENTS:,}."
            )
        if name not in self.levels and coding.levels is None:
            self.levels[name] = distinct
            return codes
        if name not in self.levels:
            self.levels[name] = pd.Index(coding.levels)
        places = np.append(self.levels[name].get_indexer(distinct), -1)[codes]
        if self.strict and len(unseen := np.flatnonzero((places < 0) & (codes >= 0))):
            labels, level = Labels([], self.data.index), distinct.tolist()[codes[unseen[0]]]
            raise DomainError(
                f"{name} is {level!r} in {labels.phrase(unseen[:1])}, a level that the fit has "
                f"not seen. Its levels are {listing(self.levels[name].tolist(), 20)}.",
                columns=[name],
                rows=labels.rows(unseen),
            )
        return places
