"""The `causalrep` and `train` commands."""

import os
import signal
import sys

from . import _native


def causalrep() -> int:
    return _run(os.path.abspath(sys.argv[0]))


def train() -> int:
    return _run(None)


def _run(program: str | None) -> int:
    # Python's handler would hold Ctrl-C back until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv, program)
