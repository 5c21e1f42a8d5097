//! A stored model, applied to new files.

use std::path::Path;
use std::sync::Arc;

use burn::prelude::{Device, Module};
use causalrep_data::table::TableOptions;
use causalrep_data::{Held, Inputs, Preprocessor, Target};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::Readout;
use causalrep_runs::config::Method;
use causalrep_runs::{Config, EncoderRecord, ModelFile, ModelKind, RunDir, StoreError, as_text};

use super::output::{CsvWriter, MatrixWriter, Output};
use super::rows::stream;
use crate::backend::Compute;
use crate::error::Error;
use crate::model::{Autoencoder, Features, Model, OwnNetwork};
use crate::monitor::Display;
use crate::monitor::Progress;
use crate::setup::table_overrides;
use crate::setup::{Encoder, Request, encoder_folder};

pub(crate) enum Stored {
    /// With a read-out if it has a target.
    Features(Box<Model>, Option<Target>),
    Autoencoder(Box<Autoencoder>),
}

/// Which of a run's models to open, and with what.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// [`Method::Erm`] for the plain model, if the run kept one. By default, the model that the verdict is about.
    pub method: Option<Method>,
    /// The folder or Hugging Face id that its pretrained encoder is now at. The files must be the same.
    pub encoder: Option<String>,
}

/// CAUSAL-REP's representation f and the prediction from f alone, or an autoencoder's code.
///
/// Files are streamed, and a row's result does not depend on the other rows.
pub struct Predictor {
    pub(crate) stored: Stored,
    pub(crate) preprocessor: Preprocessor,
    pub(crate) encoder: Option<Encoder>,
    pub(crate) table: TableOptions,
}

impl Predictor {
    /// Loads the model of the run in `dir`, whichever backend trained it. `progress` hears of a
    /// pretrained encoder's work.
    pub fn open(
        dir: &Path,
        compute: &Compute,
        progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::open_with(dir, &OpenOptions::default(), compute, progress)
    }

    /// As [`Self::open`], with these `options`.
    pub fn open_with(
        dir: &Path,
        options: &OpenOptions,
        compute: &Compute,
        progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::load(dir, options, compute, &(Arc::new(progress) as Display))
    }

    /// As [`Self::open`], for a run of [`train_own`](crate::train_own). `network` must be built as that one was.
    pub fn open_own<M: Features + 'static>(
        dir: &Path,
        network: &M,
        compute: &Compute,
        progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let own = |file: &ModelFile| OwnNetwork::load(network, file, compute.device());
        Self::load_own(dir, &OpenOptions::default(), &own, compute, &(Arc::new(progress) as Display))
    }

    pub(crate) fn load(
        dir: &Path,
        options: &OpenOptions,
        compute: &Compute,
        display: &Display,
    ) -> Result<Self, Error> {
        let problem = "its network is defined by the Rust program that trained it; apply it there, with `Predictor::open_own`";
        Self::load_own(dir, options, &|_| Err(problem.into()), compute, display)
    }

    fn load_own(
        dir: &Path,
        options: &OpenOptions,
        own: &dyn Fn(&ModelFile) -> Result<OwnNetwork, String>,
        compute: &Compute,
        display: &Display,
    ) -> Result<Self, Error> {
        let (path, file) = ModelFile::read_method(dir, options.method)?;
        let moved = options.encoder.as_deref();
        let with_target = |representation, target: Option<&Target>| {
            let model = Model::load(&file, representation, target, compute.device())?;
            Ok(Stored::Features(Box::new(model), target.cloned()))
        };
        let stored = match &file.kind {
            ModelKind::Predictor { target, representation } => with_target(representation, Some(target)),
            ModelKind::Features { features } => with_target(features, None),
            ModelKind::Autoencoder { vae } => Autoencoder::load(&file, vae, compute.device())
                .map(|model| Stored::Autoencoder(Box::new(model))),
            ModelKind::Own { target, own_features } => own(&file).and_then(|network| {
                let mut model = Model::load_around(&file, *own_features, Some(target), compute.device())?;
                model.own = Some(network);
                Ok(Stored::Features(Box::new(model), Some(target.clone())))
            }),
            ModelKind::Shortcuts { .. } => Err("it holds shortcuts, and no model; restore it".into()),
        };
        let damaged = |problem| StoreError::Read { path: path.clone(), problem };
        let stored = stored.map_err(damaged)?;
        let mut encoder = open_encoder(dir, file.encoder.as_ref(), moved, compute.device(), display)?;
        encoder
            .iter_mut()
            .try_for_each(|encoder| encoder.restore(&file, compute.device()))
            .map_err(damaged)?;
        Ok(Self { stored, preprocessor: file.preprocessor, encoder, table: table_of(dir) })
    }

    /// Says how tables are to be read, as `KEY=VALUE` for `data.separator`, `data.header`, `data.names`,
    /// `data.encoding`, `data.decimal`, `data.day_first`, `data.sheet` or `data.missing`; and arrays of pixels, with
    /// `data.white`.
    pub fn set(&mut self, overrides: &[String]) -> Result<(), Error> {
        let given = table_overrides(overrides)?;
        let encoding = given.encoding.or(self.table.encoding.take());
        let decimal = given.decimal.or(self.table.decimal);
        self.table = TableOptions { encoding, decimal, id: self.table.id.take(), ..given };
        Ok(())
    }

    /// Has each row of results start with its cell of this `column` of the input.
    pub fn copy_id(&mut self, column: &str) {
        self.table.id = Some(column.to_owned());
    }

    /// What was guessed of the files read since the last call, and how their rows were unlike the training rows.
    pub fn take_notes(&self) -> Vec<String> {
        self.table.notes.take()
    }

    /// Writes a CSV row for each row of `input`, in order: the `file` of an image or the row's id, the `prediction`,
    /// and the probability of each class. Gives the number of rows.
    pub fn predict(&self, input: &Path, output: &Output) -> Result<usize, Error> {
        let (readout, classes) = self.readout()?;
        let probabilities = classes.iter().map(|class| format!("probability_{class}"));
        let mut writer =
            CsvWriter::new(output, std::iter::once("prediction".into()).chain(probabilities).collect())?;
        let key = self.preprocessor.key().filter(|_| !input.is_dir()).map(String::from);
        writer.name_rows_by(self.table.id.as_deref().or(key.as_deref()));
        let rows = self.for_each_chunk(
            (input, None),
            &TableOptions { key, ..self.table.clone() },
            |features, names| {
                let mut outputs = readout.apply(&features);
                if classes.is_empty() {
                    return writer
                        .write(names, outputs.nrows(), |row| vec![(outputs[(row, 0)] as f32).to_string()]);
                }
                let best = linalg::argmax(&outputs);
                linalg::softmax(&mut outputs);
                writer.write(names, best.len(), |row| {
                    let probabilities =
                        (0..classes.len()).map(|class| format!("{:.6}", outputs[(row, class)]));
                    std::iter::once(as_text(&classes[best[row]])).chain(probabilities).collect()
                })
            },
        )?;
        writer.finish()?;
        Ok(rows)
    }

    /// Writes the standardised features of each row of `input`, or an autoencoder's posterior means, in
    /// order: as `.npy` if the output is named so, else as CSV. Gives the number of rows.
    pub fn encode(&self, input: &Path, output: &Output) -> Result<usize, Error> {
        let mut writer = MatrixWriter::new(output, self.feature_names())?;
        writer.name_rows_by(self.table.id.as_deref())?;
        self.for_each_chunk((input, None), &self.table, |features, names| {
            writer.write(names, &self.standardised(features))
        })?;
        writer.finish()
    }

    /// With the names of its classes, of which a continuous label has none.
    pub(crate) fn readout(&self) -> Result<(&Readout, &[String]), Error> {
        match &self.stored {
            Stored::Features(model, Some(Target::Classes(names))) => Ok((&model.readout, names)),
            Stored::Features(model, Some(Target::Continuous)) => Ok((&model.readout, &[])),
            _ => Err(Error::Unsuitable("this run had no label to predict; use `causalrep encode`".into())),
        }
    }

    pub(crate) fn feature_names(&self) -> Vec<String> {
        match &self.stored {
            Stored::Features(model, _) => (1..=model.readout.standardiser.mean.len())
                .map(|number| format!("feature_{number}"))
                .collect(),
            Stored::Autoencoder(model) => model.names(),
        }
    }

    pub(crate) fn standardised(&self, features: Matrix) -> Matrix {
        match &self.stored {
            Stored::Features(model, _) => model.readout.standardiser.apply(&features),
            Stored::Autoencoder(_) => features,
        }
    }

    /// Whether it reads rows through an encoder that nobody else has.
    pub(crate) fn has_tuned_encoder(&self) -> bool {
        self.encoder.as_ref().is_some_and(|encoder| encoder.record.tuned_blocks.is_some())
    }

    pub(crate) fn features(&self, inputs: &Inputs, rows: &[usize]) -> Result<Matrix, Error> {
        match &self.stored {
            Stored::Features(model, _) => model.features(inputs, rows),
            Stored::Autoencoder(model) => model.codes(inputs, rows),
        }
    }

    /// Calls `take` with the features of some rows at a time, and their file names if they are images.
    /// With rows that are `held`, `input` is only their name.
    pub(crate) fn for_each_chunk(
        &self,
        (input, held): (&Path, Option<&Held>),
        options: &TableOptions,
        mut take: impl FnMut(Matrix, Option<Vec<String>>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        let mut rows = 0;
        stream((&self.preprocessor, self.encoder.as_ref()), (input, held), options, &mut |inputs, names| {
            rows += inputs.rows();
            take(self.features(&inputs, &Vec::from_iter(0..inputs.rows()))?, names)
        })?;
        Ok(rows)
    }
}

/// `network`, with the weights that [`train_own`](crate::train_own) left in the run in `dir`. It must be built as that one was.
pub fn restore<M: Module>(dir: &Path, network: &M) -> Result<M, Error> {
    let (path, file) = ModelFile::read_method(dir, None)?;
    Ok(OwnNetwork::restored(network, &file).map_err(|problem| StoreError::Read { path, problem })?)
}

/// What had to be said of the training file's text holds for its successors; its layout is detected afresh.
pub(super) fn table_of(dir: &Path) -> TableOptions {
    let trained = Config::load(&RunDir::config_path(dir), &[]).map(|config| config.data).unwrap_or_default();
    TableOptions { encoding: trained.encoding, decimal: trained.decimal, ..TableOptions::default() }
}

/// The encoder of the run in `dir`, from where it has `moved` to, if anywhere.
pub(super) fn open_encoder(
    dir: &Path,
    record: Option<&EncoderRecord>,
    moved: Option<&str>,
    device: &Device,
    display: &Display,
) -> Result<Option<Encoder>, Error> {
    let run = dir.display();
    let Some(record) = record else {
        let unused = format!("{run} was trained with no pretrained encoder; leave out --encoder");
        return moved.map_or(Ok(None), |_| Err(Error::Unsuitable(unused)));
    };
    let name = &moved.map(String::from).or_else(|| encoder_folder::located(record, dir)).ok_or_else(|| {
        Error::Unsuitable(format!(
            "{run} was trained with the encoder in the folder {}, which is not there; give its new place with --encoder",
            record.name
        ))
    })?;
    let commit = record.commit.clone().filter(|_| moved.is_none());
    let encoder = Request { name, commit, ..Request::of_record(record) }.open(device, display)?;
    if encoder.record.fingerprint != record.fingerprint {
        return Err(Error::Unsuitable(format!(
            "the files of the encoder {name} are not those that {run} was trained with; restore them, or train again"
        )));
    }
    Ok(Some(encoder))
}
