//! Opening a run that was stopped, to go on with it.

use std::fs;
use std::path::Path;

use crate::checkpoint::{Header, Review};
use crate::config::Backend;
use crate::directory::{CONFIG, LOG};
use crate::migrate::run::{EarlierRun, is_same_data};
use crate::new_file::remove_partial_files;
use crate::{Config, LogFile, LogLine, ModelFile, Results, RunDir, StoreError};

/// What was found in a folder.
#[derive(Debug)]
pub enum Resumed {
    /// A run to go on with, perhaps from its start; its log so far; and a note on each stage that starts again.
    Unfinished(RunDir, Vec<LogLine>, Vec<String>),
    /// A run that had ended.
    Finished(Results),
}

impl RunDir {
    /// `config`, with what the run in `dir` settled where `config` leaves it open, such as the backend.
    pub fn as_begun(dir: &Path, config: &Config) -> Config {
        let mut config = config.clone();
        // One that cannot be read is refused by `resume`.
        let Ok(begun) = Config::load(&Self::config_path(dir), &[]) else { return config };
        if config.backend == Backend::Auto {
            config.backend = begun.backend;
        }
        EarlierRun::of(dir, &begun).inspect(|earlier| earlier.settle(&mut config, dir));
        config
    }

    /// Opens the run in `path`, or starts one if the folder is new or empty. It must have this `config` and
    /// this `fingerprint` of its data; a folder that is refused is left as it is. Whether its inputs are searched
    /// as an embedding decides which stages of an earlier release still hold.
    pub fn resume(
        path: &Path,
        config: &Config,
        fingerprint: &str,
        is_flat: bool,
    ) -> Result<Resumed, StoreError> {
        if let Some(run) = Self::claim(path, config, fingerprint)? {
            return run.rewound(|_| None);
        }
        let is_log =
            |log: fs::Metadata| log.is_file() && (log.len() == 0 || Self::config_path(path).exists());
        if !path.join(LOG).metadata().is_ok_and(is_log) {
            return Err(StoreError::unusable(path, "it has files, and is not the folder of a run"));
        }
        let earlier = check_config(path, config)?.and_then(|begun| EarlierRun::of(path, &begun));
        let finished = || {
            let results = Self::results_on(path, fingerprint)?.ok_or_else(|| other_data(path))?;
            ModelFile::read(path).map(|_| Resumed::Finished(results))
        };
        // Before the log is opened, so that a finished run may be read-only.
        if Self::is_finished(path) {
            return finished();
        }
        let log =
            LogFile::claim(&path.join(LOG), false).map_err(|error| StoreError::bad_folder(path, &error))?;
        let run = Self::of(
            path,
            log.ok_or_else(|| StoreError::unusable(path, "another run is at work in it"))?,
            fingerprint,
        );
        if Self::is_finished(path) {
            return finished();
        }
        if !Self::config_path(path).exists() {
            run.write_config(config)?;
        }
        run.rewound(|header| earlier.as_ref()?.outdates(header, fingerprint, is_flat))
    }

    /// The results of the finished run in `dir`, unless they are of other data than this `fingerprint`'s.
    pub fn results_on(dir: &Path, fingerprint: &str) -> Result<Option<Results>, StoreError> {
        let results = Self::read_metrics(dir)?;
        if is_same_data(results.fingerprint(), fingerprint) {
            return Ok(Some(results));
        }
        let begun = Config::load(&Self::config_path(dir), &[]).ok();
        Ok(begun.and_then(|begun| EarlierRun::of(dir, &begun)?.unverified(results)))
    }

    fn rewound(self, outdates: impl Fn(&Header) -> Option<&'static str>) -> Result<Resumed, StoreError> {
        let Review { steps, notes } = self.checkpoints.review(outdates)?;
        let log = self.log.rewind(&steps)?;
        [self.path(), &self.checkpoints.folder].into_iter().for_each(remove_partial_files);
        Ok(Resumed::Unfinished(self, log, notes))
    }
}

pub(crate) fn other_data(path: &Path) -> StoreError {
    StoreError::unusable(
        path,
        "its run began on other data, so it cannot be resumed unless those files are put back",
    )
}

/// Gives the stored config. A run that was killed as it began has none, and takes any.
fn check_config(dir: &Path, config: &Config) -> Result<Option<Config>, StoreError> {
    let path = dir.join(CONFIG);
    if !path.exists() {
        return Ok(None);
    }
    let stored = Config::load(&path, &[]).map_err(|error| StoreError::read(&path, error))?;
    let [then, now] = [&RunDir::as_begun(dir, &stored), config]
        .map(|config| config.as_trained().to_table().map_err(|error| StoreError::read(&path, error)));
    match first_change("", Some(&then?.into()), Some(&now?.into())) {
        Some(change) => Err(StoreError::unusable(
            dir,
            format!("its run has another config, so it cannot be resumed: {change}"),
        )),
        None => Ok(Some(stored)),
    }
}

fn first_change(key: &str, then: Option<&toml::Value>, now: Option<&toml::Value>) -> Option<String> {
    if let (Some(toml::Value::Table(then)), Some(toml::Value::Table(now))) = (then, now) {
        let inside = |name: &String| first_change(&format!("{key}.{name}"), then.get(name), now.get(name));
        return then.keys().chain(now.keys()).find_map(inside);
    }
    let shown = |value: Option<&toml::Value>| value.map_or("not set".into(), ToString::to_string);
    (then != now)
        .then(|| format!("`{}` was {} and is now {}", key.trim_start_matches('.'), shown(then), shown(now)))
}
