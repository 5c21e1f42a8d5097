//! How messages spell the user's text, files and counts.

use std::path::Path;

/// How many characters of a cell or a name a message shows.
const SHOWN_CHARACTERS: usize = 60;

/// The user's text, cut short and on one line, for a message.
pub fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    if characters.next().is_some() { start + "..." } else { start }
}

/// A cell as it is shown in a message.
pub(crate) fn quoted(cell: &str) -> String {
    format!("\"{}\"", shown(cell))
}

/// The first few of `names`, for a message.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const LISTED: usize = 20;
    let first = names.iter().take(LISTED).map(|name| format!("`{}`", shown(name.as_ref())));
    let more = (names.len() > LISTED).then(|| format!("and {} more", names.len() - LISTED));
    first.chain(more).collect::<Vec<_>>().join(", ")
}

/// The last part of `path`.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// "26,049".
pub fn thousands(count: usize) -> String {
    if count < 1_000 {
        count.to_string()
    } else {
        format!("{},{:03}", thousands(count / 1_000), count % 1_000)
    }
}
