//! Requests to a mirror or a model hub.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};

const MAX_REDIRECTS: u32 = 10;
/// A server that is busy is asked so many times, after waits that double from this one unless it names its own.
const TRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// The cause of a 404 by which the hub itself, and no proxy, says that a commit has no such file.
#[derive(Debug, thiserror::Error)]
#[error("the hub has no such file")]
pub struct NoSuchEntry;

/// Streams `url` into `into`, failing if it is shorter than announced or longer than `limit`.
///
/// `token` is sent as a bearer token, and never follows a redirect to another host, port or scheme. `patience`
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
    let response = follow(url, token, patience, |_| false)?;
    let total = response.body().content_length();
    let mut body = response.into_body().into_with_config().limit(limit).reader();
    let (mut received, mut buffer) = (0, vec![0; 1 << 16]);
    while let count @ 1.. = body.read(&mut buffer)? {
        received += count as u64;
        progress(received, total);
        into.write_all(&buffer[..count])?;
    }
    into.sync_all()
}

/// The header `name` of the first answer to `url` that has it. The rest is as for [`stream`].
pub fn header(url: &str, token: Option<&str>, patience: Duration, name: &str) -> io::Result<Option<String>> {
    let response = follow(url, token, patience, |response| header_of(response, name).is_some())?;
    Ok(header_of(&response, name).map(String::from))
}

fn header_of<'a>(response: &'a Response<ureq::Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The first answer that is no redirect, or that `is_enough`.
fn follow(
    first: &str,
    token: Option<&str>,
    patience: Duration,
    is_enough: impl Fn(&Response<ureq::Body>) -> bool,
) -> io::Result<Response<ureq::Body>> {
    let origin = |url: &str| url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end]).to_owned();
    let mut url = first.to_owned();
    for _ in 0..MAX_REDIRECTS {
        let response = get(&url, token.filter(|_| origin(&url) == origin(first)), patience)?;
        let is_redirect = response.status().is_redirection() && !is_enough(&response);
        url = match header_of(&response, "location").filter(|_| is_redirect) {
            None => return Ok(response),
            Some(whole) if whole.starts_with("http://") || whole.starts_with("https://") => whole.into(),
            Some(host) if host.starts_with("//") => format!("{}{host}", &url[..url.find("//").unwrap_or(0)]),
            Some(path) if path.starts_with('/') => origin(&url) + path,
            Some(name) => format!("{}/{name}", &url[..url.rfind('/').unwrap_or(0)]),
        };
    }
    Err(io::Error::other("too many redirects"))
}

fn get(url: &str, token: Option<&str>, patience: Duration) -> io::Result<Response<ureq::Body>> {
    let mut tries = 0;
    loop {
        let mut request = agent(patience).get(url);
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(io::Error::other)?;
        let (status, header) = (response.status().as_u16(), |name| header_of(&response, name));
        let failure = |kind| Err(io::Error::new(kind, ureq::Error::StatusCode(status)));
        tries += 1;
        match status {
            ..=399 => return Ok(response),
            429 | 502..=504 if tries < TRIES => {
                let asked =
                    header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
                std::thread::sleep(asked.unwrap_or(FIRST_WAIT * (1 << (tries - 1))).min(patience));
            }
            404 if header("x-error-code") == Some("EntryNotFound") && header("x-repo-commit").is_some() => {
                return Err(io::Error::new(io::ErrorKind::NotFound, NoSuchEntry));
            }
            404 => return failure(io::ErrorKind::NotFound),
            401 | 403 => return failure(io::ErrorKind::PermissionDenied),
            _ => return failure(io::ErrorKind::Other),
        }
    }
}

fn agent(patience: Duration) -> ureq::Agent {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, which downloads can do without")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(patience))
        .timeout_recv_response(Some(patience))
        .timeout_per_read(Some(patience))
        .build()
        .into()
}
