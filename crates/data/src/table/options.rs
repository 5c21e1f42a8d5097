//! What the user says of a table, and what the caller wants of it.

use serde::{Deserialize, Serialize};

use super::number::{self, Cell, Mark};
use crate::notes::Notes;

/// How to read a table; `None` means that it is detected.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableOptions {
    /// `data.separator`. A space stands for any run of spaces, and a newline makes each line one cell.
    pub separator: Option<char>,
    /// `data.header`: whether a line names the columns.
    pub header: Option<bool>,
    /// `data.names`: the names of the columns. A detected header that holds some of them is used instead.
    pub names: Option<Vec<String>>,
    /// `data.encoding`: a label such as `utf-8` or `shift_jis`. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// `data.decimal`: a point or a comma.
    pub decimal: Option<char>,
    /// `data.sheet`: the one to read of a workbook's.
    pub sheet: Option<String>,
    /// `data.missing`: what marks a missing value, beside an empty cell.
    pub missing: Option<Vec<String>>,
    /// `data.day_first`: whether 01/02/2024 is in February.
    pub day_first: Option<bool>,
    /// `data.merge_spellings`: whether values that differ only in case, or are equal numbers, are one.
    pub merge_spellings: Option<bool>,
    /// The column that names each new row.
    pub id: Option<String>,
    /// Whether a row of empty cells between others is a row.
    pub keeps_empty_rows: bool,
    /// Where to say what was guessed.
    #[serde(skip)]
    pub notes: Notes,
}

/// The user's markers of a missing value, each with any number that it is.
pub(super) struct Markers(Vec<(String, Cell)>);

impl Markers {
    pub fn new(markers: &[String]) -> Self {
        Self(
            markers
                .iter()
                .map(|marker| (marker.trim().to_owned(), number::read(marker.trim(), Mark::Plain)))
                .collect(),
        )
    }

    /// `cell` is what `text` would be without them.
    pub fn apply(&self, text: &str, cell: Cell) -> Cell {
        let marks = |(marker, value): &(String, Cell)| match cell {
            Cell::Number(_) => *value == cell,
            _ => marker == text,
        };
        match cell {
            _ if self.0.iter().any(marks) => Cell::Missing,
            Cell::Missing if !text.is_empty() => Cell::Text,
            _ => cell,
        }
    }
}
