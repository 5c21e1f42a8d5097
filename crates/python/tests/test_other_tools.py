"""What TensorBoard, editors and terminals are given."""

import json
import os
import pty
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import jsonschema
import pytest
from conftest import ROOT, SCRIPTS
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

TOY = "train --config toy_linear.toml --out run --set training.check_every=10 --set training.patience=10000"


def watcher():
    return EventAccumulator("run", {"scalars": 0}).Reload()


def assert_curves_are_the_log(events):
    expected = {}
    for line in map(json.loads, Path("run/log.jsonl").read_text().splitlines()):
        if "stage" in line:
            for name, value in (
                line["terms"] | {key: line[key] for key in ("validation", "step_seconds")}
            ).items():
                expected.setdefault(f"{line['stage']}/{name}", []).append(
                    (line["step"], pytest.approx(value, 1e-6))
                )
    found = {
        tag: [(event.step, event.value) for event in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }
    assert found == expected and "causal-rep/pns" in found


def test_tensorboard_reads_the_curves_of_the_log(command):
    command(f"{TOY} --set representation.kind=mlp --set training.steps=50")
    assert_curves_are_the_log(watcher())


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_resumed_run_has_each_point_once(command, stop, code):
    line, log = f"{TOY} --set representation.kind=mlp --set training.steps=1500", Path("run/log.jsonl")
    with subprocess.Popen([SCRIPTS / "train", *line.split()[1:]]) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size > 1000):
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode == code
    left_open = watcher()
    command(f"{line} --resume")
    assert_curves_are_the_log(watcher())
    assert_curves_are_the_log(left_open.Reload())


def test_the_schema_takes_every_config_and_refuses_mistakes(command):
    schema = json.loads(command("causalrep schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    built_in = [path for path in ROOT.glob("configs/*.toml") if path.name != "Cargo.toml"]
    assert len(built_in) > 10
    command(f"{TOY} --set training.steps=5")
    for path in [*built_in, Path("run/config.toml")]:
        validator.validate(tomllib.loads(path.read_text()))
    for mistake in [
        "sed = 1",
        "training.steps = 'many'",
        "pinpointer.kind = ['pca']",
        "data.held = 1",
        "pinpointer.keep = [1]",
        "seed = -1",
    ]:
        assert not validator.is_valid(tomllib.loads(mistake)), mistake
    assert schema["definitions"]["Training"]["properties"]["batch_size"]["default"] == 128


def on_a_terminal(line, **variables):
    program, *arguments = line.split()
    (ours, theirs), shown = pty.openpty(), b""
    environment = {"TERM": "xterm", "HOME": os.getcwd()} | variables
    with subprocess.Popen([SCRIPTS / program, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        # The end of a terminal's output is an error on Linux.
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(
    ("line", "colour"),
    [
        ("causalrep nonsense", "\x1b[31m"),
        ("train --config toy_linear.toml --set training.steps=50", "\x1b[36m"),
    ],
)
def test_colour_needs_a_terminal_and_no_color_unset(command, line, colour):
    assert colour in on_a_terminal(line)
    assert "\x1b[3" not in on_a_terminal(line, NO_COLOR="1")
    piped = command(line, code=2 if "nonsense" in line else 0)
    assert "\x1b" not in piped.stdout + piped.stderr and len(piped.stderr.splitlines()) < 8
