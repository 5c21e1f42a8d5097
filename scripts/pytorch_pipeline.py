"""The default run, in PyTorch: what `scripts/benchmark` times `train` against.

It reads the resolved config of a run, and does the same work with fused Adam and channels-last
convolutions: VAE, pinpointing, CAUSAL-REP, both baselines and the evaluation. It covers two
classes and the default choices, and draws no report.
"""

import argparse
import copy
import json
import tomllib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import idx

Section = dict[str, Any]
EMBEDDED = Path(__file__).parent.parent / "datasets/mnist-3-8"
SAMPLE = 4096
SIDE = 14


def colored(data: Section, half: str, agreements: list[float]) -> tuple[list[Tensor], Tensor]:
    """The images at each agreement, channels last, and their noisy labels."""
    digits = idx.read(Path(data.get("dir", EMBEDDED)), half)
    pixels = torch.frombuffer(bytearray(b"".join(digits.images)), dtype=torch.uint8)
    pixels = pixels.to(torch.get_default_device())
    first, second = (torch.isin(torch.tensor(digits.labels), torch.tensor(c)) for c in data["classes"])
    kept = first | second
    grey = F.adaptive_avg_pool2d(
        pixels.view(-1, digits.height, digits.width)[kept] / 255, data.get("resolution", SIDE)
    )
    labels = second[kept] ^ (torch.rand(len(grey)) < data["label_noise"])
    draws = torch.rand(len(grey))
    colours = [F.one_hot((labels ^ (draws >= agreement)).long(), 2) for agreement in agreements]
    return [grey[..., None] * colour[:, None, None] for colour in colours], labels.long()


def dense(widths: list[int]) -> nn.Sequential:
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


class ConvNet(nn.Module):
    def __init__(self, config: Section, side: int, outputs: int) -> None:
        super().__init__()
        channels = [2, *config["channels"]]
        layers: list[nn.Module] = []
        for depth, (a, b) in enumerate(pairwise(channels)):
            kernel = 3 if depth else 5
            layers += [nn.Conv2d(a, b, kernel, 2, kernel // 2), nn.ReLU(inplace=True)]
            side = (side + 1) // 2
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.head = dense([side * side * channels[-1], *config["hidden"], outputs])

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(
            self.convolutions(images.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        )
        return outputs


class Vae(nn.Module):
    def __init__(self, config: Section, inputs: int) -> None:
        super().__init__()
        self.encoder = dense([inputs, *config["hidden"], 2 * config["latents"]])
        self.decoder = dense([config["latents"], *reversed(config["hidden"]), inputs])
        self.variance = config["variance"]

    def forward(self, images: Tensor) -> Tensor:
        means: Tensor = self.encoder(images.flatten(1)).chunk(2, 1)[0]
        return means

    def loss(self, images: Tensor) -> Tensor:
        x = images.flatten(1)
        mean, log_variance = self.encoder(x).chunk(2, 1)
        log_variance = log_variance.clamp(-12, 12)
        decoded = self.decoder(mean + (0.5 * log_variance).exp() * torch.randn_like(mean))
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum()
        loss: Tensor = (F.mse_loss(decoded, x, reduction="sum") / self.variance + divergence) / (2 * len(x))
        return loss


def apply(model: nn.Module, images: Tensor) -> Tensor:
    with torch.no_grad():
        return torch.cat([model(chunk) for chunk in images.split(512)])


def fit(model: Any, loss: Callable[[Any], Tensor], score: Callable[[Any], Tensor], plan: Section) -> Any:
    """Adam with a running average of the weights, keeping the average that validates best."""
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": 2 * plan["l2"]},
        {"params": [p for p in model.parameters() if p.dim() == 1]},
    ]
    optimiser = torch.optim.Adam(groups, plan["learning_rate"], fused=True)
    average = copy.deepcopy(model) if plan["averaging"] else model
    averaged, current = list(average.parameters()), list(model.parameters())
    best, best_score, best_step = average, -torch.inf, 0
    for step in range(1, plan["steps"] + 1):
        optimiser.zero_grad()
        loss(model).backward()
        optimiser.step()
        with torch.no_grad():
            if plan["averaging"]:
                torch._foreach_lerp_(averaged, current, max(1 - plan["averaging"], 4 / (step + 3)))
            if step % plan["check_every"] == 0 or step == plan["steps"]:
                if (found := score(average).item()) > best_score:
                    best, best_score, best_step = copy.deepcopy(average), found, step
                if step - best_step >= plan["patience"] * plan["check_every"]:
                    break
    return best


def pinpoint(vae: Vae, images: Tensor, sample: Tensor) -> Tensor:
    """Two clusters along the direction of the code that explains most of the pixels."""
    code = apply(vae, images).double()
    code = (code - code[sample].mean(0)) / code[sample].std(0)
    gram = code[sample].T @ code[sample] + 1e-4 * len(sample) * torch.eye(code.shape[1])
    decoding = torch.linalg.solve(gram, code[sample].T @ images[sample].flatten(1).double())
    direction = torch.pca_lowrank(code[sample] @ decoding, q=26, niter=4)[2][:, :1]
    score = code @ (decoding @ direction)
    memberships = F.one_hot((score[:, 0] > 0).long(), 2).double()
    for _ in range(20):
        sizes = memberships.sum(0)
        squares = (score - (memberships * score).sum(0) / sizes).square()
        variances = (memberships * squares).sum(0) / sizes
        memberships = (sizes.log() - 0.5 * (variances.log() + squares / variances)).softmax(1)
    return memberships.argmax(1)


def partial_r2(f: Tensor, c: Tensor, y: Tensor, weights: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """The partial R² of y on f given C, and each feature's R² on C."""
    shares = weights / weights.sum()
    columns = torch.cat([f, y[:, None], c[:, None]], 1)
    columns = columns - shares @ columns
    covariance = columns.T @ (columns * shares[:, None])
    scale = (covariance.diagonal() + 1e-8).rsqrt()
    correlation = covariance * torch.outer(scale, scale)
    with_c = correlation[:-1, -1]
    given_c = correlation[:-1, :-1] - torch.outer(with_c, with_c)
    beta = torch.linalg.solve(given_c[:-1, :-1] + ridge * torch.eye(f.shape[1]), given_c[:-1, -1])
    return beta @ given_c[:-1, -1] / given_c[-1, -1], with_c[:-1].square()


def logistic(x: Tensor, y: Tensor, weights: Tensor, ridge: float) -> Callable[[Tensor], Tensor]:
    shares = weights / weights.sum()
    mean = shares @ x
    scale = (shares @ (x - mean).square()).sqrt().clamp_min(1e-6)

    def design(x: Tensor) -> Tensor:
        return F.pad((x - mean) / scale, (0, 1), value=1)

    inputs, theta = design(x), torch.zeros(x.shape[1] + 1)
    # One column of logits in place of two opposite ones, so half the penalty.
    penalty = F.pad(torch.full_like(mean, ridge / 2), (0, 1))
    for _ in range(8):
        p = (inputs @ theta).sigmoid()
        curvature = inputs.T @ (inputs * (shares * p * (1 - p))[:, None]) + penalty.diag()
        theta -= torch.linalg.solve(curvature, inputs.T @ (shares * (p - y)) + penalty * theta)
    return lambda x: (design(x) @ theta > 0).long()


def run(config: Section, steps: dict[str, int]) -> dict[str, dict[str, float]]:
    torch.manual_seed(config["seed"])
    data, training, objective = config["data"], config["training"], config["objective"]
    [images], labels = colored(data, "train", [data["agreement"]])
    order = torch.randperm(len(labels))
    held_out = min(int(len(labels) * training["validation_share"]), SAMPLE)
    valid, train = order[:held_out], order[held_out:]
    side, shift, size = data.get("resolution", SIDE), training["shift"], training["batch_size"]
    shifted = (
        F.pad(images, (0, 0, *[shift] * 4)).unfold(1, side, 1).unfold(2, side, 1).permute(0, 1, 2, 4, 5, 3)
    )
    equal = torch.ones(len(labels))

    def sampler(weights: Tensor) -> Callable[[], tuple[Tensor, Tensor]]:
        bounds = weights[train].cumsum(0)

        def draw() -> tuple[Tensor, Tensor]:
            rows = train[torch.searchsorted(bounds, torch.rand(size) * bounds[-1])]
            down, right = torch.randint(2 * shift + 1, (2, size))
            return rows, shifted[rows, down, right]

        return draw

    def plan(stage: str) -> Section:
        fixed = {"steps": steps[stage], "patience": steps[stage]} if stage in steps else {}
        return {**training, "l2": objective["l2"], **fixed}

    vae_config = config["vae"]
    vae = fit(
        Vae(vae_config, images[0].numel()),
        lambda model: model.loss(images[train[torch.randint(len(train), (vae_config["batch_size"],))]]),
        lambda model: -model.loss(images[valid[:256]]),
        vae_config | {"l2": 0, "averaging": 0, "check_every": vae_config["steps"] // 10, "patience": 10},
    )
    cluster = pinpoint(vae, images, train[:SAMPLE])
    joint = torch.bincount(2 * cluster + labels, minlength=4).view(2, 2) / len(labels)
    weights = (joint.sum(0) * joint.sum(1, keepdim=True) / joint).clamp_max(objective["max_weight"])[
        cluster, labels
    ]
    c, y, ridge = cluster.float(), labels.float(), objective["ridge"]
    draw_weighted, draw_plain = sampler(weights), sampler(equal)

    def causal_loss(model: ConvNet) -> Tensor:
        rows, batch = draw_weighted()
        explained, on_c = partial_r2(model(batch), c[rows], y[rows], equal[:size], ridge)
        total: Tensor = (
            0.5 * (1.0001 - explained).log() - objective["positivity"] * (1.0001 - on_c).log().mean()
        )
        return total

    def plain_loss(model: ConvNet) -> Tensor:
        rows, batch = draw_plain()
        return F.cross_entropy(model(batch), labels[rows])

    features = fit(
        ConvNet(config["representation"], side, config["representation"]["features"]),
        causal_loss,
        lambda model: partial_r2(apply(model, images[valid]), c[valid], y[valid], weights[valid], ridge)[0],
        plan("causal-rep"),
    )
    erm = fit(
        ConvNet(config["representation"], side, 2),
        plain_loss,
        lambda model: -F.cross_entropy(apply(model, images[valid]), labels[valid]),
        plan("erm"),
    )
    from_features = logistic(
        apply(features, images[train]), y[train], weights[train], config["readout"]["ridge"]
    )
    from_code = logistic(apply(vae, images[train]), y[train], equal[train], 1e-3)
    methods: dict[str, Callable[[Tensor], Tensor]] = {
        "causal-rep": lambda x: from_features(apply(features, x)),
        "erm": lambda x: apply(erm, x).argmax(1),
        "vae": lambda x: from_code(apply(vae, x)),
    }
    tests, truth = colored(data, "t10k", [data["agreement"], 0.5, 0.1])
    splits = dict(zip(("test", "balanced", "ood"), tests, strict=True))
    return {
        method: {split: (classify(x) == truth).float().mean().item() for split, x in splits.items()}
        for method, classify in methods.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="the config.toml of a run")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--steps", type=json.loads, default={}, help='exact steps, as {"erm": 900}')
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    torch.set_default_device(args.device)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    print(json.dumps(run(tomllib.loads(args.config.read_text()), args.steps)))


if __name__ == "__main__":
    main()
