//! Downloads into the cache. A file gets its name only once it is known to be whole.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use md5::Md5;
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};

use crate::spelling::listed;
use crate::table::shown;
use crate::{DataError, inflation};

const CACHE_VARIABLE: &str = "CAUSALREP_CACHE";
const MAX_REDIRECTS: u32 = 10;
const PATIENCE: Duration = Duration::from_secs(30);
/// Gzip can make a file slightly larger.
const COMPRESSION_OVERHEAD: u64 = 1 << 16;
const LISTS: [(&str, &str); 7] = [
    ("mnist", include_str!("../datasets/mnist.toml")),
    ("dsprites", include_str!("../datasets/dsprites.toml")),
    ("cars3d", include_str!("../datasets/cars3d.toml")),
    ("mpi3d", include_str!("../datasets/mpi3d.toml")),
    ("mpi3d-realistic", include_str!("../datasets/mpi3d-realistic.toml")),
    ("mpi3d-real", include_str!("../datasets/mpi3d-real.toml")),
    ("smallnorb", include_str!("../datasets/smallnorb.toml")),
];

/// The folder for downloads: `$CAUSALREP_CACHE`, or `causalrep` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf, DataError> {
    if let Some(dir) = std::env::var_os(CACHE_VARIABLE).filter(|dir| !dir.is_empty()) {
        return Ok(dir.into());
    }
    let base = etcetera::choose_base_strategy().map_err(|error| {
        DataError::Unavailable(format!("{error}; set {CACHE_VARIABLE} to a folder for downloads"))
    })?;
    Ok(base.cache_dir().join("causalrep"))
}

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
                let received = Self::stream(&url, None, PATIENCE, limit, partial.as_file_mut(), &mut report);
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

    /// Streams `url` into `into`, failing if it is shorter than announced or longer than `limit`.
    ///
    /// `token` is sent as a bearer token, and never follows a redirect to another host. `patience`
    /// is how long the server may stay silent. `progress` gets the bytes received and announced.
    /// A 404 is [`io::ErrorKind::NotFound`]; a 401 or 403 is [`io::ErrorKind::PermissionDenied`].
    pub fn stream(
        url: &str,
        token: Option<&str>,
        patience: Duration,
        limit: u64,
        into: &mut File,
        progress: &mut dyn FnMut(u64, Option<u64>),
    ) -> io::Result<()> {
        let response = get(url, token, patience, MAX_REDIRECTS)?;
        let total = response.body().content_length();
        let mut body = response.into_body().into_with_config().limit(limit).reader();
        let mut received = 0;
        for_each_block(&mut body, |block| {
            received += block.len() as u64;
            progress(received, total);
            into.write_all(block)
        })?;
        into.sync_all()
    }

    /// The header `name` of the first answer to `url` that has it, without leaving that host. The rest is as for
    /// [`Self::stream`].
    pub fn header(
        url: &str,
        token: Option<&str>,
        patience: Duration,
        name: &str,
    ) -> io::Result<Option<String>> {
        let origin = url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end]);
        let mut url = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let response = get(&url, token, patience, 0)?;
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            match (header(name), header("location").filter(|location| location.starts_with('/'))) {
                (None, Some(location)) => url = format!("{origin}{location}"),
                (value, _) => return Ok(value.map(String::from)),
            }
        }
        Ok(None)
    }
}

fn get(
    url: &str,
    token: Option<&str>,
    patience: Duration,
    redirects: u32,
) -> io::Result<Response<ureq::Body>> {
    let mut request = agent(patience).get(url).config().max_redirects(redirects).build();
    if let Some(token) = token {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    request.call().map_err(|error| match error {
        ureq::Error::StatusCode(404) => io::Error::new(io::ErrorKind::NotFound, error),
        ureq::Error::StatusCode(401 | 403) => io::Error::new(io::ErrorKind::PermissionDenied, error),
        _ => io::Error::other(error),
    })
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
    for_each_block(&mut contents, |block| {
        hasher.update(block);
        Ok(())
    })?;
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn for_each_block(source: &mut impl Read, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(()),
            count => take(&buffer[..count])?,
        }
    }
}

fn agent(patience: Duration) -> ureq::Agent {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, which downloads can do without")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(patience))
        .timeout_recv_response(Some(patience))
        .timeout_per_read(Some(patience))
        .build()
        .into()
}
