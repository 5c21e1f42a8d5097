"""A run directory held in memory, so that a fitted estimator depends on no file."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from shutil import rmtree
from typing import Any, Self

from . import _native
from ._files import StrPath, scratch
from ._report import Report
from ._row_table import RowTable, parsed
from ._sharing import without_paths, without_rows
from ._shortcuts import FILE, Shortcuts

PLAIN = "model-erm.safetensors"
NEEDED = ("config.toml", "metrics.json", "model.safetensors")
OPTIONAL = ("events.out.tfevents.causalrep", "log.jsonl", "report.html", "rows.csv", PLAIN, FILE)


class Run:
    def __init__(self, files: dict[str, bytes], on_cpu: bool) -> None:
        self.files, self.on_cpu = files, on_cpu

    @classmethod
    def read(cls, folder: Path, on_cpu: bool) -> Self:
        if missing := [name for name in NEEDED if not (folder / name).is_file()]:
            raise FileNotFoundError(f"{folder} has no {missing[0]}; give the folder of a finished run")
        names = [*NEEDED, *(name for name in OPTIONAL if (folder / name).is_file())]
        run = cls({name: (folder / name).read_bytes() for name in names}, on_cpu)
        # Opened here, so that an error names the user's folder.
        run.model = _native.Model(folder, on_cpu)
        return run

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes], bool]]:
        # Pickles hold only the versioned files, and name this class: keep it here, with these arguments.
        return type(self), (without_rows(without_paths(self.files)), self.on_cpu)

    def __deepcopy__(self, memo: object) -> Self:
        # It never changes, and a copy made as a pickle is would lose its rows.
        return self

    @cached_property
    def model(self) -> _native.Model:
        with self.on_disk() as folder:
            return _native.Model(folder, self.on_cpu)

    @cached_property
    def description(self) -> dict[str, Any]:
        return dict(json.loads(self.model.description))

    @cached_property
    def report(self) -> Report:
        page = self.files.get("report.html", b"").decode()
        return Report(self.files["metrics.json"].decode(), self.model.summary, page)

    @cached_property
    def rows(self) -> RowTable:
        if "rows.csv" not in self.files:
            raise AttributeError("this run was stored without its rows.csv; fit it again")
        return parsed(self.files["rows.csv"])

    @cached_property
    def shortcuts(self) -> Shortcuts:
        if FILE not in self.files:
            raise AttributeError("this run was stored without its shortcuts; fit it again")
        return Shortcuts(self.files[FILE])

    @property
    def is_plain(self) -> bool:
        return self.files["model.safetensors"] == self.files.get(PLAIN)

    def plain(self) -> Self:
        """The same, with the plain model as its own."""
        if PLAIN not in self.files:
            raise AttributeError(
                'this run kept no plain model; fit with config={"methods": ["causal-rep", "erm"]}'
            )
        files = {name: contents for name, contents in self.files.items() if name != "rows.csv"}
        return type(self)(files | {"model.safetensors": self.files[PLAIN]}, self.on_cpu)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with scratch() as folder:
            _write(self.files, folder)
            yield folder

    def save(self, path: StrPath, rows: bool) -> None:
        """The folder appears whole or not at all."""
        target = Path(path).resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise FileExistsError(
                f"{path} has files in it, and they were left as they are; name a new folder"
            )
        partial = target.with_name(f".causalrep-partial-{uuid.uuid4().hex}")
        partial.mkdir(parents=True)
        try:
            _write(without_paths(self.files if rows else without_rows(self.files)), partial, durably=True)
            if target.exists():
                target.rmdir()
            partial.rename(target)
        finally:
            rmtree(partial, ignore_errors=True)


def _write(files: dict[str, bytes], folder: Path, durably: bool = False) -> None:
    for name, contents in files.items():
        with open(folder / name, "wb") as file:
            file.write(contents)
            if durably:
                file.flush()
                os.fsync(file.fileno())
