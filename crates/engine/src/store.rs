//! Where a run is stored, and its model as a file.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use causalrep_data::{Dataset, Unlabelled};
use causalrep_runs::config::{Method, RecipeKind, RepresentationKind};
use causalrep_runs::{Config, ModelFile, ModelKind, Results, Resumed, RunDir, format};

use crate::error::Error;
use crate::model::{Autoencoder, Model, stored_layers};
use crate::monitor::Monitor;
use crate::pinpoint::{Confounder, Found};
use crate::rows::TrainingSet;
use crate::setup::encoder_folder::without_path;
use crate::setup::{FineTuned, Loaded, tuned_prefix};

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
    /// `config`, with what any run that it resumes has settled.
    pub(crate) fn as_begun(&self, config: &Config) -> Config {
        if let Self::Resuming(dir) = self { RunDir::as_begun(dir, config) } else { config.clone() }
    }

    /// Starts the run and has `monitor` store in it, unless it is there and finished.
    pub(crate) fn open<'a>(
        &self,
        config: &Config,
        set: &TrainingSet,
        fingerprint: &str,
        monitor: &'a Monitor,
    ) -> Result<ControlFlow<Run, &'a RunDir>, Error> {
        let (directory, log) = match self {
            Self::Exactly(path) => (RunDir::create(path, config, fingerprint)?, Vec::new()),
            Self::Numbered(path) => (RunDir::create_numbered(path, config, fingerprint)?, Vec::new()),
            Self::Resuming(path) => match RunDir::resume(path, config, fingerprint, set.is_flat())? {
                Resumed::Unfinished(directory, log, notes) => {
                    notes.into_iter().for_each(|note| monitor.note(note));
                    (directory, log)
                }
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
        models: &[ModelFile],
        report: &str,
        metrics: Results,
    ) -> Result<Self, Error> {
        directory.finish(models, report, &metrics)?;
        Ok(Self::at(directory.path(), metrics))
    }

    fn at(dir: &Path, metrics: Results) -> Self {
        Self { dir: dir.to_owned(), report: RunDir::report_path(dir), metrics }
    }
}

pub(crate) fn predictor_file(
    loaded: &Loaded<Dataset>,
    method: Method,
    model: &Model,
    tuned: Option<&FineTuned>,
) -> ModelFile {
    let Loaded { config, dataset, encoder, .. } = loaded;
    let mut representation = config.representation.clone();
    representation.features = Some(model.readout.standardiser.mean.len());
    if method == Method::Linear || (model.network.is_linear() && !representation.is_one_layer()) {
        representation.kind = RepresentationKind::Linear;
    }
    let mut tensors = model.tensors(dataset.train.inputs.width());
    for (place, layer) in tuned.iter().flat_map(|tuned| &tuned.layers).enumerate() {
        tensors.extend(stored_layers(layer, &tuned_prefix(place)));
    }
    ModelFile {
        format: format::MODEL,
        method,
        preprocessor: dataset.preprocessor.clone(),
        encoder: tuned.map(|tuned| &tuned.record).or(encoder.as_ref()).map(without_path),
        kind: match config.lacks_labels() {
            _ if model.own.is_some() => ModelKind::Own {
                target: dataset.target.clone(),
                own_features: model.readout.standardiser.mean.len(),
            },
            true => ModelKind::Features { features: representation },
            false => ModelKind::Predictor { target: dataset.target.clone(), representation },
        },
        tensors,
    }
}

pub(crate) fn shortcuts_file(
    loaded: &Loaded<Dataset>,
    set: &TrainingSet,
    confounder: &Confounder,
) -> Result<ModelFile, Error> {
    let Loaded { dataset, encoder, .. } = loaded;
    let (shortcuts, tensors) = Found::of(set, &dataset.train.labels, confounder)?.stored();
    Ok(ModelFile {
        format: format::MODEL,
        method: Method::CausalRep,
        preprocessor: dataset.preprocessor.clone(),
        encoder: encoder.as_ref().map(without_path),
        kind: ModelKind::Shortcuts { target: dataset.target.clone(), shortcuts },
        tensors,
    })
}

pub(crate) fn autoencoder_file(loaded: &Loaded<Unlabelled>, model: &Autoencoder) -> ModelFile {
    let (config, method) = (&loaded.config, loaded.config.stored_method());
    let is_annealed = config.recipe_of(method) == RecipeKind::Annealed;
    ModelFile {
        format: format::MODEL,
        method,
        preprocessor: loaded.dataset.preprocessor.clone(),
        encoder: loaded.encoder.as_ref().map(without_path),
        kind: ModelKind::Autoencoder {
            vae: if is_annealed { config.dense_vae() } else { config.vae.clone() },
        },
        tensors: model.tensors(),
    }
}
