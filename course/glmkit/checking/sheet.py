"""`checks.json`: the public inputs and values that travel beside each notebook."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from glmkit.checking import values
from glmkit.checking.spec import Follows, Mistake, Outcome, SideRule, Spec

FILE = "checks.json"
_RECORDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Spec, Follows, Mistake, Outcome, SideRule)
}


class Row(NamedTuple):
    """One line of the points table."""

    name: str
    title: str
    points: float
    written: bool


class Sheet(NamedTuple):
    rows: list[Row]
    specs: Mapping[str, Spec]
    provided: Sequence[str] = ()
    """The functions that the notebook gives to students, which no clue may blame."""


class _PackedSpecs(Mapping[str, Spec]):
    """Unpacks each on first use: a check needs few of them."""

    def __init__(self, packed: dict[str, Any]) -> None:
        self._packed, self._unpacked = packed, dict[str, Spec]()

    def __getitem__(self, name: str) -> Spec:
        if name not in self._unpacked:
            self._unpacked[name] = _unpack(self._packed[name])
        return self._unpacked[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


def dumps(sheet: Sheet) -> str:
    """One line for each exercise, so that a diff shows which one changed."""
    specs = (f"{json.dumps(name)}: {json.dumps(_pack(s))}" for name, s in sheet.specs.items())
    lines = ",\n".join(specs)
    provided = f'"provided": {json.dumps(sheet.provided)},\n' if sheet.provided else ""
    return f'{{"rows": {json.dumps(sheet.rows)},\n{provided}"specs": {{\n{lines}\n}}}}\n'


def loads(text: str) -> Sheet:
    """With the specs in the notebook's order."""
    data = json.loads(text)
    rows, specs = [Row(*row) for row in data["rows"]], data["specs"]
    in_order = {row.name: specs[row.name] for row in rows if row.name in specs}
    return Sheet(rows, _PackedSpecs(in_order | specs), data.get("provided", ()))


@functools.cache
def load() -> Sheet:
    """The sheet in the notebook's folder."""
    return loads(Path(FILE).read_text(encoding="utf-8"))


def _pack(value: Any) -> Any:
    if type(value).__name__ in _RECORDS:
        fields = dict(vars(value)) if isinstance(value, Spec) else value._asdict()
        if not fields.get("side_rules", True):
            del fields["side_rules"]  # so that a course without them keeps its bytes
        return {type(value).__name__: {name: _pack(item) for name, item in fields.items()}}
    if isinstance(value, list) and value and type(value[0]).__name__ in _RECORDS:
        return {"records": [_pack(item) for item in value]}
    return values.encode(value)


def _unpack(data: Any) -> Any:
    if not isinstance(data, dict):
        return values.decode(data)
    [(kind, content)] = data.items()
    if kind == "records":
        return [_unpack(item) for item in content]
    return _RECORDS[kind](**{name: _unpack(item) for name, item in content.items()})
