"""The CAUSAL-REP loss, the IOSS penalty and the box prior, for a PyTorch model of your own. `torch` is optional."""

import math

import torch
from torch import Tensor

__all__ = ["BoxPrior", "causal_rep_loss", "ioss_penalty"]

# As in the engine: these keep a constant feature, one-hot columns and an R² of 1 from dividing by zero.
_VARIANCE_FLOOR = 1e-8
_RANK_FLOOR = 1e-4
_UNEXPLAINED_FLOOR = 1e-4
_EPSILON = 1e-12
_EDGE = 0.04
_DRAWS = 256
_PACE = 15.0
_FORMS = ("partial-r2", "eq67", "eq21")


def causal_rep_loss(
    features: Tensor,
    confounders: Tensor,
    outcomes: Tensor,
    weights: Tensor | None = None,
    *,
    form: str = "partial-r2",
    ridge: float = 1.0,
    positivity: float = 1.0,
) -> Tensor:
    """Low when the features of a batch predict its outcomes beyond the confounders, and do not repeat those.

    Parameters
    ----------
    features : tensor of shape (rows, features)
        The only argument that gets a gradient.
    confounders, outcomes : tensors of shape (rows,) or (rows, columns)
        One axis of integers or booleans is read as categories, and anything else as numbers.
    weights : tensor of shape (rows,), optional
        How much each row counts, such as a fitted estimator's `sample_weight_`.
    form, ridge, positivity
        As the keys of `[objective]`, but without the form "softmax".
    """
    if form not in _FORMS:
        raise ValueError(f"form must be one of {', '.join(_FORMS)}, not {form!r}")
    if features.ndim != 2:
        raise ValueError(f"features must have a row for each example, not the shape {tuple(features.shape)}")
    # Half precision cannot solve the small systems.
    features = features.to(torch.promote_types(features.dtype, torch.float32))
    given = torch.ones(len(features), 1) if weights is None else weights.reshape(-1, 1)
    shares = _columns(given, features, "weights")
    shares = shares / shares.sum()

    def centred(x: Tensor) -> Tensor:
        """Scaled so that a weighted covariance is a plain product."""
        return (x - shares.T @ x) * shares.clamp_min(0).sqrt()

    with torch.autocast(features.device.type, enabled=False):
        f = centred(features)
        f = f / (f.square().sum(0) + _VARIANCE_FLOOR).sqrt()
        basis = _orthonormal(centred(_columns(confounders, features, "confounders")))
        y = centred(_columns(outcomes, features, "outcomes"))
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
        else:
            through_c = f_on_c @ beta
            cross = (through_c * (y_on_c - through_c)).sum() if form == "eq21" else 0.0
            score = (0.5 * beta.square().sum() + cross) / variance
        return -score - positivity * _log_unexplained(f_on_c.square().sum(0)).mean()


def ioss_penalty(means: Tensor, probes: int | Tensor = 10_000, trim: float = 0.01) -> Tensor:
    """The paper's penalty on dependent support: how far a point of the batch's box can be from its nearest row.

    Parameters
    ----------
    means : tensor of shape (rows, latents)
        The posterior means. Each latent is scaled to its range.
    probes : int or tensor of shape (probes, latents)
        How many points to draw, or their uniform draws.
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

        Less the posterior's entropy, it takes the place of the KL term.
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


def _columns(values: Tensor, like: Tensor, name: str) -> Tensor:
    if len(values) != len(like):
        raise ValueError(f"{name} has {len(values)} rows, and features has {len(like)}")
    if values.ndim == 1 and not values.is_floating_point():
        values = values[:, None] == values.unique()
    return values.detach().to(like).reshape(len(like), -1)


def _orthonormal(columns: Tensor) -> Tensor:
    """Columns that span these. One that the others all but repeat becomes zero."""
    lengths = columns.norm(dim=0)
    unit = columns * torch.where(lengths > _RANK_FLOOR, 1 / lengths, 0)
    variances, axes = torch.linalg.eigh(unit.T @ unit)
    basis: Tensor = unit @ axes * torch.where(variances > _RANK_FLOOR, variances.rsqrt(), 0)
    return basis


def _log_unexplained(share: Tensor) -> Tensor:
    return (1 + _UNEXPLAINED_FLOOR - share).log()
