//! Requests to a mirror or a model hub.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};

const MAX_REDIRECTS: u32 = 10;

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
    let (mut received, mut buffer) = (0, vec![0; 1 << 16]);
    while let count @ 1.. = body.read(&mut buffer)? {
        received += count as u64;
        progress(received, total);
        into.write_all(&buffer[..count])?;
    }
    into.sync_all()
}

/// The header `name` of the first answer to `url` that has it, without leaving that host. The rest is as for
/// [`stream`].
pub fn header(url: &str, token: Option<&str>, patience: Duration, name: &str) -> io::Result<Option<String>> {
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
