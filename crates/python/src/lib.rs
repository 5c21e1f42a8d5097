//! `causalrep._native`: hands arrays to the engine and results back. The estimators are in `python/`.

mod audit;
mod dataset;
mod model;
mod rows;
mod scores;
mod shortcuts;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;

use causalrep_engine::{Destination, Error, bindings};
use pyo3::prelude::*;

use rows::{Rows, Source};

/// A report as JSON, as the command prints it, and as a page.
type Report = (String, String, String);

/// Trains on `rows`, and stores the run in the new or empty folder `out`.
#[pyfunction]
fn train(py: Python, settings: Vec<String>, rows: Source, out: PathBuf, threads: usize) -> PyResult<()> {
    worker::run(py, threads, move |stop| {
        let config = rows.config(&settings)?;
        let trained =
            causalrep_engine::train(&config, &Destination::Exactly(out.clone()), stop.on_progress());
        if let Err(Error::Stopped { .. }) = trained {
            // The caller may have left before the run made this folder again.
            let _ = std::fs::remove_dir_all(out);
        }
        trained.map(drop)
    })
}

/// The pictures in a folder, in the order in which they are read.
#[pyfunction]
fn pictures(py: Python, folder: PathBuf) -> PyResult<Vec<String>> {
    worker::run(py, 1, move |_| bindings::pictures(&folder))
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
    use super::audit::audit;
    #[pymodule_export]
    use super::dataset::{compare, dataset};
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::scores::Code;
    #[pymodule_export]
    use super::shortcuts::{Shortcuts, search};
    #[pymodule_export]
    use super::{Rows, command, pictures, train};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
