//! Which of the usual words for a missing value are values in a column of categories.

use crate::spelling::folded;
use crate::table::is_missing;

/// Whether "NA" is one more among these other `values`, which are codes such as EU and APAC.
pub(crate) fn has_codes<'a>(values: impl Iterator<Item = &'a String>) -> bool {
    let is_code = |value: &String| {
        (2..=5).contains(&value.len())
            && value.bytes().all(|byte| byte.is_ascii_uppercase())
            && !["YES", "NO", "TRUE", "FALSE"].contains(&value.as_str())
    };
    let mut others = values.filter(|value| !is_missing(value)).peekable();
    others.peek().is_some() && others.all(is_code)
}

/// The markers among a column's `spellings`, in order. If it has several kinds, or `has_empty` cells too, then they
/// may mean different things, and each stays a value.
pub(super) fn of_categories<'a>(
    spellings: impl Iterator<Item = &'a String> + Clone,
    has_empty: bool,
) -> Vec<String> {
    let mut words = Vec::from_iter(spellings.clone().filter(|spelling| is_missing(spelling)).cloned());
    words.sort();
    let is_one = words.iter().all(|word| folded(word) == folded(&words[0]));
    if has_empty || !is_one || (words == ["NA"] && has_codes(spellings)) { Vec::new() } else { words }
}
