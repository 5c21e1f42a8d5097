//! From the runs' `metrics.json` to a summary.

use std::collections::{BTreeMap, BTreeSet};

use causalrep_runs::config::Method;
use causalrep_runs::config::sweep::Sweep;
use causalrep_runs::metrics::{GroupsBy, Status};
use causalrep_runs::summary::{Failure, Figure, Row, Spread, Summary};
use causalrep_runs::{Results, RunDir};
use serde_json::{Value, json};

use crate::folder::{Folder, State, Task, run_name, task_file};
use crate::{SweepError, select};

/// With no `show`, each split gets the first of these that it has, and its worst group if groups are named.
const HEADLINES: [&str; 4] = ["accuracy", "r2", "dci", "ioss"];

/// One method in one finished run.
pub(crate) struct Record<'a> {
    pub task: &'a Task,
    pub method: Method,
    /// Each split's measures.
    splits: Vec<(String, BTreeMap<String, f64>)>,
    /// Whether the config names the groups. Those of a shortcut that was found differ from run to run.
    has_groups: bool,
    /// For choosing settings; higher is better.
    pub merit: Option<f64>,
    /// If the verdict is about this method.
    pub verdict: Option<Status>,
    pub used_group_labels: bool,
}

impl Record<'_> {
    pub fn value(&self, figure: &Figure) -> Option<f64> {
        if let Some((_, measures)) = self.splits.iter().find(|(name, _)| *name == figure.split) {
            return measures.get(&figure.measure).copied();
        }
        let values = self.splits.iter().filter_map(|(_, measures)| measures.get(&figure.measure).copied());
        values
            .reduce(if figure.rises() { f64::min } else { f64::max })
            .filter(|_| figure.split == Figure::WORST)
    }
}

/// The seeds of each cell that one row of the table may choose from.
type Candidates<'a> = BTreeMap<usize, Vec<&'a Record<'a>>>;

pub(crate) struct Collected<'a> {
    pub summary: Summary,
    /// Of every setting, chosen or not.
    pub records: Vec<Record<'a>>,
}

pub(crate) fn all<'a>(
    folder: &Folder,
    sweep: &Sweep,
    tasks: &'a [Task],
) -> Result<Collected<'a>, SweepError> {
    let mut records = Vec::new();
    for task in tasks.iter().filter(|task| folder.state(task.number) == State::Finished) {
        records.extend(records_of(
            sweep,
            task,
            &RunDir::read_metrics(&folder.path.join(run_name(task.number)))?,
        ));
    }
    let figures = figures(sweep, &records)?;

    let mut candidates: BTreeMap<(Vec<usize>, Method), Candidates> = BTreeMap::new();
    for record in &records {
        let key = (select::places(sweep, &sweep.cells[record.task.cell], false), record.method);
        candidates.entry(key).or_default().entry(record.task.cell).or_default().push(record);
    }
    let (selected, axes): (Vec<_>, Vec<_>) =
        sweep.axes.iter().cloned().partition(|axis| sweep.select.over.contains(&axis.key));
    let row = |((places, method), cells): ((Vec<usize>, Method), Candidates)| {
        let merits = |seeds: &Vec<&Record>| seeds.iter().filter_map(|record| record.merit).collect();
        let best = select::best(&cells.values().map(merits).collect::<Vec<_>>());
        let (cell, seeds) = cells.into_iter().nth(best)?;
        let chosen = selected.iter().zip(select::places(sweep, &sweep.cells[cell], true));
        let spread =
            |figure| Spread::of(&seeds.iter().filter_map(|record| record.value(figure)).collect::<Vec<_>>());
        Some(Row {
            places,
            method,
            used_group_labels: seeds.iter().any(|record| record.used_group_labels),
            chosen: chosen.map(|(axis, place)| axis.values[place].clone()).collect(),
            figures: figures.iter().map(spread).collect(),
            runs: seeds.iter().map(|record| run_name(record.task.number)).collect(),
            verdicts: verdicts(&seeds),
        })
    };
    let rows = candidates.into_iter().filter_map(row).collect();

    let distinct = Task::distinct(tasks);
    let failed = distinct.iter().filter(|task| folder.state(task.number) != State::Finished);
    let failure = |task: &&Task| Failure {
        settings: task.settings.clone(),
        reason: folder.reason(task.number),
        log: task_file(task.number, "log"),
    };
    let summary = Summary {
        format: causalrep_runs::format::SUMMARY,
        title: sweep.title.clone(),
        seeds: sweep.seeds.clone(),
        axes,
        selected: selected.into_iter().map(|axis| axis.key).collect(),
        rule: select::rule(sweep),
        figures,
        rows,
        runs: distinct.len(),
        failures: failed.map(failure).collect(),
    };
    Ok(Collected { summary, records })
}

fn records_of<'a>(sweep: &Sweep, task: &'a Task, results: &Results) -> Vec<Record<'a>> {
    let (methods, splits, judged, selection): (Vec<Method>, _, _, _) = match results {
        Results::Supervised(run) => {
            (run.methods.keys().copied().collect(), &run.splits, run.judged, &run.selection)
        }
        Results::Disentangled(run) => {
            (run.methods.keys().copied().collect(), &run.splits, run.stored, &run.selection)
        }
    };
    let json = serde_json::to_value(results).unwrap_or_default();
    let config = &sweep.cells[task.cell].config;
    let by = select::criterion(sweep, config);
    let record = |method: Method| {
        let measures = |split: &str| {
            let all = json["methods"][method.to_string()][split].as_object().into_iter().flatten();
            all.filter_map(|(name, value)| Some((name.clone(), Value::as_f64(value)?))).collect()
        };
        Record {
            task,
            method,
            splits: splits.iter().map(|split| (split.name.clone(), measures(&split.name))).collect(),
            has_groups: splits.iter().any(|split| {
                json["methods"][method.to_string()][&split.name]["groups_by"] == json!(GroupsBy::Columns)
            }),
            merit: select::merit(results, method, by),
            verdict: (method == judged).then_some(results.verdict().status),
            // A baseline that was not trained with them may still have had its settings chosen by them.
            used_group_labels: selection.with_group_labels.contains(&method)
                || (!config.pinpointer.columns.is_empty() && !sweep.select.over.is_empty()),
        }
    };
    methods.into_iter().map(record).collect()
}

fn figures(sweep: &Sweep, records: &[Record]) -> Result<Vec<Figure>, SweepError> {
    let splits = || records.iter().flat_map(|record| &record.splits);
    let mut figures = Vec::new();
    for (split, measures) in splits().filter(|_| sweep.show.is_empty()) {
        let measure = HEADLINES.into_iter().find(|&measure| measures.contains_key(measure));
        let figure = measure.map(|measure| Figure { split: split.clone(), measure: measure.into() });
        figures.extend(figure.filter(|figure| !figures.contains(figure)));
    }
    if records.iter().all(|record| record.has_groups) {
        let by_group = |own: &Figure| Figure { measure: Figure::WORST_GROUP.into(), ..own.clone() };
        figures.extend(Vec::from_iter(figures.iter().filter(|own| own.measure == "accuracy").map(by_group)));
    }
    for text in &sweep.show {
        let figure = Figure::parse(text).map_err(SweepError::Unsuitable)?;
        if !records.is_empty() && records.iter().all(|record| record.value(&figure).is_none()) {
            let known: BTreeSet<&str> = splits().map(|(name, _)| name.as_str()).collect();
            return Err(SweepError::Unsuitable(format!(
                "`show` has \"{text}\", which no run measured; their splits are {}. Correct it and repeat the \
                 command: the runs are kept",
                Vec::from_iter(known).join(", ")
            )));
        }
        figures.push(figure);
    }
    Ok(figures)
}

fn verdicts(seeds: &[&Record]) -> String {
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    seeds
        .iter()
        .filter_map(|record| record.verdict)
        .for_each(|status| *counts.entry(status).or_default() += 1);
    counts.iter().map(|(status, count)| format!("{count} {status}")).collect::<Vec<_>>().join(", ")
}
