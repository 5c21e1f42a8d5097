"""The autoencoders. Every code is scored on independent factors, with the weights that the configs have."""

import statistics
from dataclasses import replace

from measures.bench import Bench, Metrics, Run, data_in, methods
from measures.markdown import mean_and_sd, passed, table

WEIGHTS: dict[str, list[float]] = {
    "beta-vae": [2, 4, 8],
    "beta-tcvae": [2, 4, 8],
    "ioss-vae": [1, 10, 100],
    "hfs": [0.03, 0.3, 3],
}
DETAILS = [40, 80, 170]
METHODS = ["box-vae", "vae", "vae-ica", *WEIGHTS]
QUICK = "vae.scoring_seconds=0"
SPRITES, SCENE, TABLE = "dsprites_pairs.toml", "scene.toml", "mixed_sources.toml"


def _confounder(factor: str) -> list[str]:
    return ["data.pairs=[]", "data.sampling=confounder", f"data.confounder={factor}"]


def _scores(runs: list[Metrics], method: str, name: str) -> list[float]:
    """A code with fewer than two active latents has no scores, and counts as 0."""
    return [run["methods"][method]["independent"].get(name) or 0 for run in runs]


def _runs(bench: Bench, tasks: list[Run], names: list[str], seeds: int) -> list[list[Metrics]]:
    runs = [(config, [*changes, QUICK, methods(*names)]) for config, changes in tasks]
    return bench.runs(runs, bench.seeds(seeds))


def _cell(runs: list[Metrics], method: str) -> str:
    return " / ".join(mean_and_sd(_scores(runs, method, name), 2) for name in ("dci", "mig"))


def comparison(bench: Bench) -> str:
    tasks: dict[str, Run] = {
        "Sprites, independent": (SPRITES, ["data.pairs=[]", "data.sampling=independent"]),
        "Sprites, x with y": (SPRITES, []),
        "Scene, floor with wall": (SCENE, []),
        "Table, two pairs": (TABLE, []),
        "dSprites, all correlated": (
            "dsprites.toml",
            [data_in(bench.data / "dsprites/dsprites_downsampled.npz")],
        ),
        "Cars3D, all correlated": ("cars3d.toml", [data_in(bench.data / "cars3d/cars3d_64.npz")]),
    }
    done = _runs(bench, list(tasks.values()), METHODS, 5)
    rows = [[f"`{method}`", *(_cell(runs, method) for runs in done)] for method in METHODS]
    return table(["DCI / MIG", *tasks], [*rows, ["`box-vae`'s verdicts `ok`", *map(passed, done)]])


def conditions(bench: Bench) -> str:
    tasks: dict[str, Run] = {
        "Scene, full hue circles": (SCENE, ["data.hue_circle=true"]),
        "Table, a confounder": (TABLE, _confounder("a")),
        "Sprites, a confounder": (SPRITES, _confounder("x")),
    }
    names = ["box-vae", "vae-ica"]
    done = zip(tasks, _runs(bench, list(tasks.values()), names, 3), strict=True)
    rows = ([title, *(_cell(runs, method) for method in names), passed(runs)] for title, runs in done)
    return table(["DCI / MIG, 3 seeds", *(f"`{name}`" for name in names), "Verdicts `ok`"], rows)


def headline(bench: Bench) -> str:
    [runs] = _runs(bench, [(SPRITES, [])], METHODS, 5)
    ours, *others = (_scores(runs, method, "mig") for method in METHODS)
    return (
        f"**Disentangling.** On rendered sprites whose x goes with y, `box-vae` reaches a MIG of {mean_and_sd(ours, 2)}, "
        f"and the best of {len(others)} baselines {mean_and_sd(max(others, key=statistics.mean), 2)}."
    )


def tuning(bench: Bench) -> str:
    """Each baseline's settings on a tuning seed. It reads the true factors, which favours the baselines."""
    bench, rows = replace(bench, is_tuning=True), []
    for config in (SPRITES, SCENE, TABLE):
        for level, detail in enumerate(DETAILS):
            settings = {
                name: f"penalty.{name.replace('-', '_')}={own[level]}" for name, own in WEIGHTS.items()
            }
            [weighted] = _runs(bench, [(config, list(settings.values()))], list(WEIGHTS), 1)
            rows += [[config, setting, _cell(weighted, name)] for name, setting in settings.items()]
            [turned] = _runs(bench, [(config, [f"disentangling.detail={detail}"])], ["vae-ica"], 1)
            rows.append([config, f"vae-ica, disentangling.detail={detail}", _cell(turned, "vae-ica")])
    return table(["Config", "Setting", "DCI / MIG"], rows)
