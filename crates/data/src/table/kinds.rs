//! What a file says of its columns' types.

use super::number::is_numeric;

/// A longer list is not spread over columns.
const MAX_LIST: usize = 100_000;

/// A column's type, as far as that changes how its cells are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, or text whose meaning has to be guessed.
    #[default]
    Untyped,
    /// Untyped codes such as EU and APAC, among which NA is one more.
    Codes,
    /// Strings, which are neither numbers nor markers of a missing value.
    Text,
    /// A pandas category, or a Hugging Face `ClassLabel`.
    Category,
    /// Times, as counts of nanoseconds. Coarser ones are spelt out.
    Nanoseconds,
    /// The bytes of image files.
    Picture,
    /// Records, or lists that are not one number for each of some columns.
    Nested,
    /// A data frame's index.
    Index,
}

impl Kind {
    /// Of a column of untyped `cells`.
    pub(super) fn of_cells<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let is_code = |cell: &str| {
            (2..=5).contains(&cell.len())
                && cell.bytes().all(|byte| byte.is_ascii_uppercase())
                && !["YES", "NO", "TRUE", "FALSE", "NULL", "NAN"].contains(&cell)
                && !is_numeric(cell)
        };
        let mut others = cells.filter(|cell| !["", "NA"].contains(cell)).peekable();
        if others.peek().is_some() && others.all(is_code) { Self::Codes } else { Self::Untyped }
    }
}

/// What the values of a column of JSON or Parquet have been so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Seen {
    #[default]
    Nothing,
    Values(Kind),
    /// Lists of this many numbers.
    Numbers(usize),
}

impl Seen {
    pub fn add(&mut self, next: Self) {
        *self = match (*self, next) {
            (seen, Self::Nothing) | (Self::Nothing, seen) => seen,
            _ if *self == next => next,
            (Self::Numbers(_) | Self::Values(Kind::Nested), _) | (_, Self::Numbers(_)) => {
                Self::Values(Kind::Nested)
            }
            _ => Self::Values(Kind::Untyped),
        };
    }
}

/// A file's columns, with each list of numbers spread over `name[0]` onwards.
#[derive(Default)]
pub(super) struct Spread {
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    /// For each of the file's own: its first column, and their number if it is a list.
    pub places: Vec<(usize, Option<usize>)>,
}

impl Spread {
    /// A list that is `expected` by its own name stays one column.
    pub fn add(&mut self, name: &str, seen: Seen, expected: &[String]) {
        let is_whole = || expected.iter().any(|wanted| super::folded(wanted) == super::folded(name));
        let (count, kind) = match seen {
            Seen::Numbers(count @ 1..=MAX_LIST) if !is_whole() => (Some(count), Kind::Untyped),
            Seen::Numbers(_) => (None, Kind::Nested),
            Seen::Values(kind) => (None, kind),
            Seen::Nothing => (None, Kind::Untyped),
        };
        self.places.push((self.names.len(), count));
        match count {
            Some(count) => self.names.extend((0..count).map(|place| format!("{name}[{place}]"))),
            None => self.names.push(name.to_owned()),
        }
        self.kinds.resize(self.names.len(), kind);
    }
}

/// Stands in each column of a list for a value that is no list of that length.
pub(super) const MISFIT: &str = "a list of another length";
