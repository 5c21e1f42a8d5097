"""Generated tables, texts and marked pictures, in which it is known what a model relies on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

KINDS = ("tables", "texts", "pictures")
PASSAGES = ("Sent from my phone", "X-Mailer: Pine", "Posted with ReviewApp for tablets")
SIDE = 16


@dataclass
class Draw:
    X: Any
    y: NDArray[np.int64]
    # Each row's value of the shortcut, and which of its two sides that is on.
    group: Any
    side: NDArray[np.bool_]


class World:
    """A hidden severity causes the label and shows in the inputs. A shortcut goes with the label, and shows too."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.kind = KINDS[seed % 3]
        self.rows = int(random.choice([300, 600, 1500, 3000]))
        # With "case mix" one side's cases are more severe. With the last two, no row goes against the shortcut.
        self.link = str(random.choice(["case mix", "case mix", "none", "0.8", "0.95", "one class", "label"]))
        # Training adopts no column of a table, and nothing that is unlinked to the label or decides it.
        self.is_named = (
            self.kind == "tables" or self.link not in ("0.8", "0.95", "one class") or random.random() < 0.5
        )
        self.values = int(random.choice([2, 2, 6, 0])) if self.kind == "tables" else 2
        self.shift = random.uniform(0.3, 0.8)
        self.is_curved = random.random() < 0.3
        self.width = int(random.choice([3, 8, 24]))
        self.passage, self.is_first = str(random.choice(PASSAGES)), random.random() < 0.5
        self.corner = (int(random.choice([0, SIDE - 3])), int(random.choice([0, SIDE - 3])))

    def draw(self, rows: int, shows_shortcut: bool = True) -> Draw:
        random = self.random
        side = random.random(rows) < 0.5
        severity = random.normal(size=rows) + (self.link == "case mix") * self.shift * (2 * side - 1)
        y = 1 * (random.random(rows) < expit(2.5 * severity))
        if self.link in ("0.8", "0.95"):
            side = (y == 1) == (random.random(rows) < float(self.link))
        elif self.link in ("one class", "label"):
            side = (y == 1) & (side | (self.link == "label"))
        if self.kind == "tables":
            return self._table(severity, y, side, shows_shortcut)
        make = self._texts if self.kind == "texts" else self._pictures
        return Draw(make(severity, side & shows_shortcut), y, np.where(side, "yes", "no"), side)

    def _table(self, severity: Any, y: Any, side: Any, shows_shortcut: bool) -> Draw:
        random, rows = self.random, len(y)
        frame = pd.DataFrame(random.normal(size=(rows, self.width))).add_prefix("lab ")
        frame["lab 0"] = severity - (np.abs(frame["lab 1"]) if self.is_curved else 0.5 * frame["lab 1"])
        if self.values:
            group: Any = np.char.add(
                "site", (side + 2 * random.integers(self.values // 2, size=rows)).astype(str)
            )
        else:
            group = 20 + 30 * side + random.integers(30, size=rows)
        return Draw(frame.assign(group=group) if shows_shortcut else frame, y, group, side)

    def _texts(self, severity: Any, side: Any) -> list[str]:
        def text(chance: float, has_passage: bool) -> str:
            leanings = np.where(self.random.random(14) < chance, "good", "bad")
            words = [f"{word}{self.random.integers(20)}" for word in leanings]
            words += [
                f"word{number}" for number in self.random.integers(300, size=self.random.integers(5, 30))
            ]
            parts = [" ".join(self.random.permutation(words)), *[self.passage] * has_passage]
            return "\n".join(parts[:: -1 if self.is_first else 1])

        return [text(chance, bool(has)) for chance, has in zip(expit(severity), side, strict=True)]

    def _pictures(self, severity: Any, side: Any) -> NDArray[np.uint8]:
        pixels = self.random.normal(110, 25, (len(side), SIDE, SIDE, 3))
        pixels[:, 6:10, 3:13] += 18 * severity[:, None, None, None]
        top, left = self.corner
        pixels[side, top : top + 3, left : left + 3] = (250, 240, 20)
        return pixels.clip(0, 255).astype(np.uint8)

    def cause(self, X: Any) -> Any:
        """The best guess of the severity, which owes nothing to the shortcut."""
        if self.kind == "tables":
            return (X["lab 0"] + (X["lab 1"].abs() if self.is_curved else 0.5 * X["lab 1"])).to_numpy()
        if self.kind == "texts":
            # Counts tie, so the last term spreads them out.
            words = [[word for word in text.split() if word.startswith(("good", "bad"))] for text in X]
            return np.array(
                [
                    sum((0.14 + 0.002 * int(w.lstrip("godba"))) * (1 if w[0] == "g" else -1) for w in own)
                    for own in words
                ]
            )
        return (X[:, 6:10, 3:13].mean(axis=(1, 2, 3)) - 110) / 18

    def side(self, X: Any) -> Any:
        """As the inputs show it."""
        if self.kind == "tables":
            return (X["group"].str[4:].astype(int) % 2 == 1 if self.values else X["group"] >= 50).to_numpy()
        if self.kind == "texts":
            return np.array([self.passage in text for text in X])
        top, left = self.corner
        return X[:, top : top + 3, left : left + 3, 0].mean(axis=(1, 2)) > 200
