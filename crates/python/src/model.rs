//! The model of a stored run.

use std::path::PathBuf;
use std::sync::Arc;

use causalrep_engine::{Backend, Compute, Output, Predictor, bindings};
use causalrep_runs::RunDir;
use causalrep_train::tables;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::rows::{Source, buffer, values};
use crate::worker;

/// A run's model and results, which need its folder no longer.
#[pyclass(frozen, module = "causalrep._native")]
pub(crate) struct Model {
    predictor: Arc<Predictor>,
    /// What it is, reads and gives, as JSON.
    #[pyo3(get)]
    description: String,
    /// The run's results, as the command prints them.
    #[pyo3(get)]
    summary: String,
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, run: PathBuf, on_cpu: bool) -> PyResult<Self> {
        worker::run(py, 1, move |_| {
            let compute = Compute::for_run(if on_cpu { Backend::Cpu } else { Backend::Auto }, &run)?;
            let predictor = Predictor::open(&run, &compute, |_| ())?;
            Ok(Self {
                description: bindings::describe(&predictor).to_string(),
                summary: tables::results(&RunDir::read_metrics(&run)?),
                predictor: Arc::new(predictor),
            })
        })
    }

    /// The features of `rows` or, with `predicts`, their probabilities or values: `float64`, row by row. With
    /// the notes on reading them.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        rows: Source,
        predicts: bool,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyByteArray>, Vec<String>)> {
        let (rows, predictor) = (rows.rows(), self.predictor.clone());
        let (values, notes) =
            worker::run(py, threads, move |stop| bindings::apply(&predictor, &rows, predicts, &stop.0))?;
        Ok((buffer(py, &values), notes))
    }

    /// An autoencoder's inputs for these `codes`, as `float32`; and as JSON, how a row's columns come from those.
    fn decode<'py>(
        &self,
        codes: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyByteArray>, String)> {
        let (py, codes, predictor) = (codes.py(), values(codes)?, self.predictor.clone());
        let inputs = worker::run(py, threads, move |_| bindings::decode(&predictor, &codes))?;
        Ok((buffer(py, &inputs), bindings::units(&self.predictor).to_string()))
    }

    /// Writes it as ONNX.
    fn export(&self, py: Python, path: PathBuf, overwrite: bool, with_encoder: bool) -> PyResult<()> {
        let predictor = self.predictor.clone();
        let output = if overwrite { Output::Replacing(path) } else { Output::New(path) };
        let export = if with_encoder { Predictor::export_onnx_with_encoder } else { Predictor::export_onnx };
        worker::run(py, 1, move |_| export(&predictor, &output).map(drop))
    }
}
