//! A config for a folder: of class folders, of splits, or with one file of data.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::draft::{Draft, classes, resolved, tally};
use super::siblings::{evaluation, is_training, listing, name};
use super::{describe_file, encoders, labels};
use crate::error::DataError;
use crate::spelling::folded;
use crate::survey::folders::Nesting;
use crate::table::{is_table, shards};
use crate::wording::shown;
use crate::{array, pictures};

/// Files that accompany data, by the start of their names.
const NOTES: [&str; 4] = ["readme", "license", "licence", "sample_submission"];
/// How many files a message lists.
const LISTED: usize = 8;

pub(super) fn describe(dir: &Path, label: Option<&str>, draft: &mut Draft) -> Result<(), DataError> {
    let entries = listing(dir);
    let splits = entries.iter().filter(|entry| entry.is_dir() && is_training(entry));
    // A folder that holds train/ is not itself a folder of classes.
    let mut roots: Vec<_> = splits.map(PathBuf::as_path).collect();
    if roots.is_empty() {
        roots.push(dir);
    }
    let by_class = roots.iter().find(|root| has_classes(root)).map(|root| resolved(root));
    let files = data_files(&entries)
        .or_else(|| data_files(&listing(roots[0])))
        .or_else(|| data_files(&listing(&dir.join("data"))))
        .unwrap_or_default();
    match (by_class, files.as_slice()) {
        (Some(root), _) if label.is_none() => describe_classes(&root, draft),
        (_, [file]) => describe_file(file, label, draft),
        (Some(_), _) => Err(DataError::file(dir, "its folders' names are the labels; leave out `--label`")),
        (None, []) if pictures::list(roots[0]).is_ok_and(|found| !found.is_empty()) => {
            describe_classes(roots[0], draft)
        }
        (None, []) => Err(DataError::file(dir, "it holds no table, array or image; name a file of data")),
        (None, files) => {
            let names: Vec<_> = files.iter().take(LISTED).map(|file| shown(&name(file))).collect();
            let problem = format!(
                "it holds {} files of data ({}); name the one to train on",
                files.len(),
                names.join(", ")
            );
            Err(DataError::file(dir, problem))
        }
    }
}

/// For a folder or zip that can only be one of class folders; the error says why it is not.
pub(super) fn describe_classes(root: &Path, draft: &mut Draft) -> Result<(), DataError> {
    let (found, folders) = pictures::in_folders(root)?;
    let stated = draft.options.class_level;
    let nesting = Nesting::of(&folders, stated).map_err(|problem| DataError::file(root, problem))?;
    let names = tally(folders.iter().map(|own| own[nesting.class].clone()));
    if names.len() < 2 {
        let fix = "name the folder that directly holds a folder of images for each class";
        return Err(DataError::file(root, format!("its images make {}; {fix}", classes(names.keys()))));
    }
    let known = BTreeSet::from_iter(names.keys().map(|name| folded(name)));
    let is_labelled = |test: &PathBuf| {
        pictures::in_folders(test).is_ok_and(|(_, folders)| {
            let level = nesting.like(&folders, &known).class;
            folders.iter().all(|own| known.contains(&folded(&own[level])))
        })
    };
    draft.set("kind", "images");
    let described = labels::as_classes(names, false, draft);
    draft.comment(&format!("Each folder is a class. {described}"));
    draft.set_path("train", root)?;
    if stated.is_some() || nesting.class > 0 {
        draft
            .line(&format!("class_level = {}  # which level of the folders is the class", nesting.class + 1));
    }
    if nesting.domain.is_some() {
        draft.line("groups = [\"domain\"]  # the other level");
    }
    draft.set_test(evaluation(root).into_iter().find(is_labelled).as_deref())?;
    encoders::for_images(&found, draft);
    Ok(())
}

/// Whether the images in `dir` lie in two or more folders.
fn has_classes(dir: &Path) -> bool {
    pictures::in_folders(dir).is_ok_and(|(_, folders)| folders.iter().any(|own| *own != folders[0]))
}

/// The files among `entries` that could be the training inputs, if there are any.
pub(super) fn data_files(entries: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let is_data = |path: &&PathBuf| path.is_file() && (is_table(path) || array::is_array(path));
    let is_note = |path: &&PathBuf| NOTES.iter().any(|note| name(path).starts_with(note));
    let mut files: Vec<_> = entries.iter().filter(is_data).filter(|path| !is_note(path)).cloned().collect();
    if files.iter().any(|file| is_training(file)) {
        files.retain(|file| is_training(file));
    }
    let labels: Vec<_> =
        files.iter().filter_map(|file| super::arrays::label_file(file)).map(|file| name(&file)).collect();
    files.retain(|file| !labels.contains(&name(file)));
    // One shard stands for them all.
    files
        .dedup_by(|a, b| shards::pattern_of(a).is_some_and(|pattern| Some(pattern) == shards::pattern_of(b)));
    (!files.is_empty()).then_some(files)
}
