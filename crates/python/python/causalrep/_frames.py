"""Data frames and series of any library: pandas' own, and others such as Polars' through Narwhals."""

import sys
from datetime import timedelta
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

# The kinds of `Texts` that Python's own types declare.
TYPES: dict[str, tuple[type, ...]] = {"strings": (str,), "durations": (timedelta, np.timedelta64)}


class Texts(NamedTuple):
    """A column that is not numbers, with "" for a gap. The `kind` "cells" is read as a CSV file's are."""

    kind: str
    cells: list[str]


class Vectors(NamedTuple):
    """A column of lists of numbers: the length of each, with -1 for a gap, and all their values."""

    lengths: NDArray[np.int64]
    values: NDArray[np.float64]


# Numbers have NaN for a gap.
Column = NDArray[np.float64] | Texts | Vectors


def is_pandas(value: object, kind: str) -> bool:
    """Without importing pandas, which is optional."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _wrapped(value: Any) -> Any:
    """Pandas' are left as they are, since their columns need not have names, nor distinct ones."""
    if is_pandas(value, "DataFrame") or is_pandas(value, "Series"):
        return value
    return nw.from_native(value, pass_through=True, allow_series=True)


def is_frame(value: object) -> bool:
    return is_pandas(value, "DataFrame") or isinstance(_wrapped(value), nw.DataFrame)


def is_series(value: object) -> bool:
    return is_pandas(value, "Series") or isinstance(_wrapped(value), nw.Series)


def has_names(value: Any) -> bool:
    """Whether it is a frame whose columns can be found by name."""
    return is_frame(value) and any(isinstance(name, str) for name in _wrapped(value).columns)


def is_table(X: Any) -> bool:
    """A frame of numbers whose columns have no names is only an array."""
    return has_names(X) or (is_pandas(X, "DataFrame") and any(kind.kind not in "iufb" for kind in X.dtypes))


def is_categorical(values: Any) -> bool:
    values = _wrapped(values)
    if isinstance(values, nw.Series):
        return isinstance(values.dtype, nw.Categorical | nw.Enum)
    return is_pandas(getattr(values, "dtype", None), "CategoricalDtype")


def column(values: Any) -> Column:
    """With the type that `values` declare, as a Parquet file of them would have it."""
    declares_categories, values = is_categorical(values), _wrapped(values)
    if isinstance(values, nw.Series):
        values = values.cast(nw.Float64).to_numpy() if values.dtype.is_numeric() else values.to_list()
    if is_pandas(values, "Series"):
        if values.dtype.kind in "iuf":
            return np.ascontiguousarray(values.to_numpy(np.float64, na_value=np.nan))
        values = [None if gap else value for value, gap in zip(values, values.isna(), strict=True)]
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return np.ascontiguousarray(values, np.float64)
    cells = [None if _is_gap(value) else value for value in values]
    present = [cell for cell in cells if cell is not None]
    if present and all(_is_vector(cell) for cell in present):
        lengths = np.array([-1 if cell is None else len(cell) for cell in cells], np.int64)
        return Vectors(lengths, np.concatenate([np.asarray(cell, np.float64) for cell in present]))
    kinds = [kind for kind, types in TYPES.items() if all(isinstance(cell, types) for cell in present)]
    kind = "categories" if declares_categories else next(iter(kinds), "cells")
    return Texts(kind, ["" if cell is None else str(cell) for cell in cells])


def _is_gap(value: object) -> bool:
    return value is None or (
        isinstance(value, float | np.datetime64 | np.timedelta64) and bool(np.isnan(value))
    )


def _is_vector(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind in "iuf"
    return isinstance(cell, list | tuple) and all(item is None or isinstance(item, Real) for item in cell)


def picked(cells: Column, rows: NDArray[np.intp]) -> Column:
    """Some `rows` of a column that has one value in each."""
    if isinstance(cells, Texts):
        return Texts(cells.kind, [cells.cells[row] for row in rows])
    return np.asarray(cells, np.float64)[rows]


def spellings(values: Any) -> list[str]:
    """Each of `values` as text, in which all gaps are alike."""
    cells = column(values)
    return cells.cells if isinstance(cells, Texts) else [str(cell) for cell in cells]


def named_columns(values: Any, stem: str) -> list[tuple[str, Any]]:
    """The columns of a frame, a series, or an array of one or two axes."""
    values = _wrapped(values)
    if is_pandas(values, "DataFrame"):
        return [(str(name), cells) for name, cells in values.items()]
    if isinstance(values, nw.DataFrame):
        return [(name, values[name]) for name in values.columns]
    if is_series(values):
        return [(stem if values.name in (None, "") else str(values.name), values)]
    # A list may mix numbers with None or text.
    array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
    if array.ndim not in (1, 2):
        raise ValueError(f"{stem}: expected a column or a matrix, not the shape {array.shape}")
    array = np.asarray(array)
    return (
        [(stem, array)] if array.ndim == 1 else [(f"{stem}[{j}]", cells) for j, cells in enumerate(array.T)]
    )


def feature_names(Z: Any, width: int) -> list[str]:
    """A frame's own, or else `z1` onwards, as an autoencoder calls its latents."""
    return [name for name, _ in named_columns(Z, "z")] if is_frame(Z) else [f"z{j + 1}" for j in range(width)]
