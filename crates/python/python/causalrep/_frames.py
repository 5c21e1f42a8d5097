"""Data frames and series of any library: pandas' own, and others such as Polars' through Narwhals."""

import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

Column = list[str] | NDArray[np.float64]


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
    """Numbers with NaN for a gap, or else the cells that a CSV file of `values` would have."""
    values = _wrapped(values)
    if isinstance(values, nw.Series):
        values = values.cast(nw.Float64).to_numpy() if values.dtype.is_numeric() else values.to_list()
    if is_pandas(values, "Series"):
        if values.dtype.kind in "iuf":
            return np.ascontiguousarray(values.to_numpy(np.float64, na_value=np.nan))
        return ["" if gap else str(value) for value, gap in zip(values, values.isna(), strict=True)]
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return np.ascontiguousarray(values, np.float64)
    return ["" if value is None else str(value) for value in values]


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
    """A frame's own, or else `z[0]` onwards."""
    return [name for name, _ in named_columns(Z, "z")] if is_frame(Z) else [f"z[{j}]" for j in range(width)]
