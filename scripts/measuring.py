"""Run `train` over seeds and summarise, for the scripts that measure accuracy."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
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
    if not (run / "metrics.json").exists():
        options = ["--config", config, "--backend", "cpu", "--seed", str(seed), "--out", str(run)]
        options += [word for setting in settings for word in ("--set", setting)]
        one_thread = os.environ | {"RAYON_NUM_THREADS": "1"}
        done = subprocess.run(
            [train.resolve(), *options], capture_output=True, text=True, env=one_thread, check=False
        )
        if done.returncode:
            sys.exit(f"{run.name} failed:\n{done.stderr}")
    metrics: Metrics = json.loads((run / "metrics.json").read_text())
    return metrics


def measure_all(
    args: argparse.Namespace, scratch: Path, tasks: dict[str, tuple[str, list[str]]]
) -> Iterator[tuple[str, list[Metrics]]]:
    """Each task, given as a config and its changes, with the metrics of every seed."""
    train, first = args.train or binary.build(), TUNING_SEED if args.tune else 0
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


def mean_and_sd(values: list[float], decimals: int = 3) -> str:
    if len(values) < 2:
        return "".join(f"{value:.{decimals}f}" for value in values)
    return f"{statistics.mean(values):.{decimals}f} ± {statistics.stdev(values):.{decimals}f}"


def verdicts(runs: list[Metrics]) -> str:
    counts = Counter(run["verdict"]["status"] for run in runs)
    return ", ".join(f"{count} {status}" for status, count in counts.items())
