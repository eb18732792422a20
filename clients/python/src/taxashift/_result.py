"""Results, with their lists as data frames."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ._schema import Json, Schema


def objects(values: list[Any]) -> Any:
    """One cell each, which NumPy would otherwise unpack."""
    column = np.empty(len(values), object)
    for k, value in enumerate(values):
        column[k] = value
    return column


def _column(values: list[Any], schema: Schema) -> Any:
    types = schema.types - {"null"}
    may_lack = "null" in schema.types or None in values
    if types == {"integer"}:
        return pd.array(values, "Int64") if may_lack else np.array(values, np.int64)
    if types == {"boolean"}:
        return pd.array(values, "boolean") if may_lack else np.array(values, bool)
    if types and types <= {"number", "integer"}:
        return np.array(values, float)
    if types == {"string"}:
        return np.array(values, object)
    return objects([decode(value, schema) for value in values])


def decode(value: Any, schema: Schema) -> Any:
    if isinstance(value, dict):
        return {name: decode(item, schema.member(name)) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    rows = schema.items
    if rows.fields and all(isinstance(row, dict) for row in value):
        layouts: dict[tuple[str, ...], None] = dict.fromkeys(tuple(row) for row in value)
        names = dict.fromkeys(chain.from_iterable(layouts)) or rows.fields
        return pd.DataFrame(
            {name: _column([row.get(name) for row in value], rows.member(name)) for name in names}
        )
    if "number" in rows.items.types and len({len(row) for row in value}) == 1:
        return np.array(value, float)
    return [decode(item, rows) for item in value] if rows.types & {"object", "array"} else value


@dataclass(frozen=True)
class Handle:
    """How another job names a study or a model: by its id on a server, or else by its spec."""

    url: str | None
    reference: Any
    import_notices: list[Json]


class Result:
    """What a job gave. Printing it shows the finding and the notices.

    Its attributes are the fields of the API's result, which `dir` lists, and `import_notices`.
    Lists of rows are data frames, also within a cell of another, where `table` reaches them.
    """

    def __init__(self, fields: Json, report: list[str], handle: Handle | None) -> None:
        self._report = report
        self._handle = handle
        vars(self).update(fields)

    def __getattr__(self, name: str) -> Any:
        fields = ", ".join(own for own in vars(self) if not own.startswith("_"))
        raise AttributeError(f"This result has no {name}. It has {fields}.")

    def __repr__(self) -> str:
        tables = [
            f"{name} ({len(value):,})"
            for name, value in vars(self).items()
            if isinstance(value, pd.DataFrame) and not name.endswith("notices")
        ]
        return "\n".join(self._report + ["Tables: " + ", ".join(tables)] * bool(tables))

    def table(self, outer: str, inner: str) -> pd.DataFrame:
        """Stacks the frames in a column of another, as in `table("contrasts", "taxa")`.

        The first column is the outer frame's first, and tells the parts apart.
        """
        frame = getattr(self, outer)
        key = frame.columns[0]
        parts = [part.copy() for part in frame[inner]]
        for label, part in zip(frame[key], parts):
            part.insert(0, f"{outer}_{key}" if key in part else key, label)
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


Result.__module__ = "taxashift"
