//! What the search found.

use std::path::PathBuf;
use std::sync::Arc;

use causalrep_engine::{Backend, Compute, Error, Labels, Output, Rows, bindings};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::rows::{Source, buffer, values};
use crate::worker::{self, exception};

/// Values row by row, the number of rows, and the notes on reading them.
type Answer<'py> = (Bound<'py, PyByteArray>, usize, Vec<String>);

/// Searches `rows`, and writes what it finds to the new file `out`. Gives the notes on the data.
#[pyfunction]
pub(crate) fn search(
    py: Python,
    settings: Vec<String>,
    rows: Source,
    out: PathBuf,
    threads: usize,
) -> PyResult<Vec<String>> {
    worker::run(py, threads, move |stop| {
        let (shortcuts, notes) = bindings::search(&rows.config(&settings)?, stop.on_progress())?;
        shortcuts.save(&Output::New(out)).map(|()| notes)
    })
}

/// The shortcuts of a file, which they need no longer.
#[pyclass(frozen, module = "causalrep._native")]
pub(crate) struct Shortcuts {
    own: Arc<causalrep_engine::Shortcuts>,
    /// What they are and read, as JSON.
    #[pyo3(get)]
    description: String,
}

impl Shortcuts {
    fn answer<'py, T: bytemuck::Pod + Send>(
        &self,
        py: Python<'py>,
        rows: &Source,
        ask: impl FnOnce(&causalrep_engine::Shortcuts, &Rows) -> Result<Vec<Vec<T>>, Error> + Send + 'static,
    ) -> PyResult<Answer<'py>> {
        let (own, rows) = (self.own.clone(), rows.rows());
        let lines = worker::run(py, 0, move |_| ask(&own, &rows))?;
        Ok((buffer(py, &lines.concat()), lines.len(), self.own.take_notes()))
    }
}

#[pymethods]
impl Shortcuts {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        worker::run(py, 1, move |_| {
            let own = causalrep_engine::Shortcuts::open(&path, &Compute::open(Backend::Cpu)?, |_| ())?;
            Ok(Self { description: bindings::describe_shortcuts(&own).to_string(), own: Arc::new(own) })
        })
    }

    fn assign<'py>(&self, py: Python<'py>, rows: Source) -> PyResult<Answer<'py>> {
        self.answer(py, &rows, causalrep_engine::Shortcuts::assign)
    }

    fn offsets<'py>(&self, py: Python<'py>, rows: Source) -> PyResult<Answer<'py>> {
        self.answer(py, &rows, causalrep_engine::Shortcuts::offsets)
    }

    /// As `float32`.
    fn embed<'py>(&self, py: Python<'py>, rows: Source) -> PyResult<Answer<'py>> {
        self.answer(py, &rows, causalrep_engine::Shortcuts::embed)
    }

    /// `labels` are numbers, or places among the classes.
    fn weights<'py>(&self, rows: Source, labels: &Bound<'py, PyAny>) -> PyResult<Answer<'py>> {
        let (py, labels) = (labels.py(), values::<f64>(labels)?);
        let labels = match self.own.classes() {
            [] => Labels::Values(labels),
            _ => Labels::Classes(labels.iter().map(|&place| place as usize).collect()),
        };
        self.answer(py, &rows, move |own, rows| {
            Ok(own.weights(rows, &labels)?.into_iter().map(|weight| vec![weight]).collect())
        })
    }

    /// Its `centre`, `read` and `write`, as `float32`.
    fn erasure<'py>(&self, py: Python<'py>) -> PyResult<[Bound<'py, PyByteArray>; 3]> {
        let erasure = self.own.erasure().map_err(exception)?;
        Ok([&erasure.centre, &erasure.read, &erasure.write].map(|values| buffer(py, values)))
    }
}
