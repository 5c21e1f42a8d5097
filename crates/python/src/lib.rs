//! `causalrep._native`: hands arrays to the engine and results back. The estimators are in `python/`.

mod model;
mod rows;
mod scores;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;

use causalrep_engine::{Destination, Error, Output, Subject, bindings};
use causalrep_train::tables;
use pyo3::prelude::*;

use rows::{Rows, values};

/// A report as JSON, as the command prints it, and as a page.
type Report = (String, String, String);

/// Trains on `rows`, and stores the run in the new or empty folder `out`.
#[pyfunction]
fn train(py: Python, settings: Vec<String>, rows: &Rows, out: PathBuf, threads: usize) -> PyResult<()> {
    let rows = rows.0.clone();
    worker::run(py, threads, move |stop| {
        let config = bindings::config(&settings, rows)?;
        let trained =
            causalrep_engine::train(&config, &Destination::Exactly(out.clone()), stop.on_progress());
        if let Err(Error::Stopped { .. }) = trained {
            // The caller may have left before the run made this folder again.
            let _ = std::fs::remove_dir_all(out);
        }
        trained.map(drop)
    })
}

/// At most one of a run, some columns, some named features and a model's predictions.
type Audited<'py> = (
    Option<PathBuf>,
    Option<Vec<String>>,
    Option<(Vec<String>, Bound<'py, PyAny>)>,
    Option<Bound<'py, Rows>>,
);

/// Gives the report, and writes its rows to the new `rows_file`.
#[pyfunction]
fn audit(
    py: Python,
    settings: Vec<String>,
    rows: &Rows,
    subject: Audited,
    rows_file: PathBuf,
    threads: usize,
) -> PyResult<Report> {
    let (run, columns, features, predictions) = subject;
    let predictions = predictions.map(|rows| Subject::HeldPredictions(rows.get().0.clone()));
    let features = features.map(|(names, array)| values(&array).map(|values| Subject::Held(names, values)));
    let subject =
        run.map(Subject::Run).or(columns.map(Subject::Columns)).or(features.transpose()?).or(predictions);
    let rows = rows.0.clone();
    worker::run(py, threads, move |stop| {
        let config = bindings::config(&settings, rows)?;
        let report = causalrep_engine::audit(&config, subject.as_ref(), stop.on_progress())?;
        report.rows.write(&Output::New(rows_file))?;
        Ok((report.audit.to_json(), tables::audit(&report.audit), report.html))
    })
}

/// Runs the `causalrep` command, whose file is `program`, or else `train`; and gives the exit code.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, program: Option<PathBuf>) -> u8 {
    // SAFETY: only the console scripts call this, first thing, in a process with no other thread.
    py.detach(|| unsafe {
        match program {
            Some(program) => causalrep_train::causalrep_main(arguments, Ok(program)),
            None => causalrep_train::train_main(arguments),
        }
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::scores::Code;
    #[pymodule_export]
    use super::{Rows, audit, command, train};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
