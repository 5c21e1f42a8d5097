"""Generate photos or sentences of everyday sizes to time encoders on, and list them in FOLDER/rows.csv.

Usage: stand_in_rows.py photos|texts ROWS SEED FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

WORDS = (
    "the a of and to was is it not very film book story people good bad long read would never unputdownable"
)


def main() -> None:
    kind, rows, seed, folder = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
    random = np.random.default_rng(seed)
    lines = ["path" if kind == "photos" else "text"]
    for row in range(rows):
        if kind == "photos":
            blots = Image.fromarray(random.integers(0, 256, (48, 64, 3), dtype=np.uint8))
            blots.resize((500, 375), Image.Resampling.BICUBIC).save(folder / f"{row}.jpg", quality=85)
            lines.append(f"{row}.jpg")
        else:
            lines.append(" ".join(random.choice(WORDS.split(), 5 + int(random.exponential(14)))) + ".")
    (folder / "rows.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
