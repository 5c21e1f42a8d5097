//! Numbers and missing values as people spell them.

use super::units::Quantity;

const MISSING: [&str; 12] =
    ["", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "#n/a", "#na", "<na>", "\\n"];
/// Marks that only ever group thousands: spaces of several widths, and the Swiss apostrophe.
pub(super) const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];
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
    /// 1,234.5 and (5) too.
    Point,
    /// 1.234,5.
    Comma,
}

impl Mark {
    /// Of `data.decimal`.
    pub fn named(decimal: char) -> Result<Self, String> {
        match decimal {
            '.' => Ok(Self::Point),
            ',' => Ok(Self::Comma),
            other => Err(format!("`data.decimal` is {other:?}; use \".\" or \",\"")),
        }
    }
}

/// Whether a cell is empty or is NA, N/A, n.a., NaN, null, ?, #N/A, `<NA>` or `\N`, in any case.
pub fn is_missing(cell: &str) -> bool {
    let cell = cell.trim();
    cell.len() <= 4 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The value of `cell`, if it is a finite number with no unit and `mark` is how it is spelt.
#[inline]
pub(super) fn bare(cell: &str, mark: Mark) -> Option<f64> {
    short_decimal(cell.as_bytes(), mark).or_else(|| any_bare(cell, mark))
}

/// The usual cell, quickly. Up to 15 digits and their power of ten are exact, so the quotient is correctly rounded.
#[inline(always)]
pub(super) fn short_decimal(cell: &[u8], mark: Mark) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let decimal = if mark == Mark::Comma { b',' } else { b'.' };
    let is_negative = *cell.first()? == b'-';
    let unsigned = &cell[usize::from(is_negative)..];
    if unsigned.len() > POWERS.len() || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut places) = (0, 0);
    for (index, &byte) in unsigned.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = 10 * digits + i64::from(byte - b'0');
        } else if byte == decimal && places == 0 {
            places = unsigned.len() - index - 1;
        } else {
            return None;
        }
    }
    Some(digits as f64 / POWERS[places] * [1.0, -1.0][usize::from(is_negative)])
}

fn any_bare(cell: &str, mark: Mark) -> Option<f64> {
    let plain = if mark == Mark::Comma { None } else { cell.parse().ok() };
    let negated = || {
        let value = spelled(negated(cell).filter(|_| mark != Mark::Plain)?, mark)?;
        (value >= 0.0).then_some(-value)
    };
    plain.or_else(|| spelled(cell, mark)).or_else(negated).filter(|value| value.is_finite())
}

/// Whether `cell` is a number under either decimal mark, finite or not, and perhaps of money or per cent.
pub(super) fn is_numeric(cell: &str) -> bool {
    let reads = |mark: Mark| {
        bare(cell, mark).is_some() || Quantity::read(cell, mark).is_some_and(|own| own.is_formatted())
    };
    !is_missing(cell) && (cell.parse::<f64>().is_ok() || reads(Mark::Point) || reads(Mark::Comma))
}

/// What is inside `(5)` or before the end of `5.00-`, as accounts show a negative amount.
pub(super) fn negated(cell: &str) -> Option<&str> {
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    bracketed.or_else(|| cell.strip_suffix('-').filter(|rest| rest.contains(['.', ','])))
}

/// Reads a number that may have a typographic minus, full-width digits, groups of thousands or a decimal comma.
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
            '０'..='９' => b'0' + (character as u32 - '０' as u32) as u8,
            '．' => b'.',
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
