"""Against the values and gradients that the engine's own tests hold it to."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import ROOT, patients

from causalrep import CausalRepClassifier
from causalrep.torch import BoxPrior, causal_rep_loss, ioss_penalty

REFERENCE = json.loads((ROOT / "crates/engine/tests/engine/reference.json").read_text())


def assert_matches(function, value, gradient):
    features = torch.tensor(REFERENCE["features"], requires_grad=True)
    found = function(features)
    found.backward()
    assert found.item() == pytest.approx(value, rel=1e-4)
    torch.testing.assert_close(features.grad, torch.tensor(gradient), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("case", REFERENCE["losses"])
def test_the_loss_and_its_gradient(case):
    confounders, outcomes, weights = (
        torch.tensor(REFERENCE[name]) for name in (case["confounders"], case["outcomes"], "weights")
    )
    options = {"form": case["form"], "ridge": REFERENCE["ridge"], "positivity": REFERENCE["positivity"]}
    if (case["confounders"], case["outcomes"]) == ("discrete_c", "classes"):
        confounders, outcomes = confounders.argmax(1), outcomes.argmax(1)
    assert_matches(
        lambda features: causal_rep_loss(features, confounders, outcomes, weights[:, 0], **options),
        case["pns"] + case["positivity"],
        case["gradient"],
    )


def test_an_estimators_own_arrays_give_the_loss_of_their_tensors():
    X, y = patients(300)
    model = CausalRepClassifier(representation="linear").fit(X, y, confounders="ward")
    features, weights = torch.randn(300, 4), model.sample_weight_
    wards, codes = model.factors_["ward"], model.shortcuts_.assign(X)
    tensors = [torch.tensor(np.unique(own, return_inverse=True)[1]) for own in (wards, y)]
    expected = causal_rep_loss(features, *tensors, torch.tensor(weights))
    for confounders in (wards, model.factors_, list(wards), pd.DataFrame(model.factors_)):
        torch.testing.assert_close(causal_rep_loss(features, confounders, y, weights), expected)
    torch.testing.assert_close(
        causal_rep_loss(features, codes, y), causal_rep_loss(features, torch.tensor(codes[:, 0]), y)
    )
    torch.testing.assert_close(
        causal_rep_loss(features, codes[:, :0], y), causal_rep_loss(features, torch.zeros(300), y)
    )


def test_the_penalty_and_its_gradient():
    case = REFERENCE["ioss"]
    assert_matches(
        lambda means: ioss_penalty(means, torch.tensor(case["probes"]), case["trim"]),
        case["penalty"],
        case["gradient"],
    )


def test_the_box_prior_learns_the_entropy_of_a_tilted_square():
    torch.manual_seed(0)
    side = torch.linspace(-1, 1, 401)
    grid = torch.cartesian_prod(side, side)
    chances = (-((grid[:, 0] - grid[:, 1]) ** 2) / 0.32).softmax(0)
    entropy = -(chances * chances.log()).sum() + 2 * (3**0.5 * (side[1] - side[0])).log()
    draws = grid[chances.multinomial(4000, replacement=True)] * 3**0.5
    prior = BoxPrior(2)
    optimiser, flat = torch.optim.Adam(prior.parameters(), 0.003), prior(draws).item()
    for _ in range(400):
        optimiser.zero_grad()
        prior(draws).backward()
        optimiser.step()
    # Each soft edge costs a little that a sharp one would not.
    found = torch.stack([prior(draws) for _ in range(50)]).mean().item()
    assert entropy < found < entropy + 0.1 < flat - 0.3


def test_mistakes_are_named():
    features, labels = torch.randn(8, 2), torch.arange(8) % 2
    with pytest.raises(ValueError, match="confounders has 7 rows"):
        causal_rep_loss(features, labels[1:], labels)
    with pytest.raises(ValueError, match="needs classes"):
        causal_rep_loss(features, labels, features[:, 0], form="softmax")
    with pytest.raises(ValueError, match="rows, 3"):
        BoxPrior(3)(features)
    with pytest.raises(ValueError, match="trim"):
        ioss_penalty(features, trim=0.5)
