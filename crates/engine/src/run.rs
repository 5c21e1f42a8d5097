//! A whole run, from a config to a run directory.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use causalrep_data::Inputs;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{Metrics, Selection};
use causalrep_runs::{Config, ModelFile, Results, Resumed, RunDir};

use crate::dataset::Loaded;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::{
    Compute, Error, Progress, dataset, disentangle, evaluate, inspect, limits, methods, validation, verdict,
};

/// Where to store a run. Nothing is ever overwritten.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Destination {
    /// This folder, which must be new or empty.
    Exactly(PathBuf),
    /// This folder or, if it is taken, the first free one with `-2`, `-3` and so on after its name.
    Numbered(PathBuf),
    /// This folder, going on from the checkpoints of the run in it, which must have the same config and data.
    /// A finished run is returned as it is, and a new or empty folder starts one.
    Resuming(PathBuf),
}

impl Destination {
    /// Starts the run and has `monitor` store in it, unless it is there and finished.
    pub(crate) fn open<'a>(
        &self,
        config: &Config,
        fingerprint: &str,
        monitor: &'a Monitor,
    ) -> Result<ControlFlow<Run, &'a RunDir>, Error> {
        let (directory, log) = match self {
            Self::Exactly(path) => (RunDir::create(path, config, fingerprint)?, Vec::new()),
            Self::Numbered(path) => (RunDir::create_numbered(path, config, fingerprint)?, Vec::new()),
            Self::Resuming(path) => match RunDir::resume(path, config, fingerprint)? {
                Resumed::Unfinished(directory, log) => (directory, log),
                Resumed::Finished(metrics) => return Ok(ControlFlow::Break(Run::at(path, metrics))),
            },
        };
        Ok(ControlFlow::Continue(monitor.store_in(directory, log)))
    }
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
    pub metrics: Results,
}

impl Run {
    pub(crate) fn store(
        directory: &RunDir,
        model: &ModelFile,
        report: &str,
        metrics: Results,
    ) -> Result<Self, Error> {
        directory.finish(model, report, &metrics)?;
        Ok(Self::at(directory.path(), metrics))
    }

    fn at(dir: &Path, metrics: Results) -> Self {
        Self { dir: dir.to_owned(), report: RunDir::report_path(dir), metrics }
    }
}

/// Trains every method of `config`, evaluates them and stores the run.
///
/// Bad input is found before anything is written. A `not-identified` verdict is a result, not an error.
pub fn train(
    config: &Config,
    destination: &Destination,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Run, Error> {
    config.validate()?;
    limits::check_without_data(config)?;
    if let Destination::Exactly(path) = destination {
        RunDir::check_free(path)?;
    }
    let (compute, monitor) = (Compute::open(config.backend)?, Monitor::new(progress));
    let mut config = config.clone();
    config.backend = compute.backend;
    config.methods = Some(config.methods());
    let run = if config.disentangles() { disentangle::run } else { against_shortcuts };
    run(config, destination, &compute, &monitor)
}

/// Reads the data of `config` as [`train`] would, and trains nothing.
pub fn check_data(config: &Config) -> Result<(), Error> {
    config.validate()?;
    let monitor = Monitor::new(|_| ());
    if config.disentangles() {
        dataset::load_unlabelled(config, &monitor).map(drop)
    } else {
        dataset::load(&mut config.clone(), &monitor).map(drop)
    }
}

fn against_shortcuts(
    mut config: Config,
    destination: &Destination,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Run, Error> {
    let Loaded { dataset, groups, encoder } = dataset::load(&mut config, monitor)?;
    let job = Job::new(&config, &dataset, compute.device(), monitor)?;
    let fingerprint = dataset.fingerprint(&groups);
    let directory = match destination.open(&config, &fingerprint, monitor)? {
        ControlFlow::Continue(directory) => directory,
        ControlFlow::Break(finished) => return Ok(finished),
    };
    let trained = match methods::train_all(&job, &groups) {
        // Some mistakes, such as the number of a factor that does not exist, show only now.
        Err(error) if error.is_bad_input() && !matches!(error, Error::Store(_)) => {
            directory.abandon();
            return Err(error);
        }
        trained => trained?,
    };
    let judged = config.stored_method();
    let stored =
        trained.models.get(&judged).ok_or_else(|| Error::System(format!("{judged} was not trained")))?;
    let (representation, gallery) = inspect::inspect(&job, &trained.confounder, stored)?;
    let confounder = trained.confounder.summary(&job)?;

    let (mut methods, mut held_out, mut top_inputs) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let weights = trained.confounder.weights_against_all(&job)?;
    for (&method, model) in trained.models.iter().filter(|_| !config.lacks_labels()) {
        methods.insert(method, evaluate::scores(model, &dataset)?);
        held_out.insert(method, validation::of(&job, model, &weights)?);
        top_inputs.extend(inspect::top_inputs(&job, model)?.map(|terms| (method, terms)));
    }
    let record = std::mem::take(&mut *monitor.record());
    let is_told =
        |method: &Method| method.reads_groups() || (method.uses_confounder() && !dataset.observed.is_empty());
    let with_group_labels: Vec<Method> = trained.models.keys().copied().filter(is_told).collect();
    let metrics = Metrics {
        format: Metrics::FORMAT,
        dataset: dataset.description.clone(),
        fingerprint,
        notes: dataset.notes.iter().cloned().chain(record.notes).collect(),
        seed: config.seed,
        device: compute.label(),
        judged,
        verdict: verdict::judge(&config, &confounder, &representation),
        splits: evaluate::splits(&dataset),
        methods,
        validation: held_out,
        selection: Selection {
            rule: selection_rule(&config),
            used_group_labels: !with_group_labels.is_empty(),
            with_group_labels,
            kept_steps: record.kept_steps,
        },
        confounder,
        representation,
        top_inputs,
    };
    let model = ModelFile {
        format: ModelFile::FORMAT,
        method: judged,
        preprocessor: dataset.preprocessor.clone(),
        encoder,
        kind: stored.kind(&config, &dataset.target),
        tensors: stored.tensors(job.inputs.width()),
    };
    let report = causalrep_report::render(&metrics, &record.log, &gallery)?;
    dataset.all_inputs().try_for_each(Inputs::check_reads)?;
    Run::store(directory, &model, &report, Results::Supervised(Box::new(metrics)))
}

fn selection_rule(config: &Config) -> String {
    let score = if config.unsupervised {
        "the loss on their views, which needs no label"
    } else if config.methods().iter().any(|method| method.is_rival()) {
        "the partial R² given C for CAUSAL-REP, the accuracy of its own worst group for GroupDRO, else the log-likelihood"
    } else {
        "the partial R² given C for CAUSAL-REP, the log-likelihood for the baselines"
    };
    format!(
        "Each network keeps the weights that scored best on held-out training rows: {score}. No test rows are used."
    )
}
