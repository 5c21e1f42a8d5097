//! Several files that are one table, named by a `*` in the file's name.

use std::path::{Path, PathBuf};

use wildmatch::WildMatchPattern;

use crate::wording::file_name;

/// The file `path` or, if there is none, those that it matches, in the order of their numbers.
pub fn shards(path: &Path) -> Vec<PathBuf> {
    let name = file_name(path);
    if path.exists() || !name.contains('*') {
        return Vec::from_iter(path.exists().then(|| path.to_owned()));
    }
    let pattern = WildMatchPattern::<'*', '\0'>::new(&name);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| file_name(&entry.path()));
    let mut names = Vec::from_iter(names.filter(|name| !name.starts_with('.') && pattern.matches(name)));
    names.sort_by(|a, b| a.len().cmp(&b.len()).then(a.cmp(b)));
    names.iter().map(|name| path.with_file_name(name)).collect()
}

/// If `path` is named as Hugging Face or Spark names a shard: the pattern of them all, and how many it says there are.
pub(crate) fn pattern_of(path: &Path) -> Option<(PathBuf, Option<usize>)> {
    let name = file_name(path);
    let (stem, ending) = name.split_once('.')?;
    let parts = Vec::from_iter(stem.split('-'));
    let number = |part: &str| part.parse::<usize>().ok();
    let counted = parts
        .windows(3)
        .position(|parts| parts[1] == "of" && number(parts[0]).and(number(parts[2])).is_some());
    let (pattern, count) = match (counted, &parts[..]) {
        (Some(at), _) => {
            let hash = if parts.len() > at + 3 { "-*" } else { "" };
            ([&parts[..at], &["*", "of", parts[at + 2]]].concat().join("-") + hash, number(parts[at + 2]))
        }
        (None, ["part", first, ..]) if number(first).is_some() => ("part-*".into(), None),
        _ => return None,
    };
    Some((path.with_file_name(format!("{pattern}.{ending}")), count))
}

/// A note, if the `files` that `path` names are not all of their table.
pub(crate) fn incomplete(path: &Path, files: &[PathBuf]) -> Option<String> {
    let (pattern, count) = pattern_of(files.first()?)?;
    let count = count.unwrap_or_else(|| shards(&pattern).len());
    (files.len() < count).then(|| {
        let (name, pattern) = (file_name(path), file_name(&pattern));
        format!(
            "{name} is {} of {count} shards. To use them all, put them in one folder and name \"{pattern}\".",
            files.len()
        )
    })
}
