"""Each rival tuned for a task: first its own setting, then its training, by that task's figure on validation rows.

That figure needs group labels, as the selection in the rivals' own papers does.
"""

import statistics
from dataclasses import replace

from measures.bench import Bench, Metrics, Run, figures, methods
from measures.tasks import Task

UNAIDED, TOLD = ["jtt", "eiil", "xrm"], ["group-dro", "dfr"]
SETTINGS: dict[str, tuple[str, list[float]]] = {
    "jtt": ("rivals.jtt_steps", [10, 30, 100]),
    "eiil": ("rivals.eiil_steps", [10, 30, 100]),
    "xrm": ("rivals.xrm_steps", [30, 100, 300]),
    "group-dro": ("rivals.dro_step", [0.001, 0.01, 0.1]),
    "dfr": ("rivals.dfr_ridge", [0.001, 0.01, 0.1]),
}
# While the longest first stage is the best, the next of these is tried too.
LONGER: list[float] = [300, 1000, 3000]
# Each is tried beside the best value of the rival's own setting.
TRAINING = ["training.learning_rate=0.001", "objective.l2=0.001", "objective.l2=0.02"]


def _run(bench: Bench, task: Task, rival: str, changes: list[str]) -> Run:
    return task.run(bench, methods(rival), "pinpointer.kind=none", *changes)


def _best(bench: Bench, task: Task, rival: str, choices: list[list[str]]) -> list[str]:
    tuning = replace(bench, is_tuning=True)
    done = tuning.runs([_run(tuning, task, rival, choice) for choice in choices], tuning.seeds(3))
    means = [statistics.mean(figures(runs, rival, task.figure)) for runs in done]
    return choices[means.index(max(means))]


def _chosen(bench: Bench, task: Task, rival: str) -> list[str]:
    key, values = SETTINGS[rival]
    choices = [[f"{key}={value}"] for value in values]
    longer = [[f"{key}={steps}"] for steps in LONGER if rival in UNAIDED and steps > values[-1]]
    while (best := _best(bench, task, rival, choices)) == choices[-1] and longer:
        choices.append(longer.pop(0))
    return _best(bench, task, rival, [best, *([*best, change] for change in TRAINING)])


def runs_of(bench: Bench, task: Task, rivals: list[str]) -> dict[str, list[Metrics]]:
    runs = [_run(bench, task, rival, _chosen(bench, task, rival)) for rival in rivals]
    return dict(zip(rivals, bench.runs(runs), strict=True))


def scores(bench: Bench, task: Task, rivals: list[str]) -> dict[str, list[float]]:
    return {rival: figures(runs, rival, task.figure) for rival, runs in runs_of(bench, task, rivals).items()}
