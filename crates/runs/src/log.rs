//! `log.jsonl`. Whoever trains in a folder holds the lock on its log.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{StoreError, try_lock};

const RESUMED: &str = "resumed_from_step";

/// A line of `log.jsonl`: the state of one stage at one check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// The version of this format.
    pub format: u32,
    /// The network being trained.
    pub stage: String,
    /// Steps taken in this stage.
    pub step: usize,
    /// Each term of the loss, averaged since the last line.
    pub terms: BTreeMap<String, f64>,
    /// The score on held-out training rows; higher is better.
    pub validation: f64,
    /// The mean wall time of those steps.
    #[serde(default)]
    pub step_seconds: f64,
    /// On a GPU, the mean number of kernels that each launched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_launches: Option<f64>,
    /// And how often each waited for a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_reads: Option<f64>,
    /// With `CAUSALREP_COUNT` set, the mean number that each did in the CPU's layers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multiply_adds: Option<f64>,
}

/// A run's `log.jsonl`, open for writing.
#[derive(Debug)]
pub struct LogFile {
    path: PathBuf,
    file: File,
}

impl LogFile {
    /// Makes the log if `is_new`, and opens it. `None` if another run got there first.
    pub(crate) fn claim(path: &Path, is_new: bool) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).append(true).create_new(is_new).open(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            opened => opened?,
        };
        Ok(try_lock(&file).then(|| Self { path: path.to_owned(), file }))
    }

    /// Adds a line.
    pub fn append(&self, line: &LogLine) -> Result<(), StoreError> {
        let text = serde_json::to_string(line).map_err(|error| StoreError::write(&self.path, error))? + "\n";
        (&self.file).write_all(text.as_bytes()).map_err(|error| StoreError::write(&self.path, error))
    }

    /// Drops what was logged after each stage's `saved` step, notes the resumption, and gives the lines that stay.
    pub(crate) fn rewind(&self, saved: &BTreeMap<String, usize>) -> Result<Vec<LogLine>, StoreError> {
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes).map_err(|error| StoreError::read(&self.path, error))?;
        let (mut text, mut kept) = (String::new(), Vec::new());
        for line in String::from_utf8_lossy(&bytes).lines() {
            match serde_json::from_str::<LogLine>(line) {
                Ok(line) if saved.get(&line.stage).is_some_and(|&step| line.step <= step) => kept.push(line),
                _ if serde_json::from_str::<Value>(line).is_ok_and(|line| line.get(RESUMED).is_some()) => {}
                _ => continue,
            }
            text.extend([line, "\n"]);
        }
        let steps = saved.values().fold(0_usize, |sum, &step| sum.saturating_add(step));
        text += &format!("{}\n", json!({ "format": crate::format::LOG, RESUMED: steps }));
        // In place, since a new file would not have the lock. Emptying needs a handle that does not append.
        let rewrite = || File::create(&self.path).and_then(|_| (&self.file).write_all(text.as_bytes()));
        rewrite().map_err(|error| StoreError::write(&self.path, error))?;
        Ok(kept)
    }
}
