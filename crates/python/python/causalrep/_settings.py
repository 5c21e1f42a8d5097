"""From keyword arguments to the keys of a config."""

import json
import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

Config = Mapping[str, Any]
RandomState = int | np.random.RandomState | None
MOST_THREADS = 4096


def flattened(config: Config | None, prefix: str = "") -> dict[str, Any]:
    """Dotted keys, whether `config` has those or nested sections. None leaves a key at its default."""
    if config is None:
        return {}
    if not isinstance(config, Mapping):
        raise TypeError(f"config must be a dict such as {{'training.steps': 500}}, not {config!r}")
    keys: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            keys |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            keys[f"{prefix}{key}"] = value
    return keys


def assignments(keys: Config) -> list[str]:
    # JSON's strings, numbers and lists are TOML's too.
    return [f"{key}={json.dumps(value, ensure_ascii=False, default=_plain)}" for key, value in keys.items()]


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a setting must be a number, a string or a list of them, not {value!r}")


def seed(random_state: RandomState) -> int:
    """A whole number is the seed itself, as on the command line."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**63:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def thread_count(threads: int | None) -> int:
    """0 stands for every core."""
    if threads is None:
        return 0
    if not isinstance(threads, Integral) or not 1 <= threads <= MOST_THREADS:
        raise ValueError(f"threads must be from 1 to {MOST_THREADS}, or None for every core, not {threads!r}")
    return int(threads)
