//! What the Python package needs beyond the public interface. It may change in any release.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use causalrep_data::Notes;
use causalrep_data::table::TableOptions;
pub use causalrep_data::{Column, Held, HeldArray, Item, Sparse};
use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::Config;
use causalrep_runs::config::OneOrMore;

use crate::apply::{Predictor, Stored};
pub use crate::audit::{Change, HeldModel, Question};
use crate::error::Error;
pub use crate::score::held::Code;
use crate::setup::HELD_NAME;
use crate::setup::config_of_settings;

/// The config that these `KEY=VALUE` settings describe, with `rows` as its training rows.
pub fn config(settings: &[String], rows: Held) -> Result<Config, Error> {
    let mut config = config_of_settings("config", settings)?;
    // The stored config names no real file; this is what rerunning it says of that.
    config.data.origin = Some("the Python program that trained this run".into());
    config.data.train = Some(OneOrMore(vec![HELD_NAME.into()]));
    config.data.held = Some(rows);
    Ok(config)
}

/// New rows for a model.
#[derive(Debug)]
pub enum Rows {
    /// A file or folder.
    File(PathBuf),
    /// Rows in memory.
    Held(Held),
}

/// The features of `rows` or, with `predicts`, their probabilities or predicted values; row by row. With
/// the notes on reading them.
pub fn apply(
    predictor: &Predictor,
    rows: &Rows,
    predicts: bool,
    stop: &AtomicBool,
) -> Result<(Vec<f64>, Vec<String>), Error> {
    let input = match rows {
        Rows::File(path) => (path.as_path(), None),
        Rows::Held(held) => (HELD_NAME.as_ref(), Some(held)),
    };
    let readout = predicts.then(|| predictor.readout()).transpose()?;
    let mut values = Vec::new();
    let table = TableOptions { notes: Notes::default(), ..predictor.table.clone() };
    predictor.for_each_chunk(input, &table, |features, _| {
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
    let inputs = &predictor.preprocessor;
    serde_json::json!({
        "kind": kind,
        "classes": classes.unwrap_or_default(),
        "features": predictor.feature_names(),
        "columns": Vec::from_iter(inputs.sources().into_iter().map(|(name, _)| name)),
        "width": inputs.array_width(),
        "reads_images": matches!(inputs.form(), causalrep_data::Form::Images(_)),
    })
}
