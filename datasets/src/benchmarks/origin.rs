//! Finding a public dataset's files, and saying how to get them when they are not there.

use std::path::{Path, PathBuf};

use causalrep_data::DataError;

use crate::search;

/// A dataset that is not ours to ship.
pub(super) struct Origin {
    pub name: &'static str,
    pub makers: &'static str,
    pub address: &'static str,
    /// What `data.dir` must hold.
    pub layout: &'static str,
}

impl Origin {
    /// The name with its credit.
    pub fn credit(&self) -> String {
        format!("{} ({})", self.name, self.makers)
    }

    /// The error for a `dir` that lacks the data, with how to get it.
    pub fn missing(&self, dir: &Path, problem: &str) -> DataError {
        let (credit, address, layout) = (self.credit(), self.address, self.layout);
        DataError::file(
            dir,
            format!(
                "{problem}.\nThis dataset is {credit}. It is not included: get it from {address}, under \
                 its makers' terms.\nThen set `data.dir` to a folder that holds {layout}"
            ),
        )
    }

    /// The nearest of `names` that exists in or under `dir`. Earlier names win within a folder.
    pub fn find(&self, dir: &Path, names: &[&str]) -> Result<PathBuf, DataError> {
        let folders = search::folders(dir).map_err(|error| self.unlisted(dir, &error))?;
        let mut candidates = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let wanted = names.first().unwrap_or(&"");
        candidates.find(|path| path.exists()).ok_or_else(|| self.missing(dir, &format!("has no {wanted}")))
    }

    /// Every file in or under `dir` whose name has one of `endings`, in a fixed order.
    pub fn files(&self, dir: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, DataError> {
        let wanted = |name: &str| endings.iter().any(|ending| name.ends_with(ending));
        search::files(dir, wanted).map_err(|error| self.unlisted(dir, &error))
    }

    fn unlisted(&self, dir: &Path, error: &std::io::Error) -> DataError {
        self.missing(dir, &format!("cannot be listed ({error})"))
    }
}
