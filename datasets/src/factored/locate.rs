//! Finds a set's files, and picks their reader.

use std::path::{Path, PathBuf};

use causalrep_data::wording::file_name;
use causalrep_data::{DataError, array, cache_dir};

use super::archive::Archive;
use super::{FactorSet, cars, norb, npz, scene, sprites};
use crate::search;

/// Opens the set at `dir`, a file or a folder. A choice among files adds to `notes`.
pub(super) fn open(
    set: FactorSet,
    dir: Option<&Path>,
    notes: &mut Vec<String>,
) -> Result<Archive, DataError> {
    if let FactorSet::Scene { has_full_hues } = set {
        return Ok(scene::rendered(has_full_hues));
    }
    let path = &match dir {
        Some(dir) => dir.to_owned(),
        None if set == FactorSet::Dsprites => return Ok(sprites::rendered()),
        None => cache_dir()?.join(set.key()),
    };
    let missing = |problem: &str| {
        let (title, key) = (set.title(), set.key());
        let fix = match (set, dir) {
            (_, None) => format!("run `causalrep data fetch {key}`, or set `data.dir` to a local copy"),
            (FactorSet::Dsprites, _) => format!(
                "remove `data.dir` to have the images rendered, or run `causalrep data fetch {key}` and set \
                 it to the folder that this prints"
            ),
            _ => format!("correct `data.dir`, or remove it and run `causalrep data fetch {key}`"),
        };
        DataError::file(path, format!("{problem} {title}; {fix}"))
    };
    let files = match path.is_file() {
        true => vec![path.clone()],
        false => {
            search::files(path, |_| true).map_err(|_| missing("there is no readable file or folder of"))?
        }
    };
    let mut pick = |ending: &str, word: &str| largest(&files, path, ending, word, notes);
    let archive = match set {
        FactorSet::Dsprites => pick(".npz", "sprites").map(sprites::open),
        FactorSet::Scene { .. } => None,
        FactorSet::Mpi3d => pick(".npz", "mpi3d").map(npz::mpi3d),
        FactorSet::Cars3d if path.is_file() && array::is_array(path) => Some(cars::from_npz(path)),
        FactorSet::Cars3d => {
            let loose = in_first_folder(files.iter().filter(|file| cars::is_car(file)).cloned().collect());
            // The quickest to read first.
            let npz = if path.is_file() { None } else { pick(".npz", "cars") };
            npz.map(cars::from_npz)
                .or_else(|| (!loose.is_empty()).then(|| cars::from_files(path, loose)))
                .or_else(|| {
                    [".tar", ".tar.gz", ".tgz"]
                        .iter()
                        .find_map(|end| pick(end, "analogy"))
                        .map(cars::from_tar)
                })
        }
        FactorSet::Smallnorb => {
            let mut halves = in_first_folder(files.iter().filter_map(|file| norb::half(file)).collect());
            halves.dedup();
            (!halves.is_empty()).then(|| norb::open(path, &halves))
        }
    };
    archive.unwrap_or_else(|| {
        Err(missing(if path.is_file() { "it is not a file of" } else { "it has no file of" }))
    })
}

/// `path` if it is a file. Else the largest file with `ending` that has `word` in its name or, failing that,
/// lies directly in `path`.
fn largest<'a>(
    files: &'a [PathBuf],
    path: &'a Path,
    ending: &str,
    word: &str,
    notes: &mut Vec<String>,
) -> Option<&'a Path> {
    if path.is_file() {
        return Some(path);
    }
    let name = |file: &Path| file_name(file).to_lowercase();
    let typed = || files.iter().filter(|file| name(file).ends_with(ending));
    let mut found: Vec<_> = typed().filter(|file| name(file).contains(word)).collect();
    if found.is_empty() {
        found.extend(typed().filter(|file| file.parent() == Some(path)));
    }
    let file = found.iter().rev().max_by_key(|file| file.metadata().map_or(0, |facts| facts.len()))?;
    if found.len() > 1 {
        let (count, name) = (found.len(), file_name(file));
        notes.push(format!(
            "Of {count} files, the largest is read: {name}. Set `data.dir` to a file to choose."
        ));
    }
    Some(file)
}

/// A second folder would hold a second copy.
fn in_first_folder(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let folder = files.first().and_then(|file| file.parent()).map(Path::to_owned);
    files.retain(|file| file.parent() == folder.as_deref());
    files
}
