"""A study's frames and paths as uploads. What they mean is for the importer to say."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import pandas as pd

from . import _rdata as r
from ._cells import Cells
from ._schema import Json
from ._spec import Upload

ID_NAMES = ("sample_id", "sample.id", "sample id")


def _holds_numbers(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "iufb" for dtype in set(frame.dtypes))


def _is_numbered(index: pd.Index) -> bool:
    """Whether these are the numbers that pandas gives to rows without ids."""
    return isinstance(index, pd.RangeIndex) and (index.name, index.start, index.step) == (
        None,
        0,
        1,
    )


def _is_ids(index: pd.Index) -> bool:
    """Unnamed whole numbers may be what a filter left of the rows' numbers."""
    return bool(index.nlevels == 1 and (index.name is not None or index.dtype.kind not in "iu"))


def _texts(values: pd.Index | pd.Series, where: str, cells: Cells) -> r.Value:
    # Those of NumPy's own keep their width, so that a float32 of 0.1 reads 0.1.
    own = values.to_numpy() if values.dtype == np.float32 else values
    return r.texts([cells.text(value, where) for value in own])


def _column(values: pd.Series, where: str, cells: Cells) -> r.Value:
    values = values.infer_objects()
    if isinstance(values.dtype, pd.CategoricalDtype):
        if values.dtype.categories.dtype.kind == "m":
            return _column(values.astype(values.dtype.categories.dtype), where, cells)
        codes = values.cat.codes.to_numpy(np.int64)
        return (
            r.tagged(
                r.integers(np.where(codes < 0, r.MISSING_INTEGER, codes + 1)),
                "factor",
                {"levels": _texts(values.dtype.categories, where, cells)},
            )
            if len(values.dtype.categories)
            else _texts(values, where, cells)
        )
    if values.dtype.kind == "m":
        days = pd.to_timedelta(values).to_numpy("m8[ns]") / np.timedelta64(1, "D")
        return r.tagged(r.reals(days), "difftime", {"units": r.texts(["days"])})
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        # The importer rounds R's fractions to 15 digits, so those go as text.
        if not ((numbers > np.floor(numbers)) | (np.abs(numbers) >= 2**53)).any():
            return r.reals(numbers)
    return _texts(values, where, cells)


def _table(frame: pd.DataFrame, role: str, cells: Cells) -> r.Value:
    columns = list(frame.items())
    row_names = r.integers([r.MISSING_INTEGER, -len(frame)])
    if frame.index.nlevels == 1 and frame.index.name is None:
        if not _is_numbered(frame.index):
            row_names = _texts(frame.index, f"the index of {role}", cells)
    else:
        for level, name in reversed(list(enumerate(frame.index.names))):
            keys = pd.Series(frame.index.get_level_values(level))
            if not any(name == own and list(keys) == list(values) for own, values in columns):
                columns.insert(0, (name, keys))
    return r.tagged(
        r.items([_column(values, f"{role}[{name!r}]", cells) for name, values in columns]),
        "data.frame",
        {
            "names": r.texts([cells.text(name, role) for name, _ in columns]),
            "row.names": row_names,
        },
    )


def _matrix(frame: pd.DataFrame, cells: Cells) -> r.Value:
    names = r.items([_texts(ids, "abundance", cells) for ids in frame.axes])
    if all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes)):
        whole = frame.to_numpy()
        # Counts take half the bytes of reals.
        small = whole.dtype.kind in "iu" and whole.min() >= 0 and whole.max() < 2**31
        flat = whole.astype(">i4" if small else ">f8", order="F").ravel("F")
        attributes = {"dim": r.integers(frame.shape), "dimnames": names}
        return r.tagged(r.integers(flat) if small else r.reals(flat), "matrix", attributes)
    # A column at a time, so that a sparse frame is never whole in memory.
    rows, values = [], []
    for _, column in frame.items():
        dense = column.to_numpy(float, na_value=np.nan)
        rows.append(np.flatnonzero(dense))
        values.append(dense[rows[-1]])
    return r.instance(
        "dgCMatrix",
        {
            "i": r.integers(np.concatenate(rows)),
            "p": r.integers(np.cumsum([0, *map(len, rows)])),
            "x": r.reals(np.concatenate(values)),
            "Dim": r.integers(frame.shape),
            "Dimnames": names,
        },
    )


def _abundance(frame: pd.DataFrame, request: Json, cells: Cells) -> r.Value:
    samples = request.get("samples")
    if samples is None or not _holds_numbers(frame):
        return _table(frame, "abundance", cells)
    if _is_ids(frame.index) and "metadata" not in request.get("columns", {}):
        return _matrix(frame, cells)
    if _is_numbered(frame.index) and isinstance(samples, pd.DataFrame):
        if not {*samples.columns, *samples.index.names} & {*frame.columns}:
            raise ValueError(
                "The abundances have no ids, and samples are never matched by position. Index both "
                "frames by sample; if the rows' numbers are the ids, use rename_axis('sample')."
            )
    return _table(frame, "abundance", cells)


def upload(role: str, request: Json, cells: Cells) -> Upload:
    """The input `role` of an import's keywords."""
    value = request[role]
    if role == "tree" and isinstance(value, str) and value.rstrip().endswith(";"):
        return Upload(role, value.encode())
    if isinstance(value, (str, os.PathLike)):
        path = Path(value).expanduser().absolute()
        if not path.is_file():
            raise FileNotFoundError(f"{role} names no file: {path}")
        return Upload(path.name, path)
    if isinstance(value, pd.Series):
        value = value.to_frame(role if value.name is None else value.name)
    if role == "tree" or not isinstance(value, pd.DataFrame):
        wanted = "Newick text" if role == "tree" else "a data frame"
        raise TypeError(f"{role} is {wanted} or a path, not a {type(value).__name__}.")
    if value.empty and (role == "abundance" or len(value) == 0):
        raise ValueError(f"{role} is empty.")
    if value.columns.nlevels > 1:
        raise ValueError(f"The columns of {role} have several levels. Give each a single name.")
    table = _abundance(value, request, cells) if role == "abundance" else _table(value, role, cells)
    return Upload(role, r.serialise(table))


def _keyed_by_index(request: Json, ids: list[str]) -> Json:
    """The importer would prefer a column named like ids to an index that is not."""
    samples = request["samples"]
    others = ([*map(str, column)] for _, column in samples.items())
    if not any(other != ids and not {*ids}.isdisjoint(other) for other in others):
        return request
    name = next(one for one in (samples.index.name, *ID_NAMES) if one and one not in samples)
    request = request | {"samples": samples.rename_axis(name)}
    if not _is_ids(samples.index):
        return request  # These may be the rows' numbers, so the importer weighs both, or asks.
    return request | {"columns": {"sample": name, **request.get("columns", {})}}


def follow_indexes(request: Json) -> Json:
    """Adds to an import's keywords what two frames that are indexed by sample say themselves."""
    abundance, samples = request["abundance"], request.get("samples")
    if not isinstance(abundance, pd.DataFrame) or not isinstance(samples, pd.DataFrame):
        return request
    if _is_numbered(samples.index) or samples.index.nlevels > 1:
        return request
    ids = [*map(str, samples.index)]
    rows = set() if _is_numbered(abundance.index) else {*map(str, abundance.index)}
    columns = {*map(str, abundance.columns)}
    if rows == {*ids} != columns:
        request = {"orientation": "samples_in_rows"} | request
    if any(2 * len(side.intersection(ids)) > len(side) for side in (rows, columns)):
        request = _keyed_by_index(request, ids)
    return request
