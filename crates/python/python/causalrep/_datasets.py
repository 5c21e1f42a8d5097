"""The built-in datasets as arrays, and your own predictions beside our methods."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _native
from ._files import StrPath, scratch
from ._report import Report
from ._settings import Config, assignments, flattened

# Probabilities in `float32` or half precision miss a sum of 1 by this much.
SUM_TOLERANCE = 0.01


@dataclass(frozen=True, repr=False)
class Split:
    """Some rows of a dataset.

    Attributes
    ----------
    X : array or sparse matrix
        The inputs as our methods read them. Images are (rows, height, width, channels), from 0 to 1.
    y : array or None
        Each row's index into the dataset's `classes`, or its numeric label.
    groups : array of str or None
        Each row's true group, for evaluation alone.
    factors : dict of arrays or None
        In a dataset for disentangling, the true factors that generated each row.
    """

    X: Any
    y: NDArray[Any] | None
    groups: NDArray[np.str_] | None
    factors: dict[str, NDArray[np.float64]] | None

    def __repr__(self) -> str:
        return f"Split(X of shape {self.X.shape})"


@dataclass(frozen=True)
class Dataset:
    """The rows that a config trains and evaluates on, from `load_dataset`.

    Attributes
    ----------
    description : str
        What the data is.
    train : Split
        The training rows.
    splits : dict of Split
        The evaluation splits, by name.
    classes : list of str
        The names of the classes, which `y` indexes.
    feature_names : list of str
        The names of the inputs.
    """

    description: str
    train: Split
    splits: dict[str, Split]
    classes: list[str]
    feature_names: list[str] = field(repr=False)
    _config: Path = field(repr=False)
    _settings: list[str] = field(repr=False)

    def compare(self, predictions: Any, *, name: str = "yours", methods: list[str] | None = None) -> Report:
        """Train our `methods`, by default those of the config, and score your `predictions` beside them.

        `predictions` maps the name of a split to each row's class as in `y`, its probability of each class, or its number. It may
        also be a fitted estimator or a function, which is given the `X` of every split. The scores are in `report["others"][name]`.
        """
        if self.train.y is None:
            raise ValueError("this dataset has no label; score a code with `causalrep.score(Z, factors)`")
        if not isinstance(predictions, Mapping):
            predict = getattr(predictions, "predict", predictions)
            # Its columns are ours only if it knows every class by its place.
            if np.array_equal(getattr(predictions, "classes_", [None]), range(len(self.classes))):
                predict = getattr(predictions, "predict_proba", predict)
            predictions = {split: predict(rows.X) for split, rows in self.splits.items()}
        if set(predictions) != set(self.splits):
            raise ValueError(
                f"predictions are for {list(predictions)}; give them for each of the splits {list(self.splits)}"
            )
        outputs = [(name, split, self._outputs(split, own)) for split, own in predictions.items()]
        with scratch() as folder:
            text = _native.compare(
                self._config, self._settings + assignments(flattened({"methods": methods})), outputs, folder
            )
            results, page = (
                (folder / file).read_text(encoding="utf-8") for file in ("metrics.json", "report.html")
            )
        return Report(results, text, page)

    def _outputs(self, split: str, predictions: Any) -> NDArray[np.float64]:
        values, rows, count = np.asarray(predictions), self.splits[split].X.shape[0], len(self.classes)
        if count and values.shape == (rows,) and values.dtype.kind in "OUS":
            values = np.array(
                [self.classes.index(own) if own in self.classes else -1 for own in values.astype(str)]
            )
        values = np.ascontiguousarray(values, np.float64)
        if not count and values.shape in ((rows,), (rows, 1)) and np.isfinite(values).all():
            return values
        if values.shape == (rows,) and np.isin(values, range(count)).all():
            return np.eye(count)[values.astype(np.intp)]
        if (
            values.shape == (rows, count)
            and (values >= 0).all()
            and np.allclose(values.sum(1), 1, atol=SUM_TOLERANCE)
        ):
            return np.asarray(values / values.sum(1, keepdims=True))
        wanted = (
            f"a class from 0 to {count - 1}, or {count} probabilities that sum to 1"
            if count
            else "a finite number"
        )
        raise ValueError(
            f"the predictions of {split!r}, of shape {values.shape}, do not fit it; give each of its {rows} rows {wanted}"
        )


def load_dataset(name: StrPath, *, seed: int | None = None, config: Config | None = None) -> Dataset:
    """The rows of a built-in config, such as "colored_mnist", or of a config file.

    `config` changes its keys, such as `{"data.agreement": 0.8}` or `{"data.dir": folder}`.
    """
    path = Path(name) if Path(name).suffix else Path(f"{name}.toml")
    path = path.resolve() if path.exists() else path
    settings = assignments(flattened(config) | flattened({"seed": seed}))
    text, parts = _native.dataset(path, settings)
    whole = json.loads(text)
    train, *splits = ((json.loads(text), buffers) for text, buffers in parts)
    return Dataset(
        whole["description"],
        _split(whole["shape"], *train),
        {own["name"]: _split(whole["shape"], own, buffers) for own, buffers in splits},
        whole["classes"],
        whole["names"],
        path,
        settings,
    )


def _split(shape: list[int], own: dict[str, Any], buffers: list[bytearray]) -> Split:
    X: Any = np.frombuffer(buffers[-1], np.float32)
    if len(buffers) > 1:
        starts, columns = np.frombuffer(buffers[0], np.int64), np.frombuffer(buffers[1], np.int32)
        X = sparse.csr_matrix((X, columns, starts), shape=(own["rows"], *shape))
    else:
        X = X.reshape(own["rows"], *shape)
    y, groups, factors = map(own.get, ("y", "groups", "factors"))
    return Split(
        X,
        None if y is None else np.array(y),
        None if groups is None else np.array(groups[0])[groups[1]],
        None
        if factors is None
        else dict(zip(factors[0], np.reshape(factors[1], (own["rows"], -1)).T, strict=True)),
    )
