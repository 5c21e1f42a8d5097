"""Cut the 3s and 8s that the binaries embed out of a full copy of MNIST."""

import argparse
from pathlib import Path

import idx

KEPT = (3, 8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="folder with MNIST's four IDX files")
    parser.add_argument("out", type=Path, help="folder to write the subset to")
    args = parser.parse_args()
    for half in ("train", "t10k"):
        digits = idx.read(args.mnist, half)
        rows = [row for row, label in enumerate(digits.labels) if label in KEPT]
        idx.write(args.out, half, digits.take(rows))
        print(f"{half}: {len(rows)} images")


if __name__ == "__main__":
    main()
