//! Looks for a dataset's files in a folder and a little below it.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Enough for `data.dir` to be a folder of datasets, each as its archive unpacks.
const SEARCH_DEPTH: usize = 2;

/// Every file in or under `dir` whose lower-case name is `wanted`, the nearest first and then by name.
pub(crate) fn files(dir: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let wanted = |entry: &fs::DirEntry| {
        wanted(&entry.file_name().to_string_lossy().to_lowercase()) && entry.path().is_file()
    };
    Ok(folders(dir)?.iter().flat_map(|folder| children(folder, wanted)).collect())
}

/// `dir` and the folders up to `SEARCH_DEPTH` below it, nearest first.
pub(crate) fn folders(dir: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(dir)?;
    // The entry's own type comes first, as it saves a system call for each of CelebA's images.
    let is_folder =
        |entry: &fs::DirEntry| !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir();
    let mut levels = vec![vec![dir.to_owned()]];
    for depth in 0..SEARCH_DEPTH {
        levels.push(levels[depth].iter().flat_map(|folder| children(folder, is_folder)).collect());
    }
    Ok(levels.concat())
}

/// The visible entries of `folder` that are `wanted`, sorted; none if it cannot be listed.
fn children(folder: &Path, wanted: impl Fn(&fs::DirEntry) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.filter(wanted).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
