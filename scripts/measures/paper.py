"""The paper's studies, and the verdicts on its claims."""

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
# Fewer than the studies ask for, so that two cores are done in hours.
SEEDS = {"unsupervised": 3, "colored-mnist": 5, "latents": 3, "celeba": 3, "autoencoders": 2, "cars3d": 1}
PAIRS = {
    "brows-bags": "Arched brows / eye bags",
    "brows-earrings": "Arched brows / earrings",
    "attractive-necklace": "Attractive / necklace",
    "hair-mouth": "Black hair / mouth open",
    "goatee-male": "Goatee / male",
    "mustache-hair": "Mustache / black hair",
    "mustache-male": "Mustache / male",
}
# What a claim's figure is, by the end of its name.
MEASURES = {
    "conditional PNS score of X2": "The cause's score",
    "conditional PNS": "The spurious one's bound",
    "PNS": "PNS at p = 0.1",
    "ood.r2": "R²",
    "ood.accuracy": "Reversed accuracy",
    "planted words among them": "Planted words in the top 12",
    "counterfactual.accuracy": "Accuracy on edits",
    "IOSS estimate": "IOSS",
    "accuracy": "Share of trials",
    "entangled": "IOSS",
    "test.irs": "IRS",
    "independent.dci": "DCI",
    "test.negative_elbo": "Negative ELBO",
    "test.ioss": "IOSS",
}
Study = dict[str, Any]


def _catalogue() -> list[Study]:
    studies: list[Study] = tomllib.loads(STUDIES.read_text("utf-8"))["study"]
    return studies


def printed(name: str, case: str, split: str) -> str:
    """The mean accuracy that the paper prints for CAUSAL-REP."""
    [found] = (one for one in _catalogue() if one["name"] == name)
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


def _reproduced(bench: Bench, name: str) -> Study:
    """A study at its full size, with its `claims`, and its `rows` by their names."""
    folders = {"celeba": bench.celeba, "autoencoders": bench.data / "dsprites"}
    data = folders.get(name, bench.data / name if name in ("cars3d", "mpi3d", "smallnorb") else bench.data)
    seeds = ["--seeds", SEEDS[name]] if name in SEEDS else []
    bench.causalrep(bench.folder, "reproduce", name, "--full", *seeds, "--data", data, "--out", "paper")
    found = json.loads(Path(bench.folder, "paper/reproduction.json").read_text(encoding="utf-8"))
    [study] = (one for one in found["studies"] if one["name"] == name)
    own = [claim for claim in found["claims"] if claim["study"] == name]
    return dict(study, claims=own, rows={", ".join(row["names"]): row for row in study["rows"]})


def study(bench: Bench, name: str) -> Study:
    return bench.once(_reproduced, name)


def _measured(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return ""
    decimals = 3 if abs(figure["mean"]) < 10 else 0
    ends = [f"{end:.{decimals}f}" for end in figure["interval"] or []]
    return f"{figure['mean']:.{decimals}f}" + (f" [{', '.join(ends)}]" if ends else "")


def _figure(claim: dict[str, Any]) -> str:
    case, *_ = names = claim["figure"].split(", ")
    is_digits = claim["study"] in ("unsupervised", "colored-mnist")
    return MEASURES[names[-1]] + (f", trained at agreement {case}" if is_digits else "")


def claims(bench: Bench) -> str:
    def rows(name: str) -> list[list[str]]:
        found = study(bench, name)
        if not found["size"]:
            data = found["title"].rpartition(" ")[2]
            return [
                ["Figs 11, 18", f"The same {len(found['claims'])} claims, on {data}.", "`not-run`", *[""] * 5]
            ]
        return [
            [
                claim["place"],
                claim["claim"],
                f"`{claim['status']}`" + ("†" if claim["limit"] else ""),
                _figure(claim),
                _measured(claim["ours"]),
                _measured(claim["default"]),
                claim["paper"],
                claim["released"],
            ]
            for claim in found["claims"]
        ]

    header = [
        "In the paper",
        "Claim",
        "Verdict",
        "Figure",
        "Ours [95%]",
        "Our default",
        "Printed",
        "Released",
    ]
    return table(header, (row for one in _catalogue() for row in rows(one["name"])))


def celeba(bench: Bench) -> str:
    found = study(bench, "celeba")["rows"]
    shown = {
        "The paper's loss": "eq67-unweighted",
        "Plain network": "erm",
        "VAE features": "vae",
        "Our default": "causal-rep",
        "Logistic regression": "linear",
    }
    rows = (
        [
            title,
            f"{found[f'{case}, linear, ood rows']['spread']['mean']:,.0f}",
            *(found[f"{case}, {method}, ood.balanced_accuracy"]["ours"] for method in shown.values()),
        ]
        for case, title in PAIRS.items()
    )
    return table(["Target / shortcut", "Test faces", *shown], rows)


def penalty(bench: Bench) -> str:
    figures = ["test.irs", "independent.dci", "test.negative_elbo", "test.ioss"]

    def rows(name: str, title: str) -> list[list[str]]:
        found = study(bench, name)["rows"]
        cases = dict.fromkeys(tuple(row["names"][:2]) for row in found.values())
        return [
            [
                title,
                f"`{method}`" + (f", λ = {int(case.partition('-')[2]):,}" if case != method else ""),
                *(found[f"{case}, {method}, {figure}"]["ours"] for figure in figures),
                found[f"{case}, {method}, test.irs"]["released"],
            ]
            for case, method in cases
        ]

    header = ["Data", "Method", "IRS ↑", "DCI ↑", "Negative ELBO ↓", "IOSS ↓", "Released IRS"]
    return table(header, [*rows("autoencoders", "dSprites"), *rows("cars3d", "Cars3D")])


def scores(bench: Bench) -> str:
    found = study(bench, "scores")["rows"]
    datasets = ["MPI3D", "smallNORB", "dSprites", "Cars3D"]

    def cell(dataset: str, score: str) -> str:
        row = found[f"{dataset.lower()}, {score}, accuracy"]
        return f"{row['spread']['mean']:.3f}" + (f" ({row['paper']})" if row["paper"] else "")

    names = ["exact IOSS", "IOSS estimate", "total correlation", "Wasserstein dependency"]
    rows = ([name[0].upper() + name[1:], *(cell(dataset, name) for dataset in datasets)] for name in names)
    return table(["Score", *datasets], rows)
