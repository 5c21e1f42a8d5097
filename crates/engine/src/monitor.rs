//! Where stages report to: the caller's progress display and the run's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use causalrep_interop::EventFile;
use causalrep_runs::{LogLine, RunDir, StoreError};

use crate::error::Error;

/// How far one stage has come. Stages may run side by side.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The network being trained, the file being downloaded, the rows being embedded, or other work that begins.
    pub stage: &'a str,
    /// Steps taken.
    pub step: usize,
    /// The most steps that it may take.
    pub steps: usize,
    /// Once a network's training has ended, the step whose weights were kept.
    pub kept_step: Option<usize>,
    pub(crate) is_counted: bool,
    pub(crate) stop: Option<&'a AtomicBool>,
    /// Ends work that has no checkpoint to save.
    pub(crate) abandon: Option<&'a AtomicBool>,
}

impl Progress<'_> {
    /// If not, this only announces work that has no steps to count, such as reading the data, as step 0 of 1.
    pub fn is_counted(&self) -> bool {
        self.is_counted
    }

    /// Whether this is the training of a network, which [`Self::stop`] can end.
    pub fn can_stop(&self) -> bool {
        self.stop.is_some()
    }

    /// Has every network save a checkpoint after its present step, and the run end with [`Error::Stopped`]. An
    /// encoder keeps the embeddings that it has made, and fails after its present batch.
    pub fn stop(&self) {
        self.stop.or(self.abandon).inspect(|stop| stop.store(true, Ordering::Relaxed));
    }
}

pub(crate) type Display = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Record {
    pub log: Vec<LogLine>,
    pub kept_steps: BTreeMap<String, usize>,
    /// Sorted, since stages may run side by side.
    pub notes: BTreeSet<String>,
    curves: Option<EventFile>,
}

impl Record {
    /// Adds the last line of the log to the curves. A resumed run writes them afresh, without the steps it lost.
    fn draw(&mut self, directory: &RunDir) -> io::Result<()> {
        let (curves, first) = match self.curves.take() {
            Some(curves) => (curves, self.log.len().saturating_sub(1)),
            None => {
                let mut curves = EventFile::create(&directory.fresh_curves())?;
                curves.restart()?;
                (curves, 0)
            }
        };
        let curves = self.curves.insert(curves);
        self.log[first..].iter().try_for_each(|line| {
            let terms = line.terms.iter().map(|(name, &value)| (name.as_str(), value));
            let scalars = terms.chain([("validation", line.validation), ("step_seconds", line.step_seconds)]);
            curves
                .add(line.step, scalars.map(|(name, value)| (format!("{}/{name}", line.stage), value as f32)))
        })
    }
}

pub(crate) struct Monitor {
    record: Mutex<Record>,
    /// An audit has none.
    directory: OnceLock<RunDir>,
    stop: AtomicBool,
    pub display: Display,
}

impl Monitor {
    pub fn new(display: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            record: Mutex::default(),
            directory: OnceLock::new(),
            stop: false.into(),
            display: Arc::new(display),
        }
    }

    /// Stages will log and save to `directory`, whose `log` has these lines so far.
    pub fn store_in(&self, directory: RunDir, log: Vec<LogLine>) -> &RunDir {
        self.record().log = log;
        self.directory.get_or_init(|| directory)
    }

    pub fn directory(&self) -> Option<&RunDir> {
        self.directory.get()
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Fails if the run has been asked to stop.
    pub fn check_stop(&self) -> Result<(), Error> {
        let stopped = || Error::Stopped { dir: self.directory().map(|run| run.path().to_owned()) };
        if self.is_stopped() { Err(stopped()) } else { Ok(()) }
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn show(&self, stage: &str, [step, steps]: [usize; 2], kept_step: Option<usize>) {
        if let Some(step) = kept_step {
            self.record().kept_steps.insert(stage.to_owned(), step);
        }
        (self.display)(Progress {
            stage,
            step,
            steps,
            kept_step,
            is_counted: true,
            stop: Some(&self.stop),
            abandon: None,
        });
    }

    pub fn begin(&self, work: &str) {
        (self.display)(Progress {
            stage: work,
            step: 0,
            steps: 1,
            kept_step: None,
            is_counted: false,
            stop: None,
            abandon: None,
        });
    }

    /// Adds a sentence to the run's results.
    pub fn note(&self, note: String) {
        self.record().notes.insert(note);
    }

    pub fn log(&self, line: LogLine) -> Result<(), Error> {
        let mut record = self.record();
        record.log.push(line.clone());
        let Some(directory) = self.directory() else { return Ok(()) };
        directory.log.append(&line)?;
        Ok(record.draw(directory).map_err(|error| StoreError::write(directory.path(), error))?)
    }
}
