"""Natural shortcuts, and data with nothing to adjust for."""

import statistics
from pathlib import Path

import numpy as np

from measures import logistic, rivals
from measures.bench import Bench, Metrics, figures, methods
from measures.markdown import compared, mean_and_sd, table
from measures.tasks import BLOND, HATE, NATURAL, WORST_GROUP, Task, faces, folder_of

ALONE, BOTH = methods("causal-rep"), methods("causal-rep", "erm")
IN_USE = ("adjusted", "removed")
NAMER = "pinpointer.namer=google/siglip-base-patch16-224"


def _worst(bench: Bench, task: Task, *changes: str, method: str = "causal-rep") -> list[float]:
    return figures(bench.runs([task.run(bench, *changes)])[0], method, WORST_GROUP)


def _logistic(bench: Bench, task: Task, is_told: bool) -> list[float]:
    return bench.each(logistic.worst_group, [(task, seed, is_told) for seed in bench.seeds()])


def named_run(bench: Bench, task: Task) -> Metrics:
    """The first seed, with the model that puts photographs into words."""
    return bench.runs([task.run(bench, BOTH, NAMER)], bench.seeds(1))[0][0]


def shortcut_name(run: Metrics) -> str:
    return "; ".join(one["name"] for one in run["confounder"]["factors"] if one["treatment"] in IN_USE)


def unaided(bench: Bench) -> str:
    def row(task: Task) -> list[str]:
        own = [_worst(bench, task, BOTH, method=method) for method in ("causal-rep", "erm")]
        others = rivals.scores(bench, task, rivals.UNAIDED).values()
        return [task.title, *compared([*own, _logistic(bench, task, False), *others])]

    header = ["No group labels", "`causal-rep`", "`erm`", "Logistic regression", "`jtt`", "`eiil`", "`xrm`"]
    return table(header, map(row, NATURAL))


def told(bench: Bench) -> str:
    def row(task: Task) -> list[str]:
        own, others = _worst(bench, task, ALONE, *task.told()), rivals.scores(bench, task, rivals.TOLD)
        return [task.title, *compared([own, _logistic(bench, task, True), *others.values()])]

    header = ["Told the groups", "`causal-rep`", "Group-balanced logistic regression", "`group-dro`", "`dfr`"]
    return table(header, map(row, NATURAL))


def headline(bench: Bench) -> str:
    def row(task: Task) -> list[str]:
        others = rivals.scores(bench, task, rivals.UNAIDED)
        best = max(others, key=lambda rival: statistics.mean(others[rival]))
        cells = compared([_worst(bench, task, BOTH), _logistic(bench, task, False), others[best]])
        cells[-1] += f" ({best.upper()})"
        knowing = mean_and_sd(_worst(bench, task, ALONE, *task.told()))
        return [task.title, shortcut_name(named_run(bench, task)), *cells, knowing]

    header = ["Data", "The shortcut, as it was named", "causalrep", "Balanced logistic regression"]
    return table([*header, "Best rival", "causalrep, knowing the groups"], map(row, NATURAL[:4]))


def steps(bench: Bench) -> str:
    tasks = NATURAL[:4]
    rows = [
        ["No erasing", *(mean_and_sd(_worst(bench, task, ALONE, "objective.erase=false")) for task in tasks)]
    ]
    [tuned] = bench.runs([HATE.run(bench, ALONE, "training.encoder_blocks=1")], bench.seeds(2))
    tuned_cell = mean_and_sd(figures(tuned, "causal-rep", WORST_GROUP))
    rows.append(
        ["Last block fine-tuned (2 seeds)", *(tuned_cell if task == HATE else "not run" for task in tasks)]
    )
    return table(["One change to `causal-rep`", *(task.title for task in tasks)], rows)


def paper_loss(bench: Bench) -> str:
    rows = (
        [
            task.title,
            *compared([_worst(bench, task, ALONE, *own) for own in ([], ["training.cross_validate=false"])]),
        ]
        for task in NATURAL[:4]
    )
    return table(["Worst group", "The default", "The paper's loss"], rows)


def precisions(bench: Bench) -> str:
    tasks, names = NATURAL[1:3], ("f32", "bf16", "int8")
    # One seed of each goes first, so that no rows are embedded twice.
    bench.runs(
        [task.run(bench, ALONE, f"data.precision={name}") for task in tasks for name in names], bench.seeds(1)
    )
    rows = (
        [name, *(mean_and_sd(_worst(bench, task, ALONE, f"data.precision={name}")) for task in tasks)]
        for name in names
    )
    return table(["Worst group", *(task.title for task in tasks)], rows)


def attributes(bench: Bench) -> str:
    """CelebA's other attributes that have 20 test faces in each group of attribute and sex."""
    held_out = faces(folder_of(bench, BLOND.config)).query("not trains")
    targets = [
        f"data.target={name}"
        for name in held_out.columns.drop(["Male", "Blond_Hair", "path", "trains"])
        if np.bincount(2 * held_out[name] + held_out["Male"], minlength=4).min() >= 20
    ]

    def first_seeds(*changes: str) -> list[Metrics]:
        runs = [BLOND.run(bench, target, *changes) for target in targets]
        return [seeds[0] for seeds in bench.runs(runs, bench.seeds(1))]

    unaided_runs = first_seeds(BOTH)
    plain, ours = (figures(unaided_runs, method, WORST_GROUP) for method in ("erm", "causal-rep"))
    knowing = figures(first_seeds(ALONE, *BLOND.told()), "causal-rep", WORST_GROUP)
    losses = sum(own < theirs - 0.03 for own, theirs in zip(ours, plain, strict=True))
    return (
        f"Over {len(targets)} other attributes of CelebA, with one seed each, the mean worst group by sex is "
        f"{statistics.mean(plain):.3f} for `erm`, {statistics.mean(ours):.3f} for `causal-rep`\n"
        f"and {statistics.mean(knowing):.3f} when it is told the groups. Unaided, it loses over 0.03 on {losses or 'none'} of them."
    )


def _aurocs(bench: Bench, folder: Path, seed: int, name: str) -> tuple[float, float]:
    """Each seed sets aside another quarter of the rows, the same for both sides."""
    train, test = logistic.write_split(logistic.plain_sets(bench.data)[name], seed, folder)
    bench.train_in(folder, seed)
    bench.causalrep(folder, "predict", "run", "--input", "test.csv", "--out", "predicted.csv")
    return logistic.auroc_of_file(folder / "predicted.csv", test), logistic.tuned_auroc(train, test)


def no_shortcut(bench: Bench) -> str:
    def row(name: str) -> list[str]:
        pairs = bench.each_in_folder(_aurocs, bench.seeds(), name)
        return [name, *compared(list(zip(*pairs, strict=True)))]

    return table(["AUROC", "`causal-rep`", "Logistic regression"], map(row, logistic.plain_sets(bench.data)))
