"""How disentangled a code is, with or without the true factors."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from . import _native
from ._frames import feature_names, named_columns
from ._index import joined
from ._report import CausalRepWarning, Report
from ._rows import Rows
from ._settings import RandomState, seed

BUDGET = 10.0


def ioss(Z: Any, *, budget: float = BUDGET, min_spread: float | None = None) -> float:
    """The independence-of-support score of a code, exactly. Lower is better, and a full grid scores 0.

    Independent columns score well above 0 in many dimensions; `score` gives that reference too.

    Parameters
    ----------
    Z : array or frame of shape (rows, columns)
        The code.
    budget : float
        Seconds for the search. If they run out, a warning gives a certified upper bound.
    min_spread : float, optional
        A column is left out if its standard deviation is under this share of the largest. Without it, a column
        under 1% raises an error: give 0.01 if that is a collapsed dimension, and 0 if it is in other units.
    """
    lower, upper = _code(Z, budget=budget, min_spread=min_spread).ioss()
    if upper > lower:
        message = f"Time ran out: IOSS is between {lower:.4f} and {upper:.4f}. Raise `budget` to narrow that."
        warnings.warn(message, CausalRepWarning, stacklevel=2)
    return lower


def score(
    Z: Any,
    factors: Any = None,
    *,
    categorical: Sequence[str | int] = (),
    budget: float = BUDGET,
    min_spread: float | None = None,
    random_state: RandomState = 0,
) -> Report:
    """Every score of a code, under the keys of `causalrep score --json`.

    Parameters
    ----------
    Z, budget, min_spread
        As for `ioss`.
    factors : array or frame, optional
        The true factors of the same rows, which add the scores against them, such as MIG and DCI.
    categorical : list of str or int
        The factors, by name or position, whose numbers stand for unordered categories.
    random_state : int, RandomState or None
        Decides the shuffles, the probes and DCI's forests.
    """
    truth, unordered = (None, []) if factors is None else _factors(factors, Z, categorical)
    return Report(*_code(Z, budget, min_spread, random_state, unordered).score(truth))


def mig(Z: Any, factors: Any, *, categorical: Sequence[str | int] = ()) -> float:
    """The mutual information gap. Higher is better; the parameters are those of `score`."""
    return _against("mig", Z, factors, categorical)


def dci(
    Z: Any, factors: Any, *, categorical: Sequence[str | int] = (), random_state: RandomState = 0
) -> float:
    """DCI's disentanglement. Higher is better; the parameters are those of `score`."""
    return _against("dci", Z, factors, categorical, random_state)


def sap(Z: Any, factors: Any, *, categorical: Sequence[str | int] = ()) -> float:
    """Separated attribute predictability. Higher is better; the parameters are those of `score`."""
    return _against("sap", Z, factors, categorical)


def irs(Z: Any, factors: Any, *, categorical: Sequence[str | int] = ()) -> float:
    """The interventional robustness score. Higher is better; the parameters are those of `score`."""
    return _against("irs", Z, factors, categorical)


def _against(
    key: str, Z: Any, factors: Any, categorical: Sequence[str | int], random_state: RandomState = 0
) -> float:
    truth, unordered = _factors(factors, Z, categorical)
    return _code(Z, min_spread=0, random_state=random_state, unordered=unordered).against(key, truth)


def _factors(factors: Any, Z: Any, categorical: Sequence[str | int]) -> tuple[_native.Rows, list[str]]:
    rows = Rows.of_columns(named_columns(joined(factors, Z, "factors", "Z"), "factor"), len(factors))
    return rows.native(), [str(name) for name in categorical]


def _code(
    Z: Any,
    budget: float = BUDGET,
    min_spread: float | None = None,
    random_state: RandomState = 0,
    unordered: Sequence[str] = (),
) -> _native.Code:
    if not 0 <= budget <= 604_800 or not 0 <= (min_spread or 0) <= 1:
        raise ValueError(
            f"budget must be from 0 to a week in seconds, and min_spread from 0 to 1; not {budget} and {min_spread}"
        )
    values = check_array(
        Z.toarray() if sparse.issparse(Z) else Z, dtype=np.float64, order="C", input_name="Z"
    )
    names = feature_names(Z, values.shape[1])
    return _native.Code(names, values, seed(random_state), budget, min_spread, list(unordered))
