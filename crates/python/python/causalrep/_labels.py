"""Labels and weights, checked as scikit-learn checks them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._rows import Rows

Arguments = ParamSpec("Arguments")
Fitted = TypeVar("Fitted")


def _checked(y: ArrayLike | None) -> Any:
    if y is None:
        raise ValueError("causalrep requires y to be passed, but the target y is None")
    values = column_or_1d(y, warn=True)
    assert_all_finite(values, input_name="y")
    return values


def add_classes(rows: Rows, y: ArrayLike | None) -> NDArray[Any]:
    """Gives the classes, sorted. The engine calls each by its `str`."""
    values = _checked(y)
    check_classification_targets(values)
    classes, places = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()}; at least two are needed")
    rows.add_label(getattr(y, "name", None), places, [str(name) for name in classes])
    return classes


def add_values(rows: Rows, y: ArrayLike | None) -> None:
    rows.add_label(getattr(y, "name", None), _checked(y).astype(np.float64))


def checked_weights(sample_weight: ArrayLike | None, count: int) -> NDArray[np.float64] | None:
    """One for each of `count` rows; a single number stands for all."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (count,)):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}; give one weight for each of {count} rows"
        )
    assert_all_finite(weights, input_name="sample_weight")
    if (weights < 0).any():
        raise ValueError("sample_weight has a negative value; give numbers that are 0 or more")
    if not weights.any():
        raise ValueError("every sample_weight is zero; at least one must be non-zero")
    return np.broadcast_to(weights, count)


def by_keyword(fit: Callable[Arguments, Fitted]) -> Callable[Arguments, Fitted]:
    """A third argument is `sample_weight` in scikit-learn and could as well be `confounders`, so it is refused."""

    @wraps(fit)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Fitted:
        if len(arguments) > 3:
            raise TypeError(
                "fit takes only X and y by position; pass the third argument as confounders= or as sample_weight="
            )
        return fit(*arguments, **keywords)

    return checked


def parsed_classes(names: list[str]) -> NDArray[Any]:
    """A run's classes as numbers or booleans if all are spelt as such, as pandas would read them."""
    if names == ["False", "True"]:
        return np.array([False, True])
    for kind in (int, float):
        try:
            if all(str(kind(name)) == name for name in names):
                return np.array([kind(name) for name in names])
        except ValueError:
            continue
    return np.array(names, dtype=object)
