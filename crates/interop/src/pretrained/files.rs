//! The files of a model, from a folder or the hub, and their fingerprint.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use candle_core::{Device, Tensor};
use causalrep_data::DataError;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::hub::Repository;
use super::{Hub, Progress};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
/// The largest supported models are under 2 GiB.
pub(crate) const MAX_FILE_BYTES: u64 = 8 << 30;

pub(crate) struct ModelFiles<'a> {
    name: &'a str,
    /// `None` for a folder.
    repository: Option<Repository<'a>>,
    progress: &'a Progress,
    /// Over every file read so far.
    hasher: Sha256,
}

impl<'a> ModelFiles<'a> {
    pub fn new(name: &'a str, hub: &'a Hub, progress: &'a Progress) -> Result<Self, DataError> {
        if Path::new(name).is_file() {
            let problem = format!("an encoder is a folder with {CONFIG} and {WEIGHTS}; name the folder");
            return Err(DataError::File { path: name.into(), problem });
        }
        let repository = if Path::new(name).is_dir() { None } else { Some(Repository::new(hub, name)?) };
        Ok(Self { name, repository, progress, hasher: Sha256::new() })
    }

    /// `fix` says what to do if there is no such file.
    pub fn required(&mut self, file: &str, fix: &str) -> Result<Vec<u8>, DataError> {
        self.read(file, false)?.ok_or_else(|| {
            let name = self.name;
            DataError::Unavailable(if self.repository.is_some() && file == CONFIG {
                format!("the encoder `{name}` is not a folder, and the hub has no such model with a {CONFIG}; check the name")
            } else {
                format!("the encoder `{name}` has no {file}; {fix}")
            })
        })
    }

    pub fn optional_json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>, DataError> {
        self.read(file, true)?.map(|bytes| self.parse(file, &bytes)).transpose()
    }

    pub fn parse<T: DeserializeOwned>(&self, file: &str, bytes: &[u8]) -> Result<T, DataError> {
        let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        serde_json::from_slice(unmarked).map_err(|error| self.invalid(file, error))
    }

    pub fn weights(&mut self) -> Result<HashMap<String, Tensor>, DataError> {
        let fix =
            "pickled weights (.bin, .pth) are never loaded, so save them with `safetensors.torch.save_file`";
        let bytes = self.required(WEIGHTS, fix)?;
        candle_core::safetensors::load_buffer(&bytes, &Device::Cpu).map_err(|error| {
            self.error(WEIGHTS, format!("it is cut short or damaged ({}); get a fresh copy", cause(&error)))
        })
    }

    pub fn fingerprint(self) -> String {
        self.hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn misfit(&self, cause: impl Display) -> DataError {
        self.error(WEIGHTS, format!("it does not fit the model in {CONFIG} ({cause})"))
    }

    pub fn invalid(&self, file: &str, cause: impl Display) -> DataError {
        self.error(file, format!("it is not valid or not supported ({cause})"))
    }

    pub fn error(&self, file: &str, problem: String) -> DataError {
        let dir = self.repository.as_ref().and_then(Repository::dir).unwrap_or_else(|| self.name.into());
        DataError::File { path: dir.join(file), problem }
    }

    fn read(&mut self, file: &str, optional: bool) -> Result<Option<Vec<u8>>, DataError> {
        let unreadable = |error: io::Error| self.error(file, format!("it cannot be read ({error})"));
        let opened = match &self.repository {
            Some(repository) => repository.open(file, optional, self.progress)?,
            None => match File::open(Path::new(self.name).join(file)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                opened => Some(opened.map_err(unreadable)?),
            },
        };
        let Some(mut opened) = opened else { return Ok(None) };
        if opened.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
            return Err(self.error(file, "it is past the limit of 8 GiB; use a smaller model".into()));
        }
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes).map_err(unreadable)?;
        self.hasher.update(format!("{file} {}\n", bytes.len()));
        self.hasher.update(&bytes);
        Ok(Some(bytes))
    }
}

/// Whether `part` is safe as one part of a path or an address.
pub(crate) fn is_plain_name(part: &str) -> bool {
    (1..=96).contains(&part.len())
        && !part.starts_with('.')
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// Candle's message, without the backtrace that it may append.
pub(crate) fn cause(error: &candle_core::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}
