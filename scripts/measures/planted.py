"""Shortcuts that were put into digits, reviews and samples of CelebA."""

import statistics

from measures import paper, rivals
from measures.bench import Bench, Metrics, figures, methods
from measures.markdown import compared, mean_and_sd, passed, table
from measures.tasks import Task

METHODS = ["causal-rep", "erm", "linear"]
HEADER = ["`causal-rep`", "`erm`", "Logistic regression"]


def _digits(title: str, *changes: str) -> Task:
    return Task(title, "colored_mnist", changes, "worst accuracy")


def _reviews(title: str, corpus: str) -> Task:
    return Task(title, f"reviews_{corpus}", figure="ood accuracy")


COLOUR = _digits("3 against 8, colour")
KINDLE = _reviews("Kindle reviews, four added words", "kindle")
# By a network, as its rivals are.
SMILING = Task(
    "CelebA smiling, sex, on pixels",
    "celeba",
    ("training.cross_validate=false",),
    "balanced worst_group_accuracy",
)
TASKS = [
    COLOUR,
    _digits("1 against 8, colour", "data.classes=[[1],[8]]"),
    _digits("3 against 8, colour that says nothing", "data.agreement=0.5", "data.extra_agreements=[0.9]"),
    _digits("Ten digits, colour", f"data.classes={[[digit] for digit in range(10)]}"),
    Task("3 against 8, one pixel", "marked_mnist", figure="worst accuracy"),
    KINDLE,
    _reviews("Tripadvisor, a boilerplate sentence", "tripadvisor"),
    _reviews("Amazon, four added words", "amazon"),
    SMILING,
]
# Each corpus, with its name in the `sentiment` study.
EDITED = {
    Task("IMDB reviews", "counterfactual_imdb"): "imdb",
    Task("IMDB sentences", "counterfactual_imdb_sentences"): "imdb-sentences",
    Task("Kindle", "counterfactual_kindle"): "kindle",
}


def _runs(bench: Bench, tasks: list[Task]) -> list[tuple[Task, list[Metrics]]]:
    """`linear` has a run of its own, since cross-validating its penalty would change the other methods too."""

    def runs(*changes: str) -> list[list[Metrics]]:
        return bench.runs([task.run(bench, *changes) for task in tasks])

    def joined(run: Metrics, other: Metrics) -> Metrics:
        return run | {"methods": run["methods"] | other["methods"]}

    ours = runs(methods("causal-rep", "erm"))
    linear = runs(methods("linear"), "pinpointer.kind=none", "training.cross_validate=true")
    return [(task, list(map(joined, *both))) for task, *both in zip(tasks, ours, linear, strict=True)]


def _cells(task: Task, runs: list[Metrics], names: list[str] = METHODS) -> list[str]:
    return [task.title, *compared([figures(runs, method, task.figure) for method in names])]


def shortcuts(bench: Bench) -> str:
    rows = ([*_cells(task, runs), passed(runs)] for task, runs in _runs(bench, TASKS))
    return table(["Data and shortcut", *HEADER, "Verdicts `ok`"], rows)


def controls(bench: Bench) -> str:
    names = ["erm-weighted", "eq67-unweighted", "vae"]
    [runs] = bench.runs([COLOUR.run(bench, methods(*names))])
    weighted, loss, vae = (mean_and_sd(figures(runs, name, COLOUR.figure)) for name in names)
    return (
        f"On 3 against 8, a plain network with our row weights (`erm-weighted`) scores {weighted}. Without them, the paper's loss\n"
        f"(`eq67-unweighted`) scores {loss}, and its `vae` baseline {vae}."
    )


def against_rivals(bench: Bench) -> str:
    def row(task: Task) -> list[str]:
        done = rivals.runs_of(bench, task, rivals.UNAIDED + rivals.TOLD)
        [[ours]] = bench.runs([task.run(bench, methods("causal-rep"))], bench.seeds(1))
        theirs = statistics.mean(run["seconds"] for rival in rivals.UNAIDED for run in done[rival])
        cells = [mean_and_sd(figures(runs, rival, task.figure)) for rival, runs in done.items()]
        return [task.title, *cells, f"{ours['seconds'] / theirs:.1f}"]

    names = [f"`{rival}`" for rival in rivals.UNAIDED] + [
        f"`{rival}`, told the groups" for rival in rivals.TOLD
    ]
    return table(["", *names, "Our time over the first three's"], map(row, [COLOUR, KINDLE, SMILING]))


def few_labels(bench: Bench) -> str:
    told = [methods("causal-rep"), *SMILING.told()]
    done = bench.runs([SMILING.run(bench, *told, *own) for own in (["pinpointer.labelled_rows=200"], [])])
    few, every = (mean_and_sd(figures(runs, "causal-rep", SMILING.figure)) for runs in done)
    return f"Told the sex of 200 faces, `causal-rep` scores {few} on smiling, and told that of all, {every}."


def edited(bench: Bench) -> str:
    def cell(runs: list[Metrics], method: str) -> str:
        originals = statistics.mean(figures(runs, method, "test accuracy"))
        return f"{mean_and_sd(figures(runs, method, 'counterfactual accuracy'))} ({originals:.3f})"

    def theirs(case: str) -> str:
        edits, originals = (paper.printed("sentiment", case, split) for split in ("counterfactual", "test"))
        return f"{edits} ({originals})"

    rows = (
        [task.title, *(cell(runs, method) for method in METHODS), theirs(EDITED[task])]
        for task, runs in _runs(bench, list(EDITED))
    )
    return table(["Data", *HEADER, "The paper"], rows)
