//! Numbers and missing values as people spell them.

const MISSING: [&str; 12] =
    ["", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "#n/a", "#na", "<na>", "\\n"];
/// Marks that only ever group thousands: spaces of several widths, and the Swiss apostrophe.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];
/// Longer cells are not tried as numbers with grouping or a decimal comma.
const MAX_SPELLED_BYTES: usize = 64;

/// What a cell holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    /// Nothing, or a word for nothing: see [`is_missing`].
    Missing,
    /// A finite number.
    Number(f64),
    /// Anything else, `inf` included.
    Text,
}

/// How a column spells its numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mark {
    /// 1234.5 only.
    Plain,
    /// 1,234.5 too.
    Point,
    /// 1.234,5.
    Comma,
}

/// Whether a cell is empty or is NA, N/A, n.a., NaN, null, ?, #N/A, `<NA>` or `\N`, in any case.
pub fn is_missing(cell: &str) -> bool {
    let cell = cell.trim();
    cell.len() <= 4 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

#[inline]
pub(super) fn read(cell: &str, mark: Mark) -> Cell {
    let plain = if mark == Mark::Comma { None } else { cell.parse().ok() };
    match plain.or_else(|| spelled(cell, mark)) {
        Some(value) if value.is_finite() => Cell::Number(value),
        _ if is_missing(cell) => Cell::Missing,
        _ => Cell::Text,
    }
}

/// The value of `cell` if `mark` is how it is spelled.
pub(super) fn value(cell: &str, mark: Mark) -> Option<f64> {
    match read(cell, mark) {
        Cell::Number(value) => Some(value),
        _ => None,
    }
}

/// Whether `cell` is a number under either decimal mark, finite or not.
pub(super) fn is_numeric(cell: &str) -> bool {
    !is_missing(cell)
        && (cell.parse::<f64>().is_ok()
            || [Mark::Point, Mark::Comma].iter().any(|&mark| value(cell, mark).is_some()))
}

/// Reads a number that may have a typographic minus, groups of thousands or a decimal comma.
fn spelled(cell: &str, mark: Mark) -> Option<f64> {
    if cell.len() > MAX_SPELLED_BYTES {
        return None;
    }
    let (decimal, group) = if mark == Mark::Comma { (',', '.') } else { ('.', ',') };
    let groups = |c: char| mark != Mark::Plain && (c == group || GROUP_MARKS.contains(&c));
    let unsigned = cell.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(cell);
    let whole = unsigned.split([decimal, 'e', 'E']).next()?;
    if unsigned[whole.len()..].contains(groups) || (whole.contains(groups) && !is_grouped(whole, groups)) {
        return None;
    }
    let mut plain = [0; MAX_SPELLED_BYTES];
    let mut length = 0;
    for (slot, character) in plain.iter_mut().zip(cell.chars().filter(|&c| !groups(c))) {
        *slot = match character {
            '\u{2212}' => b'-',
            _ if character == decimal => b'.',
            _ => u8::try_from(character).ok()?,
        };
        length += 1;
    }
    std::str::from_utf8(&plain[..length]).ok()?.parse().ok()
}

/// Whether the marks in a whole number fall before every third digit.
fn is_grouped(whole: &str, groups: impl Fn(char) -> bool) -> bool {
    let mut parts = whole.split(groups);
    parts.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && parts.all(|part| part.len() == 3)
}
