"""A pandas index as the rows' key, by which other series and frames are paired with them."""

from typing import Any

import numpy as np

from ._frames import is_pandas


def index_of(values: Any) -> Any:
    return values.index if is_pandas(values, "DataFrame") or is_pandas(values, "Series") else None


def only_counts(index: Any) -> bool:
    """Whether it is what pandas gives to rows that come with no index."""
    return bool(
        index.nlevels == 1 and index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    )


def joined(values: Any, X: Any, name: str, owner: str = "X") -> Any:
    """`values` in the order of the rows of `X`, if both have an index."""
    own, theirs = index_of(X), index_of(values)
    if own is None or theirs is None or len(own) != len(theirs) or own.equals(theirs):
        return values
    is_comparable = own.is_unique and theirs.is_unique and own.nlevels == theirs.nlevels
    places = theirs.get_indexer(own) if is_comparable else np.array([-1])
    has_all = bool((places >= 0).all())
    if has_all != only_counts(theirs):
        return values.iloc[places] if has_all else values
    cause = (
        f"only counts its rows, and that of {owner} has the same numbers in another order"
        if has_all
        else f"is not that of {owner}"
    )
    raise ValueError(
        f"the index of {name} {cause}; give both the same index, or pass {name}.to_numpy() to pair the rows in order"
    )


def joined_label(y: Any, X: Any) -> Any:
    """scikit-learn's transformers often drop the index of `X`, so a label is joined only if both have one of their own."""
    has_own = all(index is not None and not only_counts(index) for index in map(index_of, (X, y)))
    return joined(y, X, "y") if has_own else y
