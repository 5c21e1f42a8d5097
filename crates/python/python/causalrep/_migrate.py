"""Pickles of earlier releases. The run inside one is migrated by the engine, as any stored run is."""

import inspect
from typing import Any

FORMAT_KEY = "_format"
FORMAT = 2
# The last config format of the releases whose pickles have no format of their own.
EARLIER_CONFIG_FORMAT = 2
# The engine names the successor, or trains it if the config has an earlier format.
RETIRED_METHODS = ("support-vae",)


def stamped(state: dict[str, Any]) -> dict[str, Any]:
    return state | {FORMAT_KEY: FORMAT}


def upgraded(kind: type[object], stored: dict[str, Any]) -> dict[str, Any]:
    """Today's state of an estimator of this `kind`."""
    state = dict(stored)
    version = state.pop(FORMAT_KEY, 1)
    if version > FORMAT:
        raise ValueError(
            f"this pickle has format {version} and this release reads up to {FORMAT}; upgrade causalrep"
        )
    if version < FORMAT and (state.get("config") or state.get("method") in RETIRED_METHODS):
        state["config"] = {"format": EARLIER_CONFIG_FORMAT, **(state["config"] or {})}
    parameters = inspect.signature(kind).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters} | state
