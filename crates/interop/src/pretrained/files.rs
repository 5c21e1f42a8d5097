//! The files of a model, from a folder or the hub, and their fingerprint.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use causalrep_data::DataError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::hub::{Hub, Progress};
use super::repository::{MAX_FILE_BYTES, Repository, each_block, hex};
use super::settings::Settings;

pub(super) const CONFIG: &str = "config.json";
pub(super) const WEIGHTS: &str = "model.safetensors";

pub(super) struct ModelFiles<'a> {
    pub name: &'a str,
    /// `None` for a folder.
    repository: Option<Repository<'a>>,
    progress: &'a Progress,
    /// Over the files opened so far.
    hasher: Sha256,
}

impl<'a> ModelFiles<'a> {
    pub fn new(
        name: &'a str,
        settings: &Settings,
        hub: &'a Hub,
        progress: &'a Progress,
    ) -> Result<Self, DataError> {
        if Path::new(name).is_file() {
            let problem = format!("an encoder is a folder with {CONFIG} and {WEIGHTS}; name the folder");
            return Err(DataError::File { path: name.into(), problem });
        }
        let repository =
            if Path::new(name).is_dir() { None } else { Some(Repository::find(hub, name, settings)?) };
        Ok(Self { name, repository, progress, hasher: Sha256::new() })
    }

    pub fn commit(&self) -> Option<String> {
        self.repository.as_ref()?.commit.clone()
    }

    pub fn fingerprint(self) -> String {
        hex(self.hasher)
    }

    /// `fix` says what to do if there is no such file.
    pub fn required(&mut self, file: &str, fix: &str) -> Result<Vec<u8>, DataError> {
        let opened = self.open_hashed(file)?.ok_or_else(|| self.missing(file, fix))?;
        self.read(file, opened)
    }

    pub fn required_json(&mut self, file: &str, fix: &str) -> Result<Value, DataError> {
        let bytes = self.required(file, fix)?;
        self.parse(file, &bytes)
    }

    pub fn optional_json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>, DataError> {
        let opened = self.open(file, true)?.map(|opened| self.hashed(file, opened)).transpose()?;
        opened.map(|opened| self.parse(file, &self.read(file, opened)?)).transpose()
    }

    /// A file that only gives defaults for the [`Settings`]. A run stores those, so it is not fingerprinted.
    pub fn defaults<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T, DataError> {
        let opened = self.open(file, true)?;
        opened.map_or_else(|| Ok(T::default()), |opened| self.parse(file, &self.read(file, opened)?))
    }

    /// `value`, which is from `file`, as a type. A null counts as a key that is left out.
    pub fn typed<T: DeserializeOwned>(&self, file: &str, value: &Value) -> Result<T, DataError> {
        let mut value = value.clone();
        value.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        serde_json::from_value(value).map_err(|error| self.invalid(file, error))
    }

    /// Whether `file` can be had with no request.
    pub fn has_at_hand(&self, file: &str) -> bool {
        self.path(file).is_file()
    }

    pub fn open_hashed(&mut self, file: &str) -> Result<Option<File>, DataError> {
        self.open(file, false)?.map(|opened| self.hashed(file, opened)).transpose()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        let dir = self.repository.as_ref().and_then(|repository| repository.dir.as_deref());
        dir.unwrap_or(self.name.as_ref()).join(file)
    }

    pub fn missing(&self, file: &str, fix: &str) -> DataError {
        let name = self.name;
        DataError::Unavailable(if self.repository.is_some() && file == CONFIG {
            format!(
                "the encoder `{name}` is not a folder, and the hub has no such model with a {CONFIG}; check the name"
            )
        } else {
            format!("the encoder `{name}` has no {file}; {fix}")
        })
    }

    pub fn invalid(&self, file: &str, cause: impl Display) -> DataError {
        self.error(file, format!("it is not valid or not supported ({cause})"))
    }

    /// The first of `rules` that does not hold, as an error of `file`.
    pub fn check(&self, file: &str, rules: &[(bool, &str)]) -> Result<(), DataError> {
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(self.invalid(file, rule)))
    }

    fn error(&self, file: &str, problem: String) -> DataError {
        DataError::File { path: self.path(file), problem }
    }

    fn unreadable(&self, file: &str, error: io::Error) -> DataError {
        self.error(file, format!("it cannot be read ({error})"))
    }

    fn parse<T: DeserializeOwned>(&self, file: &str, bytes: &[u8]) -> Result<T, DataError> {
        let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        self.typed(file, &serde_json::from_slice(unmarked).map_err(|error| self.invalid(file, error))?)
    }

    fn open(&self, file: &str, optional: bool) -> Result<Option<File>, DataError> {
        let opened = match &self.repository {
            Some(repository) => repository.open(file, optional, self.progress)?,
            None => match File::open(self.path(file)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                opened => Some(opened.map_err(|error| self.unreadable(file, error))?),
            },
        };
        if opened
            .as_ref()
            .and_then(|opened| opened.metadata().ok())
            .is_some_and(|found| found.len() > MAX_FILE_BYTES)
        {
            return Err(self.error(file, "it is past the limit of 8 GiB; use a smaller model".into()));
        }
        Ok(opened)
    }

    fn hashed(&mut self, file: &str, opened: File) -> Result<File, DataError> {
        let mut add = || {
            self.hasher.update(format!("{file} {}\n", opened.metadata()?.len()));
            each_block(&opened, |block| self.hasher.update(block))
        };
        add().map(|()| opened).map_err(|error| self.unreadable(file, error))
    }

    fn read(&self, file: &str, mut opened: File) -> Result<Vec<u8>, DataError> {
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes).map_err(|error| self.unreadable(file, error))?;
        Ok(bytes)
    }
}
