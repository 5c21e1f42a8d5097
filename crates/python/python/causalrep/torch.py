"""The CAUSAL-REP loss, the erasure, the IOSS penalty and the box prior, for a PyTorch model of your own. `torch` is optional."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

if TYPE_CHECKING:
    from ._shortcuts import Shortcuts

__all__ = ["BoxPrior", "Erasure", "causal_rep_loss", "ioss_penalty"]

# As in the engine: these keep a constant feature, one-hot columns and an R² of 1 from dividing by zero.
_VARIANCE_FLOOR = 1e-8
_RANK_FLOOR = 1e-4
_UNEXPLAINED_FLOOR = 1e-4
_EPSILON = 1e-12
_EDGE = 0.04
_DRAWS = 256
_PACE = 15.0
_CONFOUNDER_RIDGE = 1e-3
_MOST_ITERATIONS = 200
_FORMS = ("partial-r2", "eq67", "eq21", "softmax")


def causal_rep_loss(
    features: Tensor,
    confounders: Any,
    outcomes: Any,
    weights: Any = None,
    *,
    form: str = "partial-r2",
    ridge: float = 1.0,
    positivity: float = 1.0,
) -> Tensor:
    """The CAUSAL-REP loss of a batch.

    It is low when the features predict the outcomes beyond what the confounders do, and do not repeat the confounders.

    Parameters
    ----------
    features : tensor of shape (rows, features)
        The only argument that gets a gradient.
    confounders, outcomes : tensors, arrays, series or lists, of shape (rows,) or (rows, columns)
        Such as `Shortcuts.assign(X)`, or an estimator's `factors_` or one of them. Text, booleans and integers are read as
        categories, but a tensor with two axes always holds numbers.
    weights : tensor or array of shape (rows,), optional
        How much each row counts, such as `Shortcuts.weights(X, y)` or an estimator's `sample_weight_`.
    form, ridge, positivity
        As the keys of `[objective]`. The form "softmax" needs classes.
    """
    if form not in _FORMS:
        raise ValueError(f"form must be one of {', '.join(_FORMS)}, not {form!r}")
    if features.ndim != 2:
        raise ValueError(f"features must have a row for each example, not the shape {tuple(features.shape)}")
    # Half precision cannot solve the small systems.
    features = features.to(torch.promote_types(features.dtype, torch.float32))
    given = torch.ones(len(features)) if weights is None else weights
    given = (given if isinstance(given, Tensor) else torch.tensor(np.asarray(given, np.float64))).reshape(
        -1, 1
    )
    shares = _columns(given, features, "weights")
    shares = shares / shares.sum()

    def centred(x: Tensor) -> Tensor:
        """Scaled so that a weighted covariance is a plain product."""
        return (x - shares.T @ x) * shares.clamp_min(0).sqrt()

    with torch.autocast(features.device.type, enabled=False):
        spread = (centred(features).square().sum(0) + _VARIANCE_FLOOR).sqrt()
        f = centred(features) / spread
        confounders, outcomes = (
            _columns(confounders, features, "confounders"),
            _columns(outcomes, features, "outcomes"),
        )
        basis = _orthonormal(centred(confounders))
        y = centred(outcomes)
        f_on_c = basis.T @ f
        y_on_c = basis.T @ y
        f = f - basis @ f_on_c
        y = y - basis @ y_on_c
        covariance = f.T @ y
        variance = y.square().sum() + _VARIANCE_FLOOR
        identity = torch.eye(f.shape[1], dtype=f.dtype, device=f.device)
        beta = torch.linalg.solve(f.T @ f + ridge * identity, covariance)
        if form == "partial-r2":
            score = -0.5 * _log_unexplained((beta * covariance).sum() / variance)
        elif form == "softmax":
            score = _softmax_gain(
                (features - shares.T @ features) / spread, confounders, outcomes, shares, ridge
            )
        else:
            through_c = f_on_c @ beta
            cross = (through_c * (y_on_c - through_c)).sum() if form == "eq21" else 0.0
            score = (0.5 * beta.square().sum() + cross) / variance
        return -score - positivity * _log_unexplained(f_on_c.square().sum(0)).mean()


class Erasure(torch.nn.Module):
    """`Shortcuts.erase` as a layer, for the last axis of its input. It has nothing to train.

    It suits the embeddings that were searched. A network that is being fine-tuned can move a shortcut to other directions.
    """

    centre: Tensor
    read: Tensor
    write: Tensor

    def __init__(self, shortcuts: "Shortcuts") -> None:
        super().__init__()
        for name, values in zip(("centre", "read", "write"), shortcuts.erasure, strict=True):
            self.register_buffer(name, torch.tensor(values))

    def forward(self, embeddings: Tensor) -> Tensor:
        """The embeddings with the shortcuts' directions projected out, in the same shape."""
        if embeddings.shape[-1] != len(self.centre):
            raise ValueError(
                f"the input has {embeddings.shape[-1]} columns, but the shortcuts were found among {len(self.centre)}"
            )
        centre, read, write = (own.to(embeddings.dtype) for own in (self.centre, self.read, self.write))
        erased: Tensor = embeddings - (embeddings - centre) @ read @ write
        return erased


def ioss_penalty(means: Tensor, probes: int | Tensor = 10_000, trim: float = 0.01) -> Tensor:
    """The paper's penalty on dependent support: how far a point of the batch's box can be from its nearest row.

    Parameters
    ----------
    means : tensor of shape (rows, latents)
        The posterior means. Each latent is scaled to its range.
    probes : int or tensor of shape (probes, latents)
        How many points to draw in the box, or the points themselves as uniform draws from 0 to 1.
    trim : float
        The share that is left out at each end of each latent, and among the largest distances.
    """
    if means.ndim != 2 or not 0 <= trim < 0.5:
        raise ValueError(
            f"give a matrix and a trim from 0 to 0.49, not the shape {tuple(means.shape)} and {trim}"
        )
    rows, latents = means.shape
    draws = (torch.rand(probes, latents) if isinstance(probes, int) else probes).to(means)
    ordered = means.sort(0).values
    edge = min(math.ceil(trim * rows), (rows - 1) // 2)
    placed = ordered[edge] + (ordered[-1 - edge] - ordered[edge]) * draws
    ranges = ordered[-1] - ordered[0] + _EPSILON
    with torch.no_grad():
        distances, nearest = torch.cdist(placed / ranges, means / ranges).min(1)
        probe = distances.argsort(descending=True)[int(trim * len(draws))]
    return (((placed[probe] - means[nearest[probe]]) / ranges).square().sum() + _EPSILON).sqrt()


class BoxPrior(torch.nn.Module):
    """A density for a VAE's code that lets the latents be correlated, but not their support.

    It is uniform on ±√3 with soft edges, times a Gaussian tilt. Give its parameters to the networks' optimiser.
    """

    def __init__(self, latents: int) -> None:
        super().__init__()
        # Held small, so that the networks' learning rate suits them.
        self.root = torch.nn.Parameter(torch.eye(latents) * 0.1 / _PACE)
        self.shift = torch.nn.Parameter(torch.zeros(latents) / _PACE)

    def forward(self, draws: Tensor) -> Tensor:
        """The mean of -log p(z) over `draws` from the posterior, of shape (rows, latents).

        Subtract the posterior's entropy from it to get the term that replaces a VAE's KL divergence.
        """
        latents = len(self.shift)
        if draws.ndim != 2 or draws.shape[1] != latents:
            raise ValueError(f"draws must have the shape (rows, {latents}), not {tuple(draws.shape)}")
        code = draws / math.sqrt(3)
        inside = torch.nn.functional.logsigmoid((1 + torch.cat([code, -code], 1)) / _EDGE).sum(1).mean()
        flat, noise = torch.rand(2, _DRAWS, latents).to(code)
        both = torch.cat([code, 2 * flat - 1 + _EDGE * noise.logit(1e-6)]) * _PACE
        tilts = both @ self.shift - 0.5 * (both @ self.root).square().sum(1)
        # The rows count as one more draw. Otherwise the tilt would run off to where no draw has fallen.
        gaps = torch.nn.functional.pad(tilts[len(code) :] - tilts[: len(code)].mean(), (0, 1))
        return gaps.logsumexp(0) - math.log(_DRAWS + 1) - inside + latents * math.log(2 * math.sqrt(3))


def _columns(values: Any, like: Tensor, name: str) -> Tensor:
    if not isinstance(values, Tensor):
        parts = (
            [own for _, own in values.items()]
            if isinstance(values, Mapping) or hasattr(values, "columns")
            else [values]
        )
        arrays = [np.asarray(part) for part in parts]
        columns = [own for array in arrays for own in (array.T if array.ndim == 2 else [array])]
        coded = [_columns(_coded(own), like, name) for own in columns]
        # Where nothing was found, a constant stands in.
        return torch.cat(coded, 1) if coded else like.new_zeros(len(like), 1)
    if len(values) != len(like):
        raise ValueError(f"{name} has {len(values)} rows, and features has {len(like)}")
    if values.ndim == 1 and not values.is_floating_point():
        values = values[:, None] == values.unique()
    found: Tensor = values.detach().to(like).reshape(len(like), -1)
    return found


def _coded(column: Any) -> Tensor:
    """Numbers as they are, with their mean for a gap; and anything else as the place of its value."""
    if column.dtype.kind == "f":
        numbers = torch.tensor(column)
        return numbers.where(~numbers.isnan(), numbers.nanmean().nan_to_num())
    return torch.tensor(np.unique(column.astype(str), return_inverse=True)[1])


def _softmax_gain(
    features: Tensor, confounders: Tensor, classes: Tensor, shares: Tensor, ridge: float
) -> Tensor:
    """Fits a softmax with the `features` held fixed. Then gives the log-likelihood that they add under it."""
    if not ((classes == 0) | (classes == 1)).all() or not (classes.sum(1) == 1).all():
        raise ValueError(
            'the form "softmax" needs classes as its outcomes; give integers, text or one-hot rows'
        )
    others = torch.cat([confounders, torch.ones_like(shares)], 1)
    inputs = torch.cat([features.detach(), others], 1)
    ridges = torch.tensor([ridge] * features.shape[1] + [_CONFOUNDER_RIDGE] * others.shape[1])

    def surprise(logits: Tensor) -> Tensor:
        return -(shares * classes).to(logits).mul(logits.log_softmax(1)).sum()

    # In full precision, which some accelerators lack.
    fixed, fitted = (
        inputs.cpu().double(),
        torch.zeros(inputs.shape[1], classes.shape[1], dtype=torch.float64, requires_grad=True),
    )
    search = torch.optim.LBFGS(
        [fitted], max_iter=_MOST_ITERATIONS, tolerance_change=1e-14, line_search_fn="strong_wolfe"
    )

    def objective() -> Tensor:
        search.zero_grad()
        value = surprise(fixed @ fitted) + 0.5 * (ridges[:, None] * fitted.square()).sum()
        value.backward()
        return value

    search.step(objective)
    own, rest = fitted.detach().to(inputs).split([features.shape[1], others.shape[1]])
    return surprise(others @ rest) - surprise(features @ own + others @ rest)


def _orthonormal(columns: Tensor) -> Tensor:
    """Columns that span these. One that the others all but repeat becomes zero."""
    lengths = columns.norm(dim=0)
    unit = columns * torch.where(lengths > _RANK_FLOOR, 1 / lengths, 0)
    variances, axes = torch.linalg.eigh(unit.T @ unit)
    basis: Tensor = unit @ axes * torch.where(variances > _RANK_FLOOR, variances.rsqrt(), 0)
    return basis


def _log_unexplained(share: Tensor) -> Tensor:
    return (1 + _UNEXPLAINED_FLOOR - share).log()
