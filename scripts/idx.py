"""Read and write folders in MNIST's IDX layout."""

import gzip
import struct
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Digits:
    """One half of MNIST: images as row-major bytes, and their labels."""

    height: int
    width: int
    images: list[bytes]
    labels: list[int]

    def take(self, rows: list[int]) -> "Digits":
        images = [self.images[row] for row in rows]
        return Digits(self.height, self.width, images, [self.labels[row] for row in rows])


def _contents(folder: Path, name: str) -> bytes:
    plain = folder / name
    if plain.exists():
        return plain.read_bytes()
    return gzip.decompress((folder / f"{name}.gz").read_bytes())


def read(folder: Path, half: str) -> Digits:
    """`half` is "train" or "t10k"."""
    raw = _contents(folder, f"{half}-images-idx3-ubyte")
    count, height, width = struct.unpack(">III", raw[4:16])
    size = height * width
    images = [raw[16 + row * size : 16 + (row + 1) * size] for row in range(count)]
    return Digits(height, width, images, list(_contents(folder, f"{half}-labels-idx1-ubyte")[8:]))


def write(folder: Path, half: str, digits: Digits) -> None:
    count = len(digits.labels)
    image_header = struct.pack(">IIII", 0x803, count, digits.height, digits.width)
    files = {
        f"{half}-images-idx3-ubyte.gz": image_header + b"".join(digits.images),
        f"{half}-labels-idx1-ubyte.gz": struct.pack(">II", 0x801, count) + bytes(digits.labels),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, raw in files.items():
        # Without a timestamp, the same digits give the same file.
        (folder / name).write_bytes(gzip.compress(raw, mtime=0))


def tuning_copy(mnist: Path, folder: Path, held_out: int = 10_000) -> Path:
    """A set whose test files are the last training images, so that tuning never opens the real ones."""
    digits = read(mnist, "train")
    rows = list(range(len(digits.labels)))
    write(folder, "train", digits.take(rows[:-held_out]))
    write(folder, "t10k", digits.take(rows[-held_out:]))
    return folder
