//! A whole run, from a config to a run directory.

use std::collections::BTreeMap;
use std::path::PathBuf;

use causalrep_metrics::linalg;
use causalrep_runs::metrics::{Metrics, Selection};
use causalrep_runs::{Config, RunDir};

use crate::job::{Job, Rows};
use crate::monitor::Monitor;
use crate::{Compute, Error, Progress, dataset, evaluate, inspect, limits, methods, verdict};

const SELECTION_RULE: &str = "Each network keeps the weights that scored best on held-out training rows: the partial R² given C \
     for CAUSAL-REP, the log-likelihood for the baselines. No group labels and no test rows are used.";

/// Where to store a run. Nothing is ever overwritten.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Destination {
    /// This folder, which must be new or empty.
    Exactly(PathBuf),
    /// This folder or, if it is taken, the first free one with `-2`, `-3` and so on after its name.
    Numbered(PathBuf),
}

/// A finished run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Run {
    /// The run directory.
    pub dir: PathBuf,
    /// Its `report.html`.
    pub report: PathBuf,
    /// What it measured.
    pub metrics: Metrics,
}

/// Trains every method of `config`, evaluates them and stores the run.
///
/// Bad input is found before anything is written. A `not-identified` verdict is a result, not an error.
pub fn train(
    config: &Config,
    destination: &Destination,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Run, Error> {
    config.validate()?;
    let compute = Compute::open(config.backend)?;
    let mut config = config.clone();
    config.backend = compute.backend;
    let dataset = dataset::load(&config.data, config.seed)?;
    limits::check(&config, dataset.train.images.shape())?;
    let rows = Rows::divide(dataset.train.labels.len(), &config)?;
    let directory = match destination {
        Destination::Exactly(path) => RunDir::create(path, &config)?,
        Destination::Numbered(path) => RunDir::create_numbered(path, &config)?,
    };

    let monitor = Monitor::new(directory, progress);
    let outcomes = linalg::one_hot(&dataset.train.labels, dataset.classes.len());
    let job = Job {
        config: &config,
        train: &dataset.train,
        outcomes,
        rows,
        device: compute.device(),
        monitor: &monitor,
    };
    let trained = methods::train_all(&job)?;
    let (representation, gallery) = inspect::inspect(&job, &trained.confounder, &trained.causal_rep)?;
    let confounder = trained.confounder.summary();

    let mut methods = BTreeMap::new();
    for (&method, classifier) in &trained.classifiers {
        methods.insert(method, evaluate::scores(classifier.as_ref(), &dataset)?);
    }
    let record = monitor.record();
    let metrics = Metrics {
        format: Metrics::FORMAT,
        dataset: dataset.description.clone(),
        seed: config.seed,
        device: format!("{} ({})", compute.backend, compute.description),
        verdict: verdict::judge(&confounder, &representation),
        splits: evaluate::splits(&dataset),
        methods,
        selection: Selection { rule: SELECTION_RULE.into(), kept_steps: record.kept_steps.clone() },
        confounder,
        representation,
    };
    let report = causalrep_report::render(&metrics, &record.log, &gallery)?;
    record.directory.finish(
        &trained.causal_rep.to_file(&config.representation, &dataset.classes),
        &report,
        &metrics,
    )?;
    Ok(Run { dir: record.directory.path().to_owned(), report: record.directory.report_path(), metrics })
}
