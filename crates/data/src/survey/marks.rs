//! A column that says which rows are for training, and which for validation or testing.

use std::collections::BTreeSet;

use super::levels::class_key;
use crate::wording::quoted;

/// In a column of one of the first names, numbers are marks too.
const CODED_NAMES: [&str; 3] = ["split", "partition", "datasplit"];
const OTHER_NAMES: [&str; 6] = ["fold", "kfold", "cvfold", "foldid", "set", "subset"];
/// Past this many, a column is not followed to its end to see whether it has any marks.
const MOST_LEADING_BLANKS: usize = 64;

/// What a mark calls a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Training,
    Validation,
    Test,
}

impl Part {
    fn named(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "train" | "training" => Some(Self::Training),
            "val" | "valid" | "validation" | "dev" | "eval" | "evaluation" => Some(Self::Validation),
            "test" | "testing" | "holdout" => Some(Self::Test),
            _ => None,
        }
    }

    /// As in the metadata of Waterbirds and CelebA.
    fn coded(value: &str) -> Option<Self> {
        [Self::Training, Self::Validation, Self::Test].get(class_key(value).parse::<usize>().ok()?).copied()
    }

    /// In a column that is known to mark the split: by a word of `value`, as in "test_ood", or by its truth under a
    /// `name` such as "is_test".
    fn marked(name: &str, value: &str) -> Option<Self> {
        let is_true = match value.to_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" => true,
            "0" | "0.0" | "false" | "no" => false,
            _ => return value.split(['_', '-', ' ']).find_map(Self::named),
        };
        Some(match (is_true, Self::flagged(name)?) {
            (true, part) => part,
            (false, Self::Training) => Self::Test,
            (false, _) => Self::Training,
        })
    }

    fn flagged(name: &str) -> Option<Self> {
        let name = letters(name);
        Self::named(name.strip_prefix("is")?.trim_end_matches("image"))
    }
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "")
}

fn is_named(name: &str) -> bool {
    let own = letters(name);
    CODED_NAMES.contains(&own.as_str())
        || OTHER_NAMES.contains(&own.as_str())
        || Part::flagged(name).is_some()
}

/// Unless the column's `name` says that it marks a split, each whole value must name a part, as "stress test" does not.
fn part_of(name: &str) -> impl Fn(&String) -> Option<Part> {
    let is_named = is_named(name);
    move |value| if is_named { Part::marked(name, value) } else { Part::named(value) }
}

/// Whether these, all the `values` of a column, mark some rows for training and some not.
pub(super) fn marks_split(name: &str, values: &[String]) -> bool {
    divides(&values.iter().map(part_of(name)).collect::<Option<Vec<_>>>().unwrap_or_default())
}

fn divides(parts: &[Part]) -> bool {
    parts.contains(&Part::Training) && parts.iter().any(|&part| part != Part::Training)
}

/// Whether a column that starts with these `values` may prove to mark the split.
pub(super) fn may_mark(name: &str, values: &[String]) -> bool {
    let mut present = values.iter().filter(|value| !value.is_empty()).peekable();
    let is_empty = present.peek().is_none() && values.len() > MOST_LEADING_BLANKS;
    is_named(name) || (!is_empty && present.all(|value| Part::named(value).is_some()))
}

/// A row that is at fault, if there is one, and the problem.
pub(crate) type Misfit = (Option<usize>, String);

/// The marks in the column that `data.split` names.
pub(super) fn stated(name: &str, values: &[String]) -> Result<Vec<Part>, Misfit> {
    let part = |(row, value): (usize, &String)| {
        Part::marked(name, value).or_else(|| Part::coded(value)).ok_or_else(|| (Some(row), no_split(value)))
    };
    checked(values.iter().enumerate().map(part).collect::<Result<_, _>>()?)
}

fn no_split(value: &str) -> String {
    format!(
        "{} names no split; write train, validation or test, or 0, 1 or 2 for those, or set `data.split = \"none\"`",
        quoted(value)
    )
}

fn checked(parts: Vec<Part>) -> Result<Vec<Part>, Misfit> {
    let problem =
        "it must mark some rows as train and some as test; correct it, or set `data.split = \"none\"`";
    if divides(&parts) { Ok(parts) } else { Err((None, problem.into())) }
}

/// The marks in a column that no key names, if it evidently has some. A row with none is for training.
pub(super) fn evident(name: &str, values: &[String]) -> Result<Option<Vec<Part>>, Misfit> {
    let present = || values.iter().filter(|value| !value.is_empty());
    let codes = present().map(|value| class_key(value).parse::<u8>().ok().filter(|&code| code <= 3));
    let codes =
        codes.collect::<Option<BTreeSet<u8>>>().filter(|_| CODED_NAMES.contains(&letters(name).as_str()));
    match Vec::from_iter(codes.into_iter().flatten())[..] {
        [0, 2] | [0, 1, 2] => {
            return Ok(Some(
                values.iter().map(|value| Part::coded(value).unwrap_or(Part::Training)).collect(),
            ));
        }
        [_, _] | [_, _, _] => {
            let problem = format!(
                "it is unclear which of its numbers marks the test rows. If 0 is for training, set `data.split = {name:?}`; \
                 else write train and test in it, or set `data.split = \"none\"`"
            );
            return Err((None, problem));
        }
        _ => {}
    }
    let parts = Vec::from_iter(values.iter().map(part_of(name)));
    let is_unknown = |&row: &usize| parts[row].is_none() && !values[row].is_empty();
    let unknown = (0..parts.len()).find(is_unknown);
    let filled = Vec::from_iter(parts.iter().map(|part| part.unwrap_or(Part::Training)));
    if !is_named(name) {
        return Ok(
            (unknown.is_none() && divides(&Vec::from_iter(parts.into_iter().flatten()))).then_some(filled)
        );
    }
    match unknown {
        // One mark for all rows is that of the file, which the user has chosen to train on.
        _ if filled.iter().all(|&part| part == filled[0]) => Ok(None),
        Some(row) => Err((Some(row), no_split(&values[row]))),
        None => checked(filled).map(Some),
    }
}
