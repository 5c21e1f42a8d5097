//! A study that trains: its sweep, less the parts whose data is missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use causalrep_runs::config::sweep::{Changes, Sweep};
use causalrep_runs::config::{Config, DataKind};
use causalrep_runs::reproduction::{Comparison, Study};
use causalrep_runs::summary::{Row, Summary};
use causalrep_runs::{Results, RunDir};

use super::Request;
use super::catalogue::Plan;
use crate::{Options, SweepError, formats};

pub(super) const WORDS: &str = "top words";
const MOST_WORDS: usize = 12;

pub(super) fn run(
    name: &str,
    plan: &Plan,
    request: &Request,
    options: &Options,
    say: &(dyn Fn(&str) + Sync),
) -> Result<Study, SweepError> {
    let mut changes = Changes::default();
    if !request.full {
        changes = Changes { set: plan.set.clone(), grid: plan.grid.clone(), seeds: Some(plan.seeds) };
    }
    changes.set.extend(request.set.iter().cloned());
    changes.seeds = request.seeds.or(changes.seeds);
    let mut sweep = Sweep::built_in(&plan.file, &changes)?;
    let not_run = point_at_data(&mut sweep, request);
    if sweep.cells.is_empty() {
        return Ok(Study { not_run, ..Study::default() });
    }

    let out = options.out.join(name);
    let summary = crate::run(&sweep, &Options { out: out.clone(), ..options.clone() }, &|line| {
        say(&format!("  {line}"))
    })?;
    let mut rows = Vec::new();
    for row in &summary.rows {
        let named = |figure: String| [summary.names(row), vec![figure]].concat();
        let figures = summary.figures.iter().zip(&row.figures);
        rows.extend(
            figures.map(|(figure, spread)| Comparison::new(named(figure.to_string()), spread.clone())),
        );
        if plan.words {
            rows.push(Comparison { ours: words(&out, row)?, ..Comparison::new(named(WORDS.into()), None) });
        }
    }
    let changed = changes.set.iter().filter(|change| !change.starts_with("backend="));
    let size = [format!("{}, {} seeds", if request.full { "full" } else { "quick" }, sweep.seeds.len())];
    Ok(Study {
        size: size.iter().chain(changed).cloned().collect::<Vec<_>>().join(", "),
        not_run,
        failures: summary.failures.len(),
        header: header(&summary),
        rows,
        panels: summary.panels(usize::MAX).0,
        page: Some(format!("{name}/{}", formats::PAGE)),
        ..Study::default()
    })
}

fn header(summary: &Summary) -> Vec<String> {
    summary.axes.iter().map(|axis| axis.key.clone()).chain(["method", "figure"].map(String::from)).collect()
}

/// Gives each cell the first folder that holds its data, and drops the others. Says how to get what they need.
fn point_at_data(sweep: &mut Sweep, request: &Request) -> Vec<String> {
    let mut found = BTreeMap::new();
    sweep.cells.retain_mut(|cell| {
        let (kind, corpus) = (cell.config.data.kind, cell.config.data.corpus);
        if !matches!(kind, DataKind::Celeba | DataKind::Reviews | DataKind::Counterfactual) {
            return true;
        }
        let folder = found.entry((kind, corpus)).or_insert_with(|| locate(&cell.config, request));
        folder.as_ref().map(|folder| cell.config.data.dir = folder.clone()).is_ok()
    });
    let advice = |reason: String| {
        reason.replace("set `data.dir` to", "run this again with `--data` and").replace('\n', " ")
    };
    found.into_values().filter_map(Result::err).map(advice).collect()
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

/// Of the first seed that finished.
fn words(out: &Path, row: &Row) -> Result<String, SweepError> {
    let results = row.runs.first().map(|run| RunDir::read_metrics(&out.join(run))).transpose()?;
    let Some(Results::Supervised(metrics)) = results else { return Ok(String::new()) };
    let terms = metrics.top_inputs.get(&row.method).into_iter().flatten().take(MOST_WORDS);
    Ok(terms.map(|term| term.name.as_str()).collect::<Vec<_>>().join(", "))
}
