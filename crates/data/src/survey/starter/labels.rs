//! What a config says of its label: the classes as training will read them, and the task where that is in doubt.

use super::columns::MAX_CLASSES;
use super::draft::{Draft, classes};
use crate::spelling::folded;
use crate::survey::levels::{Counted, Rule, Tally, class_key};

/// Whole numbers under one of these names are classes,
const CLASS_NAMES: [&str; 7] = ["class", "classes", "category", "species", "intent", "topic", "classid"];
/// and under one of these if they count up from 0 or 1.
const LABEL_NAMES: [&str; 2] = ["label", "labels"];
const MOST_CLASSES: usize = 1_000;

/// Keeps the sizes of the classes that these `values` make, and says what they are.
pub(super) fn as_classes(
    values: impl IntoIterator<Item = Counted>,
    is_typed: bool,
    draft: &mut Draft,
) -> String {
    let merged = Tally::from_iter(values)
        .merged(Rule { key: if is_typed { folded } else { class_key }, merges: None });
    draft.class_sizes = merged.levels.iter().map(|level| level.count).collect();
    draft.has_worded_classes = merged.levels.iter().all(|level| is_words(&level.spellings[0]));
    let note = merged.note.map(|note| format!("\n{note}")).unwrap_or_default();
    classes(merged.levels.iter().map(|level| &level.spellings[0])) + &note
}

/// "dog" and "rock_climbing", but neither "n0143" nor an answer such as "yes", which describes nothing.
fn is_words(class: &str) -> bool {
    let is_spelt = class.chars().all(|letter| letter.is_alphabetic() || " _-'".contains(letter));
    is_spelt
        && class.chars().count() > 2
        && !["yes", "true", "false"].contains(&class.to_lowercase().as_str())
}

/// Whether the label `name`, with these `values`, is a class, if they are too many whole numbers to tell by the usual rule.
pub(super) fn many_integers(name: &str, values: &[Counted]) -> Option<bool> {
    let whole = |(text, _): &Counted| text.parse::<f64>().ok().filter(|value| value.fract() == 0.0);
    let numbers =
        values.iter().map(whole).collect::<Option<Vec<_>>>().filter(|all| all.len() > MAX_CLASSES)?;
    let name = name.to_lowercase().replace(['_', ' '], "");
    let counts_up = numbers.iter().all(|&value| (0.0..=numbers.len() as f64).contains(&value));
    let sizes = || values.iter().map(|(_, count)| *count);
    let is_even = sizes().min() > Some(1) && sizes().max() <= sizes().min().map(|least| 2 * least);
    let is_named =
        LABEL_NAMES.contains(&name.as_str()) || (is_even && ["y", "target"].contains(&name.as_str()));
    Some(numbers.len() < MOST_CLASSES && (CLASS_NAMES.contains(&name.as_str()) || (counts_up && is_named)))
}

pub(super) fn set_task(is_class: bool, draft: &mut Draft) {
    let [chosen, other] =
        if is_class { ["classification", "regression"] } else { ["regression", "classification"] };
    draft.comment(&format!(
        "So many whole numbers could be classes or amounts. This is a guess; the other is \"{other}\"."
    ));
    draft.set("task", chosen);
}
