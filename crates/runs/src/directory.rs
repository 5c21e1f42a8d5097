//! The run directory. `metrics.json` is written last, so a run that has it is complete.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Checkpoints, Config, LogFile, ModelFile, NewFile, Results, StoreError};

const CHECKPOINTS: &str = "checkpoints";
pub(crate) const CONFIG: &str = "config.toml";
/// TensorBoard finds its files by the word "tfevents".
const CURVES: &str = "events.out.tfevents.causalrep";
pub(crate) const LOG: &str = "log.jsonl";
const METRICS: &str = "metrics.json";
const MODEL: &str = "model.safetensors";
const PLAIN_MODEL: &str = "model-erm.safetensors";
const SHORTCUTS: &str = "shortcuts.safetensors";
const ROWS: &str = "rows.csv";
const REPORT: &str = "report.html";

/// A run being written.
#[derive(Debug)]
pub struct RunDir {
    path: PathBuf,
    /// Its log.
    pub log: LogFile,
    /// Its checkpoints, which go when it finishes.
    pub checkpoints: Checkpoints,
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

    /// Starts a run in `path`, which must be new or empty, on the data with this `fingerprint`.
    pub fn create(path: &Path, config: &Config, fingerprint: &str) -> Result<Self, StoreError> {
        Self::claim(path, config, fingerprint)?.ok_or_else(|| taken(path))
    }

    /// Starts a run in the first free one of `path`, `path-2`, `path-3` and so on.
    pub fn create_numbered(path: &Path, config: &Config, fingerprint: &str) -> Result<Self, StoreError> {
        let mut candidate = path.to_owned();
        let mut number = 1_u64;
        loop {
            if let Some(run) = Self::claim(&candidate, config, fingerprint)? {
                return Ok(run);
            }
            number += 1;
            let mut name = path.as_os_str().to_owned();
            name.push(format!("-{number}"));
            candidate = name.into();
        }
    }

    /// `None` if the folder is taken.
    pub(crate) fn claim(path: &Path, config: &Config, fingerprint: &str) -> Result<Option<Self>, StoreError> {
        let unusable = |error| StoreError::bad_folder(path, &error);
        fs::create_dir_all(path).map_err(unusable)?;
        if fs::read_dir(path).map_err(unusable)?.next().is_some() {
            return Ok(None);
        }
        // Of two runs that both found the folder empty, only one can create the log.
        let Some(log) = LogFile::claim(&path.join(LOG), true).map_err(unusable)? else { return Ok(None) };
        let run = Self::of(path, log, fingerprint);
        run.write_config(config).inspect_err(|_| run.abandon())?;
        Ok(Some(run))
    }

    pub(crate) fn of(path: &Path, log: LogFile, fingerprint: &str) -> Self {
        let checkpoints = Checkpoints { folder: path.join(CHECKPOINTS), fingerprint: fingerprint.into() };
        Self { path: path.to_owned(), log, checkpoints }
    }

    pub(crate) fn write_config(&self, config: &Config) -> Result<(), StoreError> {
        let resolved = config.to_toml().map_err(|error| StoreError::write(&self.path.join(CONFIG), error))?;
        self.write(CONFIG, resolved.as_bytes())
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the finished run in `dir` keeps its report.
    pub fn report_path(dir: &Path) -> PathBuf {
        dir.join(REPORT)
    }

    /// Where the finished run in `dir` lists its rows.
    pub fn rows_path(dir: &Path) -> PathBuf {
        dir.join(ROWS)
    }

    /// Where the run in `dir` keeps its model, then where it may keep the plain one.
    pub fn model_paths(dir: &Path) -> [PathBuf; 2] {
        [MODEL, PLAIN_MODEL].map(|name| dir.join(name))
    }

    /// Where the finished run in `dir` keeps what its search found.
    pub fn shortcuts_path(dir: &Path) -> PathBuf {
        dir.join(SHORTCUTS)
    }

    /// The files that make up the run in `dir`.
    pub fn own_paths(dir: &Path) -> Vec<PathBuf> {
        [MODEL, PLAIN_MODEL, SHORTCUTS, CONFIG, METRICS, LOG].map(|name| dir.join(name)).into()
    }

    /// A new file for the log in TensorBoard's format, whose name sorts after any earlier ones. Those must stay as
    /// they are, or an open TensorBoard stops reading.
    pub fn fresh_curves(&self) -> PathBuf {
        let later = (1_u64..).map(|number| format!("{CURVES}.{number:04}"));
        let mut paths = [CURVES.to_owned()].into_iter().chain(later).map(|name| self.path.join(name));
        paths.find(|path| !path.exists()).unwrap_or_default()
    }

    /// Takes back what [`Self::create`] wrote, so that the folder can be used again.
    pub fn abandon(&self) {
        self.checkpoints.remove();
        // What cannot be removed is merely left behind.
        let _ = [CONFIG, CURVES, LOG].map(|name| fs::remove_file(self.path.join(name)));
    }

    /// Stores what the search found.
    pub fn write_shortcuts(&self, file: &ModelFile) -> Result<(), StoreError> {
        self.write_model(SHORTCUTS, file)
    }

    fn write_model(&self, name: &str, file: &ModelFile) -> Result<(), StoreError> {
        self.write(name, &file.to_bytes().map_err(|error| StoreError::write(&self.path.join(name), error))?)
    }

    /// Stores the results. `models` are in the order of [`Self::model_paths`].
    pub fn finish(&self, models: &[ModelFile], report: &str, metrics: &Results) -> Result<(), StoreError> {
        for (model, name) in models.iter().zip([MODEL, PLAIN_MODEL]) {
            self.write_model(name, model)?;
        }
        self.write(REPORT, report.as_bytes())?;
        let json = serde_json::to_string_pretty(metrics)
            .map_err(|error| StoreError::write(&self.path.join(METRICS), error))?;
        self.write(METRICS, (json + "\n").as_bytes())?;
        self.checkpoints.remove();
        Ok(())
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
    let mut problem = String::from("the folder already has files in it, and they were left as they are");
    if path.join(LOG).exists() && !RunDir::is_finished(path) {
        problem += " (its run is unfinished: --resume goes on with it)";
    }
    StoreError::unusable(path, problem)
}
