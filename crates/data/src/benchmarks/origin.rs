//! Finding a public dataset's files, and saying how to get them when they are not there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::DataError;

/// Enough for `data.dir` to be a folder of datasets, each as its archive unpacks.
const SEARCH_DEPTH: usize = 2;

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
        let folders = self.folders(dir)?;
        let mut candidates = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let wanted = names.first().unwrap_or(&"");
        candidates.find(|path| path.exists()).ok_or_else(|| self.missing(dir, &format!("has no {wanted}")))
    }

    /// Every file in or under `dir` whose name has one of `endings`, in a fixed order.
    pub fn files(&self, dir: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, DataError> {
        let wanted = |entry: &fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            endings.iter().any(|ending| name.ends_with(ending)) && entry.path().is_file()
        };
        Ok(self.folders(dir)?.iter().flat_map(|folder| children(folder, wanted)).collect())
    }

    /// `dir` and the folders up to `SEARCH_DEPTH` below it, nearest first.
    fn folders(&self, dir: &Path) -> Result<Vec<PathBuf>, DataError> {
        fs::read_dir(dir).map_err(|error| self.missing(dir, &format!("cannot be listed ({error})")))?;
        // The entry's own type comes first, as it saves a system call for each of CelebA's images.
        let is_folder = |entry: &fs::DirEntry| {
            !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir()
        };
        let mut levels = vec![vec![dir.to_owned()]];
        for depth in 0..SEARCH_DEPTH {
            levels.push(levels[depth].iter().flat_map(|folder| children(folder, is_folder)).collect());
        }
        Ok(levels.concat())
    }
}

/// The visible entries of `folder` that are `wanted`, sorted; none if it cannot be listed.
fn children(folder: &Path, wanted: impl Fn(&fs::DirEntry) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.filter(wanted).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
