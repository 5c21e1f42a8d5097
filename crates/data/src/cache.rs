//! Where downloads and large inputs are kept.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::error::DataError;

/// The environment variable that names the cache.
pub const CACHE_VARIABLE: &str = "CAUSALREP_CACHE";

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
