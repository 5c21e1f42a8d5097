//! What a file says of its columns' types.

use std::collections::{HashMap, HashSet};

use super::folded;
use super::row::Row;
use crate::limits;

/// A column's declared type, as far as that changes how its cells are read.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// Whole numbers, or text whose meaning has to be guessed.
    #[default]
    Untyped,
    /// Floating-point numbers.
    Float,
    /// Strings, of which none marks a missing value.
    Text,
    /// A category of pandas or Arrow, or a Hugging Face `ClassLabel`.
    Category,
    /// Times, as counts of nanoseconds. Coarser ones are spelt out.
    Nanoseconds,
    /// Lengths of time. A number counts units of this many seconds.
    Duration(f64),
    /// One place in a list of numbers.
    Part,
    /// The bytes of image files.
    Picture,
    /// Records, or lists of something other than numbers.
    Nested,
    /// A data frame's index.
    Index,
}

/// What the values of a typed column have been so far.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Seen {
    #[default]
    Nothing,
    Values(Kind),
    /// Lists of numbers, of which the first that is not empty has this many.
    Numbers(usize),
}

impl Seen {
    pub fn add(&mut self, next: Self) {
        *self = match (*self, next) {
            (seen, Self::Nothing) | (Self::Nothing, seen) => seen,
            (Self::Numbers(0), Self::Numbers(_)) => next,
            (Self::Numbers(_), Self::Numbers(_)) => *self,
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
    /// The folded names that the caller looks for,
    whole: HashSet<String>,
    /// and the least length of each list whose parts are among them.
    lengths: HashMap<String, usize>,
}

impl Spread {
    pub fn new(expected: &[String]) -> Self {
        let mut spread = Self::default();
        for name in expected {
            if let Some((list, place)) = part_of(name) {
                let length = spread.lengths.entry(folded(list)).or_default();
                *length = place.saturating_add(1).max(*length);
            }
            spread.whole.insert(folded(name));
        }
        spread
    }

    /// Whether a list of this name stays one column, since the caller looks for that.
    pub fn is_whole(&self, name: &str) -> bool {
        self.whole.contains(&folded(name))
    }

    /// Gives the problem, if the table is then too large.
    pub fn add(&mut self, name: &str, seen: Seen) -> Result<(), String> {
        let (count, kind) = match seen {
            Seen::Values(kind) => (None, kind),
            Seen::Numbers(_) if self.is_whole(name) => (None, Kind::Nested),
            Seen::Numbers(count @ 1..) => (Some(count), Kind::Part),
            _ => match self.lengths.get(&folded(name)) {
                Some(&count) => (Some(count), Kind::Part),
                None => (None, Kind::Untyped),
            },
        };
        count.map_or(Ok(()), |count| limits::check_list(name, count))?;
        limits::check_columns(self.names.len() + count.unwrap_or(1))?;
        self.places.push((self.names.len(), count));
        match count {
            Some(count) => self.names.extend((0..count).map(|place| format!("{name}[{place}]"))),
            None => self.names.push(name.to_owned()),
        }
        self.kinds.resize(self.names.len(), kind);
        Ok(())
    }
}

/// The list and the place in it that a column such as `embedding[3]` stands for.
pub(crate) fn part_of(name: &str) -> Option<(&str, usize)> {
    let (list, place) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((list, place.parse().ok()?))
}

/// Stands in each column of a list for a value that is no list of that length.
pub(crate) const MISFIT: &str = "a list of another length";

/// Adds the `count` cells of a list that is null, or else does not fit.
pub(super) fn push_unread_list(row: &mut Row, count: usize, is_null: bool) {
    for _ in 0..count {
        row.text.push_str(if is_null { "" } else { MISFIT });
        row.end_typed(None);
    }
}
