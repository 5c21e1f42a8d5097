//! The run directory. `metrics.json` is written last, so a run that has it is complete.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Config, ModelFile, NewFile, Results, StoreError};

const CONFIG: &str = "config.toml";
const LOG: &str = "log.jsonl";
const METRICS: &str = "metrics.json";
pub(crate) const MODEL: &str = "model.safetensors";
const REPORT: &str = "report.html";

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
}

impl LogLine {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;
}

/// A run being written.
#[derive(Debug)]
pub struct RunDir {
    path: PathBuf,
}

/// A run's `log.jsonl`, open for writing.
#[derive(Debug)]
pub struct LogFile {
    path: PathBuf,
    file: File,
}

impl LogFile {
    /// Adds a line.
    pub fn append(&mut self, line: &LogLine) -> Result<(), StoreError> {
        let text = serde_json::to_string(line).map_err(|error| StoreError::write(&self.path, error))? + "\n";
        self.file.write_all(text.as_bytes()).map_err(|error| StoreError::write(&self.path, error))
    }
}

impl RunDir {
    /// Refuses a folder with files in it, so that a user need not wait for the data to load first.
    pub fn check_free(path: &Path) -> Result<(), StoreError> {
        if fs::read_dir(path).is_ok_and(|mut files| files.next().is_some()) {
            Err(taken(path))
        } else {
            Ok(())
        }
    }

    /// Starts a run in `path`, which must be new or empty.
    pub fn create(path: &Path, config: &Config) -> Result<Self, StoreError> {
        Self::claim(path, config)?.ok_or_else(|| taken(path))
    }

    /// Starts a run in the first free one of `path`, `path-2`, `path-3` and so on.
    pub fn create_numbered(path: &Path, config: &Config) -> Result<Self, StoreError> {
        let mut candidate = path.to_owned();
        let mut number = 1_u64;
        loop {
            if let Some(run) = Self::claim(&candidate, config)? {
                return Ok(run);
            }
            number += 1;
            let mut name = path.as_os_str().to_owned();
            name.push(format!("-{number}"));
            candidate = name.into();
        }
    }

    /// `None` if the folder is taken.
    fn claim(path: &Path, config: &Config) -> Result<Option<Self>, StoreError> {
        let unusable = |error: io::Error| StoreError::Unusable {
            path: path.to_owned(),
            problem: format!("cannot be used as a folder ({error})"),
        };
        let resolved = config.to_toml().map_err(|error| StoreError::write(&path.join(CONFIG), error))?;
        fs::create_dir_all(path).map_err(unusable)?;
        if fs::read_dir(path).map_err(unusable)?.next().is_some() {
            return Ok(None);
        }
        // Of two runs that both found the folder empty, only one can create the log.
        match File::create_new(path.join(LOG)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            created => created.map_err(unusable)?,
        };
        let run = Self { path: path.to_owned() };
        run.write(CONFIG, resolved.as_bytes())?;
        Ok(Some(run))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the report is, once the run has finished.
    pub fn report_path(&self) -> PathBuf {
        self.path.join(REPORT)
    }

    /// Opens the log.
    pub fn open_log(&self) -> Result<LogFile, StoreError> {
        let path = self.path.join(LOG);
        let file =
            File::options().append(true).open(&path).map_err(|error| StoreError::write(&path, error))?;
        Ok(LogFile { path, file })
    }

    /// Takes back what [`Self::create`] wrote, so that the folder can be used again.
    pub fn abandon(self) {
        // What cannot be removed is merely left behind.
        let _ = [CONFIG, LOG].map(|name| fs::remove_file(self.path.join(name)));
    }

    /// Stores the results.
    pub fn finish(&self, model: &ModelFile, report: &str, metrics: &Results) -> Result<(), StoreError> {
        self.write(
            MODEL,
            &model.to_bytes().map_err(|error| StoreError::write(&self.path.join(MODEL), error))?,
        )?;
        self.write(REPORT, report.as_bytes())?;
        let json = serde_json::to_string_pretty(metrics)
            .map_err(|error| StoreError::write(&self.path.join(METRICS), error))?;
        self.write(METRICS, (json + "\n").as_bytes())
    }

    /// Where the run in `dir` keeps its config.
    pub fn config_path(dir: &Path) -> PathBuf {
        dir.join(CONFIG)
    }

    /// Whether the run in `dir` has stored its results.
    pub fn is_finished(dir: &Path) -> bool {
        dir.join(METRICS).exists()
    }

    /// Reads the `metrics.json` of the finished run in `dir`.
    pub fn read_metrics(dir: &Path) -> Result<Results, StoreError> {
        let path = dir.join(METRICS);
        let text = fs::read_to_string(&path).map_err(|error| StoreError::read(&path, error))?;
        Results::parse(&text).map_err(|problem| StoreError::read(&path, problem))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let path = self.path.join(name);
        NewFile::create(&path, true).map_err(|error| StoreError::write(&path, error))?.fill(bytes)
    }
}

fn taken(path: &Path) -> StoreError {
    let problem = "the folder already has files in it, and they were left as they are".into();
    StoreError::Unusable { path: path.to_owned(), problem }
}

/// Parses JSON whose `format` is at most `known`. The version is read first, so that a later
/// release's file is reported as that and not as damage.
pub fn parse_versioned<T: DeserializeOwned>(json: &str, known: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let Version { format } = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if format > known {
        return Err(format!(
            "it has format {format} and this release reads up to {known}; upgrade causalrep"
        ));
    }
    serde_json::from_str(json).map_err(|error| error.to_string())
}
