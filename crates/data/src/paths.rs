//! What a path to some rows leads to.

use std::path::Path;

use crate::error::DataError;
use crate::table::shards;

/// Refuses a `path` that is no file or folder, and matches no shards.
pub(crate) fn check_exists(path: &Path) -> Result<(), DataError> {
    match path.metadata() {
        Err(error) if shards(path).is_empty() => {
            Err(DataError::file(path, format!("cannot be read: {error}")))
        }
        _ => Ok(()),
    }
}

/// Whether `path` is a folder or a zip, rather than one file of rows.
pub fn is_collection(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}
