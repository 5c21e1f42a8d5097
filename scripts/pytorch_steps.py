"""A training step, a prediction or an encoder in tuned PyTorch, for `scripts/benchmark` and `scripts/gpu_check`.

It reads a run of `train`, and uses the same layers, batch and algorithm. A step's time does not depend
on the pixels' values, so the autoencoders get random images.
"""

import argparse
import copy
import json
import statistics
import time
import tomllib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pytorch_pipeline import SIDE, ConvNet, Section, colored, dense, partial_r2

# A module whose forward pass is the loss, and a function that draws its arguments.
Case = tuple[nn.Module, Callable[[], tuple[Tensor, ...]]]
WARM_UP = 5


class CausalRep(nn.Module):
    def __init__(self, config: Section, inputs: int) -> None:
        super().__init__()
        self.layers = dense(
            [inputs, *config["representation"]["hidden"], config["representation"]["features"]]
        )
        self.objective = config["objective"]

    def forward(self, x: Tensor, c: Tensor, y: Tensor) -> Tensor:
        explained, on_c = partial_r2(self.layers(x), c, y, torch.ones_like(y), self.objective["ridge"])
        loss: Tensor = (
            0.5 * (1.0001 - explained).log() - self.objective["positivity"] * (1.0001 - on_c).log().mean()
        )
        return loss


def causal_rep(config: Section) -> Case:
    [images], labels = colored(config["data"], "train", [config["data"]["agreement"]])
    x, y, c = images.flatten(1), labels.float(), images.sum((1, 2)).argmax(1).float()
    bounds = torch.where(c == y, 1.0, 9.0).double().cumsum(0)

    def draw() -> tuple[Tensor, ...]:
        rows = torch.searchsorted(bounds, torch.rand(config["training"]["batch_size"]).double() * bounds[-1])
        return x[rows], c[rows], y[rows]

    return CausalRep(config, x.shape[1]), draw


def support_gap(means: Tensor, probes: int, trim: float) -> Tensor:
    """The paper's penalty. The search runs without gradients, and only the chosen pair is differentiated."""
    ordered, edge = means.sort(0).values, int(np.ceil(trim * len(means)))
    scale = (ordered[-1] - ordered[0] + 1e-12).reciprocal()
    low, span = ordered[edge] * scale, (ordered[-1 - edge] - ordered[edge]) * scale
    with torch.no_grad():
        draws, points = torch.rand(probes, means.shape[1]), means * scale
        placed = torch.addcmul(low, draws, span)
        scores = torch.addmm(points.square().sum(1), placed, points.T, alpha=-2)
        probe = (scores.amin(1) + placed.square().sum(1)).topk(int(trim * probes) + 1).indices[-1:]
        nearest = scores[probe].argmin(1)
    return ((low + span * draws[probe] - means[nearest] * scale).square().sum() + 1e-12).sqrt()


class Autoencoder(nn.Module):
    def __init__(self, config: Section) -> None:
        super().__init__()
        vae, side = config["vae"], config["data"]["resolution"]
        channels = [1, *vae["channels"]] if vae["kind"] == "conv" else [1]
        self.inner = (side >> (len(channels) - 1), channels[-1])
        down: list[nn.Module] = []
        up: list[nn.Module] = []
        for depth, (a, b) in enumerate(pairwise(channels)):
            kernel = 3 if depth else 5
            down += [nn.Conv2d(a, b, kernel, 2, kernel // 2), nn.ReLU(inplace=True)]
            up = [nn.ReLU(), nn.Conv2d(b, 4 * a, 3, 1, 1), nn.PixelShuffle(2), *up]
        self.down, self.up = (
            nn.Sequential(*half).to(memory_format=torch.channels_last) for half in (down, up)
        )
        flat = self.inner[0] ** 2 * self.inner[1]
        self.encoder = dense([flat, *vae["hidden"], 2 * vae["latents"]])
        self.decoder = dense([vae["latents"], *reversed(vae["hidden"]), flat])
        self.penalty = config["penalty"] if config["methods"] == ["ioss-vae"] else None

    def forward(self, x: Tensor) -> Tensor:
        mean, log_variance = self.encoder(self.down(x - 0.04).permute(0, 2, 3, 1).flatten(1)).chunk(2, 1)
        log_variance, (side, channels) = log_variance.clamp(-12, 12), self.inner
        code = mean + (0.5 * log_variance).exp() * torch.randn_like(mean)
        logits = self.up(self.decoder(code).view(-1, side, side, channels).permute(0, 3, 1, 2)) - 3.2
        divergence = 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).sum()
        loss: Tensor = (F.binary_cross_entropy_with_logits(logits, x, reduction="sum") + divergence) / len(x)
        if self.penalty:
            loss = loss + self.penalty["ioss_vae"] * support_gap(
                mean, self.penalty["probes"], self.penalty["trim"]
            )
        return loss


def autoencoder(config: Section) -> Case:
    rows, side = config["data"]["rows"], config["data"]["resolution"]
    images = torch.randint(25, (rows, 1, side, side), dtype=torch.uint8).eq(0)
    return Autoencoder(config), lambda: (images[torch.randint(rows, (config["vae"]["batch_size"],))].float(),)


def rounding(is_bf16: bool) -> torch.autocast:
    return torch.autocast(torch.get_default_device().type, torch.bfloat16, enabled=is_bf16)


def time_steps(config: Section, compiled: bool, is_bf16: bool) -> dict[str, float]:
    model, draw = causal_rep(config) if "training" in config else autoencoder(config)
    plan = config["training" if "training" in config else "vae"]
    weights, biases = ([p for p in model.parameters() if (p.dim() > 1) == wide] for wide in (True, False))
    decay = 2 * config["objective"]["l2"] if "objective" in config else 0
    groups: list[dict[str, Any]] = [{"params": weights, "weight_decay": decay}, {"params": biases}]
    optimiser = torch.optim.Adam(groups, plan["learning_rate"], fused=True)
    trained: list[Tensor] = [*weights, *biases]
    average = copy.deepcopy(trained) if plan.get("averaging") else None
    loss, seconds = torch.compile(model) if compiled else model, []
    for _ in range(WARM_UP + plan["steps"]):
        start = time.perf_counter()
        optimiser.zero_grad()
        with rounding(is_bf16):
            value = loss(*draw())
        value.backward()
        optimiser.step()
        if average:
            with torch.no_grad():
                torch._foreach_lerp_(average, trained, 1 - plan["averaging"])
        wait()
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds[WARM_UP:])}


def predict(run: Path, config: Section, row: Path) -> dict[str, float]:
    """The stored convolutional model's probability of the second class."""
    stored = (run / "model.safetensors").read_bytes()
    size = int.from_bytes(stored[:8], "little")
    header, values = json.loads(stored[8 : 8 + size]), bytearray(stored[8 + size :])

    def tensor(name: str) -> Tensor:
        start, end = header[name]["data_offsets"]
        return torch.frombuffer(values[start:end], dtype=torch.float32).view(header[name]["shape"])

    representation = config["representation"]
    model = ConvNet(representation, SIDE, representation["features"])
    with torch.no_grad():
        for depth, layer in enumerate(m for m in model.modules() if isinstance(m, nn.Conv2d | nn.Linear)):
            weight = tensor(f"layers.{depth}.weight").T
            if isinstance(layer, nn.Conv2d):
                weight = weight.unflatten(1, (*layer.kernel_size, -1)).permute(0, 3, 1, 2)
            layer.weight.copy_(weight)
            layer.get_parameter("bias").copy_(tensor(f"layers.{depth}.bias"))
        features = (model(torch.from_numpy(np.load(row)) / 255) - tensor("features.mean")) / tensor(
            "features.scale"
        )
        return {
            "probability": (features @ tensor("readout.weight") + tensor("readout.bias"))
            .softmax(1)[0, 1]
            .item()
        }


def wait() -> None:
    if torch.get_default_device().type != "cpu":
        torch.accelerator.synchronize()


def time_encoder(sizes: list[int], compiled: bool, is_bf16: bool) -> dict[str, float]:
    """A BERT of this size with random weights, on rows that are tokens already."""
    layers, width, heads, tokens, rows = sizes
    block = nn.TransformerEncoderLayer(width, heads, 4 * width, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(1000, width), nn.TransformerEncoder(block, layers)).eval()
    batches = torch.randint(1000, (rows, tokens)).split(128)
    forward = torch.compile(model) if compiled else model
    with torch.inference_mode(), rounding(is_bf16):
        forward(batches[0]).cpu()
        start = time.perf_counter()
        torch.cat([forward(batch).mean(1) for batch in batches]).cpu()
    return {"seconds": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, nargs="?")
    parser.add_argument(
        "--encoder", type=int, nargs=5, help="layers, width, heads, tokens and rows; needs no run"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--tf32", action="store_true")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--predict", type=Path, help="a .npy file of one image")
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.set_default_device(args.device)
    if args.tf32:
        torch.set_float32_matmul_precision("high")
    if args.encoder:
        return print(json.dumps(time_encoder(args.encoder, args.compile, args.bf16)))
    config = tomllib.loads((args.run / "config.toml").read_text())
    print(
        json.dumps(
            predict(args.run, config, args.predict)
            if args.predict
            else time_steps(config, args.compile, args.bf16)
        )
    )


if __name__ == "__main__":
    main()
