//! The model or representation to audit, as values on the training rows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use causalrep_data::table::TableOptions;
use causalrep_data::{Dataset, Form, Held, Originals, Predictions};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::Standardiser;
use causalrep_runs::config::{Data, Method, closest};
use causalrep_runs::{Config, Results, RunDir};

use super::model::{Hand, HeldModel, Reader};
use super::options::AuditOptions;
use crate::apply::{OpenOptions, Predictor};
use crate::backend::Compute;
use crate::error::Error;
use crate::judge::directions;
use crate::monitor::Monitor;
use crate::rows::{TrainingSet, pick};
use crate::setup::table_options;

/// Enough for narrow intervals, and quick to resample.
const MOST_ROWS: usize = 20_000;
const MOST_FEATURES: usize = 1024;

/// A representation or a model to audit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Subject {
    /// The features of the run in this folder.
    Run(PathBuf),
    /// A table or array with a row for each row of the training file: with its key, or in its order.
    Embeddings(PathBuf),
    /// Columns of a table or an array, or words of a text.
    Columns(Vec<String>),
    /// The names of some features, and their values row by row. For the Python package.
    #[doc(hidden)]
    Held(Vec<String>, Vec<f32>),
    /// A model: a table with its `prediction`, and perhaps its probabilities, for each row of the training file.
    Predictions(PathBuf),
    /// The same in memory. For the Python package.
    #[doc(hidden)]
    HeldPredictions(Held),
    /// A model to intervene on: the run in this folder.
    Model(PathBuf),
    /// A model to intervene on: a program and its arguments. It reads rows from its standard input, as CSV or an array
    /// as `.npy`, and prints their predictions.
    Command(Vec<String>),
    /// A model to intervene on, of the calling program's. For the Python package.
    #[doc(hidden)]
    HeldModel(Arc<HeldModel>),
}

pub(super) enum Source<'a> {
    /// `own` is whether the data is what it was trained on, and `is_migrated` whether an earlier release did that.
    Run {
        dir: &'a Path,
        predictor: Box<Predictor>,
        own: bool,
        is_migrated: bool,
    },
    Embeddings(&'a Path),
    Columns(&'a [String]),
    Held(&'a [String], &'a [f32]),
    Predictions(&'a Path, Option<&'a Held>),
    Model(Hand<'a>),
}

pub(super) struct Features {
    pub description: String,
    pub names: Vec<String>,
    pub rows: Vec<usize>,
    /// For `rows`.
    pub values: Matrix,
}

impl Subject {
    pub(super) fn open(
        &self,
        (config, options): (&Config, &AuditOptions),
        compute: &Compute,
        monitor: &Monitor,
    ) -> Result<Source<'_>, Error> {
        Ok(match self {
            Self::Run(dir) => {
                let predictor =
                    Box::new(Predictor::load(dir, &OpenOptions::default(), compute, &monitor.display)?);
                let trained = Config::load(&RunDir::config_path(dir), &[])?;
                let rows_of = |config: &Config| {
                    let mut data = config.data.clone();
                    data.group_copies = Some(data.groups_copies());
                    (data, config.seed, config.training.validation_share)
                };
                let (own, is_migrated) = (rows_of(&trained) == rows_of(config), !trained.notes.is_empty());
                Source::Run { dir, predictor, own, is_migrated }
            }
            Self::Embeddings(path) => Source::Embeddings(path),
            Self::Columns(names) => Source::Columns(names),
            Self::Held(names, values) => Source::Held(names, values),
            Self::Predictions(path) => Source::Predictions(path, None),
            Self::HeldPredictions(held) => Source::Predictions("predictions".as_ref(), Some(held)),
            Self::Model(dir) => {
                let opened = OpenOptions { method: options.method, ..OpenOptions::default() };
                let predictor = Predictor::load(dir, &opened, compute, &monitor.display)?;
                predictor.readout()?;
                let rows_of = |Config { data, .. }: &Config| (data.kind, data.train.clone());
                if Config::load(&RunDir::config_path(dir), &[])
                    .is_ok_and(|trained| rows_of(&trained) == rows_of(config))
                {
                    monitor.note("The run was trained on these rows, where a model looks better than it is. Name other data if you have any.".into());
                }
                let factors = match RunDir::read_metrics(dir) {
                    Ok(Results::Supervised(metrics)) if options.method != Some(Method::Erm) => {
                        metrics.confounder.factors
                    }
                    _ => Vec::new(),
                };
                let in_use = factors.into_iter().filter(|factor| factor.treatment.in_use());
                Source::Model(Hand::of_run(predictor, in_use.map(|factor| factor.name).collect()))
            }
            Self::Command(words) => Source::Model(Hand::Command(words)),
            Self::HeldModel(model) => Source::Model(Hand::Held(model)),
        })
    }
}

impl Source<'_> {
    /// Whether it has a row for each of the training file's.
    pub fn needs_every_row(&self) -> bool {
        matches!(
            self,
            Self::Embeddings(_)
                | Self::Held(..)
                | Self::Predictions(..)
                | Self::Model(_)
                | Self::Run { own: false, .. }
        )
    }

    pub fn is_model(&self) -> bool {
        matches!(self, Self::Predictions(..) | Self::Model(_))
    }

    pub fn hand(&self) -> Option<&Hand<'_>> {
        if let Self::Model(hand) = self { Some(hand) } else { None }
    }

    /// If it is a model.
    pub fn predictions(
        &self,
        originals: Option<&Originals>,
        reader: &Reader,
    ) -> Result<Option<Predictions>, Error> {
        match (self, originals) {
            (&Self::Predictions(path, held), _) => reader.joined((path, held), &reader.format).map(Some),
            (Self::Model(hand), Some(originals)) => hand.predictions(originals, reader).map(Some),
            (Self::Model(_), None) => Err(Error::Unsuitable(
                "this built-in dataset has no file of rows to give a model; name a data file, or give --predictions".into(),
            )),
            _ => Ok(None),
        }
    }

    /// If it is a representation.
    pub fn features(
        &self,
        set: &TrainingSet,
        dataset: &Dataset,
        data: &Data,
    ) -> Result<Option<Features>, Error> {
        let rows: Vec<usize> =
            set.rows.validation.iter().chain(&set.rows.fit).copied().take(MOST_ROWS).collect();
        let features = match *self {
            Self::Predictions(..) | Self::Model(_) => return Ok(None),
            Self::Run { dir, ref predictor, own, is_migrated } => {
                let rows = if own { set.rows.validation.clone() } else { rows };
                let raw = raw_features(set, dataset, data, (dir, predictor), [own, is_migrated], &rows)?;
                of_run(&raw, dir, own, rows)?
            }
            Self::Embeddings(path) => {
                let (names, values) = dataset.roster().matrix(path, MOST_FEATURES)?;
                let values = of_partners(&values, names.len(), &rows);
                Features { description: format!("the embeddings in {}", path.display()), names, rows, values }
            }
            Self::Held(names, values) => {
                let values = aligned(dataset, "features".as_ref(), values, names.len(), &rows)?;
                Features { description: "the given features".into(), names: names.to_vec(), rows, values }
            }
            Self::Columns(wanted) => {
                let mut inputs = Vec::new();
                for input in
                    wanted.iter().map(|name| inputs_named(set, name)).collect::<Result<Vec<_>, _>>()?.concat()
                {
                    if !inputs.contains(&input) {
                        inputs.push(input);
                    }
                }
                let names = inputs.iter().map(|&j| set.names[j].clone()).collect();
                let values = set.block(&rows).columns(&inputs);
                Features { description: format!("the columns {}", wanted.join(", ")), names, rows, values }
            }
        };
        match features.names.len() {
            1..=MOST_FEATURES => Ok(Some(features)),
            count => Err(Error::Unsuitable(format!(
                "{count} features cannot be audited; give 1 to {MOST_FEATURES}"
            ))),
        }
    }
}

/// The features of the training `rows`, by the run in `dir`.
fn raw_features(
    set: &TrainingSet,
    dataset: &Dataset,
    data: &Data,
    (dir, predictor): (&Path, &Predictor),
    [own, is_migrated]: [bool; 2],
    rows: &[usize],
) -> Result<Matrix, Error> {
    let (dir, theirs, ours) = (dir.display(), &predictor.preprocessor, set.preprocessor);
    if own && predictor.has_tuned_encoder() {
        return Err(Error::Unsuitable(format!(
            "{dir} fine-tuned its encoder; write its features with `causalrep encode`, and audit those with --embeddings"
        )));
    }
    // A migrated model differs in how it would read a file, of which a published dataset has none.
    let is_alike = || {
        (theirs.form(), theirs.names(), theirs.embedding_scales())
            == (ours.form(), ours.names(), ours.embedding_scales())
    };
    match &data.train {
        _ if theirs == ours && !predictor.has_tuned_encoder() => predictor.features(set.inputs, rows),
        None if is_migrated && !predictor.has_tuned_encoder() && is_alike() => {
            predictor.features(set.inputs, rows)
        }
        Some(paths) if !own || is_migrated => {
            let (mut values, mut width) = (Vec::new(), 1);
            // The model has its own schema.
            let options = TableOptions { columns: Default::default(), ..table_options(data) };
            predictor.for_each_chunk((&paths[0], data.held.as_ref()), &options, |features, _| {
                width = features.ncols();
                values.extend(linalg::gather(&features, 0..features.nrows()));
                Ok(())
            })?;
            aligned(dataset, &paths[0], &values, width, rows)
        }
        _ => Err(Error::Unsuitable(format!(
            "{dir} was trained on other inputs than this config now makes; name the data file to audit it on"
        ))),
    }
}

/// A run's features are near-copies of one another, so their uncorrelated directions are scored.
fn of_run(raw: &Matrix, dir: &Path, own: bool, rows: Vec<usize>) -> Result<Features, Error> {
    let ones = vec![1.0; rows.len()];
    let standardised = Standardiser::fit(raw, &ones).apply(raw);
    let values = linalg::product(standardised.as_ref(), directions(&standardised, &ones)?.1.as_ref());
    let held_out = if own { ", on its held-out training rows" } else { "" };
    Ok(Features {
        description: format!("the uncorrelated directions of the features of {}{held_out}", dir.display()),
        names: (1..=values.ncols()).map(|number| format!("direction {number}")).collect(),
        rows,
        values,
    })
}

/// The training `rows` of `values`, which have a row for each of the training file's, in its order.
fn aligned(
    dataset: &Dataset,
    path: &Path,
    values: &[f32],
    width: usize,
    rows: &[usize],
) -> Result<Matrix, Error> {
    let partners = dataset.roster().in_order(path, values.len() / width.max(1), "")?;
    Ok(of_partners(values, width, &pick(&partners, rows)))
}

fn of_partners(values: &[f32], width: usize, partners: &[usize]) -> Matrix {
    Matrix::from_fn(partners.len(), width, |i, j| values[partners[i] * width + j].into())
}

/// A number's one input; a category's inputs but the first, which the others imply.
fn inputs_named(set: &TrainingSet, name: &str) -> Result<Vec<usize>, Error> {
    if matches!(set.form(), Form::Images(_)) {
        return Err(Error::Unsuitable("images have no columns to audit; use --run or --embeddings".into()));
    }
    let sources = set.preprocessor.sources();
    let name = name.trim();
    let find = |same: &dyn Fn(&str) -> bool| {
        let category = || {
            sources
                .iter()
                .find(|(column, _)| same(column))
                .map(|(_, inputs)| inputs.clone().skip(1).collect())
        };
        set.names.iter().position(|input| same(input)).map(|input| vec![input]).or_else(category)
    };
    find(&|known| known == name)
        .or_else(|| find(&|known| known.to_lowercase() == name.to_lowercase()))
        .ok_or_else(|| {
            let known = sources.iter().map(|(column, _)| column).chain(&set.names).map(String::as_str);
            let hint = closest(name, known)
                .map_or("; label, group and ignored columns are not".into(), |near| {
                    format!("; did you mean {near}?")
                });
            Error::Unsuitable(format!("--columns: {name} is not among the inputs{hint}"))
        })
}
