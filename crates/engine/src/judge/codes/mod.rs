//! Judges autoencoders.
//!
//! A [`CodeScorer`] measures each one's `fit` and scores its code on every evaluation split, and `checks` turns
//! the scores of held-out training rows into a verdict. [`code_results`] gathers them as `metrics.json` has them.

mod checks;
mod fit;
mod gallery;

use std::collections::BTreeMap;
use std::f64::consts::LN_2;
use std::time::Duration;

use causalrep_data::{Factors, Sample, Unlabelled};
use causalrep_metrics::Matrix;
use causalrep_report::CodeGallery;
use causalrep_runs::Brief;
use causalrep_runs::config::{Decoder, Method, Vae};
use causalrep_runs::disentanglement::{CodeScores, Disentanglement, Fit, Starts};
use causalrep_runs::metrics::{EstimatorKind, Selection, SplitSummary, Verdict};
use causalrep_runs::score::Score;

pub(crate) use gallery::of as code_gallery;

use crate::error::Error;
use crate::methods::TrainedCode;
use crate::model::{Autoencoder, active};
use crate::rows::TrainingSet;
use crate::score::{self, ScoreOptions};
use crate::setup::Loaded;
use crate::training::Trainer;

const SELECTION_RULE: &str = "Each autoencoder keeps the weights of its last step; the validation score is the ELBO of \
     held-out training rows. The decoder and the start that are kept have the lowest loss on training rows. Neither test rows nor true factors reach training.";

pub(crate) struct Judged {
    pub model: Autoencoder,
    method: Method,
    starts: Option<Starts>,
    decoder: Option<Decoder>,
    validation: Fit,
    scores: BTreeMap<String, CodeScores>,
    gallery: CodeGallery,
}

pub(crate) struct CodeScorer<'a> {
    set: &'a TrainingSet<'a>,
    options: ScoreOptions,
    /// No less than a constant guess of each row would cost under either likelihood, in nats.
    constant: f64,
}

impl<'a> CodeScorer<'a> {
    pub fn new(set: &'a TrainingSet<'a>, settings: &Vae) -> Self {
        let budget = Duration::from_secs_f64(settings.scoring_seconds);
        let variance: f64 = set.block(&set.rows.validation).variances().iter().sum();
        let constant = (variance / (2.0 * settings.variance)).max(set.inputs.width() as f64 * LN_2);
        Self { set, constant, options: ScoreOptions { seed: set.seed, budget, ..ScoreOptions::default() } }
    }

    pub fn judge(&self, trained: TrainedCode, splits: &[Sample]) -> Result<Judged, Error> {
        let TrainedCode { method, model, starts, decoder } = trained;
        let set = self.set;
        let mut scores = BTreeMap::new();
        let mut shown = None;
        for split in splits {
            let rows: Vec<usize> = (0..split.inputs.rows()).collect();
            let codes = model.codes(&split.inputs, &rows)?;
            let fit = fit::measure(&model, &split.inputs, &rows, &mut set.random("posterior draws"))?;
            let score = self.score(&model, &codes, split.factors.as_ref())?;
            scores.insert(split.name.clone(), CodeScores { fit, score });
            shown.get_or_insert(codes);
        }
        let validation =
            fit::measure(&model, set.inputs, &set.rows.validation, &mut set.random("posterior draws"))?;
        let agreement = starts.as_ref().map_or(&[][..], |starts| &starts.agreement);
        let gallery = gallery::of(set, &model, shown.as_ref(), agreement)?;
        Ok(Judged { gallery, model, method, starts, decoder, validation, scores })
    }

    /// On held-out training rows.
    pub fn verdict(&self, Judged { model, validation, starts, .. }: &Judged) -> Result<Verdict, Error> {
        let codes = model.codes(self.set.inputs, &self.set.rows.validation)?;
        let held_out = checks::HeldOut {
            score: &self.score(model, &codes, None)?,
            codes: &codes,
            names: &model.names(),
        };
        Ok(checks::judge(&held_out, starts.as_ref(), validation, self.constant))
    }

    /// A note on each of `others` that diverged.
    pub fn notes(&self, others: &[Judged]) -> Vec<String> {
        let note = |other: &Judged| {
            Some(format!("{}: {}", other.method, checks::divergence(&other.validation, self.constant)?.1))
        };
        others.iter().filter_map(note).collect()
    }

    /// Which latents count is settled on training rows: on unfamiliar rows, a dead latent can come alive.
    fn score(&self, model: &Autoencoder, codes: &Matrix, factors: Option<&Factors>) -> Result<Score, Error> {
        let held_out = model.codes(self.set.inputs, &self.set.rows.validation)?;
        let collapsed: Vec<bool> = active(&held_out).into_iter().map(|active| !active).collect();
        score::measure(codes, &model.names(), &collapsed, factors, &self.options)
    }
}

pub(crate) fn code_results(
    loaded: &Loaded<Unlabelled>,
    trainer: &Trainer,
    judged: Vec<Judged>,
    (verdict, notes): (Verdict, Vec<String>),
    fingerprint: String,
) -> (Disentanglement, Brief, BTreeMap<Method, CodeGallery>) {
    let Loaded { config, dataset, .. } = loaded;
    let summary = |split: &Sample| SplitSummary {
        shared_rows: 0,
        name: split.name.clone(),
        description: split.description.clone(),
        rows: split.inputs.rows(),
    };
    let record = trainer.monitor.record();
    let brief = checks::summary(config.stored_method(), &verdict);
    let mut results = Disentanglement {
        format: causalrep_runs::format::METRICS,
        summary: brief.to_string(),
        dataset: dataset.description.clone(),
        fingerprint,
        notes: dataset.notes.iter().chain(&notes).chain(&record.notes).cloned().collect(),
        seed: config.seed,
        device: trainer.compute.label(),
        stored: config.stored_method(),
        verdict,
        splits: dataset.splits.iter().map(summary).collect(),
        methods: BTreeMap::new(),
        validation: BTreeMap::new(),
        starts: judged.iter().find_map(|judged| judged.starts.clone()),
        decoder: judged.iter().find_map(|judged| judged.decoder),
        selection: Selection {
            contest: Vec::new(),
            estimator: Some(EstimatorKind::Autoencoder),
            rule: SELECTION_RULE.into(),
            used_group_labels: false,
            with_group_labels: Vec::new(),
            kept_steps: record.kept_steps.clone(),
        },
    };
    let mut galleries = BTreeMap::new();
    for Judged { method, validation, scores, gallery, .. } in judged {
        results.methods.insert(method, scores);
        results.validation.insert(method, validation);
        galleries.insert(method, gallery);
    }
    (results, brief, galleries)
}
