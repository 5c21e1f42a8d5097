//! One revision of a model on the hub. Each of its files is downloaded once.
//!
//! They are kept as Hugging Face's own tools keep them, by commit. If the hub names no commit, they go to our own
//! cache, by the revision's name.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use causalrep_data::{DataError, http};
use safetensors::tensor::Metadata;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::hub::{Hub, Progress};
use super::settings::Settings;

/// The largest supported models are under 4 GiB.
pub(super) const MAX_FILE_BYTES: u64 = 8 << 30;
/// That of the safetensors format.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// Every model has it.
const PROBE: &str = "config.json";

pub(super) struct Repository<'a> {
    hub: &'a Hub,
    id: &'a str,
    /// As one part of an address: the commit, or else the name with `/` escaped.
    revision: String,
    pub commit: Option<String>,
    /// Where its files are kept.
    pub dir: Option<PathBuf>,
    /// Whether `dir` must do as it is, because the hub is out of reach.
    is_last_resort: bool,
    is_recorded: bool,
}

impl<'a> Repository<'a> {
    /// `name` is `model` or `owner/model`, with an optional `@revision`. A revision that a cache knows is
    /// never looked up again.
    pub fn find(hub: &'a Hub, name: &'a str, settings: &Settings) -> Result<Self, DataError> {
        let (id, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_plain = id.split('/').chain(revision.split('/')).all(is_plain_name);
        if !is_plain || id.matches('/').count() > 1 || id.contains("--") {
            return Err(DataError::Unavailable(format!(
                "the encoder `{name}` is neither a folder nor a Hugging Face id such as `facebook/dinov2-small` or `owner/model@revision`"
            )));
        }
        let escaped = revision.replace('/', "%2F");
        let own_dir =
            hub.cache.as_ref().map(|cache| cache.join("models").join(id.replace('/', "--")).join(&escaped));
        let has_own = own_dir.as_ref().is_some_and(|dir| dir.join(PROBE).is_file());
        let by_name = Self {
            hub,
            id,
            revision: escaped,
            commit: None,
            dir: own_dir,
            is_last_resort: false,
            is_recorded: settings.is_recorded,
        };
        if has_own && settings.is_recorded && settings.commit.is_none() {
            return Ok(by_name);
        }

        let reference = by_name.shared_dir().map(|dir| dir.join("refs").join(revision));
        let noted = reference.as_ref().and_then(|path| fs::read_to_string(path).ok());
        let known = [settings.commit.as_deref(), Some(revision), noted.as_deref().map(str::trim)];
        if let Some(commit) = known.into_iter().flatten().find(|commit| is_commit(commit)) {
            return Ok(by_name.at(commit));
        }
        match by_name.look_up() {
            Ok(Some(commit)) => {
                // Without the note, the next run only asks again.
                let _ = reference.map(|path| keep(&path, commit.as_bytes()));
                Ok(by_name.at(&commit))
            }
            Ok(None) => Ok(by_name),
            Err(_) if has_own => Ok(Self { is_last_resort: true, ..by_name }),
            Err(error) => Err(error),
        }
    }

    fn shared_dir(&self) -> Option<PathBuf> {
        Some(self.hub.shared_cache.as_ref()?.join(format!("models--{}", self.id.replace('/', "--"))))
    }

    fn at(self, commit: &str) -> Self {
        let dir = self.shared_dir().map(|dir| dir.join("snapshots").join(commit));
        Self { revision: commit.into(), commit: Some(commit.into()), dir, ..self }
    }

    /// The commit that the revision stands for now.
    fn look_up(&self) -> Result<Option<String>, DataError> {
        let url = self.url(PROBE)?;
        match http::header(&url, self.hub.token.as_deref(), self.hub.patience, "x-repo-commit") {
            Ok(commit) => Ok(commit.filter(|commit| is_commit(commit))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.failed(&url, error)),
        }
    }

    /// Opens `file`, downloading it if need be; `None` if the model has no such file.
    ///
    /// That an `optional` file is absent is remembered for good only if the hub itself said so. A bare 404 may be a
    /// proxy's, so it is believed again only if the hub cannot be asked, or for a stored run.
    pub fn open(&self, file: &str, optional: bool, progress: &Progress) -> Result<Option<File>, DataError> {
        let path = self.dir.as_ref().map(|dir| dir.join(file));
        let cached = path.as_ref().and_then(|path| whole(file, File::open(path).ok()?).ok());
        if let Some(cached) = cached.filter(|cached| self.is_intact(file, cached, path.as_deref())) {
            return Ok(Some(cached));
        }
        let [absence, doubt] =
            [self.absence(file), self.note(file, "absent")].map(|marker| marker.filter(|_| optional));
        let [is_absent, was_missed] =
            [&absence, &doubt].map(|marker| marker.as_ref().is_some_and(|own| own.exists()));
        if is_absent
            || (was_missed && (self.hub.offline || self.is_recorded))
            || (optional && self.is_last_resort)
        {
            return Ok(None);
        }
        let url = self.url(file)?;
        let in_cache = path.as_deref().and_then(|path| partial_beside(path).ok());
        let mut partial = in_cache.map_or_else(NamedTempFile::new, Ok).map_err(|error| {
            DataError::Transfer(format!(
                "the encoder `{}` cannot be saved ({error}); set HF_HOME to a folder that can be written",
                self.id
            ))
        })?;
        let what = format!("downloading {file}");
        let mut report = |received, total: Option<u64>| progress(&what, received, total.unwrap_or(0));
        let token = self.hub.token.as_deref();
        let downloaded = match http::stream(
            &url,
            token,
            self.hub.patience,
            MAX_FILE_BYTES,
            partial.as_file_mut(),
            &mut report,
        ) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // Without the marker, the next run only asks again.
                let is_sure = error.get_ref().is_some_and(|cause| cause.is::<http::NoSuchEntry>());
                let _ = absence.filter(|_| is_sure).or(doubt).map(|marker| keep(&marker, &[]));
                return Ok(None);
            }
            Err(_) if was_missed => return Ok(None),
            outcome => outcome.and_then(|()| whole(file, partial.reopen()?)),
        };
        let downloaded = downloaded.map_err(|error| self.failed(&url, error))?;
        // If it cannot be kept, it still serves this run.
        if path.is_some_and(|path| partial.persist(path).is_ok()) {
            self.keep_checksum(file, &downloaded);
        }
        Ok(Some(downloaded))
    }

    /// The file by which Hugging Face's tools say that the commit has no `file`.
    fn absence(&self, file: &str) -> Option<PathBuf> {
        Some(self.shared_dir()?.join(".no_exist").join(self.commit.as_ref()?).join(file))
    }

    /// Where our own cache keeps something of this `kind` about `file`.
    fn note(&self, file: &str, kind: &str) -> Option<PathBuf> {
        let dir = self.hub.cache.as_ref()?.join("models").join(self.id.replace('/', "--"));
        Some(dir.join(&self.revision).join(format!("{file}.{kind}")))
    }

    fn keep_checksum(&self, file: &str, opened: &File) {
        // Without it, the next run only takes the file as it finds it.
        let _ = self
            .note(file, "crc32")
            .zip(checksum(opened).ok())
            .map(|(note, sum)| keep(&note, sum.as_bytes()));
    }

    /// Whether the `cached` file is as it was when it was downloaded. Python's libraries keep theirs under its SHA-256.
    fn is_intact(&self, file: &str, cached: &File, path: Option<&Path>) -> bool {
        if let Some(kept) = self.note(file, "crc32").and_then(|note| fs::read_to_string(note).ok()) {
            return checksum(cached).is_ok_and(|sum| sum == kept);
        }
        let blob = path.and_then(|path| Some(fs::read_link(path).ok()?.file_name()?.to_str()?.to_owned()));
        let is_intact = blob.filter(|name| name.len() == 64).is_none_or(|name| {
            let mut hasher = Sha256::new();
            each_block(cached, |block| hasher.update(block)).is_ok() && hex(hasher) == name
        });
        if is_intact {
            self.keep_checksum(file, cached);
        }
        is_intact
    }

    fn url(&self, file: &str) -> Result<String, DataError> {
        let id = self.id;
        if self.hub.offline {
            return Err(DataError::Unavailable(format!(
                "the encoder `{id}` is not a folder, its {file} is not in the cache or is damaged there, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it for one run, or name a folder with the model's files"
            )));
        }
        Ok(format!("{}/{id}/resolve/{}/{file}", self.hub.endpoint.trim_end_matches('/'), self.revision))
    }

    fn failed(&self, url: &str, error: io::Error) -> DataError {
        let fix = match error.kind() {
            io::ErrorKind::PermissionDenied => {
                "check the name, which is not a folder either, and set HF_TOKEN if the model is private or gated"
            }
            _ => "run the command again, or name a folder with the model's files",
        };
        DataError::Transfer(format!("could not download the encoder `{}`: {url}: {error}; {fix}", self.id))
    }
}

/// Whether `part` is safe as one part of a path or an address.
pub(super) fn is_plain_name(part: &str) -> bool {
    (1..=96).contains(&part.len())
        && !part.starts_with('.')
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads `file` from its start, and leaves it there.
pub(super) fn each_block(mut file: &File, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut block = vec![0; 1 << 16];
    while let count @ 1.. = file.read(&mut block)? {
        take(&block[..count]);
    }
    file.rewind()
}

fn checksum(file: &File) -> io::Result<String> {
    let mut sum = crc32fast::Hasher::new();
    each_block(file, |block| sum.update(block))?;
    Ok(format!("{:08x}", sum.finalize()))
}

pub(super) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn partial_beside(path: &Path) -> io::Result<NamedTempFile> {
    let dir = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(dir)?;
    // Not `new_in`, whose files only their owner can read.
    tempfile::Builder::new().make_in(dir, |path| File::create_new(path))
}

fn keep(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut partial = partial_beside(path)?;
    partial.write_all(contents)?;
    partial.persist(path).map(drop).map_err(io::Error::from)
}

/// Catches a cut that the server did not announce, and a proxy's error page. Both formats show their end.
fn whole(name: &str, mut file: File) -> io::Result<File> {
    let is_whole = match name.ends_with(".json") {
        true => serde_json::from_reader::<_, IgnoredAny>(BufReader::new(&file)).is_ok(),
        false => safetensors_header(&mut file).is_ok(),
    };
    file.rewind()?;
    if is_whole {
        Ok(file)
    } else {
        Err(io::Error::other("the file is cut short or is not what its name says"))
    }
}

/// Where the tensors of a file start, and what they are. They must fill the rest of it.
pub(super) fn safetensors_header(file: &mut File) -> io::Result<(u64, Metadata)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
    let header: Metadata = serde_json::from_reader(BufReader::new(Read::take(&*file, length)))?;
    let expected = (header.data_len() as u64).saturating_add(8 + length);
    match file.metadata()?.len() {
        found if found == expected => Ok((8 + length, header)),
        found => Err(io::Error::other(format!("it has {found} bytes, and should have {expected}"))),
    }
}
