//! The engine works on threads of its own, while the caller's waits without the GIL and looks for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use causalrep_engine::{Error, Progress};
use pyo3::exceptions::{PyFileExistsError, PyFloatingPointError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);
/// Training stops within a step. Other work, such as a score's search, is left to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// What the command's options and keys are in Python.
const KEYWORDS: [(&str, &str); 10] = [
    ("pinpointer.columns", "confounders"),
    ("(data.groups)", "(groups)"),
    ("use --run or --embeddings", "pass `features`"),
    ("`--backend cpu`", "`backend=\"cpu\"`"),
    ("--with-encoder", "with_encoder=True"),
    ("--set ", ""),
    ("--columns", "columns"),
    ("--threshold", "threshold"),
    (" with `--probability-column none`", ""),
    ("name one with --prediction-column", "rename one"),
];

/// Set once nobody waits for the result.
#[derive(Clone, Default)]
pub(crate) struct Stop(pub Arc<AtomicBool>);

impl Stop {
    pub fn on_progress(self) -> impl Fn(Progress) + Send + Sync + 'static {
        move |progress| {
            if self.0.load(Ordering::Relaxed) {
                progress.stop();
            }
        }
    }
}

/// `work` on so many `threads`; 0 is one for each core. The pool is new each time, since one that was
/// kept would have no threads in a forked process.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce(Stop) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    run_serving(py, threads, || Ok(()), work)
}

/// As [`run`], and the caller's thread does what `serve` finds to do while it waits.
pub(crate) fn run_serving<T: Send + 'static>(
    py: Python,
    threads: usize,
    mut serve: impl FnMut() -> PyResult<()>,
    work: impl FnOnce(Stop) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    // After a panic the sender is dropped, which the caller reports.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
    let pool = pool.map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))?;
    let ((sender, mut receiver), stop) = (mpsc::channel(), Stop::default());
    let told = stop.clone();
    pool.spawn(move || drop(sender.send(work(told))));
    let mut wait = |most| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(most))
    };
    loop {
        match wait(POLL) {
            Ok(result) => return result.map_err(exception),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("causalrep failed unexpectedly; see standard error"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {
                py.check_signals().and_then(|()| serve()).inspect_err(|_| {
                    stop.0.store(true, Ordering::Relaxed);
                    let _ = wait(GRACE);
                })?
            }
        }
    }
}

pub(crate) fn exception(error: Error) -> PyErr {
    // The settings reach the engine as the command's options do, but the caller wrote none.
    let message = KEYWORDS
        .into_iter()
        .fold(error.to_string(), |message, (option, keyword)| message.replace(option, keyword));
    match error {
        Error::Store(causalrep_runs::StoreError::Exists { path }) => PyFileExistsError::new_err(format!(
            "{} exists; pass overwrite=True to replace it",
            path.display()
        )),
        _ if error.is_bad_input() => PyValueError::new_err(message),
        Error::Diverged { .. } => PyFloatingPointError::new_err(message),
        Error::Store(_) | Error::Data(_) | Error::System(_) => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
