"""Runs the product over seeds, on every core, and remembers what one build has already measured."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from joblib import Memory, Parallel, delayed

Metrics = dict[str, Any]
Result = TypeVar("Result")
# A config, and its changes.
Run = tuple[str, list[str]]
TUNING_SEED = 100


@dataclass(frozen=True)
class Bench:
    train: Path
    data: Path
    celeba: Path
    tasks: Path
    # Belongs to this build of `train`, so that no figure of another gets into a table.
    folder: Path
    # Validation rows take the place of test rows, under other seeds.
    is_tuning: bool
    settings: tuple[str, ...]
    most_seeds: int

    def seeds(self, count: int = 5) -> range:
        first = TUNING_SEED if self.is_tuning else 0
        return range(first, first + min(count, self.most_seeds))

    def once(self, work: Callable[..., Result], *arguments: object) -> Result:
        """`work(self, *arguments)`, or what that gave before."""
        result: Result = Memory(self.folder, verbose=0).cache(work)(self, *arguments)
        return result

    def each(self, work: Callable[..., Result], calls: Iterable[Sequence[object]]) -> list[Result]:
        return list(Parallel(n_jobs=-1, batch_size=1)(delayed(self.once)(work, *call) for call in calls))

    def runs(self, runs: Sequence[Run], seeds: range | None = None) -> list[list[Metrics]]:
        """For each run, the metrics of every seed."""
        seeds = seeds or self.seeds()
        done = self.each(_trained, [(*run, seed) for run in runs for seed in seeds])
        return [done[start : start + len(seeds)] for start in range(0, len(done), len(seeds))]

    def each_in_folder(self, work: Callable[..., Result], seeds: range, *arguments: object) -> list[Result]:
        """`work(self, folder, seed, *arguments)` for each seed, in an empty folder."""
        return self.each(_in_folder, [(work, seed, *arguments) for seed in seeds])

    def train_in(self, folder: Path, seed: int) -> Metrics:
        """Trains the folder's `config.toml` into `run`."""
        self.causalrep(folder, "train", "--config", "config.toml", "--seed", seed, "--out", "run")
        return _metrics_in(folder)

    def causalrep(self, folder: Path, *words: object) -> str:
        return output_of([self.train.with_name("causalrep"), *words, "--backend", "cpu"], folder)


def output_of(command: Sequence[object], folder: Path | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def _in_folder(bench: Bench, work: Callable[..., Result], *arguments: object) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        return work(bench, Path(folder), *arguments)


def _metrics_in(folder: Path) -> Metrics:
    metrics: Metrics = json.loads((folder / "run/metrics.json").read_text(encoding="utf-8"))
    return metrics


def _trained(bench: Bench, config: str, changes: list[str], seed: int) -> Metrics:
    """The run's metrics, with the processor time of the whole command on one thread as `seconds`."""
    options = [word for change in [*changes, *bench.settings] for word in ("--set", change)]
    options += ["--config", config, "--backend", "cpu", "--seed", str(seed), "--out", "run"]
    with tempfile.TemporaryDirectory() as folder:
        before = os.times()
        output_of(["env", "RAYON_NUM_THREADS=1", bench.train, *options], Path(folder))
        after = os.times()
        metrics = _metrics_in(Path(folder))
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return metrics | {"seconds": seconds}


def methods(*names: str) -> str:
    return f"methods={json.dumps(names)}"


def data_in(folder: Path) -> str:
    return f"data.dir={json.dumps(str(folder))}"


def figures(runs: list[Metrics], method: str, figure: str) -> list[float]:
    """`figure` is a split, or `worst` for each run's worst, and a measure."""
    split, measure = figure.split()
    return [
        min(scores[measure] for name, scores in run["methods"][method].items() if split in (name, "worst"))
        for run in runs
    ]
