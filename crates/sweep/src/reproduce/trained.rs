//! A study that trains: its sweeps, less the parts whose data is missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use causalrep_runs::config::sweep::Sweep;
use causalrep_runs::config::{Config, DataKind};
use causalrep_runs::reproduction::{CodeView, Comparison, Study};
use causalrep_runs::summary::{Row, Spread, Summary};
use causalrep_runs::{Results, RunDir};

use super::Request;
use super::catalogue::{Entry, Extra, Plan};
use crate::{Options, SweepError, formats};

pub(super) const WORDS: &str = "top words";
pub(super) const PLANTED: &str = "planted words among them";
pub(super) const ROWS: &str = "ood rows";
const MOST_WORDS: usize = 12;

pub(super) fn run(
    (entry, plan): (&Entry, &Plan),
    request: &Request,
    options: &Options,
    say: &(dyn Fn(&str) + Sync),
) -> Result<Study, SweepError> {
    let (mut study, mut all, mut found) = (Study::default(), None::<Summary>, Found::new());
    let mut planted = Vec::new();
    for (variant, mut changes) in plan.variants(request.full) {
        changes.set.extend(request.set.iter().cloned());
        changes.seeds = request.seeds.or(changes.seeds);
        let mut sweep = Sweep::built_in(&plan.file, &changes)?;
        point_at_data(&mut sweep, request, &mut found);
        let Some(first) = sweep.cells.first() else { break };
        planted.clone_from(&first.config.data.inject.0);
        sweep.title.clone_from(&entry.title);

        let folder = variant.map_or(entry.name.clone(), |variant| format!("{}-{variant}", entry.name));
        let own = Options { out: options.out.join(&folder), ..options.clone() };
        let mut summary = crate::run(&sweep, &own, &|line| say(&format!("  {line}")))?;
        summary
            .rows
            .iter_mut()
            .flat_map(|row| &mut row.runs)
            .for_each(|run| *run = format!("{folder}/{run}"));
        study.failures += summary.failures.len();
        let page = format!("{folder}/{}", formats::PAGE);
        match &mut all {
            Some(all) => {
                all.rows.append(&mut summary.rows);
                study.other_pages.extend(variant.map(|variant| [variant.to_owned(), page]));
            }
            None => (all, study.page) = (Some(summary), Some(page)),
        }
    }
    let advice = |reason: String| {
        reason.replace("set `data.dir` to", "run this again with `--data` and").replace('\n', " ")
    };
    study.not_run = found.into_values().filter_map(Result::err).map(advice).collect();
    let Some(mut summary) = all else { return Ok(study) };

    summary.rows.sort_by(|a, b| (&a.places, a.method).cmp(&(&b.places, b.method)));
    for row in &summary.rows {
        let named = |figure: &str| [summary.names(row), vec![figure.to_owned()]].concat();
        let figures = summary.figures.iter().zip(&row.figures);
        study.rows.extend(
            figures.map(|(figure, spread)| Comparison::new(named(&figure.to_string()), spread.clone())),
        );
        match &plan.extra {
            Some(Extra::Words) => {
                let words = Vec::from_iter(results(&options.out, row)?.iter().map(|run| top_words(run, row)));
                let count =
                    |words: &Vec<String>| words.iter().filter(|word| planted.contains(word)).count() as f64;
                let ours = words.first().map_or(String::new(), |words| words.join(", "));
                study.rows.push(Comparison { ours, ..Comparison::new(named(WORDS), None) });
                study.rows.push(Comparison::new(
                    named(PLANTED),
                    Spread::of(&Vec::from_iter(words.iter().map(count))),
                ));
            }
            Some(Extra::Rows) => {
                let rows = Vec::from_iter(results(&options.out, row)?.iter().filter_map(ood_rows));
                study.rows.push(Comparison::new(named(ROWS), Spread::of(&rows)));
            }
            Some(Extra::Codes(cases))
                if summary.names(row).first().is_some_and(|case| cases.contains(case)) =>
            {
                study.codes.extend(code(&options.out, row, &summary.names(row)[0], request)?);
            }
            _ => {}
        }
    }
    let quick = plan.set.iter().filter(|_| !request.full);
    let changed = quick.chain(&request.set).filter(|change| !change.starts_with("backend="));
    let seeds = match summary.seeds.len() {
        1 => "1 seed".into(),
        count => format!("{count} seeds"),
    };
    let size = [format!("{}, {seeds}", if request.full { "full" } else { "quick" })];
    let axes = summary.axes.iter().map(|axis| axis.key.clone());
    Ok(Study {
        size: size.iter().chain(changed).cloned().collect::<Vec<_>>().join(", "),
        header: axes.chain(["method", "figure"].map(String::from)).collect(),
        panels: summary.panels(usize::MAX).0,
        ..study
    })
}

/// For each dataset that is not built in, the folder that holds it, or how to get it.
type Found = BTreeMap<String, Result<Option<PathBuf>, String>>;

/// Gives each cell the first folder that holds its data, and drops the others.
fn point_at_data(sweep: &mut Sweep, request: &Request, found: &mut Found) {
    sweep.cells.retain_mut(|cell| {
        let (kind, corpus) = (cell.config.data.kind, cell.config.data.corpus);
        if !kind.has_factors()
            && !matches!(kind, DataKind::Celeba | DataKind::Reviews | DataKind::Counterfactual)
        {
            return true;
        }
        let folder = found.entry(format!("{kind} {corpus}")).or_insert_with(|| locate(&cell.config, request));
        folder.as_ref().map(|folder| cell.config.data.dir = folder.clone()).is_ok()
    });
}

fn locate(config: &Config, request: &Request) -> Result<Option<PathBuf>, String> {
    let given = request.data.iter().map(|dir| Some(std::path::absolute(dir).unwrap_or_else(|_| dir.clone())));
    let (mut config, mut first_reason) = (config.clone(), None);
    for dir in given.chain([config.data.dir.clone()]) {
        config.data.dir = dir;
        match (request.check_data)(&config) {
            Ok(()) => return Ok(config.data.dir),
            Err(reason) => first_reason.get_or_insert(reason),
        };
    }
    Err(first_reason.unwrap_or_default())
}

fn results(out: &Path, row: &Row) -> Result<Vec<Results>, SweepError> {
    Ok(row.runs.iter().map(|run| RunDir::read_metrics(&out.join(run))).collect::<Result<_, _>>()?)
}

fn top_words(results: &Results, row: &Row) -> Vec<String> {
    let Results::Supervised(metrics) = results else { return Vec::new() };
    let terms = metrics.top_inputs.get(&row.method).into_iter().flatten().take(MOST_WORDS);
    terms.map(|term| term.name.clone()).collect()
}

fn ood_rows(results: &Results) -> Option<f64> {
    let Results::Supervised(metrics) = results else { return None };
    metrics.splits.iter().find(|split| split.name == "ood").map(|split| split.rows as f64)
}

/// Of the first seed that finished.
fn code(out: &Path, row: &Row, case: &str, request: &Request) -> Result<Option<CodeView>, SweepError> {
    let Some(run) = row.runs.first().map(|run| out.join(run)) else { return Ok(None) };
    let view = (request.view_code)(&run)
        .map_err(|why| SweepError::Unsuitable(format!("{}: {why}", run.display())))?;
    Ok(Some(CodeView { title: format!("{case} on {}", view.title), ..view }))
}
