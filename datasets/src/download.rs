//! Downloads into the cache. A file gets its name only once it is known to be whole.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use causalrep_data::CACHE_VARIABLE;
use causalrep_data::wording::{listed, shown};
use causalrep_data::{DataError, inflation};
use md5::Md5;
use sha2::{Digest, Sha256};

const PATIENCE: Duration = Duration::from_secs(30);
/// Gzip can make a file slightly larger.
const COMPRESSION_OVERHEAD: u64 = 1 << 16;
const LISTS: [(&str, &str); 7] = [
    ("mnist", include_str!("../mnist.toml")),
    ("dsprites", include_str!("../dsprites.toml")),
    ("cars3d", include_str!("../cars3d.toml")),
    ("mpi3d", include_str!("../mpi3d.toml")),
    ("mpi3d-realistic", include_str!("../mpi3d-realistic.toml")),
    ("mpi3d-real", include_str!("../mpi3d-real.toml")),
    ("smallnorb", include_str!("../smallnorb.toml")),
];

/// One file of a dataset.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct RemoteFile {
    /// Its name on a mirror and in the cache.
    pub name: String,
    /// Its size, or a bound on it, past which a download is given up.
    pub most_bytes: u64,
    /// What shows that it is whole.
    pub checksum: Checksum,
}

/// A digest, in lower-case hexadecimal.
#[derive(Debug, Clone, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checksum {
    /// The SHA-256 of a file's contents, inflated if they are gzipped.
    InflatedSha256(String),
    /// The SHA-256 of a file as it is.
    Sha256(String),
    /// The MD5 of a file as it is, where nothing stronger is published.
    Md5(String),
}

/// A dataset that can be downloaded.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct Download {
    /// Who made it, and on what terms.
    pub credit: String,
    /// The name of its folder in the cache.
    pub folder: String,
    /// Addresses of folders that hold the files, tried in order.
    pub mirrors: Vec<String>,
    /// The files.
    pub files: Vec<RemoteFile>,
}

/// How far the download of one file has come.
#[derive(Debug, Clone, Copy)]
pub struct FetchProgress<'a> {
    /// The file.
    pub name: &'a str,
    /// Bytes received from the current mirror.
    pub received: u64,
    /// Bytes that the mirror announced.
    pub total: Option<u64>,
}

impl Download {
    /// One of mnist, dsprites, cars3d, mpi3d (its toy images), mpi3d-realistic, mpi3d-real and smallnorb.
    pub fn named(name: &str) -> Result<Self, DataError> {
        let (name, list) =
            LISTS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
                let (name, known) = (shown(name), listed(&LISTS.map(|(known, _)| known)));
                DataError::Unavailable(format!(
                    "there is no dataset `{name}` to download; choose from {known}"
                ))
            })?;
        toml::from_str(list)
            .map_err(|error| DataError::file(Path::new(&format!("datasets/{name}.toml")), error.to_string()))
    }

    /// Brings every file into `dir`, skipping those already there and whole.
    pub fn fetch(&self, dir: &Path, progress: &mut dyn FnMut(FetchProgress)) -> Result<(), DataError> {
        let unwritable = |error: io::Error| {
            DataError::file(
                dir,
                format!("cannot be written ({error}); set {CACHE_VARIABLE} to another folder"),
            )
        };
        fs::create_dir_all(dir).map_err(unwritable)?;
        'files: for file in &self.files {
            let path = dir.join(&file.name);
            if file.verify(&path).is_ok() {
                continue;
            }
            let mut attempts = Vec::new();
            for mirror in &self.mirrors {
                let url = format!("{}/{}", mirror.trim_end_matches('/'), file.name);
                let mut partial = tempfile::Builder::new()
                    .make_in(dir, |path| File::create_new(path))
                    .map_err(unwritable)?;
                let limit = file.most_bytes.saturating_add(COMPRESSION_OVERHEAD);
                let mut report =
                    |received, total| progress(FetchProgress { name: &file.name, received, total });
                let received = causalrep_data::http::stream(
                    &url,
                    None,
                    PATIENCE,
                    limit,
                    partial.as_file_mut(),
                    &mut report,
                );
                match received.and_then(|()| file.verify(partial.path())) {
                    Ok(()) => {
                        partial.persist(&path).map_err(|failure| unwritable(failure.error))?;
                        continue 'files;
                    }
                    Err(error) => attempts.push(format!("{url}: {error}")),
                }
            }
            return Err(DataError::Download { name: file.name.clone(), attempts });
        }
        Ok(())
    }
}

impl RemoteFile {
    fn verify(&self, path: &Path) -> io::Result<()> {
        let (file, most) = (BufReader::new(File::open(path)?), self.most_bytes.saturating_add(1));
        let (found, expected) = match &self.checksum {
            Checksum::InflatedSha256(expected) => {
                (digest::<Sha256>(inflation::inflated(file)?.take(most))?, expected)
            }
            Checksum::Sha256(expected) => (digest::<Sha256>(file)?, expected),
            Checksum::Md5(expected) => (digest::<Md5>(file)?, expected),
        };
        if found != *expected {
            return Err(io::Error::other(format!("the checksum is {found}, expected {expected}")));
        }
        Ok(())
    }
}

fn digest<D: Digest>(mut contents: impl Read) -> io::Result<String> {
    let mut hasher = D::new();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = contents.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
