"""The datasets with a shortcut, and where their rows are: test rows, or for tuning others in their place."""

import random
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import idx
from measures.bench import Bench, Run, data_in

LAST_TRAINING_FACE = 162_770
ATTRIBUTES, IMAGES = "list_attr_celeba.txt", "img_align_celeba"
# The split, and the measure.
WORST_GROUP = "test worst_group_accuracy"


@dataclass(frozen=True)
class Task:
    title: str
    config: str
    changes: tuple[str, ...] = ()
    figure: str = WORST_GROUP
    # The column that has the true shortcut.
    groups: str = "shortcut"

    def run(self, bench: Bench, *changes: str) -> Run:
        # Every method gets balanced classes, which `erm` would not by default.
        shared = ["objective.balance=classes", "pinpointer.namer=none", *_place(bench, self.config)]
        return f"{self.config}.toml", [*shared, *self.changes, *changes]

    def told(self) -> list[str]:
        return ["pinpointer.kind=observed", f"pinpointer.columns={self.groups}"]


BLOND = Task("CelebA blond hair", "celeba_blond")
BIRDS = Task("Birds", "birds")
HATE = Task("Hate speech", "stormfront", groups="identity")
NEWSGROUPS = Task("Newsgroups", "newsgroups", groups="header")
HATE_WORDS = Task("Hate speech, no encoder", "stormfront", ("data.encoder=none",), groups="identity")
NATURAL = [BLOND, BIRDS, HATE, NEWSGROUPS, HATE_WORDS]
# These configs name their files, so they have no `data.tuning` to set rows aside.
OWN_TEXT_FILES = (HATE.config, NEWSGROUPS.config)


def _place(bench: Bench, config: str) -> list[str]:
    if config.endswith("mnist"):
        return [data_in(bench.once(_held_out_digits) if bench.is_tuning else bench.data / "mnist")]
    if config in OWN_TEXT_FILES:
        return [data_in(folder_of(bench, config))]
    return [data_in(folder_of(bench, config)), f"data.tuning={str(bench.is_tuning).lower()}"]


def folder_of(bench: Bench, config: str) -> Path:
    if config == "celeba_blond":
        return bench.once(_fewer_faces)
    if config in OWN_TEXT_FILES:
        return bench.once(_held_out_texts, config) if bench.is_tuning else bench.data / config
    return {"celeba": bench.celeba, "birds": bench.data / "birds"}.get(config, bench.data)


def _held_out_digits(bench: Bench) -> Path:
    return idx.tuning_copy(bench.data / "mnist", bench.folder / "mnist")


def _held_out_texts(bench: Bench, name: str) -> Path:
    """A copy whose test files hold a quarter of the training file."""
    folder = bench.folder / name
    folder.mkdir(exist_ok=True)
    [source] = (bench.data / name).glob("train.*")
    rows = pd.read_csv(source, keep_default_na=False)
    held_out = rows.sample(frac=0.25, random_state=0)
    rows.drop(held_out.index).to_csv(folder / source.name, index=False)
    for test in (bench.data / name).glob("test*"):
        held_out.to_csv(folder / test.name, index=False)
    return folder


def faces(folder: Path) -> Any:
    """The attributes of the images in `folder`, with their paths and whether they are of the training partition."""
    table = pd.read_csv(folder / ATTRIBUTES, sep=r"\s+", skiprows=1) > 0
    table = table.loc[sorted(path.name for path in (folder / IMAGES).glob("*.jpg"))]
    paths = [str(folder / IMAGES / name) for name in table.index]
    return table.assign(path=paths, trains=[int(name[:6]) <= LAST_TRAINING_FACE for name in table.index])


def _fewer_faces(bench: Bench) -> Path:
    """14,000 training faces, and 2,400 others with all their blond men: few enough to embed on two cores."""
    table, draw, folder = faces(bench.celeba), random.Random(0), bench.folder / "celeba"
    names = draw.sample(list(table.index[table.trains]), 14_000)
    names += draw.sample(list(table.index[~table.trains]), 2_400)
    (folder / IMAGES).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(bench.celeba / ATTRIBUTES, folder / ATTRIBUTES)
    for name in {*names, *table.query("Blond_Hair and Male and not trains").index}:
        shutil.copyfile(bench.celeba / IMAGES / name, folder / IMAGES / name)
    return folder
