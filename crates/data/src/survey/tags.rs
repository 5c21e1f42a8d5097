//! Labels such as `edema|nodule`, which may be several labels in one cell.

use std::collections::HashMap;

const SEPARATORS: [char; 3] = ['|', ';', ','];

fn tags(cell: &str) -> impl Iterator<Item = &str> {
    let inner = cell.trim_matches(['[', ']', '(', ')', '{', '}']);
    inner.split(SEPARATORS).map(|tag| tag.trim().trim_matches(['"', '\''])).filter(|tag| !tag.is_empty())
}

/// One of the `labels` that seems to be a set of tags: it has a tag that another has in another place. The parts of a
/// name, as in "Black, non-Hispanic", keep their places.
pub(crate) fn example<'a>(labels: impl IntoIterator<Item = &'a String>) -> Option<&'a str> {
    let mut first = HashMap::new();
    labels.into_iter().find_map(|label| {
        tags(label).enumerate().find_map(|(place, tag)| {
            let &mut (earlier, other) = first.entry(tag).or_insert((place, label.as_str()));
            (earlier != place).then_some(if place > 0 { label.as_str() } else { other })
        })
    })
}

/// What is wrong with a label like this `example`, and the key that settles it.
pub(crate) fn problem(example: &str) -> String {
    format!(
        "{} seems to be several labels, but a row may have only one; train on a column for each, or set \
         `data.label_sets` to true if each set of them is a class, or to false if each spelling is",
        crate::wording::quoted(example)
    )
}

/// One spelling for every order of the tags in `cell`.
pub(crate) fn as_set(cell: &str) -> String {
    let mut tags = Vec::from_iter(tags(cell));
    tags.sort_unstable();
    tags.dedup();
    if tags.is_empty() { cell.to_owned() } else { tags.join("|") }
}
