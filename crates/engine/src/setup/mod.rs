//! From the user's config to a dataset and a settled config. Neither is changed afterwards.
//!
//! [`load`] opens the encoder, reads the dataset, fills in the defaults that depend on it, and refuses what
//! cannot work. What it gives, a [`Loaded`], still holds the test rows; its `training_set` does not.

mod dataset;
mod encoder;
mod limits;
mod namer;
mod settled;
mod table_options;

use std::sync::Arc;

use causalrep_data::{Dataset, Inputs, Labels, Observed, Previews, RowKey, Unlabelled, originals};
use causalrep_runs::config::Balance;
use causalrep_runs::{Config, EncoderRecord};

pub(crate) use dataset::HELD_NAME;
#[cfg(feature = "pretrained")]
pub(crate) use dataset::with_tuned_splits;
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
}

pub(crate) fn load(config: &Config, compute: &Compute, monitor: &Monitor) -> Result<Loaded<Dataset>, Error> {
    let encoder = open_encoder(config, compute, monitor)?;
    #[cfg(feature = "pretrained")]
    if let Some(encoder) = encoder.as_ref().filter(|_| config.training.encoder_blocks > 0) {
        encoder.tunable(config.training.encoder_blocks)?;
    }
    let (dataset, groups) = dataset::labelled(config, encoder.as_ref(), None)?;
    let config = Settled::for_dataset(config, compute.backend, &dataset, monitor)?;
    limits::check(&config, &dataset, &groups)?;
    limits::check_buffers(&config, &dataset.preprocessor, compute)?;
    Ok(Loaded { config, dataset, groups, encoder: encoder.map(|encoder| encoder.record) })
}

/// The training file of the `whole` run again, with the rows `set_aside` as its one split.
pub(crate) fn load_fold(
    whole: &Loaded<Dataset>,
    set_aside: Vec<bool>,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Loaded<Dataset>, Error> {
    let config = whole.config.for_fold(&whole.dataset.target);
    let encoder = open_encoder(&config, compute, monitor)?;
    let (dataset, groups) = dataset::labelled(&config, encoder.as_ref(), Some(set_aside.into()))?;
    Ok(Loaded { config, dataset, groups, encoder: None })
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
    Ok(Loaded { config, dataset, groups: Vec::new(), encoder: encoder.map(|encoder| encoder.record) })
}

fn open_encoder(config: &Config, compute: &Compute, monitor: &Monitor) -> Result<Option<Encoder>, Error> {
    let request = Request::of_config(&config.data);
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

    fn originals(&self, inputs: &Inputs, labels: Option<&Labels>) -> Option<Arc<[usize]>> {
        self.config.data.groups_copies().then(|| originals(&RowKey::all(inputs, labels)).into())
    }

    fn divide(
        &self,
        rows: usize,
        split_rows: usize,
        validation_share: f64,
        originals: Option<&[usize]>,
    ) -> Result<Holdout, Error> {
        let data = &self.config.data;
        let is_share = data.kind.reads_files()
            && data.test.is_none()
            && data.eval.is_empty()
            && data.split.is_none()
            && data.folds.is_none();
        limits::check_rows(rows, data.held.is_some(), if is_share { split_rows } else { 0 })?;
        Ok(Holdout::new(rows, validation_share, self.config.seed, originals))
    }
}

impl Loaded<Dataset> {
    pub fn training_set(&self) -> Result<TrainingSet<'_>, Error> {
        let Dataset { train, preprocessor, observed, weights, previews, target, .. } = &self.dataset;
        let originals =
            self.originals(&train.inputs, Some(&train.labels).filter(|_| !self.config.unsupervised));
        Ok(TrainingSet {
            inputs: &train.inputs,
            preprocessor,
            names: preprocessor.names(),
            observed,
            previews,
            outcomes: Outcomes::new(&train.labels, target),
            has_labels: !self.config.lacks_labels(),
            weights: weights.as_deref(),
            balance: self.config.objective.balance,
            rows: self.divide(
                train.inputs.rows(),
                self.dataset.all_inputs().skip(1).map(Inputs::rows).sum(),
                self.config.training.validation_share,
                originals.as_deref(),
            )?,
            originals,
            seed: self.config.seed,
        })
    }
}

impl Loaded<Unlabelled> {
    pub fn training_set(&self) -> Result<TrainingSet<'_>, Error> {
        let Unlabelled { train, preprocessor, .. } = &self.dataset;
        let originals = self.originals(train, None);
        Ok(TrainingSet {
            inputs: train,
            preprocessor,
            names: preprocessor.names(),
            observed: &[],
            previews: &Previews::Inputs,
            outcomes: Outcomes::none(train.rows()),
            has_labels: false,
            weights: None,
            balance: Balance::None,
            rows: self.divide(
                train.rows(),
                self.dataset.all_inputs().skip(1).map(Inputs::rows).sum(),
                AUTOENCODER_VALIDATION_SHARE,
                originals.as_deref(),
            )?,
            originals,
            seed: self.config.seed,
        })
    }
}
