"""Run `train` over seeds and summarise, for the scripts that measure accuracy."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

import binary

Metrics = dict[str, Any]
TUNING_SEED = 100


def parse_options(
    parser: argparse.ArgumentParser, tasks: list[str], seeds: int, least_seeds: int = 2
) -> argparse.Namespace:
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks, metavar="TASK")
    parser.add_argument("--seeds", type=int, default=seeds, help=f"at least {least_seeds}")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="applies to every task"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--keep", type=Path, help="keep the runs here, and reuse those already finished")
    binary.add_option(parser)
    args = parser.parse_args()
    if args.seeds < least_seeds:
        parser.error(f"--seeds must be at least {least_seeds}")
    return args


def path_setting(key: str, path: Path) -> str:
    return f"{key}={json.dumps(str(path))}"


def _measure(train: Path, run: Path, seed: int, config: str, settings: list[str]) -> Metrics:
    """The run's metrics, with the processor time of the whole command as `seconds`."""
    timing = run / "seconds.txt"
    if not timing.exists():
        options = ["--config", config, "--backend", "cpu", "--seed", str(seed), "--out", str(run)]
        options += [word for setting in settings for word in ("--set", setting)]
        one_thread = os.environ | {"RAYON_NUM_THREADS": "1"}
        command = [str(train.resolve()), *options]
        with subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True, env=one_thread) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{run.name} failed:\n{output}")
        timing.write_text(str(usage.ru_utime + usage.ru_stime))
    metrics: Metrics = json.loads((run / "metrics.json").read_text())
    return metrics | {"seconds": float(timing.read_text())}


def measure_all(
    args: argparse.Namespace, scratch: Path, tasks: dict[str, tuple[str, list[str]]]
) -> Iterator[tuple[str, list[Metrics]]]:
    """Each task, given as a config and its changes, with the metrics of every seed."""
    train, first = args.train or binary.build(), TUNING_SEED if args.tune else args.first_seed
    seeds, runs = range(first, first + args.seeds), args.keep or scratch
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        started = {
            task: [
                pool.submit(_measure, train, runs / f"{task}-seed{seed}", seed, config, changes + args.set)
                for seed in seeds
            ]
            for task, (config, changes) in tasks.items()
        }
        try:
            for task, futures in started.items():
                yield task, [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)


def mean_and_sd(values: Sequence[float], decimals: int = 3) -> str:
    if len(values) < 2:
        return "".join(f"{value:.{decimals}f}" for value in values)
    return f"{statistics.mean(values):.{decimals}f} ± {statistics.stdev(values):.{decimals}f}"


def figure_of(run: Metrics, method: str, figure: str) -> float:
    """`figure` is a split, or `worst`, and a measure."""
    split, measure = figure.split()
    splits = run["methods"][method].items()
    return float(min(scores[measure] for name, scores in splits if split in (name, "worst")))


def verdicts(runs: list[Metrics]) -> str:
    counts = Counter(run["verdict"]["status"] for run in runs)
    return ", ".join(f"{count} {status}" for status, count in counts.items())
