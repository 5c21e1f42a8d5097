"""New rows, as a stored model reads them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._frames import has_names, named_columns
from ._rows import Inputs, Rows, checked_array


def new_rows(
    X: Inputs, model: dict[str, Any], order: Sequence[str] | None = None, kept: Sequence[str] = ()
) -> Rows:
    """`model` describes what is read. A frame's columns are found by name, and an array's are taken to be those of `order`.

    Any of the columns `kept` go along.
    """
    needed = model["columns"]
    if not needed:
        if model["width"] is None or model["reads_images"]:
            return Rows.of(X)
        array = checked_array(X)
        return Rows(array.shape[0], array=array)
    columns = named_columns(X, "X")
    if not has_names(X):
        order = needed if order is None else order
        if np.ndim(X) != 2 or len(columns) != len(order):
            raise ValueError(
                f"X has the shape {np.shape(X)}, but {len(order)} features are expected; give a frame, or rows of that width"
            )
        columns = [(name, cells) for name, (_, cells) in zip(order, columns, strict=True)]

    def among(names: Sequence[str]) -> list[tuple[str, Any]]:
        wanted = {name.strip().casefold() for name in names}
        return [(name, cells) for name, cells in columns if name.strip().casefold() in wanted]

    # With one missing, the error lists all that there are. A column of vectors is needed by its parts.
    return Rows.of_columns(among([*needed, *kept]) if len(among(needed)) >= len(needed) else columns, len(X))
