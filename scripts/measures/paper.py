"""The paper's studies that no other table covers."""

import json
import tomllib
from pathlib import Path
from typing import Any

import binary
from measures.bench import Bench, figures, methods
from measures.markdown import mean_and_sd, table

# The form of the score was chosen after seeds 0 to 9 were seen.
UNSEEN_SEED = 10
STUDIES = binary.ROOT / "crates/sweep/src/reproduce/studies.toml"


def printed(study: str, case: str, split: str) -> str:
    """The mean accuracy that the paper prints for CAUSAL-REP."""
    [found] = (one for one in tomllib.loads(STUDIES.read_text("utf-8"))["study"] if one["name"] == study)
    figure: str = found["published"][f"{case}, causal-rep, {split}.accuracy"][0]
    return figure.partition(" ±")[0]


def unsupervised(bench: Bench) -> str:
    seeds = range(UNSEEN_SEED + bench.seeds().start, UNSEEN_SEED + bench.seeds().stop)
    ours = ("causal-rep", "causal-rep-unweighted")
    config = "unsupervised_mnist.toml"
    runs, linear = bench.runs([(config, []), (config, [methods(*ours), "objective.form=partial-r2"])], seeds)
    rows = [
        ("`causal-rep`, `softmax` form", runs, ours),
        ("`causal-rep`, the paper's linear outcome", linear, ours),
        *(
            (f"`{name}`", runs, (f"{name}-weighted", name))
            for name in ("contrastive", "subject-id", "vae", "untrained")
        ),
    ]
    cells = (
        [title, *(mean_and_sd(figures(own, head, "worst accuracy")) for head in heads)]
        for title, own, heads in rows
    )
    return table(["Features", "Weighted head", "Plain head"], cells)


def _reproduced(bench: Bench, name: str) -> dict[str, Any]:
    """A study's rows at its full size, by their names."""
    bench.causalrep(bench.folder, "reproduce", name, "--full", "--data", bench.data, "--out", name)
    [study] = json.loads(Path(bench.folder, name, "reproduction.json").read_text(encoding="utf-8"))["studies"]
    return {", ".join(row["names"]): row for row in study["rows"]}


def studies(bench: Bench) -> str:
    shown = {
        "toy-linear": {
            "Toy data, shifted R²: a subset of the inputs": "five-features, causal-rep, ood.r2",
            "The same, convex features": "convex, causal-rep, ood.r2",
            "The same, least squares": "five-features, linear, ood.r2",
            "The same, on the true causes": "oracle, linear, ood.r2",
        },
        "reviews": {
            "Amazon, reversed accuracy": "amazon, causal-rep, ood.accuracy",
            "Tripadvisor, reversed accuracy": "tripadvisor, causal-rep, ood.accuracy",
        },
    }
    found = {name: bench.once(_reproduced, name) for name in shown}
    rows = (
        [title, found[name][key]["ours"], found[name][key]["released"]]
        for name, own in shown.items()
        for title, key in own.items()
    )
    return table(["Figure", "Ours", "The authors' published result"], rows)


def scores(bench: Bench) -> str:
    found = bench.once(_reproduced, "scores")
    datasets = ["MPI3D", "smallNORB", "dSprites", "Cars3D"]

    def cell(dataset: str, score: str) -> str:
        row = found[f"{dataset.lower()}, {score}, accuracy"]
        return f"{row['spread']['mean']:.3f}" + (f" ({row['paper']})" if row["paper"] else "")

    names = ["exact IOSS", "IOSS estimate", "total correlation", "Wasserstein dependency"]
    rows = ([name[0].upper() + name[1:], *(cell(dataset, name) for dataset in datasets)] for name in names)
    return table(["Score", *datasets], rows)
