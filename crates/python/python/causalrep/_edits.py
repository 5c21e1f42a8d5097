"""The rows that an audit has edited, in the very form of the rows that the model was made for."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ._frames import is_frame, is_pandas, is_series, is_table
from ._rows import Inputs


def taken(X: Inputs, rows: Any) -> Inputs:
    if is_pandas(X, "DataFrame") or is_pandas(X, "Series"):
        return X.iloc[rows]
    if is_frame(X) or is_series(X):
        return nw.from_native(X, eager_only=True, allow_series=True)[rows].to_native()
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return X.tocsr()[rows] if sparse.issparse(X) else X[rows]


def edited(X: Inputs, places: list[int], change: str, columns: list[str], contents: Any) -> Inputs:
    """The rows of `X` at these `places`, with new `contents`.

    For a "swap", those are the places of the rows that lend their `columns`. For "cells" they are the text of each
    column's cells, for "texts" the texts, and for "values" the bytes of an array of doubles.
    """
    rows = taken(X, places)
    if change == "texts":
        return _like(rows, contents)
    if change == "values":
        return _like(rows, np.frombuffer(contents, np.float64).reshape(np.shape(rows)))
    if not is_table(X):
        return _with_array_columns(rows, taken(X, contents), [int(name[2:-1]) for name in columns])
    is_own = is_pandas(X, "DataFrame")
    frame = rows.reset_index(drop=True) if is_own else nw.from_native(rows, eager_only=True)
    donors = taken(X, contents) if change == "swap" else None
    names = {str(name).strip(): name for name in frame.columns}
    for turn, name in ((turn, names[name]) for turn, name in enumerate(columns) if name in names):
        if is_own:
            is_float = frame[name].dtype.kind == "f"
            cells = contents[turn] if donors is None else donors[name].array
            frame[name] = (
                np.array(cells, frame[name].to_numpy().dtype) if donors is None and is_float else cells
            )
        elif donors is None:
            given = nw.new_series(name, contents[turn], backend=frame.implementation)
            frame = frame.with_columns(given.cast(frame[name].dtype))
        else:
            frame = frame.with_columns(nw.from_native(donors, eager_only=True)[name])
    return frame if is_own else frame.to_native()


def _with_array_columns(rows: Inputs, donors: Inputs, columns: list[int]) -> Inputs:
    if sparse.issparse(rows):
        is_lent = np.isin(np.arange(rows.shape[1]), columns)
        return type(rows)(rows.multiply(~is_lent) + donors.multiply(is_lent))
    values = np.array(rows, order="C")
    values.reshape(len(values), -1)[:, columns] = np.asarray(donors).reshape(len(values), -1)[:, columns]
    return _like(rows, values)


def _like(rows: Inputs, values: Any) -> Inputs:
    if is_pandas(rows, "DataFrame"):
        return type(rows)(values, columns=rows.columns).astype(rows.dtypes)
    if is_pandas(rows, "Series"):
        return type(rows)(values, name=rows.name)
    if is_series(rows):
        own = nw.from_native(rows, series_only=True)
        return nw.new_series(own.name, values, backend=own.implementation).to_native()
    if isinstance(rows, list):
        return values if isinstance(values, list) else values.tolist()
    if hasattr(rows, "new_tensor"):
        return rows.new_tensor(values)
    # An array of strings has a fixed length, which a passage would pass.
    return np.array(values, None if rows.dtype.kind == "U" else rows.dtype)
