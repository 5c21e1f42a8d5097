"""Paths, and folders that the engine works in."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


@contextmanager
def scratch() -> Iterator[Path]:
    # After Ctrl-C, the engine may still be writing there.
    with tempfile.TemporaryDirectory(prefix="causalrep-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
