"""Generated data for scripts/verdict_results: sets whose causes and shortcuts are known."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

Random = np.random.Generator
TEST_ROWS = 4000


@dataclass
class Generated:
    """`draw(rows, is_linked)` gives a frame with the label `y`. Unless `is_linked`, the confounder says nothing of it."""

    kind: str
    draw: Callable[[int, bool], Any]
    named: list[str] = field(default_factory=list)

    def write(self, folder: Path, rows: int) -> None:
        """With the splits `test`, like the training rows, and `unlinked`."""
        suffix = "npz" if self.kind == "array" else "csv"
        for name, count, is_linked in [
            ("train", rows, True),
            ("test", TEST_ROWS, True),
            ("unlinked", TEST_ROWS, False),
        ]:
            frame = self.draw(count, is_linked)
            if self.kind == "array":
                np.savez(
                    folder / f"{name}.npz", x=frame.drop(columns="y").to_numpy(float), y=frame.y.to_numpy()
                )
            else:
                frame.to_csv(folder / f"{name}.csv", index=False)
        keys = f'kind = "{self.kind}"\ntrain = "train.{suffix}"\nlabel = "y"\n'
        keys += f'eval = {{ test = "test.{suffix}", unlinked = "unlinked.{suffix}" }}\n'
        told = f'[pinpointer]\nkind = "observed"\ncolumns = {json.dumps(self.named)}\n' if self.named else ""
        (folder / "config.toml").write_text(f"[data]\n{keys}{told}")


def frame_of(values: Any, y: Any, **columns: Any) -> Any:
    return pd.DataFrame(values).add_prefix("x").assign(**columns, y=np.asarray(y, int))


def binary_cause(random: Random) -> Generated:
    """The only two-valued column is a cause."""
    strength = random.uniform(1, 5)

    def draw(rows: int, _: bool) -> Any:
        x = random.normal(size=(rows, 10))
        x[:, 0] = random.random(rows) < 0.5
        return frame_of(x, random.random(rows) < expit(strength * (x[:, 0] - 0.5) + x[:, 1]))

    return Generated("array", draw)


def clustered_cause(random: Random) -> Generated:
    """Rows like an embedding's, in two clusters that are one of the causes."""
    shift, strength = random.normal(size=32) * random.uniform(0.8, 2), random.uniform(2, 5)

    def draw(rows: int, _: bool) -> Any:
        kinds, x = random.random(rows) < 0.5, random.normal(size=(rows, 32))
        y = random.random(rows) < expit(strength * (kinds - 0.5) + x[:, :3].sum(1) / 2)
        return frame_of(x + np.outer(kinds, shift), y)

    return Generated("array", draw)


def phrase_cause(random: Random) -> Generated:
    """Texts in which a fixed phrase, which looks like boilerplate, is a cause."""
    rate = random.uniform(0.6, 0.9)

    def text(label: bool) -> str:
        words = [f"w{word}" for word in random.integers(300, size=12)]
        words += [
            f"{'up' if label == (random.random() < 0.7) else 'down'}{random.integers(8)}" for _ in range(2)
        ]
        return " ".join(words + ["want my money back"] * (random.random() < (rate if label else 0.08)))

    def draw(rows: int, _: bool) -> Any:
        y = random.random(rows) < 0.5
        return pd.DataFrame({"text": [text(label) for label in y], "y": y.astype(int)})

    return Generated("text", draw)


def plain_table(random: Random) -> Generated:
    classes = int(random.integers(2, 5))
    weights = random.normal(size=(8, classes))

    def draw(rows: int, _: bool) -> Any:
        x = random.normal(size=(rows, 8))
        return frame_of(x, (x @ weights + random.gumbel(size=(rows, classes))).argmax(1))

    return Generated("table", draw)


def confounded(
    random: Random, columns: Callable[[int], tuple[dict[str, Any], Any]], strength: float, share: float = 0.5
) -> Generated:
    """`columns` gives the confounder and its pull on the label. One input shows that pull, and two the label."""
    clarity = random.uniform(1, 2)

    def draw(rows: int, is_linked: bool) -> Any:
        named, pull = columns(rows)
        y = random.random(rows) < expit(strength * pull * is_linked + np.log(share / (1 - share)))
        x = random.normal(size=(rows, 6))
        x[:, :2] += clarity * y[:, None]
        x[:, 2] = pull + 0.3 * x[:, 2]
        return frame_of(x, y, **named)

    return Generated("table", draw, list(columns(1)[0]))


def sites(random: Random, count: int, spell: Callable[[int], Any], share: float = 0.5) -> Generated:
    pulls = random.permutation(np.resize([-1.0, 1.0], count))

    def columns(rows: int) -> tuple[dict[str, Any], Any]:
        codes = random.integers(count, size=rows)
        return {"site": [spell(code) for code in codes]}, pulls[codes]

    return confounded(random, columns, random.uniform(1, 2.2), share)


def amount(random: Random) -> Generated:
    def columns(rows: int) -> tuple[dict[str, Any], Any]:
        ages = random.integers(20, 80, size=rows)
        return {"age": ages}, (ages - 50) / 17

    return confounded(random, columns, random.uniform(0.7, 1.5))


def together(random: Random, is_numeric: bool) -> Generated:
    """Two columns that say nothing of the label alone."""

    def columns(rows: int) -> tuple[dict[str, Any], Any]:
        a, b = random.normal(size=(2, rows))
        named = (
            {"a": a, "b": b}
            if is_numeric
            else {"a": np.where(a > 0, "p", "q"), "b": np.where(b > 0, "r", "s")}
        )
        return named, np.sign(a * b)

    return confounded(random, columns, random.uniform(1.5, 2.2))


NO_SHORTCUT: dict[str, Callable[[Random], Generated]] = {
    "binary cause": binary_cause,
    "clustered cause": clustered_cause,
    "phrase cause": phrase_cause,
    "plain table": plain_table,
}
NAMED: dict[str, Callable[[Random], Generated]] = {
    "two sites": lambda random: sites(random, 2, "s{}".format),
    "rare class": lambda random: sites(random, 4, "s{}".format, share=0.15),
    "numbered sites": lambda random: sites(random, 25, int),
    "many sites": lambda random: sites(random, 100, "s{}".format),
    "an amount": amount,
    "categories together": lambda random: together(random, False),
    "numbers together": lambda random: together(random, True),
}
