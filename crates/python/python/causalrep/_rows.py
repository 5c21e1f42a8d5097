"""From arrays, frames, sparse matrices and texts to the rows that the engine reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from . import _native
from ._frames import Column, Texts, column, is_series, is_table, named_columns, picked
from ._index import index_of, joined, only_counts

# An array, a frame, a SciPy sparse matrix, a sequence of strings or of picture files, or a folder.
Inputs = Any
# With fewer, the command refuses to train: its checks rest on a handful of held-out rows.
FEW_ROWS = 50
# With fewer, an estimator does too.
LEAST_ROWS = 10
PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")


def is_path(X: Inputs) -> bool:
    return isinstance(X, str | os.PathLike)


def is_texts(X: Inputs) -> bool:
    is_list = isinstance(X, list | tuple) or (getattr(X, "ndim", None) == 1 and not sparse.issparse(X))
    return (is_list or is_series(X)) and any(map(is_path, X))


def _are_pictures(items: Inputs) -> bool:
    """One that is missing is then an error, and no document."""
    paths = list(filter(is_path, items))
    is_named = all(os.fspath(path).lower().endswith(PICTURES) for path in paths)
    return is_named or not any(isinstance(path, str) for path in paths)


def _listed(names: Any) -> Any:
    """One name stands for a list of it."""
    return [names] if isinstance(names, str) else names


def checked_array(X: Inputs, least_rows: int = 1) -> Any:
    """Finite numbers: a CSR matrix, or an array of at least two axes."""
    kinds: list[type] = [np.float32] if sparse.issparse(X) else [np.float32, np.uint8, np.bool_]
    if not sparse.issparse(X) and len(getattr(X, "shape", (0, 0))) == 2:
        # Columns such as timestamps must be centred before they are rounded.
        kinds.insert(0, np.float64)
    return check_array(
        X, accept_sparse="csr", dtype=kinds, allow_nd=True, ensure_min_samples=least_rows, input_name="X"
    )


@dataclass
class Rows:
    """A table, perhaps beside an array, and the keys of the config that describe them."""

    count: int
    columns: list[tuple[str, Column]] = field(default_factory=list)
    array: Any = None
    classes: list[str] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)
    # The caller's row that each is a copy of, if they were sorted.
    origins: NDArray[np.intp] | None = None
    # The columns that only say who a row is.
    ignored: list[str] = field(default_factory=list)
    # Of the array's columns.
    feature_names: list[str] = field(default_factory=list)
    # Has a folder for each class, and stands in for all the above.
    folder: Any = None

    @classmethod
    def of_folder(cls, folder: Any) -> Self:
        if not os.path.exists(folder):
            raise FileNotFoundError(f"there is no folder {folder}; for one document, give a list")
        try:
            has_pictures = bool(_native.pictures(folder))
        except ValueError:
            has_pictures = False
        if not (has_pictures or os.path.isdir(folder)):
            raise ValueError(
                f"{folder} is no folder; read it with pandas or NumPy, and give the frame or array"
            )
        return cls(0, folder=folder, keys={"data.kind": "images" if has_pictures else "text"})

    @classmethod
    def identified(cls, X: Inputs, subjects: Any, least_rows: int = 2) -> Self:
        """Rows to train on, with their index and their `subjects`: the name of a column, or a value for each."""
        rows = cls.of(X, least_rows)
        rows.identify(X, subjects)
        return rows

    def identify(self, X: Inputs, subjects: Any) -> None:
        self._add_index(index_of(X))
        if subjects is not None and not isinstance(subjects, str):
            given = named_columns(joined(subjects, X, "subjects"), "subjects")
            if len(given) != 1:
                raise ValueError(f"subjects has {len(given)} columns; give one value for each row")
            subjects = self._unused("subjects")
            self.add(subjects, given[0][1])
            # A column of `X` that they were taken from is no input either.
            self.ignored += [given[0][0]] if given[0][0] in self.names else []
        elif subjects not in (None, "none", *self.names) and not is_table(X):
            raise ValueError(
                f"subjects must have a value for each of the {self.count} rows; only a frame's columns can be named"
            )
        if subjects is not None:
            self.keys["data.subject"] = subjects

    @classmethod
    def of(cls, X: Inputs, least_rows: int = 1) -> Self:
        if is_table(X):
            return cls.of_columns(named_columns(X, "X"), len(X))
        if is_path(X):
            X = _native.pictures(X)
        if is_texts(X) and _are_pictures(X):
            paths = [os.fspath(path) if is_path(path) else path for path in X]
            return cls(len(X), [("path", column(paths))], keys={"data.kind": "images", "data.path": "path"})
        if is_texts(X):
            return cls(len(X), [("text", column(X))], keys={"data.kind": "text", "data.text": "text"})
        array = checked_array(X, least_rows)
        return cls(array.shape[0], array=array, keys={"data.kind": "array"})

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, Any]], count: int) -> Self:
        rows = cls(count, keys={"data.kind": "table"})
        for name, values in columns:
            rows.add(name, values)
        return rows

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]

    def add(self, name: str, values: Any) -> None:
        if len(values) != self.count:
            raise ValueError(
                f"inconsistent numbers of samples: {name} has {len(values)} rows, and X has {self.count}"
            )
        self.columns.append((name, column(values)))

    def _add_index(self, index: Any) -> None:
        """The engine takes a named level for the subject, and `index` for the key, as it would in a file."""
        if index is None or (only_counts(index) and index.name is None):
            return
        levels = [
            (str(name), index.get_level_values(place))
            for place, name in enumerate(index.names)
            if name is not None
        ]
        if index.is_unique and not index.to_frame().isna().any(axis=None):
            if index.nlevels > 1 or not levels:
                levels.append(("index", index.to_flat_index()))
            elif levels[0][0] not in self.names:
                self.keys["data.id"] = levels[0][0]
        for name, values in levels:
            if name not in self.names:
                self.add(
                    name,
                    [None if gap else str(value) for value, gap in zip(values, values.isna(), strict=True)],
                )
                self.ignored.append(name)

    def _unused(self, name: str) -> str:
        while name.strip() in [other.strip() for other in self.names]:
            name += "_"
        return name

    def add_weights(self, weights: NDArray[np.float64] | None) -> None:
        """Call it last. scikit-learn's conventions want a whole weight to equal so many copies of a row.

        Training samples its rows, so that holds only on average. An array of few rows, where the draw matters
        most, is therefore sorted and its rows are copied, which makes it exact.
        """
        copies = np.ones(self.count) if weights is None else weights
        is_few = self.count < FEW_ROWS and LEAST_ROWS <= copies.sum() < FEW_ROWS
        if self.array is not None and is_few and (copies % 1 == 0).all():
            self._sort_and_copy(copies.astype(np.intp))
        elif weights is not None:
            self.keys["data.weights"] = self._unused("sample_weight")
            self.add(self.keys["data.weights"], weights)

    def _sort_and_copy(self, copies: NDArray[np.intp]) -> None:
        dense = self.array.toarray() if sparse.issparse(self.array) else self.array
        last = self.columns[-1][1]
        labels: Any = last.cells if isinstance(last, Texts) else last
        order = sorted(range(self.count), key=lambda row: (dense[row].tobytes(), labels[row]))
        rows = np.repeat(order, copies[order])
        self.count = len(rows)
        self.origins = rows
        self.array = self.array[rows]
        self.columns = [(name, picked(cells, rows)) for name, cells in self.columns]

    def add_label(self, name: object, values: NDArray[Any], classes: Sequence[str] = ()) -> None:
        """With `classes`, the `values` are places among them."""
        name = self._unused(name if isinstance(name, str) and name.strip() else "y")
        self.add(name, values)
        self.classes = list(classes)
        self.keys |= {"data.label": name, "data.task": "classification" if classes else "regression"}

    def add_confounders(self, confounders: Any, X: Inputs, role: str = "confounders") -> None:
        """They are the names of some columns, or values; those replace any column of the same name.

        In the `role` of "groups", training does not read them.
        """
        if confounders is None:
            return
        names = _listed(confounders)
        if not (isinstance(names, list | tuple) and len(names) != self.count and is_texts(names)):
            given = named_columns(joined(confounders, X, role), role)
            names = [name for name, _ in given]
            self.columns = [(name, cells) for name, cells in self.columns if name not in names]
            for name, values in given:
                self.add(name, values)
        elif self.array is not None:
            raise ValueError(
                f"{role} must have a value for each of the {self.count} rows; only a frame's columns can be named"
            )
        self.keys["data.groups" if role == "groups" else "pinpointer.columns"] = list(names)

    def native(self) -> _native.Rows:
        array: Any = self.array
        if sparse.issparse(array):
            if not array.has_canonical_format:
                array = array.copy()
                array.sum_duplicates()
            array = (
                array.shape[1],
                array.indptr.astype(np.uint64),
                array.indices.astype(np.uint32),
                array.data,
            )
        elif array is not None:
            is_bytes = array.dtype.kind != "f"
            array = (
                list(array.shape[1:]),
                is_bytes,
                np.ascontiguousarray(array, np.uint8 if is_bytes else None),
            )
        return _native.Rows(self.count, self.columns, array, self.classes, self.feature_names)

    def source(self) -> Any:
        return self.native() if self.folder is None else self.folder

    def config(self, own: dict[str, Any]) -> dict[str, Any]:
        """The keys that describe these rows, then the caller's `own`. No row is set aside unless those ask."""
        keys = self.keys | own
        if keys["data.kind"] == "text" and "data.path" in self.keys:
            keys["data.text"] = keys.pop("data.path")
        if self.ignored and self.array is None:
            keys["data.ignore"] = [*_listed(keys.get("data.ignore", [])), *self.ignored]
        if "pinpointer.columns" in self.keys:
            kinds = _listed(keys.get("pinpointer.kind", []))
            keys["pinpointer.kind"] = list(dict.fromkeys(["observed", *kinds]))
        if "data.label" in keys or not keys.get("unsupervised"):
            keys.setdefault("data.test_share", 0.0)
        return keys
