//! A config for an .npy, .npz or safetensors file.

use std::path::{Path, PathBuf};

use super::columns::{LABEL_NAMES, MAX_CLASSES};
use super::draft::{Draft, tally};
use super::labels;
use super::siblings::{beside, evaluation, name, swapped};
use crate::array::{Array, Element, Entry, entries};
use crate::error::DataError;
use crate::table::extension;
use crate::wording::shown;

pub(super) const INPUT_NAMES: [&str; 7] = ["x", "inputs", "features", "images", "imgs", "data", "embeddings"];

pub(super) fn describe(path: &Path, label: Option<&str>, draft: &mut Draft) -> Result<(), DataError> {
    draft.set("kind", "array");
    draft.set_path("train", path)?;
    let found = entries(path)?;
    match found.as_slice() {
        [only] if only.name.is_empty() => with_label_file(path, only, label, draft),
        _ => with_label_entry(path, &found, label, draft),
    }
}

/// The labels beside an .npy file: y.npy for x.npy, train_labels.npy for train_images.npy.
pub(super) fn label_file(inputs: &Path) -> Option<PathBuf> {
    if extension(inputs) != "npy" {
        return None;
    }
    let own = name(inputs);
    let swaps = INPUT_NAMES.iter().flat_map(|from| LABEL_NAMES.map(|to| swapped(&own, from, to))).flatten();
    let plain = ["y.npy", "labels.npy"].map(String::from);
    let names: Vec<_> = swaps.chain(plain.clone()).collect();
    beside(inputs, &names).into_iter().next().filter(|_| !plain.contains(&own))
}

fn with_label_file(
    path: &Path,
    inputs: &Entry,
    label: Option<&str>,
    draft: &mut Draft,
) -> Result<(), DataError> {
    let given = label.map(|label| {
        let near = path.with_file_name(label);
        if Path::new(label).exists() || !near.exists() { PathBuf::from(label) } else { near }
    });
    let file = given.or_else(|| label_file(path)).ok_or_else(|| {
        DataError::file(path, "no file of labels such as y.npy lies beside it; name one with `--label`")
    })?;
    describe_labels(&file, None, inputs, label.is_none(), draft)?;
    draft.set_path("label", &file)?;
    let pair = evaluation(path).into_iter().find_map(|test| {
        let labels = label_file(&test)
            .filter(|labels| name(labels) != name(&file) || test.file_name() == path.file_name())?;
        Some((test, labels))
    });
    let Some((test, labels)) = pair else { return draft.set_test(None) };
    draft.line(&format!(
        "test = {}",
        super::draft::array([&*draft.spelled(&test)?, &*draft.spelled(&labels)?])
    ));
    Ok(())
}

fn with_label_entry(
    path: &Path,
    found: &[Entry],
    label: Option<&str>,
    draft: &mut Draft,
) -> Result<(), DataError> {
    let refuse = |problem: &str| {
        let listed: Vec<_> =
            found.iter().map(|entry| format!("`{}` {:?}", shown(&entry.name), entry.shape)).collect();
        DataError::file(path, format!("{problem}. Its entries are {}", listed.join(", ")))
    };
    let numeric =
        || found.iter().filter(|entry| entry.element != Element::Text && Some(&*entry.name) != label);
    let inputs = usual(numeric(), &INPUT_NAMES)
        .or_else(|| {
            numeric()
                .rev()
                .max_by_key(|entry| entry.shape.iter().fold(1usize, |size, &n| size.saturating_mul(n)))
        })
        .ok_or_else(|| refuse("it has no array of numbers to be the inputs"))?;
    let vectors = || {
        let is_vector = |entry: &&Entry| entry.shape.iter().skip(1).all(|&size| size == 1);
        found
            .iter()
            .filter(is_vector)
            .filter(|entry| entry.shape.first() == inputs.shape.first() && entry.name != inputs.name)
    };
    let labels = match label {
        Some(label) => found
            .iter()
            .find(|entry| entry.name == label)
            .ok_or_else(|| refuse(&format!("there is no entry `{}` (--label)", shown(label))))?,
        None => usual(vectors(), &LABEL_NAMES)
            .or_else(|| {
                vectors()
                    .rfind(|entry| !["index", "indices", "ids"].iter().any(|word| entry.name.ends_with(word)))
            })
            .ok_or_else(|| {
                refuse("no entry has one label for each row; add one, or name it with `--label`")
            })?,
    };
    let has_both = |test: &PathBuf| {
        entries(test).is_ok_and(|theirs| {
            [inputs, labels].iter().all(|ours| theirs.iter().any(|entry| entry.name == ours.name))
        })
    };
    draft.set_test(evaluation(path).into_iter().find(has_both).as_deref())?;
    draft.comment(&format!("The inputs, of shape {:?}.", inputs.shape));
    draft.set("array", &inputs.name);
    describe_labels(path, Some(&labels.name), inputs, label.is_none(), draft)?;
    draft.set("label", &labels.name);
    if let Some(other) = vectors().find(|entry| entry.name != labels.name && entry.element != Element::Float)
    {
        draft.comment(&format!(
            "groups = {}  # report each group's score",
            super::draft::array([&*other.name])
        ));
    }
    Ok(())
}

/// The entry with the earliest of these names, alone or as in `x_train`.
pub(super) fn usual<'a>(entries: impl Iterator<Item = &'a Entry>, names: &[&str]) -> Option<&'a Entry> {
    let rank = |entry: &Entry| {
        let name = entry.name.to_lowercase().replace("train", "");
        names.iter().position(|usual| *usual == name.trim_matches(['_', '-', '.']))
    };
    entries
        .filter_map(|entry| Some((rank(entry)?, entry)))
        .min_by_key(|&(rank, _)| rank)
        .map(|(_, entry)| entry)
}

/// Checks that there is a label for each row, and says what the labels are.
fn describe_labels(
    path: &Path,
    entry: Option<&str>,
    inputs: &Entry,
    is_guess: bool,
    draft: &mut Draft,
) -> Result<(), DataError> {
    let array = Array::open(path, entry)?;
    let is_text = array.element() == Element::Text;
    let cells = array.cells()?;
    let rows = inputs.shape.first().copied().unwrap_or(0);
    if cells.len() != rows {
        let problem =
            format!("there are {} labels for {rows} rows of inputs; name others with `--label`", cells.len());
        return Err(DataError::file(path, problem));
    }
    let values = Vec::from_iter(tally(cells));
    let is_whole = |(value, _): &(String, usize)| value.parse::<i64>().is_ok();
    let is_class = is_text || (values.len() <= MAX_CLASSES && values.iter().all(is_whole));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let task = labels::many_integers(entry.unwrap_or(&stem), &values).filter(|_| !is_class);
    let holds = match is_class || task == Some(true) {
        true => labels::as_classes(values, false, draft),
        false => format!("{} different numbers", values.len()),
    };
    task.into_iter().for_each(|is_class| labels::set_task(is_class, draft));
    draft.comment(&format!("{} {holds}", if is_guess { "A guess: check it. It has" } else { "It has" }));
    Ok(())
}
