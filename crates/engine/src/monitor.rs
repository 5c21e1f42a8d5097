//! Where stages report to: the caller's progress display and the run's log.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use causalrep_runs::{LogLine, RunDir};

use crate::Error;

/// How far the training of one network has come. Stages may run side by side.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The network being trained.
    pub stage: &'a str,
    /// Steps taken.
    pub step: usize,
    /// The most steps that it may take.
    pub steps: usize,
    /// Once it has ended, the step whose weights were kept.
    pub kept_step: Option<usize>,
}

pub(crate) struct Record {
    pub directory: RunDir,
    pub log: Vec<LogLine>,
    pub kept_steps: BTreeMap<String, usize>,
}

pub(crate) struct Monitor<'a> {
    record: Mutex<Record>,
    display: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Monitor<'a> {
    pub fn new(directory: RunDir, display: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self {
            record: Mutex::new(Record { directory, log: Vec::new(), kept_steps: BTreeMap::new() }),
            display,
        }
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

    pub fn log(&self, line: LogLine) -> Result<(), Error> {
        let mut record = self.record();
        record.directory.log(&line)?;
        record.log.push(line);
        Ok(())
    }
}
