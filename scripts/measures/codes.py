"""The picture of supports and traversals in `docs/reproduce.md`."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import binary
from measures import paper
from measures.bench import Bench

FILE = binary.ROOT / "docs/supports.png"
STUDIES = {"autoencoders": "dSprites", "cars3d": "Cars3D"}
SUPPORTS, TRAVERSALS = 3, 4


def picture(bench: Bench) -> str:
    """Leaves the picture in the bench's folder, under the name that `FILE` ends with."""
    codes = [(data, code) for name, data in STUDIES.items() for code in paper.study(bench, name)["codes"]]
    widths = [1.0] * SUPPORTS + [9 / TRAVERSALS]
    figure, rows = plt.subplots(
        len(codes), len(widths), figsize=(8, 1.55 * len(codes)), width_ratios=widths, layout="constrained"
    )
    for (data, code), (*plots, pictures) in zip(codes, rows, strict=True):
        for plot, support in zip(plots, code["supports"], strict=False):
            plot.scatter(*np.transpose(support["points"]), s=1.5, linewidths=0, color="#1677c4")
            plot.set(xticks=[], yticks=[], aspect=1)
            plot.set_xlabel(support["title"], fontsize=8, labelpad=1)
        weight = code["title"].partition(" ")[0].partition("ioss-")[2]
        plots[0].set_ylabel(f"{data}\nλ = {int(weight or 0):,}", fontsize=9)
        strips = [Image.open(io.BytesIO(base64.b64decode(own["png_base64"]))) for own in code["traversals"]]
        if strips:
            pictures.imshow(np.vstack([np.asarray(strip.convert("RGB")) for strip in strips[:TRAVERSALS]]))
        pictures.axis("off")
    figure.savefig(bench.folder / FILE.name, dpi=100)
    said = "Pairs of latents and traversals of four, on dSprites and Cars3D, at three weights of the penalty"
    return f"![{said}]({FILE.name})"
