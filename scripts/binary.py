"""Find the `train` binary for the measuring scripts."""

import argparse
import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--train", type=Path, help="a built `train` binary (default: build this checkout)")


def build() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    built = [Path(path) for line in output.splitlines() if (path := json.loads(line).get("executable"))]
    return next(path for path in built if path.stem == "train")
