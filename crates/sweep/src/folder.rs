//! A sweep's folder. All that is known of a run is in its files, so a sweep can stop at any moment.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use causalrep_runs::config::sweep::Sweep;
use causalrep_runs::{Config, NewFile, RunDir, StoreError, format, parse_versioned, try_lock};
use serde::{Deserialize, Serialize};

use crate::SweepError;

const MANIFEST: &str = "sweep.json";
const LOCK: &str = "sweep.lock";
const TASKS: &str = "tasks";
/// How much of the end of a log is searched for an error.
const LOG_TAIL: u64 = 8192;
const ERROR: &str = "error: ";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    arrays: Vec<JobArray>,
}

/// A Slurm job whose end has not been seen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JobArray {
    pub job: u64,
    /// The cluster that has it, if `sbatch` named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The run of each of its tasks.
    pub numbers: Vec<usize>,
}

/// One seed of one cell.
pub(crate) struct Task {
    /// Names its files. Tasks with equal configs share it.
    pub number: usize,
    pub cell: usize,
    pub seed: u64,
    /// Its values and seed, for people.
    pub settings: String,
}

impl Task {
    pub fn distinct(tasks: &[Self]) -> Vec<&Self> {
        let mut seen = HashSet::new();
        tasks.iter().filter(|task| seen.insert(task.number)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Finished,
    Failed,
    /// Not begun, or stopped together with its sweep.
    Due,
}

pub(crate) fn run_name(number: usize) -> String {
    format!("runs/{number}")
}

pub(crate) fn task_file(number: usize, extension: &str) -> String {
    format!("{TASKS}/{number}.{extension}")
}

pub(crate) struct Folder {
    pub path: PathBuf,
    pub lock: File,
    arrays: Vec<JobArray>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, SweepError> {
        let broken = |error: io::Error| StoreError::bad_folder(path, &error);
        fs::create_dir_all(path).map_err(broken)?;
        let manifest = path.join(MANIFEST);
        let mut names = fs::read_dir(path).map_err(broken)?.flatten().map(|entry| entry.file_name());
        if !manifest.exists() && names.any(|name| name != LOCK) {
            return Err(StoreError::unusable(path, "it has files, and is not the folder of a sweep").into());
        }
        let lock =
            File::options().read(true).append(true).create(true).open(path.join(LOCK)).map_err(broken)?;
        if !try_lock(&lock) {
            let problem =
                "another sweep, or one of its runs, is at work in it; wait for that to end, or stop it";
            return Err(SweepError::Unsuitable(format!("{}: {problem}", path.display())));
        }
        let mut folder = Self { path: path.to_owned(), lock, arrays: Vec::new() };
        if manifest.exists() {
            let text = fs::read_to_string(&manifest).map_err(|error| StoreError::read(&manifest, error))?;
            let stored: Manifest =
                parse_versioned(&text, format::SWEEP).map_err(|why| StoreError::read(&manifest, why))?;
            folder.arrays = stored.arrays;
        } else {
            folder.set_arrays(Vec::new())?;
        }
        fs::create_dir_all(path.join(TASKS)).map_err(broken)?;
        Ok(folder)
    }

    pub fn arrays(&self) -> &[JobArray] {
        &self.arrays
    }

    pub fn set_arrays(&mut self, arrays: Vec<JobArray>) -> Result<(), StoreError> {
        self.write_json(MANIFEST, &Manifest { format: format::SWEEP, arrays: arrays.clone() })?;
        self.arrays = arrays;
        Ok(())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        NewFile::for_user(&self.path.join(name), true)?.fill(bytes)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), StoreError> {
        let json = serde_json::to_string_pretty(value)
            .map_err(|error| StoreError::write(&self.path.join(name), error))?;
        self.write(name, (json + "\n").as_bytes())
    }

    /// Every task of `sweep`, seed by seed, so that a sweep cut short has whole seeds.
    ///
    /// A config that is here already keeps its number. Stored configs are compared as this release reads
    /// them, so a key that it has added does not make them new.
    pub fn tasks(&self, sweep: &Sweep) -> Result<Vec<Task>, SweepError> {
        let (mut known, mut last) = (HashMap::new(), 0);
        let listing =
            fs::read_dir(self.path.join(TASKS)).map_err(|error| StoreError::read(&self.path, error))?;
        for name in listing.flatten().map(|entry| entry.file_name()) {
            let number = name.to_str().and_then(|name| name.strip_suffix(".toml")?.parse::<u32>().ok());
            if let Some(number) = number.map(|number| number as usize) {
                known.insert(
                    Config::load(&self.path.join(task_file(number, "toml")), &[])?.as_trained().resolved()?,
                    number,
                );
                last = last.max(number);
            }
        }
        let mut tasks = Vec::new();
        for &seed in &sweep.seeds {
            for (place, cell) in sweep.cells.iter().enumerate() {
                let mut config = cell.config.clone();
                config.seed = seed;
                let key = config.as_trained().resolved()?;
                let number = match known.get(&key) {
                    Some(&number) => number,
                    None => {
                        // A run whose config was deleted is of unknown settings, and must not pass for this one.
                        let is_free = |&number: &usize| !self.path.join(run_name(number)).exists();
                        last = (last + 1..).find(is_free).unwrap_or_default();
                        self.write(&task_file(last, "toml"), config.resolved()?.as_bytes())?;
                        self.reopen(last)?;
                        known.insert(key, last);
                        last
                    }
                };
                let values = sweep.axes.iter().zip(&cell.places);
                let values = values.map(|(axis, &place)| format!("{} = {}, ", axis.key, axis.values[place]));
                tasks.push(Task {
                    number,
                    cell: place,
                    seed,
                    settings: values.collect::<String>() + &format!("seed {seed}"),
                });
            }
        }
        Ok(tasks)
    }

    pub fn state(&self, number: usize) -> State {
        if RunDir::is_finished(&self.path.join(run_name(number))) {
            State::Finished
        } else if self.path.join(task_file(number, "failed")).exists() {
            State::Failed
        } else {
            State::Due
        }
    }

    /// Makes an unfinished run due. One that was stopped or killed keeps its checkpoints. One that gave an
    /// error starts afresh, since the cure may have been to change its data.
    pub fn reopen(&self, number: usize) -> Result<(), StoreError> {
        let (run, mark) = (self.path.join(run_name(number)), self.path.join(task_file(number, "failed")));
        let gone = |removed: io::Result<()>, path: &Path| match removed {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(StoreError::write(path, error)),
            _ => Ok(()),
        };
        // Slurm's own errors start with the name of its daemon.
        if self.log(number).lines().any(|line| line.starts_with(ERROR)) {
            gone(fs::remove_dir_all(&run), &run)?;
        }
        gone(fs::remove_file(&mark), &mark)
    }

    fn log(&self, number: usize) -> String {
        tail(&self.path.join(task_file(number, "log"))).unwrap_or_default()
    }

    /// Notes that a run has ended. If it left no results, gives the error in its log, or else `ending`.
    pub fn settle(&self, number: usize, ending: &str) -> Result<Option<String>, StoreError> {
        if self.state(number) == State::Finished {
            return Ok(None);
        }
        let log = self.log(number);
        let reason = log.lines().rev().find_map(|line| Some(line.split_once(ERROR)?.1)).unwrap_or(ending);
        self.write(&task_file(number, "failed"), format!("{reason}\n").as_bytes())?;
        Ok(Some(reason.to_owned()))
    }

    pub fn reason(&self, number: usize) -> String {
        let stored = tail(&self.path.join(task_file(number, "failed")));
        stored.map_or("it left no results".into(), |reason| reason.trim_end().to_owned())
    }
}

fn tail(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_TAIL)))?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
