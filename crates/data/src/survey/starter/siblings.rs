//! Finds the files that belong with a training file, by their names.

use std::path::{Path, PathBuf};

use super::draft::{Draft, resolved};
use crate::table::shards;

/// In order of preference.
const EVALUATION: [&str; 7] = ["test", "testing", "val", "valid", "validation", "dev", "eval"];

/// In lower case.
pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What a folder holds, sorted, without hidden entries.
pub(super) fn listing(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| !name(path).starts_with('.')).collect();
    paths.sort();
    paths
}

/// `name` with the word `from` replaced, if it has that word.
pub(super) fn swapped(name: &str, from: &str, to: &str) -> Option<String> {
    let is_word = |&(at, _): &(usize, &str)| {
        !name[..at].ends_with(char::is_alphabetic)
            && !name[at + from.len()..].starts_with(char::is_alphabetic)
    };
    let (at, _) = name.rmatch_indices(from).find(is_word)?;
    Some(format!("{}{to}{}", &name[..at], &name[at + from.len()..]))
}

pub(super) fn is_training(path: &Path) -> bool {
    !evaluation_names(&name(path)).is_empty()
}

fn evaluation_names(name: &str) -> Vec<String> {
    let swaps =
        ["train", "training"].into_iter().flat_map(|from| EVALUATION.map(|to| swapped(name, from, to)));
    swaps.flatten().chain(name.strip_suffix(".data").map(|stem| format!("{stem}.test"))).collect()
}

/// The entries beside `path` that have these lower-case names, in the order of the names.
pub(super) fn beside(path: &Path, names: &[String]) -> Vec<PathBuf> {
    let entries = listing(&resolved(path.parent().unwrap_or(path)));
    names.iter().filter_map(|wanted| entries.iter().find(|entry| name(entry) == *wanted)).cloned().collect()
}

/// The pattern of all the shards, if `path` is one of several.
pub(super) fn with_shards(path: &Path, draft: &mut Draft) -> PathBuf {
    let Some((pattern, _)) = shards::pattern_of(path).filter(|(pattern, _)| shards(pattern).len() > 1) else {
        return path.to_owned();
    };
    draft.comment(&format!("The {} shards are one table.", shards(&pattern).len()));
    pattern
}

/// What may be the evaluation data of `train`, likeliest first: test.csv for train.csv, adult.test for
/// adult.data, val/ for train/, or test/rows.csv for train/rows.csv.
pub(super) fn evaluation(train: &Path) -> Vec<PathBuf> {
    let named = |path: &Path| beside(path, &evaluation_names(&name(path)));
    let folders = named(&resolved(train.parent().unwrap_or(train)));
    let cousins = folders.into_iter().filter_map(|folder| Some(folder.join(train.file_name()?)));
    // Each split has its own number of shards.
    let first = shards(train).into_iter().next().filter(|first| shards::pattern_of(first).is_some());
    let stems =
        first.iter().flat_map(|first| evaluation_names(name(first).split('-').next().unwrap_or_default()));
    let patterns = Vec::from_iter(
        listing(&resolved(train.parent().unwrap_or(train)))
            .iter()
            .filter_map(|file| Some(shards::pattern_of(file)?.0)),
    );
    let sharded = stems.filter_map(|stem| {
        patterns.iter().find(|pattern| name(pattern).starts_with(&format!("{stem}-"))).cloned()
    });
    named(train).into_iter().chain(cousins.filter(|path| path.exists())).chain(sharded).collect()
}
