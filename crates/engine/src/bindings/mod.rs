//! What the Python package needs beyond the public interface. It may change in any release.

mod arrays;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use causalrep_data::table::TableOptions;
pub use causalrep_data::{Column, Held, HeldArray, Item, Sparse};
use causalrep_data::{Notes, Preprocessor};
use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::Config;
use causalrep_runs::config::OneOrMore;

pub use arrays::{Arrays, Values, dataset};

use crate::apply::{Predictor, Rows, Shortcuts, Stored};
pub use crate::audit::{Change, HeldModel, Question};
use crate::error::Error;
pub use crate::judge::Foreign;
use crate::monitor::{Monitor, Progress};
use crate::run::{Brought, search_watched, train_watched};
pub use crate::score::held::Code;
use crate::setup::HELD_NAME;
use crate::setup::config_of_settings;
use crate::store::{Destination, Run};

/// So many codes are decoded at once.
const DECODED_ROWS: usize = 256;

/// The config that these `KEY=VALUE` settings describe, with `rows` as its training rows.
pub fn config(settings: &[String], rows: Held) -> Result<Config, Error> {
    let mut config = config_of_settings("config", settings)?;
    // The stored config names no real file; this is what rerunning it says of that.
    config.data.origin = Some("the Python program that trained this run".into());
    config.data.train = Some(OneOrMore(vec![HELD_NAME.into()]));
    config.data.held = Some(rows);
    Ok(config)
}

/// The same, for the pictures or texts in a `folder` for each class.
pub fn folder_config(settings: &[String], folder: &Path) -> Result<Config, Error> {
    let mut config = config_of_settings("config", settings)?;
    config.data.train = Some(OneOrMore(vec![std::path::absolute(folder).unwrap_or_else(|_| folder.into())]));
    Ok(config)
}

/// The pictures in a `folder`, in the order in which they are read.
pub fn pictures(folder: &Path) -> Result<Vec<String>, Error> {
    Ok(causalrep_data::pictures::list(folder)?.iter().map(|picture| picture.name()).collect())
}

/// As `train`, with `predictions` scored beside its methods.
pub fn compare(
    config: &Config,
    out: &Path,
    predictions: &[Foreign],
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Run, Error> {
    let brought = Brought { predictions, ..Brought::default() };
    train_watched(config, &Destination::Exactly(out.into()), brought, &Monitor::new(progress))
}

/// As `find_shortcuts`, with the notes on the data.
pub fn search(
    config: &Config,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<(Shortcuts, Vec<String>), Error> {
    let monitor = Monitor::new(progress);
    let shortcuts = search_watched(config, &monitor)?;
    Ok((shortcuts, monitor.record().notes.iter().cloned().collect()))
}

/// What an autoencoder expects of the inputs for these `codes`; both row by row.
pub fn decode(predictor: &Predictor, codes: &[f64]) -> Result<Vec<f32>, Error> {
    let Stored::Autoencoder(model) = &predictor.stored else {
        return Err(Error::Unsuitable("this is no autoencoder".into()));
    };
    let latents = model.axes.ncols();
    let parts =
        codes.chunks(DECODED_ROWS * latents).map(|codes| model.decode(&linalg::from_rows(codes, latents)));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

/// How each column of a row comes from a model's inputs, and the shape of a row.
pub fn units(predictor: &Predictor) -> serde_json::Value {
    serde_json::json!([predictor.preprocessor.units(), predictor.preprocessor.row_shape()])
}

/// What some shortcuts are, and what they read.
pub fn describe_shortcuts(shortcuts: &Shortcuts) -> serde_json::Value {
    let mut description = reading(&shortcuts.file.preprocessor);
    description["shortcuts"] = serde_json::json!(shortcuts.found.factors);
    description["classes"] = shortcuts.classes().into();
    description["has_encoder"] = shortcuts.file.encoder.is_some().into();
    description
}

fn reading(inputs: &Preprocessor) -> serde_json::Value {
    serde_json::json!({
        "columns": Vec::from_iter(inputs.sources().into_iter().map(|(name, _)| name)),
        "width": inputs.array_width(),
        "reads_images": matches!(inputs.form(), causalrep_data::Form::Images(_)),
    })
}

/// The features of `rows` or, with `predicts`, their probabilities or predicted values; row by row. With
/// the notes on reading them.
pub fn apply(
    predictor: &Predictor,
    rows: &Rows,
    predicts: bool,
    stop: &AtomicBool,
) -> Result<(Vec<f64>, Vec<String>), Error> {
    let readout = predicts.then(|| predictor.readout()).transpose()?;
    let mut values = Vec::new();
    let table = TableOptions { notes: Notes::default(), ..predictor.table.clone() };
    predictor.for_each_chunk(rows.source(), &table, |features, _| {
        let mut outputs: Matrix = match readout {
            Some((readout, _)) => readout.apply(&features),
            None => predictor.standardised(features),
        };
        if readout.is_some_and(|(_, classes)| !classes.is_empty()) {
            linalg::softmax(&mut outputs);
        }
        values.extend(outputs.row_iter().flat_map(|row| row.iter().copied()));
        if stop.load(Ordering::Relaxed) { Err(Error::Stopped { dir: None }) } else { Ok(()) }
    })?;
    Ok((values, table.notes.take()))
}

/// What a model is, reads and gives.
pub fn describe(predictor: &Predictor) -> serde_json::Value {
    let classes = predictor.readout().map(|(_, classes)| classes);
    let kind = match (&predictor.stored, &classes) {
        (Stored::Autoencoder(_), _) => "autoencoder",
        (_, Err(_)) => "features",
        (_, Ok([])) => "regressor",
        (_, Ok(_)) => "classifier",
    };
    let mut description = reading(&predictor.preprocessor);
    description["kind"] = kind.into();
    description["classes"] = classes.unwrap_or_default().into();
    description["features"] = predictor.feature_names().into();
    description
}
