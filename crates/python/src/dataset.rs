//! The dataset of a config, for a researcher's own method.

use std::path::PathBuf;

use causalrep_engine::Config;
use causalrep_engine::bindings::{self, Arrays, Foreign, Values};
use causalrep_train::tables;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::rows::{buffer, values};
use crate::worker;

/// A description as JSON, and one buffer of dense values or the three of a CSR matrix.
type Part<'py> = (String, Vec<Bound<'py, PyByteArray>>);

/// A description as JSON, and the training rows followed by each split.
#[pyfunction]
pub(crate) fn dataset(
    py: Python<'_>,
    config: PathBuf,
    settings: Vec<String>,
) -> PyResult<(String, Vec<Part<'_>>)> {
    let (description, parts) = worker::run(py, 0, move |stop| {
        bindings::dataset(&Config::load(&config, &settings)?, stop.on_progress())
    })?;
    let part = |Arrays { values, description }| {
        let buffers = match values {
            Values::Dense(values) => vec![buffer(py, &values)],
            Values::Sparse(starts, columns, values) => {
                vec![buffer(py, &starts), buffer(py, &columns), buffer(py, &values)]
            }
        };
        (description.to_string(), buffers)
    };
    Ok((description.to_string(), parts.into_iter().map(part).collect()))
}

/// Trains `config` into the new or empty folder `out`, and gives the results as the command prints them. Each of the
/// `predictions` has its model's name, its split's, and its outputs.
#[pyfunction]
pub(crate) fn compare(
    py: Python,
    config: PathBuf,
    settings: Vec<String>,
    predictions: Vec<(String, String, Bound<PyAny>)>,
    out: PathBuf,
) -> PyResult<String> {
    let foreign = |(name, split, outputs)| Ok(Foreign { name, split, outputs: values(&outputs)? });
    let predictions: Vec<_> = predictions.into_iter().map(foreign).collect::<PyResult<_>>()?;
    worker::run(py, 0, move |stop| {
        let run =
            bindings::compare(&Config::load(&config, &settings)?, &out, &predictions, stop.on_progress())?;
        Ok(tables::results(&run.metrics))
    })
}
