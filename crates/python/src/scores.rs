//! The scores of a code.

use std::sync::Arc;
use std::time::Duration;

use causalrep_engine::{Error, ScoreOptions, bindings};
use causalrep_train::tables;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::rows::{Rows, values};
use crate::{Report, worker};

/// A code, and how to score it.
#[pyclass(frozen, module = "causalrep._native")]
pub(crate) struct Code {
    names: Vec<String>,
    values: Arc<Vec<f64>>,
    options: ScoreOptions,
}

#[pymethods]
impl Code {
    #[new]
    fn new(
        names: Vec<String>,
        array: &Bound<PyAny>,
        seed: u64,
        budget: f64,
        min_spread: Option<f64>,
        categorical: Vec<String>,
    ) -> PyResult<Self> {
        let mut options = ScoreOptions::default();
        options.budget = Duration::try_from_secs_f64(budget)
            .map_err(|error| PyValueError::new_err(format!("budget: {error}")))?;
        (options.seed, options.min_spread, options.categorical) = (seed, min_spread, categorical);
        options.advice = causalrep_runs::Advice::Python;
        Ok(Self { names, values: values(array)?.into(), options })
    }

    /// Every score.
    fn score(&self, py: Python, factors: Option<&Rows>) -> PyResult<Report> {
        let factors = factors.map(|factors| factors.0.clone());
        let report = self.measure(py, move |code, options| code.score(factors.as_ref(), options))?;
        Ok((report.scores.to_json(), tables::score(&report.scores), report.html))
    }

    /// The largest gap found, and a certified bound on it.
    fn ioss(&self, py: Python) -> PyResult<(f64, f64)> {
        self.measure(py, |code, options| code.ioss(options).map(Into::into))
    }

    /// One `score` against the true `factors`.
    fn against(&self, py: Python, score: String, factors: &Rows) -> PyResult<f64> {
        let factors = factors.0.clone();
        self.measure(py, move |code, options| code.against(&score, &factors, options))
    }
}

impl Code {
    fn measure<T: Send + 'static>(
        &self,
        py: Python,
        measure: impl FnOnce(bindings::Code, &ScoreOptions) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let (names, values, options) = (self.names.clone(), self.values.clone(), self.options.clone());
        worker::run(py, 0, move |_| measure(bindings::Code::new(names, &values)?, &options))
    }
}
