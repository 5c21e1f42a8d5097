//! From the user's config to a dataset and a settled config. Neither is changed afterwards.
//!
//! [`load`] opens the encoder, reads the dataset, fills in the defaults that depend on it, and refuses what
//! cannot work. What it gives, a [`Loaded`], still holds the test rows; its `training_set` does not.

mod dataset;
mod descriptions;
mod encoder;
pub(crate) mod encoder_folder;
mod limits;
mod namer;
mod settled;
mod table_options;

use std::sync::Arc;

use causalrep_data::{
    Dataset, Identities, Inputs, Observed, Preprocessor, Previews, Subset, Unlabelled, subjects_of,
};
use causalrep_metrics::{Matrix, Subjects};
use causalrep_runs::config::Balance;
use causalrep_runs::{Advice, Config, EncoderRecord};

#[cfg(feature = "pretrained")]
pub(crate) use dataset::with_tuned_splits;
pub(crate) use dataset::{HELD_NAME, originals};
pub(crate) use encoder::{Encoder, FineTuned, Request, tuned_prefix};
pub(crate) use limits::{check_without_data, needs_vae};
pub(crate) use namer::Namer;
pub(crate) use settled::Settled;
pub use table_options::starter_overrides;
pub(crate) use table_options::{config_of_settings, table_options, table_overrides};

use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::{Holdout, Outcomes, TrainingSet};
use crate::training::Trainer;

const AUTOENCODER_VALIDATION_SHARE: f64 = 0.1;

pub(crate) struct Loaded<D> {
    pub config: Settled,
    pub dataset: D,
    /// The true groups of the training rows, if a method is to train on them.
    pub groups: Vec<Observed>,
    pub encoder: Option<EncoderRecord>,
    /// The embedding of each class's description, if the config has those.
    descriptions: Option<Matrix>,
}

pub(crate) fn load(config: &Config, compute: &Compute, monitor: &Monitor) -> Result<Loaded<Dataset>, Error> {
    let encoder = open_encoder(config, compute, monitor)?;
    #[cfg(feature = "pretrained")]
    if let Some(encoder) = encoder.as_ref().filter(|_| config.training.encoder_blocks > 0) {
        encoder.tunable(config.training.encoder_blocks)?;
    }
    let tower = descriptions::text_tower(&config.data, encoder.as_ref(), compute, monitor)?;
    let (dataset, groups) = dataset::labelled(config, encoder.as_ref(), None)?;
    let descriptions =
        descriptions::embedded(&config.data, &dataset, tower.as_ref().or(encoder.as_ref()), false)?;
    let config = Settled::for_dataset(config, compute.backend, &dataset)?;
    limits::check(&config, &dataset, &groups)?;
    limits::check_buffers(&config, &dataset.preprocessor, compute)?;
    Ok(Loaded { config, dataset, groups, encoder: encoder.map(|encoder| encoder.record), descriptions })
}

/// The training file of the `whole` run again, with its rows in these `subsets`.
pub(crate) fn load_fold(
    whole: &Loaded<Dataset>,
    subsets: Arc<[Subset]>,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Loaded<Dataset>, Error> {
    let config = whole.config.for_fold(&whole.dataset.target);
    let encoder = open_encoder(&config, compute, monitor)?;
    let (dataset, groups) = dataset::labelled(&config, encoder.as_ref(), Some(subsets))?;
    let tower = descriptions::text_tower(&config.data, encoder.as_ref(), compute, monitor)?;
    let descriptions =
        descriptions::embedded(&config.data, &dataset, tower.as_ref().or(encoder.as_ref()), true)?;
    Ok(Loaded { config, dataset, groups, encoder: None, descriptions })
}

/// As [`load`], for a run of autoencoders.
pub(crate) fn load_unlabelled(
    config: &Config,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Loaded<Unlabelled>, Error> {
    let encoder = open_encoder(config, compute, monitor)?;
    let dataset = dataset::unlabelled(config, encoder.as_ref())?;
    let config = Settled::for_autoencoders(config, compute.backend);
    limits::check_autoencoders(&config, &dataset.preprocessor)?;
    limits::check_buffers(&config, &dataset.preprocessor, compute)?;
    Ok(Loaded {
        config,
        dataset,
        groups: Vec::new(),
        encoder: encoder.map(|encoder| encoder.record),
        descriptions: None,
    })
}

fn open_encoder(config: &Config, compute: &Compute, monitor: &Monitor) -> Result<Option<Encoder>, Error> {
    let request = Request::of_config(config);
    request.map(|request| request.open(compute.device(), &monitor.display)).transpose()
}

impl<D> Loaded<D> {
    pub fn trainer<'a>(
        &self,
        set: &TrainingSet<'a>,
        compute: &'a Compute,
        monitor: &'a Monitor,
    ) -> Trainer<'a> {
        let networks = limits::networks(&self.config, set.preprocessor);
        Trainer::new(
            set,
            networks.iter().map(|(_, network, _)| network.widest()).max().unwrap_or(0),
            compute,
            monitor,
        )
    }

    /// The subjects of the `training` rows, and those rows divided. `split_rows` more are evaluated on.
    fn divide(
        &self,
        training: (&Inputs, &Identities),
        preprocessor: &Preprocessor,
        split_rows: usize,
        validation_share: f64,
    ) -> Result<(Subjects, Holdout), Error> {
        let data = &self.config.data;
        let is_share = data.kind.reads_files()
            && data.test.is_none()
            && data.eval.is_empty()
            && data.split.is_none()
            && data.folds.is_none();
        limits::check_rows(training.0.rows(), data.held.is_some(), if is_share { split_rows } else { 0 })?;
        let subjects = subjects_of(&[training], preprocessor, data.groups_copies());
        training.1.subject_column().map_or(Ok(()), |name| limits::check_subjects(subjects.count(), name))?;
        let rows = Holdout::new(&subjects, validation_share, self.config.seed);
        Ok((subjects, rows))
    }
}

impl Loaded<Dataset> {
    pub fn fingerprint(&self) -> String {
        // The namer says so if it cannot be read.
        let words = self.config.pinpointer.word_list.as_ref().and_then(|path| std::fs::read(path).ok());
        self.dataset.fingerprint(&self.groups, &words.unwrap_or_default())
    }

    pub fn training_set(&self) -> Result<TrainingSet<'_>, Error> {
        let Dataset { train, preprocessor, observed, weights, previews, target, .. } = &self.dataset;
        let split_rows = self.dataset.all_inputs().skip(1).map(Inputs::rows).sum();
        let share = self.config.training.validation_share;
        let (subjects, rows) =
            self.divide((&train.inputs, &self.dataset.identities()), preprocessor, split_rows, share)?;
        Ok(TrainingSet {
            inputs: &train.inputs,
            preprocessor,
            names: preprocessor.names(),
            observed,
            previews,
            descriptions: self.descriptions.as_ref(),
            outcomes: Outcomes::new(&train.labels, target),
            has_labels: !self.config.lacks_labels(),
            weights: weights.as_deref(),
            balance: self.config.objective.balance,
            subjects,
            rows,
            seed: self.config.seed,
            advice: Advice::of(&self.config.data),
        })
    }
}

impl Loaded<Unlabelled> {
    pub fn training_set(&self) -> Result<TrainingSet<'_>, Error> {
        let Unlabelled { train, preprocessor, identities, .. } = &self.dataset;
        let split_rows = self.dataset.all_inputs().skip(1).map(Inputs::rows).sum();
        let (subjects, rows) =
            self.divide((train, identities), preprocessor, split_rows, AUTOENCODER_VALIDATION_SHARE)?;
        Ok(TrainingSet {
            inputs: train,
            preprocessor,
            names: preprocessor.names(),
            observed: &[],
            previews: &Previews::Inputs,
            descriptions: None,
            outcomes: Outcomes::none(train.rows()),
            has_labels: false,
            weights: None,
            balance: Balance::None,
            subjects,
            rows,
            seed: self.config.seed,
            advice: Advice::of(&self.config.data),
        })
    }
}
