//! Names that differ only in how they are spelt.

use unicode_normalization::UnicodeNormalization;

use crate::wording::shown;

/// What the spellings of one name or value share, whatever their letter case, width, or way of
/// writing an accent.
pub fn folded(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase()
}

/// The first of `names` that is most like the [`folded`] name `wanted`, if any is half like it.
pub fn closest<'a>(wanted: &str, names: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let wanted = shown(wanted);
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&shown(&folded(name.trim())), &wanted);
    let scored = names.iter().rev().map(|name| (likeness(name.as_ref()), name.as_ref()));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(likeness, _)| likeness >= 0.5).map(|(_, name)| name)
}
