//! The only code that knows a version. It turns what any release stored into today's types.
//!
//! A release writes the versions in [`format`] and no others. A version is raised at most once between releases, and
//! whenever a default changes what a stored file means. A key that is only added needs none: it has a default.

pub(crate) mod config;
pub(crate) mod model;
pub(crate) mod run;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version of each kind of file that this release writes.
pub mod format {
    /// A config.
    pub const CONFIG: u32 = 3;
    /// The file that describes a sweep.
    pub const SWEEP_CONFIG: u32 = 2;
    /// `model.safetensors`
    pub const MODEL: u32 = 4;
    /// A checkpoint.
    pub const CHECKPOINT: u32 = 2;
    /// `metrics.json`
    pub const METRICS: u32 = 1;
    /// A line of `log.jsonl`.
    pub const LOG: u32 = 1;
    /// The results of an audit.
    pub const AUDIT: u32 = 1;
    /// The results of `score`.
    pub const SCORE: u32 = 1;
    /// `sweep.json`
    pub const SWEEP: u32 = 2;
    /// The summary of a sweep.
    pub const SUMMARY: u32 = 1;
    /// The results of `reproduce`.
    pub const REPRODUCTION: u32 = 1;
}

/// Parses JSON whose `format` is at most `known`. The version is read first, so that a later
/// release's file is reported as that and not as damage.
pub fn parse_versioned<T: DeserializeOwned>(json: &str, known: u32) -> Result<T, String> {
    version_of(json, known)?;
    serde_json::from_str(json).map_err(|error| error.to_string())
}

fn version_of(json: &str, known: u32) -> Result<u32, String> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let Version { format } = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if format > known {
        return Err(format!(
            "it has format {format} and this release reads up to {known}; upgrade causalrep"
        ));
    }
    Ok(format)
}
