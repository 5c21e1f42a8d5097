"""`rows.csv`, column by column."""

import csv
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

RowTable = dict[str, NDArray[Any]]
TEXTS = ("key", "split", "group", "fold")


def parsed(contents: bytes) -> RowTable:
    """A column of numbers has NaN for a gap, and any other is text."""
    header, *lines = csv.reader(io.StringIO(contents.decode(), newline=""))
    table = {name: _column(name, cells) for name, *cells in zip(header, *lines, strict=True)}
    return table | {"row": table["row"].astype(np.intp)}


def _column(name: str, cells: list[str]) -> NDArray[Any]:
    if name not in TEXTS:
        try:
            return np.array([cell or "nan" for cell in cells], dtype=np.float64)
        except ValueError:
            pass
    return np.array(cells, dtype=object)
