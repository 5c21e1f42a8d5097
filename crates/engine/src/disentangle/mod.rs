//! A run of autoencoders: train each on unlabelled rows, then score its code.

mod autoencoder;
mod checks;
mod fit;
mod gallery;
mod growth;
mod neighbours;
mod objective;
mod recipe;
mod turn;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use burn::prelude::*;
use causalrep_data::{Factors, Inputs, Preprocessor, Stream, Unlabelled, stream};
use causalrep_metrics::Matrix;
use causalrep_report::CodeGallery;
use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::{CodeScores, Disentanglement, Fit};
use causalrep_runs::metrics::{Metrics, Selection, SplitSummary};
use causalrep_runs::score::Score;
use causalrep_runs::{Config, ModelFile, ModelKind, Results};

pub(crate) use autoencoder::Autoencoder;

use crate::job::Rows;
use crate::monitor::Monitor;
use crate::resident::Resident;
use crate::{Compute, Destination, Error, Run, ScoreOptions, dataset, score, threads};

const SELECTION_RULE: &str = "Each autoencoder keeps the weights of its last step; the validation score is the ELBO of \
     held-out training rows. Neither test rows nor true factors reach training.";
const VALIDATION_SHARE: f64 = 0.1;

/// All that training may see. The evaluation splits and their factors are not part of it.
struct Job<'a> {
    config: &'a Config,
    inputs: &'a Inputs,
    preprocessor: &'a Preprocessor,
    rows: Rows,
    /// Without autodiff.
    device: &'a Device,
    resident: Option<Resident>,
    monitor: &'a Monitor,
}

impl Job<'_> {
    fn random(&self, purpose: &str) -> Stream {
        stream(self.config.seed, purpose)
    }

    /// Which latents count is settled on training rows: on unfamiliar rows, a dead latent can come alive.
    fn score(&self, model: &Autoencoder, codes: &Matrix, factors: Option<&Factors>) -> Result<Score, Error> {
        let budget = Duration::from_secs_f64(self.config.vae.scoring_seconds);
        let options = ScoreOptions { seed: self.config.seed, budget, ..ScoreOptions::default() };
        let held_out = model.codes(self.inputs, &self.rows.validation)?;
        let collapsed: Vec<bool> = autoencoder::active(&held_out).into_iter().map(|active| !active).collect();
        score::measure(codes, &model.names(), &collapsed, factors, &options)
    }
}

struct Trained {
    model: Autoencoder,
    validation: Fit,
    scores: BTreeMap<String, CodeScores>,
    gallery: CodeGallery,
}

fn train_and_score(job: &Job, dataset: &Unlabelled, method: Method) -> Result<Trained, Error> {
    let model = recipe::train(job, method)?;
    let (mut scores, mut shown) = (BTreeMap::new(), None);
    for split in &dataset.splits {
        let rows: Vec<usize> = (0..split.inputs.rows()).collect();
        let codes = model.codes(&split.inputs, &rows)?;
        let fit = fit::measure(&model, &split.inputs, &rows, &mut job.random("posterior draws"))?;
        scores.insert(
            split.name.clone(),
            CodeScores { fit, score: job.score(&model, &codes, split.factors.as_ref())? },
        );
        shown.get_or_insert(codes);
    }
    let validation =
        fit::measure(&model, job.inputs, &job.rows.validation, &mut job.random("posterior draws"))?;
    Ok(Trained { gallery: gallery::of(job, &model, shown.as_ref())?, model, validation, scores })
}

pub(crate) fn run(
    config: Config,
    destination: &Destination,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Run, Error> {
    let (dataset, encoder) = dataset::load_unlabelled(&config, monitor)?;
    let job = Job {
        config: &config,
        inputs: &dataset.train,
        preprocessor: &dataset.preprocessor,
        rows: Rows::divide(dataset.train.rows(), VALIDATION_SHARE, &config)?,
        device: compute.device(),
        resident: Resident::of(&dataset.train, 0, compute.device()),
        monitor,
    };
    let fingerprint = dataset.fingerprint();
    let directory = match destination.open(&config, &fingerprint, monitor)? {
        ControlFlow::Continue(directory) => directory,
        ControlFlow::Break(finished) => return Ok(finished),
    };
    let (methods, work) = (config.methods(), |method: &Method| train_and_score(&job, &dataset, *method));
    let trained = threads::each(config.backend, &methods, work)?;

    // The config has been checked to name a method.
    let (stored, model) = (methods[0], &trained[0].model);
    let held_out = job.score(model, &model.codes(job.inputs, &job.rows.validation)?, None)?;
    let file = ModelFile {
        format: ModelFile::FORMAT,
        method: stored,
        preprocessor: dataset.preprocessor.clone(),
        encoder,
        kind: ModelKind::Autoencoder { vae: config.vae.clone() },
        tensors: model.tensors(),
    };
    let record = std::mem::take(&mut *monitor.record());
    let summary = |split: &causalrep_data::Sample| SplitSummary {
        name: split.name.clone(),
        description: split.description.clone(),
        rows: split.inputs.rows(),
    };
    let mut results = Disentanglement {
        format: Metrics::FORMAT,
        dataset: dataset.description.clone(),
        fingerprint,
        notes: dataset.notes.clone(),
        seed: config.seed,
        device: compute.label(),
        stored,
        verdict: checks::judge(&held_out),
        splits: dataset.splits.iter().map(summary).collect(),
        methods: BTreeMap::new(),
        validation: BTreeMap::new(),
        selection: Selection {
            rule: SELECTION_RULE.into(),
            used_group_labels: false,
            with_group_labels: Vec::new(),
            kept_steps: record.kept_steps,
        },
    };
    let mut galleries = BTreeMap::new();
    for (method, trained) in methods.into_iter().zip(trained) {
        results.methods.insert(method, trained.scores);
        results.validation.insert(method, trained.validation);
        galleries.insert(method, trained.gallery);
    }
    let report = causalrep_report::render_disentanglement(&results, &record.log, &galleries)?;
    dataset.all_inputs().try_for_each(Inputs::check_reads)?;
    Run::store(directory, &file, &report, Results::Disentangled(Box::new(results)))
}
