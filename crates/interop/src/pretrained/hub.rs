//! Downloads the files of a model from the Hugging Face hub, once.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use causalrep_data::{DataError, Download, cache_dir};
use serde::de::IgnoredAny;
use tempfile::NamedTempFile;

use super::Progress;
use super::files::{MAX_FILE_BYTES, is_plain_name};

/// Where models come from, and where they and their embeddings are kept.
#[derive(Clone)]
pub struct Hub {
    /// The address of the hub.
    pub endpoint: String,
    /// The access token, for private and gated models.
    pub token: Option<String>,
    /// Whether to use the cache only.
    pub offline: bool,
    /// How long the hub may stay silent.
    pub patience: Duration,
    /// The cache folder. If there is none, or it cannot be written, nothing is kept.
    pub cache: Option<PathBuf>,
}

impl Hub {
    /// From `HF_ENDPOINT`, `HF_TOKEN`, `HF_HUB_OFFLINE`, `HF_HUB_DOWNLOAD_TIMEOUT` and [`cache_dir`].
    pub fn from_environment() -> Self {
        let variable =
            |name| Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse::<u16>().ok());
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            token: variable("HF_TOKEN"),
            offline: variable("HF_HUB_OFFLINE")
                .is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true")),
            patience: Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(60).into()),
            cache: cache_dir().ok(),
        }
    }
}

/// One revision of a model on the hub.
pub(crate) struct Repository<'a> {
    hub: &'a Hub,
    id: &'a str,
    /// With `/` escaped, so that it is one part of an address or a path.
    revision: String,
}

impl<'a> Repository<'a> {
    /// `name` is `model` or `owner/model`, with an optional `@revision`.
    pub fn new(hub: &'a Hub, name: &'a str) -> Result<Self, DataError> {
        let (id, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_plain = id.split('/').chain(revision.split('/')).all(is_plain_name);
        if !is_plain || id.matches('/').count() > 1 || id.contains("--") {
            return Err(DataError::Unavailable(format!(
                "the encoder `{name}` is neither a folder nor a Hugging Face id such as `timm/resnet18.a1_in1k` or `owner/model@revision`"
            )));
        }
        Ok(Self { hub, id, revision: revision.replace('/', "%2F") })
    }

    /// Its folder in the cache.
    pub fn dir(&self) -> Option<PathBuf> {
        Some(self.hub.cache.as_ref()?.join("models").join(self.id.replace('/', "--")).join(&self.revision))
    }

    /// Opens `file`, downloading it if need be; `None` if the model has no such file. That is
    /// remembered if the file is `optional`, so that a cached model needs no network.
    pub fn open(&self, file: &str, optional: bool, progress: &Progress) -> Result<Option<File>, DataError> {
        let path = self.dir().map(|dir| dir.join(file));
        let absence = self.dir().map(|dir| dir.join(format!("{file}.absent"))).filter(|_| optional);
        if let Some(path) = path.as_ref().filter(|path| check_whole(file, path).is_ok())
            && let Ok(cached) = File::open(path)
        {
            return Ok(Some(cached));
        }
        if absence.as_ref().is_some_and(|marker| marker.exists()) {
            return Ok(None);
        }
        let id = self.id;
        if self.hub.offline {
            return Err(DataError::Unavailable(format!(
                "the encoder `{id}` is not a folder, its {file} is not in the cache, and HF_HUB_OFFLINE is set; unset it for one run, or name a folder with the model's files"
            )));
        }
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{id}/resolve/{}/{file}", self.revision);
        let failed = |error: io::Error| {
            let fix = match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    "check the name, which is not a folder either, and set HF_TOKEN if the model is private or gated"
                }
                _ => "run the command again, or name a folder with the model's files",
            };
            DataError::Unavailable(format!("could not download the encoder `{id}`: {url}: {error}; {fix}"))
        };
        let beside = path.as_deref().and_then(|path| partial_beside(path).ok());
        let mut partial = beside.map_or_else(NamedTempFile::new, Ok).map_err(|error| {
            DataError::Unavailable(format!("the encoder `{id}` cannot be saved ({error}); set CAUSALREP_CACHE to a folder that can be written"))
        })?;
        let what = format!("downloading {file}");
        let mut report = |received, total: Option<u64>| progress(&what, received, total.unwrap_or(0));
        let (token, patience) = (self.hub.token.as_deref(), self.hub.patience);
        match Download::stream(&url, token, patience, MAX_FILE_BYTES, partial.as_file_mut(), &mut report) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // Without the marker, the next run only asks again.
                let _ = absence.map(File::create);
                return Ok(None);
            }
            outcome => outcome.and_then(|()| check_whole(file, partial.path())).map_err(failed)?,
        }
        let downloaded = partial.reopen().map_err(failed)?;
        // If it cannot be kept, it still serves this run.
        let _ = path.map(|path| partial.persist(path));
        Ok(Some(downloaded))
    }
}

fn partial_beside(path: &Path) -> io::Result<NamedTempFile> {
    let dir = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(dir)?;
    // Not `new_in`, whose files only their owner can read.
    tempfile::Builder::new().make_in(dir, |path| File::create_new(path))
}

/// Catches a cut that the server did not announce, and a proxy's error page. Both formats show their end.
fn check_whole(name: &str, path: &Path) -> io::Result<()> {
    let incomplete = || io::Error::other("the file is cut short or is not what its name says");
    let mut file = BufReader::new(File::open(path)?);
    if name.ends_with(".json") {
        return serde_json::from_reader(file).map(|_: IgnoredAny| ()).map_err(|_| incomplete());
    }
    let (bytes, mut length) = (file.get_ref().metadata()?.len(), [0; 8]);
    file.read_exact(&mut length).map_err(|_| incomplete())?;
    let length = u64::from_le_bytes(length);
    let tensors: serde_json::Map<_, _> =
        serde_json::from_reader(file.take(length)).map_err(|_| incomplete())?;
    let end = tensors.values().filter_map(|tensor| tensor["data_offsets"][1].as_u64()).max().unwrap_or(0);
    if bytes == length.saturating_add(end).saturating_add(8) { Ok(()) } else { Err(incomplete()) }
}
