//! The cells of a table's current row: as text, as numbers and as times.

use std::borrow::Cow;

use super::Table;
use super::kinds::Kind;
use super::number::{self, Cell, Mark, is_missing};
use super::units::Quantity;
use super::{durations, time};
use crate::pictures::Picture;

/// What a cell holds, in more detail than a [`Cell`].
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Content {
    /// Nothing, or a marker that was stated.
    Empty,
    /// A usual word for nothing, which may yet be a value.
    Marker,
    Number(f64),
    Quantity(Quantity),
    Text,
}

impl Table {
    /// A cell as it is written, trimmed. It is "" if it is null or absent, and may be for a stored number.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.marks.note_reading(column);
        self.row.cell(column)
    }

    /// The same, with a stored number spelt out.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        match (self.cell(column), self.row.number(column), self.kind(column)) {
            ("", Some(value), Kind::Float) => format!("{value:?}").into(),
            ("", Some(value), kind) if kind != Kind::Category => value.to_string().into(),
            (text, ..) => text.into(),
        }
    }

    /// The number that a typed file stores, such as the code of a class or the count of a duration.
    pub(crate) fn stored_number(&self, column: usize) -> Option<f64> {
        self.row.number(column)
    }

    /// The usual [`Content::Number`], quickly; `None` says nothing of the cell.
    #[inline(always)]
    pub(crate) fn usual_number(&self, column: usize) -> Option<f64> {
        self.marks.note_reading(column);
        match self.row.number(column) {
            _ if self.marks_numbers => None,
            None => number::short_decimal(self.row.bytes_of(column), self.marks.of(column)),
            stored => stored,
        }
    }

    pub(crate) fn content(&self, column: usize) -> Content {
        let text = self.cell(column);
        let value = self.row.number(column).or_else(|| number::bare(text, self.marks.of(column)));
        let is_stated = (value.is_none() || self.marks_numbers)
            && self.markers.iter().chain(self.own_markers.get(&column)).any(|own| own.has(text, value));
        match value {
            _ if is_stated => Content::Empty,
            Some(value) => Content::Number(value),
            None if text.is_empty() => Content::Empty,
            None if self.markers.is_none() && is_missing(text) => Content::Marker,
            None => Quantity::read(text, self.marks.of(column)).map_or(Content::Text, Content::Quantity),
        }
    }

    /// A cell as a number, by the file's decimal mark. Money and per cent are numbers.
    pub fn number(&self, column: usize) -> Cell {
        match self.content(column) {
            Content::Empty | Content::Marker => Cell::Missing,
            Content::Number(value) => Cell::Number(value),
            Content::Quantity(quantity) if quantity.is_formatted() => Cell::Number(quantity.value),
            Content::Quantity(_) | Content::Text => Cell::Text,
        }
    }

    /// Whether the file declares that a column's cells mean just what they spell.
    pub(crate) fn is_verbatim(&self, column: usize) -> bool {
        matches!(self.kind(column), Kind::Text | Kind::Category)
    }

    /// A cell as a category or a label: "" if it is [`Content::Empty`], and an untyped number with a decimal point
    /// whatever the file's mark.
    pub(crate) fn spelling(&self, column: usize) -> Cow<'_, str> {
        let text = self.text(column);
        match self.content(column) {
            Content::Empty => "".into(),
            Content::Number(value) if !self.is_verbatim(column) && text.parse() != Ok(value) => {
                value.to_string().into()
            }
            _ => text,
        }
    }

    /// The mark before a column's decimals, as far as the file has been read.
    pub(crate) fn decimal(&self, column: usize) -> char {
        if self.marks.of(column) == Mark::Comma { ',' } else { '.' }
    }

    /// A cell as a date or a time.
    pub(crate) fn time(&self, column: usize) -> time::Readings {
        match self.kind(column) {
            Kind::Nanoseconds => [self.row.number(column).map(|count| count / 1e9); 2],
            _ => time::read(self.cell(column)),
        }
    }

    /// A cell as a length of time, in seconds.
    pub(crate) fn duration(&self, column: usize) -> Option<f64> {
        match (self.kind(column), self.row.number(column)) {
            (Kind::Duration(unit), Some(count)) => Some(count * unit),
            _ => durations::read(self.cell(column)),
        }
    }

    /// The image that a cell holds, if it holds one and not merely its path.
    pub(crate) fn picture(&self, column: usize) -> Option<Picture> {
        let (_, bytes) = self.row.pictures.iter().find(|(own, _)| *own == column)?;
        Some(Picture::held(self.path.join(self.cell(column).trim_start_matches('/')), bytes.clone()))
    }
}
