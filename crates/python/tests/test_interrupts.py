"""Other threads run while the engine works, and Ctrl-C ends the work."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time

import numpy as np
import pytest
from conftest import marked

import causalrep

ENDLESS = {"steps": 10_000_000, "config": {"training.patience": 100_000}}


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with Ctrl-C ignored, and endless training would then never end."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def interrupt_once(is_ready):
    """The signal comes from a Python thread, which can only run if the GIL is free."""

    def wait():
        while not is_ready():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()


def test_ctrl_c_stops_training_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (X, y, _), model = marked(500, 0.9), causalrep.CausalRepClassifier(**ENDLESS)
    interrupt_once(lambda: any(log.stat().st_size for log in tmp_path.glob("*/log.jsonl")))
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert not hasattr(model, "classes_") and not list(tmp_path.iterdir())
    assert model.set_params(steps=10).fit(X, y).predict(X).shape == y.shape


def test_ctrl_c_does_not_wait_for_a_search():
    Z, start = np.random.default_rng(0).random((20_000, 40)), time.monotonic()
    interrupt_once(lambda: time.monotonic() > start + 0.5)
    with pytest.raises(KeyboardInterrupt):
        causalrep.ioss(Z, budget=5)


def fit_once():
    causalrep.CausalRepClassifier(steps=10, backend="cpu").fit(*marked(200, 0.9)[:2])


def test_a_forked_process_can_fit_after_its_parent_has():
    fit_once()
    child = multiprocessing.get_context("fork").Process(target=fit_once, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
