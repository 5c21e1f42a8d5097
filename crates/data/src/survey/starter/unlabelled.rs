//! A config for data with no label.

use std::path::{Path, PathBuf};

use super::arrays::{INPUT_NAMES, usual};
use super::columns::sample;
use super::draft::{Draft, array, resolved};
use super::folders::data_files;
use super::identity::Found;
use super::schema;
use super::siblings::{evaluation, is_training, listing, with_shards};
use crate::array::{Element, Entry, entries, is_array};
use crate::error::DataError;
use crate::paths::is_collection;
use crate::pictures;
use crate::rows::factors::FACTOR_ENTRIES;
use crate::survey::profile::SENTENCE_WORDS;
use crate::table::{Table, shards};

const FACTORS_NOTE: &str = "True factors are never inputs: the learned code is only scored against them.";

pub(super) fn describe(path: &Path, draft: &mut Draft) -> Result<(), DataError> {
    if shards(path).is_empty() {
        Err(DataError::file(path, "there is no such file or folder"))
    } else if is_collection(path) {
        describe_collection(path, draft)
    } else if is_array(path) {
        describe_array(path, draft)
    } else if pictures::is_picture(path) {
        Err(DataError::file(path, "it is one image; name a folder of images"))
    } else {
        describe_table(path, draft)
    }
}

fn describe_collection(path: &Path, draft: &mut Draft) -> Result<(), DataError> {
    let found = listing(path);
    let root = found.iter().find(|entry| entry.is_dir() && is_training(entry)).map_or(path, PathBuf::as_path);
    match (pictures::list(root), data_files(&found).as_deref()) {
        (Ok(_), _) => {
            draft.set("kind", "images");
            draft.set_path("train", root)?;
            let mut tests = evaluation(&resolved(root)).into_iter();
            draft.set_test(tests.find(|test| pictures::list(test).is_ok()).as_deref())
        }
        (_, Some([file])) => describe(file, draft),
        (_, Some(_)) => {
            Err(DataError::file(path, "it holds several files of data; name the one to train on"))
        }
        (Err(error), None) => Err(error),
    }
}

fn describe_array(path: &Path, draft: &mut Draft) -> Result<(), DataError> {
    let found = entries(path)?;
    let numeric = || found.iter().filter(|entry| entry.element != Element::Text);
    let size = |entry: &&Entry| entry.shape.iter().product::<usize>();
    let inputs = usual(numeric(), &INPUT_NAMES).or_else(|| numeric().rev().max_by_key(size));
    let inputs =
        inputs.ok_or_else(|| DataError::file(path, "it has no array of numbers to be the inputs"))?;
    let beside = found.iter().filter(|entry| entry.name != inputs.name && entry.shape[0] == inputs.shape[0]);
    let factors = usual(beside, &FACTOR_ENTRIES);
    let has_both = |test: &PathBuf| {
        let theirs = entries(test).unwrap_or_default();
        factors.iter().chain([&inputs]).all(|ours| theirs.iter().any(|entry| entry.name == ours.name))
    };
    draft.set("kind", "array");
    draft.set_path("train", path)?;
    draft.set_test(evaluation(path).into_iter().find(has_both).as_deref())?;
    if !inputs.name.is_empty() {
        draft.comment(&format!("The inputs, of shape {:?}.", inputs.shape));
        draft.set("array", &inputs.name);
    }
    if let Some(factors) = factors {
        draft.comment(&format!("A guess: check it. {FACTORS_NOTE}"));
        draft.line(&format!("factors = {}", array([&*factors.name])));
    }
    Ok(())
}

fn describe_table(path: &Path, draft: &mut Draft) -> Result<(), DataError> {
    let options = draft.options.clone();
    let open = |path: &Path| Table::open(path, &options, &[]);
    let path = &with_shards(path, draft);
    let mut table = open(path)?;
    let sample = sample(&mut table, &options)?;
    if sample.rows == 0 {
        return Err(DataError::file(path, "it has a header but no rows"));
    }
    let input = sample.columns.iter().position(|column| column.holds_pictures());
    let found = Found::of(path, draft, &[], [None, input])?;
    let columns =
        || sample.columns.iter().filter(|column| !column.name.is_empty() && !found.takes(&column.name));
    let pictures = columns().find(|column| column.holds_pictures());
    let measures = columns().filter(|column| column.is_numeric() && column.bookkeeping().is_none()).count();
    let texts =
        columns().find(|column| pictures.is_none() && measures < 2 && column.words() >= SENTENCE_WORDS);
    draft.set("kind", pictures.map(|_| "images").or(texts.map(|_| "text")).unwrap_or("table"));
    draft.set_path("train", path)?;
    draft.set_dialect(&table);
    let is_alike = |test: &PathBuf| open(test).is_ok_and(|other| other.columns() == table.columns());
    found.write(evaluation(path).into_iter().find(is_alike).as_deref(), draft)?;
    if let Some(column) = pictures {
        draft.set("path", &column.name);
    }
    if let Some(column) = texts {
        draft.set("text", &column.name);
        draft.comment("Autoencoders read text through a pretrained encoder, which is downloaded once.");
        draft.set("encoder", "sentence-transformers/all-MiniLM-L6-v2");
    }
    let example = columns().find(|column| column.is_category()).map_or("size", |column| &column.name);
    draft.comment(&format!("{FACTORS_NOTE}\nfactors = {}", array([example])));
    if pictures.is_none() && texts.is_none() {
        schema::write(&Vec::from_iter(columns()), draft);
    }
    Ok(())
}
