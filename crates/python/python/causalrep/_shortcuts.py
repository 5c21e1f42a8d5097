"""What the search found, as an object."""

import json
import os
import uuid
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d

from . import _native
from ._files import StrPath, scratch
from ._frames import has_names, named_columns
from ._index import joined, joined_label
from ._labels import parsed_classes
from ._new_rows import new_rows
from ._report import CausalRepWarning
from ._rows import Inputs, is_path, is_texts

FILE = "shortcuts.safetensors"


class Shortcuts:
    """The shortcuts that were found in some training rows, from `find_shortcuts`, an estimator's `shortcuts_`, or `load`.

    Each method takes rows of the kind that was searched. The result for a row does not depend on the other rows.
    A shortcut that you named is read from its column of a frame, or from `confounders`. Where neither has it, a linear
    model estimates it from the inputs, as it does for a shortcut that the search found.
    """

    def __init__(self, contents: bytes) -> None:
        self._contents = contents

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a file that `save` wrote, or the folder of a run."""
        native = _native.Shortcuts(path)
        shortcuts = cls(Path(path, FILE).read_bytes() if os.path.isdir(path) else Path(path).read_bytes())
        shortcuts._engine = native
        return shortcuts

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one file, which holds no row of the data."""
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(f"{path} exists; pass overwrite=True to replace it")
        partial = Path(path).with_name(f".causalrep-partial-{uuid.uuid4().hex}")
        try:
            partial.write_bytes(self._contents)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    @property
    def names(self) -> list[str]:
        """The shortcuts' names, as in the report. The list is empty if nothing was found."""
        return [shortcut["name"] for shortcut in self._description["shortcuts"]]

    @property
    def values(self) -> dict[str, list[str]]:
        """Maps each shortcut's name to the names of its values. A continuous shortcut has none."""
        return {shortcut["name"]: list(shortcut["values"]) for shortcut in self._description["shortcuts"]}

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted classes, in the order of the columns of `offsets`. A numeric label has none."""
        return np.sort(parsed_classes(self._description["classes"]))

    def assign(self, X: Inputs, *, confounders: Any = None) -> NDArray[Any]:
        """Each row's value of each shortcut, of shape (rows, shortcuts): an index into `values`, or a continuous score.

        The array holds integers, unless some shortcut is continuous.
        """
        found = self._array(self._engine.assign(self._rows(X, confounders)))
        return found.astype(np.int64) if all(self.values.values()) else found

    def weights(self, X: Inputs, y: ArrayLike, *, confounders: Any = None) -> NDArray[np.float64]:
        """For each row, a weight under which the shortcuts say nothing of the label. Over the training rows, their mean is 1."""
        labels, stored = column_or_1d(joined_label(y, X)), self._description["classes"]
        if stored:
            # 1, 1.0 and True are one class, as they are in scikit-learn.
            places = {
                key: place for names in (parsed_classes(stored), stored) for place, key in enumerate(names)
            }
            if unknown := [
                label for label in labels.tolist() if label not in places and str(label) not in places
            ]:
                raise ValueError(f"y has the class {unknown[0]!r}, but the search saw only {stored}")
            labels = [places.get(str(label), places.get(label)) for label in labels.tolist()]
        return self._array(self._engine.weights(self._rows(X, confounders), np.array(labels, np.float64)))[
            :, 0
        ]

    def offsets(self, X: Inputs, *, confounders: Any = None) -> NDArray[np.float64]:
        """Logit offsets of shape (rows, classes): the log of the factor by which the shortcuts raise each class's probability.

        A model that has these added to its logits in training, and not afterwards, gains nothing from the shortcuts.
        """
        found = self._array(self._engine.offsets(self._rows(X, confounders)))
        return found[:, np.argsort(parsed_classes(self._description["classes"]))]

    def erase(self, X: Inputs) -> NDArray[np.float64]:
        """Embeddings, or other rows of numbers, with the shortcuts' directions projected out. They keep their units.

        If the search used an encoder, `X` may be texts or pictures, or that encoder's embeddings of them.
        """
        centre, read, write = self.erasure
        if self._description["has_encoder"] and (is_texts(X) or is_path(X)):
            X = self._array(self._engine.embed(self._rows(X, None)), np.float32)
        elif has_names(X) and (columns := self._description["columns"]):
            given = dict(new_rows(X, self._description).columns)
            if absent := [name for name in columns if name not in given]:
                raise ValueError(f"X has no column {absent[0]!r}; give those that were searched, or an array")
            X = np.column_stack([np.asarray(given[name], np.float64) for name in columns])
        array = check_array(X, dtype=np.float64, allow_nd=True, ensure_all_finite="allow-nan", input_name="X")
        rows = array.reshape(len(array), -1)
        if rows.shape[1] != len(centre):
            raise ValueError(
                f"X has {rows.shape[1]} columns, but the shortcuts were found among {len(centre)}"
            )
        erased: NDArray[np.float64] = rows - np.nan_to_num(rows - centre) @ read @ write
        return erased.reshape(array.shape)

    @cached_property
    def erasure(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
        """`centre`, `read` and `write`, with which `erase(X)` is `X - (X - centre) @ read @ write`."""
        centre, read, write = (np.frombuffer(part, np.float32) for part in self._engine.erasure())
        count = len(read) // len(centre)
        return centre, read.reshape(len(centre), count), write.reshape(count, len(centre))

    def __repr__(self) -> str:
        return f"Shortcuts({self.names})"

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self._contents,)

    @cached_property
    def _engine(self) -> _native.Shortcuts:
        with scratch() as folder:
            (folder / FILE).write_bytes(self._contents)
            return _native.Shortcuts(folder / FILE)

    @cached_property
    def _description(self) -> dict[str, Any]:
        return dict(json.loads(self._engine.description))

    def _rows(self, X: Inputs, confounders: Any) -> Any:
        named = [shortcut["name"] for shortcut in self._description["shortcuts"] if shortcut["is_column"]]
        if is_path(X) and confounders is None:
            return X
        rows = new_rows(X, self._description, kept=named)
        if confounders is not None:
            given = named_columns(joined(confounders, X, "confounders"), "confounders")
            if not {name for name, _ in given} <= set(named):
                if len(given) != len(named):
                    raise ValueError(
                        f"confounders has {len(given)} columns, but the search was told of {named}"
                    )
                given = [(name, cells) for name, (_, cells) in zip(named, given, strict=True)]
            rows.columns = [(name, cells) for name, cells in rows.columns if name not in dict(given)]
            for name, cells in given:
                rows.add(name, cells)
        return rows.native()

    @staticmethod
    def _array(answer: tuple[bytearray, int, list[str]], kind: type = np.float64) -> NDArray[np.float64]:
        buffer, count, notes = answer
        for note in notes:
            warnings.warn(note, CausalRepWarning, stacklevel=3)
        values: NDArray[np.float64] = np.frombuffer(buffer, kind)
        return values.reshape(count, len(values) // count)
