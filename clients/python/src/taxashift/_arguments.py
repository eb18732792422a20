"""Keyword arguments as the JSON that the schema asks for."""

from __future__ import annotations

import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._cells import Cells
from ._schema import Schema


def _scalar(value: Any, schema: Schema, path: str, cells: Cells) -> Any:
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        raise TypeError(f"{path} is a duration. Give it as a number in the study's unit of time.")
    if not pd.api.types.is_scalar(value):
        raise TypeError(f"{path} cannot be a {type(value).__name__}.")
    if pd.isna(value) or (isinstance(value, (float, np.floating)) and math.isinf(value)):
        raise ValueError(f"{path} is {value}. Give a value, or None where the field allows that.")
    if isinstance(value, (bool, np.bool_)):
        if "boolean" in schema.types or "string" not in schema.types:
            return bool(value)
    elif isinstance(value, (int, float, np.number)):
        # Ids that look like numbers are text all the same.
        if schema.types & {"number", "integer"} or "string" not in schema.types:
            if isinstance(value, (float, np.floating)):
                return float(str(value))
            if abs(int(value)) < 2**53 or "string" not in schema.types:
                return int(value)
    return cells.text(value, path)


def _stands_alone(value: Any, schema: Schema) -> bool:
    """Whether a single value is taken as it is, and not as a list of one."""
    if "array" not in schema.types:
        return True
    if isinstance(value, Mapping):
        return "object" in schema.types
    counts = isinstance(value, (int, float, np.number)) and schema.types & {"number", "integer"}
    return bool(counts) or "string" in schema.types


def _row(cells: dict[Any, Any], schema: Schema) -> dict[Any, Any]:
    """As in a result, a missing cell is null, or left out where null is not allowed."""
    lacking = {name for name, cell in cells.items() if pd.isna(cell) is True}
    return {
        name: None if name in lacking else cell
        for name, cell in cells.items()
        if name not in lacking or "null" in schema.member(name).types
    }


def encode(value: Any, schema: Schema, path: str, cells: Cells) -> Any:
    if value is None:
        return None
    if isinstance(value, pd.DataFrame):
        value = [_row(row, schema.items) for row in value.to_dict("records")]
    if isinstance(value, pd.Series) and "array" not in schema.types:
        value = value.to_dict()
    if isinstance(value, str) and schema.takes_names:
        value = {value: {}}
    if isinstance(value, (set, frozenset)):
        value = sorted(value)
    if pd.api.types.is_list_like(value) and not isinstance(value, Mapping):
        return [encode(item, schema.items, f"{path}[{k}]", cells) for k, item in enumerate(value)]
    if not _stands_alone(value, schema):
        return [encode(value, schema.items, path, cells)]
    if isinstance(value, Mapping):
        members = ((cells.text(key, path) or "", item) for key, item in value.items())
        return {
            key: encode(item, schema.member(key), f"{path}.{key}", cells) for key, item in members
        }
    return _scalar(value, schema, path, cells)
