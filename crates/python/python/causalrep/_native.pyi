import os
from collections.abc import Sequence
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Path: TypeAlias = str | os.PathLike[str]
_Report: TypeAlias = tuple[str, str, str]
_Column: TypeAlias = NDArray[Any] | tuple[str, list[str]] | tuple[NDArray[Any], NDArray[Any]]
_Dense: TypeAlias = tuple[list[int], bool, NDArray[Any]]
_Sparse: TypeAlias = tuple[int, NDArray[Any], NDArray[Any], NDArray[Any]]

__all__ = ["VERSION", "Code", "Model", "Rows", "audit", "command", "train"]
VERSION: str

@final
class Rows:
    def __new__(
        cls,
        rows: int,
        columns: Sequence[tuple[str, _Column]],
        array: _Dense | _Sparse | None,
        classes: list[str],
    ) -> Rows: ...

@final
class Model:
    def __new__(cls, run: _Path, on_cpu: bool) -> Model: ...
    @property
    def description(self) -> str: ...
    @property
    def summary(self) -> str: ...
    def apply(self, rows: Rows | _Path, predicts: bool, threads: int) -> tuple[bytearray, list[str]]: ...
    def export(self, path: _Path, overwrite: bool) -> None: ...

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

def train(settings: list[str], rows: Rows, out: _Path, threads: int) -> None: ...
def audit(
    settings: list[str],
    rows: Rows,
    subject: tuple[_Path | None, list[str] | None, tuple[list[str], NDArray[Any]] | None, Rows | None],
    options: dict[str, Any],
    rows_file: _Path,
    threads: int,
) -> _Report: ...
def command(arguments: list[str], program: _Path | None) -> int: ...
