"""The README's chart."""

import matplotlib.pyplot as plt

import binary
from measures import natural
from measures.bench import Bench
from measures.tasks import BLOND

FILE = binary.ROOT / "docs/blond_hair.png"
METHODS = {"erm": ("Plain model", "#e69f00"), "causal-rep": ("causalrep", "#1677c4")}
HAIR = {"Blond_Hair": "Blond", "not Blond_Hair": "Other"}
SEX = {"Male": "men", "not Male": "women"}


def blond_hair(bench: Bench) -> str:
    """Leaves the picture in the bench's folder, under the name that `FILE` ends with."""
    run = natural.named_run(bench, BLOND)
    shortcut = natural.shortcut_name(run)
    figure, bars = plt.subplots(figsize=(8, 2.3), layout="constrained")
    for place, (method, (label, colour)) in enumerate(METHODS.items()):
        groups = run["methods"][method]["test"]["groups"]
        places = [group + 0.36 * place - 0.18 for group in range(len(groups))]
        drawn = bars.bar(places, [group["accuracy"] for group in groups], 0.34, color=colour, label=label)
        bars.bar_label(drawn, fmt="%.2f", fontsize=9)
    names = [f"{HAIR[group['label']]} {SEX[group['attribute']]} ({group['rows']:,})" for group in groups]
    bars.set(xticks=range(len(names)), xticklabels=names, yticks=[], ylim=(0, 1.12))
    title = f"Is the hair blond? The shortcut that was found with no group labels: “{shortcut}”"
    bars.set_title(f"{title}\nTest accuracy on CelebA, for one seed", fontsize=10, loc="left")
    figure.legend(frameon=False, fontsize=9, loc="outside right center")
    bars.spines[["top", "left", "right"]].set_visible(False)
    figure.savefig(bench.folder / FILE.name, dpi=110)
    plain, ours = (run["methods"][method]["test"]["worst_group_accuracy"] for method in METHODS)
    said = f'On CelebA it finds the shortcut "{shortcut}", and the worst group rises from {plain:.2f} to {ours:.2f}'
    return f"![{said}]({FILE.relative_to(binary.ROOT)})"
