"""The tiny encoders of the engine's tests, with random weights; and generated rows for them."""

import json
from pathlib import Path

import numpy as np
from conftest import ROOT
from PIL import Image
from safetensors.numpy import save_file

FAMILIES = json.loads((ROOT / "crates/interop/tests/encoders/reference.json").read_text(encoding="utf-8"))


def tiny(family, folder="encoder"):
    random, folder = np.random.default_rng(0), Path(folder)
    for name, contents in FAMILIES[family]["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(contents))

    def tensor(name, shape):
        values = random.uniform(-0.5, 0.5, shape)
        if len(shape) > 1:
            return values * np.sqrt(12 * shape[0] / values.size)
        return 1 + values if name.endswith(("weight", "var")) else values / 4

    shapes = FAMILIES[family]["shapes"]
    save_file(
        {name: np.asarray(tensor(name, shape), np.float32) for name, shape in shapes.items()},
        folder / "model.safetensors",
    )
    return str(folder)


def pictures(count=80, sizes=((16, 16),)):
    """In `pics`, a folder for each class: a faint bar, on a colour that goes with it nine times in ten."""
    random, paths, labels, colours = np.random.default_rng(0), [], [], []
    for number in range(count):
        label, (height, width) = int(random.integers(2)), sizes[number % len(sizes)]
        colours.append(label ^ (random.random() < 0.1))
        pixels = random.normal(0, 30, (height, width, 3)) + ([130, 40, 40] if colours[-1] else [40, 40, 130])
        (pixels if label else pixels.swapaxes(0, 1))[6:10] += 60
        labels.append(["tall", "wide"][label])
        paths.append(Path(f"pics/{labels[-1]}/{number:03}.png"))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(paths[-1])
    return paths, np.array(labels), np.array(colours)


def texts(count=80):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=count)
    words = [
        random.choice(["not", "Very", "film", "so,", ["bad", "good"][label]], random.integers(1, 9))
        for label in labels
    ]
    return [" ".join(own) for own in words], labels
