//! Where stages report to: the caller's progress display and the run's log.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use causalrep_runs::{LogFile, LogLine, RunDir};

use crate::Error;

/// How far one stage has come. Stages may run side by side.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The network being trained, the file being downloaded, or the rows being embedded.
    pub stage: &'a str,
    /// Steps taken.
    pub step: usize,
    /// The most steps that it may take.
    pub steps: usize,
    /// Once a network's training has ended, the step whose weights were kept.
    pub kept_step: Option<usize>,
}

pub(crate) type Display = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Record {
    /// An audit has none.
    file: Option<LogFile>,
    pub log: Vec<LogLine>,
    pub kept_steps: BTreeMap<String, usize>,
    /// Sorted, since stages may run side by side.
    pub notes: BTreeSet<String>,
}

pub(crate) struct Monitor {
    record: Mutex<Record>,
    pub display: Display,
}

impl Monitor {
    pub fn new(display: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { record: Mutex::default(), display: Arc::new(display) }
    }

    pub fn log_to(&self, directory: &RunDir) -> Result<(), Error> {
        self.record().file = Some(directory.open_log()?);
        Ok(())
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn show(&self, progress: Progress) {
        if let Some(step) = progress.kept_step {
            self.record().kept_steps.insert(progress.stage.to_owned(), step);
        }
        (self.display)(progress);
    }

    /// Adds a sentence to the run's results.
    pub fn note(&self, note: String) {
        self.record().notes.insert(note);
    }

    pub fn log(&self, line: LogLine) -> Result<(), Error> {
        let mut record = self.record();
        if let Some(file) = &mut record.file {
            file.append(&line)?;
        }
        record.log.push(line);
        Ok(())
    }
}
