"""Against the values and gradients that the engine's own tests hold it to."""

import json

import pytest
import torch
from conftest import ROOT

from causalrep.torch import causal_rep_loss, ioss_penalty

REFERENCE = json.loads((ROOT / "crates/engine/tests/engine/reference.json").read_text())


def assert_matches(function, value, gradient):
    features = torch.tensor(REFERENCE["features"], requires_grad=True)
    found = function(features)
    found.backward()
    assert found.item() == pytest.approx(value, rel=1e-4)
    torch.testing.assert_close(features.grad, torch.tensor(gradient), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("case", [case for case in REFERENCE["losses"] if case["form"] != "softmax"])
def test_the_loss_and_its_gradient(case):
    confounders, outcomes, weights = (
        torch.tensor(REFERENCE[name]) for name in (case["confounders"], case["outcomes"], "weights")
    )
    options = {"form": case["form"], "ridge": REFERENCE["ridge"], "positivity": REFERENCE["positivity"]}
    if case["outcomes"] == "classes":
        confounders, outcomes = confounders.argmax(1), outcomes.argmax(1)
    assert_matches(
        lambda features: causal_rep_loss(features, confounders, outcomes, weights[:, 0], **options),
        case["pns"] + case["positivity"],
        case["gradient"],
    )


def test_the_penalty_and_its_gradient():
    case = REFERENCE["ioss"]
    assert_matches(
        lambda means: ioss_penalty(means, torch.tensor(case["probes"]), case["trim"]),
        case["penalty"],
        case["gradient"],
    )


def test_mistakes_are_named():
    features, labels = torch.randn(8, 2), torch.arange(8) % 2
    with pytest.raises(ValueError, match="confounders has 7 rows"):
        causal_rep_loss(features, labels[1:], labels)
    with pytest.raises(ValueError, match="softmax"):
        causal_rep_loss(features, labels, labels, form="softmax")
    with pytest.raises(ValueError, match="trim"):
        ioss_penalty(features, trim=0.5)
