import os
from collections.abc import Sequence
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Path: TypeAlias = str | os.PathLike[str]
_Report: TypeAlias = tuple[str, str, str]
_Column: TypeAlias = NDArray[Any] | tuple[str, list[str]] | tuple[NDArray[Any], NDArray[Any]]
_Dense: TypeAlias = tuple[list[int], bool, NDArray[Any]]
_Sparse: TypeAlias = tuple[int, NDArray[Any], NDArray[Any], NDArray[Any]]

_Answer: TypeAlias = tuple[bytearray, int, list[str]]

__all__ = [
    "VERSION",
    "Code",
    "Model",
    "Rows",
    "Shortcuts",
    "audit",
    "command",
    "compare",
    "dataset",
    "pictures",
    "search",
    "train",
]
VERSION: str

@final
class Rows:
    def __new__(
        cls,
        rows: int,
        columns: Sequence[tuple[str, _Column]],
        array: _Dense | _Sparse | None,
        classes: list[str],
        names: list[str],
    ) -> Rows: ...

@final
class Model:
    def __new__(cls, run: _Path, on_cpu: bool) -> Model: ...
    @property
    def description(self) -> str: ...
    @property
    def summary(self) -> str: ...
    def apply(self, rows: Rows | _Path, predicts: bool, threads: int) -> tuple[bytearray, list[str]]: ...
    def decode(self, codes: NDArray[Any], threads: int) -> tuple[bytearray, str]: ...
    def export(self, path: _Path, overwrite: bool, with_encoder: bool) -> None: ...

@final
class Shortcuts:
    def __new__(cls, path: _Path) -> Shortcuts: ...
    @property
    def description(self) -> str: ...
    def assign(self, rows: Rows | _Path) -> _Answer: ...
    def offsets(self, rows: Rows | _Path) -> _Answer: ...
    def embed(self, rows: Rows | _Path) -> _Answer: ...
    def weights(self, rows: Rows | _Path, labels: NDArray[Any]) -> _Answer: ...
    def erasure(self) -> list[bytearray]: ...

@final
class Code:
    def __new__(
        cls,
        names: list[str],
        array: NDArray[Any],
        seed: int,
        budget: float,
        min_spread: float | None,
        categorical: list[str],
    ) -> Code: ...
    def score(self, factors: Rows | None) -> _Report: ...
    def ioss(self) -> tuple[float, float]: ...
    def against(self, score: str, factors: Rows) -> float: ...

def train(settings: list[str], rows: Rows | _Path, out: _Path, threads: int) -> None: ...
def search(settings: list[str], rows: Rows | _Path, out: _Path, threads: int) -> list[str]: ...
def pictures(folder: _Path) -> list[str]: ...
def dataset(config: _Path, settings: list[str]) -> tuple[str, list[tuple[str, list[bytearray]]]]: ...
def compare(
    config: _Path, settings: list[str], predictions: list[tuple[str, str, NDArray[Any]]], out: _Path
) -> str: ...
def audit(
    settings: list[str],
    rows: Rows,
    subject: tuple[_Path | None, list[str] | None, tuple[list[str], NDArray[Any]] | None, Rows | None],
    options: dict[str, Any],
    rows_file: _Path,
    threads: int,
) -> _Report: ...
def command(arguments: list[str], program: _Path | None) -> int: ...
