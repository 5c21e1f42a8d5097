"""The suite of tasks: real rows with a known shortcut, and controls with none. Each is scored by its mean group."""

import json
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import idx
from measures import logistic
from measures.bench import Bench, Metrics
from measures.markdown import compared, mean_and_sd, passed, table

SEEDS = 3
DINOV2, SIGLIP = "facebook/dinov2-small", "google/siglip-base-patch16-224"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SHORTCUTS = "blond birds smile pacs pacs_gaps pacs_pair bar bar5 office age sex_two young99 young_small pets"
CONTROLS = "pacs_even pacs_kinds scenes pacs_noisy office_kinds young_even pets_noisy"
EMBEDDED, WORDS = "books dialect hateval emotion", "books hateval"
TABLES = "compas gas cardio vowels wine phoneme"
# A smaller difference from the baseline counts as a tie.
LEVEL = 0.01
# No default was chosen on these.
HELD_OUT = "smile pacs_gaps bar5 sex_two young99 scenes office_kinds emotion cardio gas phoneme"
# Its training rows are all of one group.
UNTOLD = "bar"
PEOPLE = {"young_small": ["young", "old"], "young_even": ["young", "old"], "smile": ["smiling", "serious"]}
SANDALS = "sandals"


@dataclass(frozen=True)
class Case:
    """A folder with `train` and `test`, whose rows have a `label`, perhaps a `group`, and a `path`, a `text` or columns."""

    name: str
    encoder: str = ""
    is_told: bool = False
    describes: bool = False
    is_cropped: bool = False

    def title(self) -> str:
        return f"`{self.name}`{'†' * (self.name in HELD_OUT.split())}"

    def files(self, bench: Bench) -> list[Path]:
        if self.name == SANDALS:
            return bench.once(_coloured_shoes)
        return [next((bench.tasks / self.name).glob(f"{part}.*")) for part in ("train", "test")]

    def config(self, bench: Bench) -> str:
        train, test = self.files(bench)
        columns = ["group"] if self.name == SANDALS else list(pd.read_csv(train, nrows=1).columns)
        kind = "images" if "path" in columns else "text" if "text" in columns else "table"
        keys: dict[str, object] = {
            "data.train": str(train),
            "data.test": str(test),
            "pinpointer.namer": "none",
        }
        keys |= {"data.kind": "array"} if self.name == SANDALS else {"data.kind": kind, "data.label": "label"}
        keys |= {"data.task": "regression"} if self.name == "wine" else {"objective.balance": "classes"}
        keys |= {f"data.{column}": column for column in ("path", "text") if column in columns}
        keys |= {"data.groups": "group"} if "group" in columns else {}
        keys |= {"data.encoder": self.encoder} if self.encoder else {}
        keys |= {"data.resolution": 112} if self.encoder == DINOV2 else {}
        keys |= {"data.fit": "crop"} if self.is_cropped else {}
        if self.is_told:
            named = "confounder" if "confounder" in columns else "group"
            keys |= {"pinpointer.kind": "observed", "pinpointer.columns": named}
        elif "confounder" in columns:
            keys["data.ignore"] = "confounder"
        if self.describes:
            people = {
                f"data.describe.{word}": f"a photo of a {word} person" for word in PEOPLE.get(self.name, [])
            }
            keys |= people if people else {"data.describe": True}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())

    def runs(self, bench: Bench) -> list[Metrics]:
        if self.encoder:
            # One seed goes first, so that no rows are embedded twice.
            bench.each_in_folder(_trained, bench.seeds(1), self)
        return bench.each_in_folder(_trained, bench.seeds(SEEDS), self)

    def ours(self, bench: Bench, method: str = "causal-rep") -> list[float]:
        return [_figure(self, run["methods"][method]["test"]) for run in self.runs(bench)]

    def baseline(self, bench: Bench) -> list[float]:
        bench.once(_parts, replace(self, is_told=False))
        return bench.each(_baseline, [(self, seed) for seed in bench.seeds(SEEDS)])


def _trained(bench: Bench, folder: Path, seed: int, case: Case) -> Metrics:
    (folder / "config.toml").write_text(case.config(bench), encoding="utf-8")
    return bench.train_in(folder, seed)


def mean_group(scores: Metrics) -> float:
    return float(statistics.mean(group["accuracy"] for group in scores["groups"]))


def _figure(case: Case, scores: Metrics) -> float:
    if "r2" in scores:
        return float(scores["r2"])
    # The test batches of `gas` are not those of training, and several lack a class.
    if case.name == "gas" or scores["groups_by"] != "columns":
        return float(scores["balanced_accuracy"])
    return mean_group(scores)


def _coloured_shoes(bench: Bench) -> list[Path]:
    """Sandals against boots as flat arrays. A quarter of the labels are flipped, and colour agrees with 90% of them."""
    clothes = idx.read(bench.data / "fashion-mnist", "train")
    images, labels = (
        np.frombuffer(b"".join(clothes.images), np.uint8).reshape(-1, 28, 28),
        np.array(clothes.labels),
    )
    random, shoes = np.random.default_rng(0), np.flatnonzero(np.isin(labels, [5, 9]))
    files = [bench.folder / f"{SANDALS}-{part}.npz" for part in ("train", "test")]
    for file, rows, agreement in zip(
        files, np.split(random.permutation(shoes)[:9000], [6000]), [0.9, 0.5], strict=True
    ):
        y = (labels[rows] == 9) ^ (random.random(len(rows)) < 0.25)
        group = y ^ (random.random(len(rows)) > agreement)
        ink = images[rows].reshape(-1, 14, 2, 14, 2).mean((2, 4)).reshape(len(rows), -1) / 255
        x = np.hstack([ink * group[:, None], ink * ~group[:, None]])
        np.savez(file, x=x.astype(np.float32), y=y.astype(int), group=group.astype(int))
    return files


def _embedded(bench: Bench, folder: Path, seed: int, case: Case) -> list[Any]:
    """Both files, as a run prepares them."""
    keys = 'methods = ["linear"]\npinpointer.kind = "none"\n' + "data.words = false\n" * (
        case.encoder == MINILM
    )
    (folder / "config.toml").write_text(keys + case.config(bench), encoding="utf-8")
    bench.train_in(folder, seed)
    for place, file in enumerate(case.files(bench)):
        bench.causalrep(folder, "embed", file, "--run", "run", "--out", f"{place}.npy")
    return [np.load(folder / f"{place}.npy").astype(np.float64) for place in range(2)]


def _parts(bench: Bench, case: Case) -> list[logistic.Part]:
    if case.name == SANDALS:
        archives = map(np.load, case.files(bench))
        return [(pd.DataFrame({"label": own["y"], "group": own["group"]}), own["x"]) for own in archives]
    frames = [pd.read_csv(file) for file in case.files(bench)]
    frames = [rows if "group" in rows else rows.assign(group="all") for rows in frames]
    if case.encoder:
        [inputs] = bench.each_in_folder(_embedded, bench.seeds(1), case)
    elif "text" in frames[0]:
        inputs = [rows.text.fillna("").to_numpy() for rows in frames]
    else:
        inputs = [rows.drop(columns=["label", "group", "confounder"], errors="ignore") for rows in frames]
    return list(zip(frames, inputs, strict=True))


def _baseline(bench: Bench, case: Case, seed: int) -> float:
    training, (test, X_test) = bench.once(_parts, replace(case, is_told=False))
    if case.name == "wine":
        return logistic.ridge_r2(training, (test, X_test), case.is_told)
    test = test.assign(group="all") if case.name == "gas" else test
    return float(logistic.group_accuracies(training, (test, X_test), seed, case.is_told).mean())


def _means(rows: list[list[list[float]]]) -> list[list[float]]:
    """For each column, each seed's mean over the rows."""
    return [np.mean(column, axis=0).tolist() for column in zip(*rows, strict=True)]


def _picture_columns(bench: Bench, name: str) -> list[list[float]]:
    case = Case(name, DINOV2)
    is_told = name in SHORTCUTS.split() and name != UNTOLD
    told = replace(case, is_told=True).ours(bench) if is_told else case.baseline(bench)
    return [case.ours(bench), case.baseline(bench), told]


def _picture_summary(bench: Bench, title: str, names: list[str]) -> list[str]:
    *unaided, told = _means([_picture_columns(bench, name) for name in names])
    runs = [run for name in names for run in Case(name, DINOV2).runs(bench)]
    return [title, *compared(unaided), mean_and_sd(told) * (names[0] in SHORTCUTS.split()), passed(runs)]


def pictures(bench: Bench) -> str:
    rows = []
    for kind, names in [("with a shortcut", SHORTCUTS.split()), ("controls", CONTROLS.split())]:
        for name in names:
            row = _picture_summary(bench, Case(name).title(), [name])
            rows.append([*row[:3], row[3] * (name != UNTOLD), row[4]])
        held_out = [name for name in names if name in HELD_OUT.split()]
        rows.append(_picture_summary(bench, f"**All {len(names)} {kind}**", names))
        rows.append(_picture_summary(bench, f"The {len(held_out)} marked †", held_out))
    return table(["Task", "`causal-rep`", "Logistic regression", "`causal-rep`, told", "Verdicts `ok`"], rows)


def _against_baseline(bench: Bench, title: str, cases: list[Case]) -> list[str]:
    columns = [[case.ours(bench), case.baseline(bench)] for case in cases]
    leads = np.array([statistics.mean(ours) - statistics.mean(theirs) for ours, theirs in columns])
    counts = [(leads > LEVEL).sum(), (abs(leads) <= LEVEL).sum(), (leads < -LEVEL).sum()]
    return [title, *compared(_means(columns)), " / ".join(map(str, counts)), f"{leads.min():+.3f}"]


def headline(bench: Bench) -> str:
    shortcuts, controls = ([Case(name, DINOV2) for name in names.split()] for names in (SHORTCUTS, CONTROLS))
    kinds = {
        "Pictures with a shortcut": shortcuts,
        "Pictures with none": controls,
        "Texts": [*(Case(name, MINILM) for name in EMBEDDED.split()), *map(Case, WORDS.split())],
        "Tables and arrays": [Case(name) for name in [*TABLES.split(), SANDALS] if name != "wine"],
    }
    every = [case for cases in kinds.values() for case in cases]
    held_out = [case for case in every if case.name in HELD_OUT.split()]
    kinds = {"**Every classification task**": every, "Those that informed no default": held_out, **kinds}
    rows = [_against_baseline(bench, title, cases) for title, cases in kinds.items()]
    rows.append(_against_baseline(bench, "A numeric label, by R²", [Case("wine")]))
    header = ["Tasks", "causalrep", "Balanced logistic regression", "Ahead / level / behind", "Worst lead"]
    return table(header, rows)


def described(bench: Bench) -> str:
    def columns(name: str) -> list[list[float]]:
        case = Case(name, SIGLIP)
        return [replace(case, describes=True).ours(bench), case.ours(bench), case.ours(bench, "erm")]

    def row(name: str) -> list[str]:
        is_told = name in SHORTCUTS.split() and name != UNTOLD
        told = mean_and_sd(Case(name, SIGLIP, is_told=True).ours(bench)) if is_told else ""
        return [Case(name).title(), *compared(columns(name)), told]

    names = ["pacs", "young_small", "bar", "smile"]
    summary = ["**All 4**", *compared(_means([columns(name) for name in names])), ""]
    rows = [*map(row, names), summary, *map(row, ["pacs_even", "young_even"])]
    return table(["On SigLIP", "With `describe`", "Without", "`erm`", "Told, without"], rows)


def others(bench: Bench) -> str:
    def row(case: Case, reads: str, has_groups: bool = True) -> list[str]:
        told = replace(case, is_told=True)
        knowing = compared([told.ours(bench), told.baseline(bench)]) if has_groups else ["", ""]
        return [case.title(), reads, *compared([case.ours(bench), case.baseline(bench)]), *knowing]

    rows = [row(Case(name, MINILM), "MiniLM", name != "emotion") for name in EMBEDDED.split()]
    rows += [row(Case(name), "Words") for name in WORDS.split()]
    rows += [row(Case(name), "Columns", name != "phoneme") for name in TABLES.split()]
    rows.append(row(Case(SANDALS), "A flat array", has_groups=False))
    header = [
        "Task",
        "Inputs",
        "`causal-rep`",
        "Logistic regression",
        "`causal-rep`, told",
        "Group-balanced regression",
    ]
    return table(header, rows)
