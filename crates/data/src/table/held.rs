//! The rows of a table in memory.

use std::path::Path;

use super::kinds::{Kind, Seen, Spread, push_unread_list};
use super::options::TableOptions;
use super::row::Row;
use super::{Rows, Table};
use crate::error::DataError;
use crate::rows::{Column, Held};

/// From here on, a number's spelling tells categories apart.
const SPELT: f64 = (1_u64 << 53) as f64;

struct Cursor {
    held: Held,
    /// Of each column that is a list.
    lengths: Vec<Option<usize>>,
    next: usize,
}

impl Table {
    /// `name` stands for the table in errors.
    pub(crate) fn held(
        name: &Path,
        held: &Held,
        options: &TableOptions,
        expected: &[String],
    ) -> Result<Self, DataError> {
        let mut spread = Spread::new(expected);
        for (own, column) in held.columns.iter() {
            spread.add(own.trim(), seen_in(column)).map_err(|problem| DataError::file(name, problem))?;
        }
        let lengths = spread.places.iter().map(|&(_, count)| count).collect();
        let rows = Cursor { held: held.clone(), lengths, next: 0 };
        Self::typed(name, spread, "row", rows)?.with_options(options, "")
    }
}

fn seen_in(column: &Column) -> Seen {
    match column {
        Column::Numbers(numbers) if numbers.iter().all(|value| value.is_nan()) => Seen::Nothing,
        Column::Cells(texts) | Column::Strings(texts) if texts.iter().all(String::is_empty) => Seen::Nothing,
        Column::Numbers(_) | Column::Cells(_) => Seen::Values(Kind::Untyped),
        Column::Strings(_) => Seen::Values(Kind::Text),
        Column::Categories(_) => Seen::Values(Kind::Category),
        Column::Durations(_) => Seen::Values(Kind::Duration(1.0)),
        Column::Lists(lists) => {
            Seen::Numbers(lists.iter().flatten().map(Vec::len).find(|&length| length > 0).unwrap_or(0))
        }
    }
}

impl Rows for Cursor {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        if self.next == self.held.rows {
            return Ok(false);
        }
        row.clear();
        for ((_, column), &length) in self.held.columns.iter().zip(&self.lengths) {
            match (column, length) {
                (Column::Lists(lists), Some(length)) => match &lists[self.next] {
                    Some(list) if list.len() == length => {
                        list.iter().for_each(|&value| row.push_float(value))
                    }
                    list => push_unread_list(row, length, list.is_none()),
                },
                (_, Some(length)) => push_unread_list(row, length, true),
                (Column::Lists(lists), None) => {
                    row.text.extend(lists[self.next].as_ref().map(|list| format!("{list:?}")));
                    row.end_typed(None);
                }
                (Column::Numbers(numbers), None) if numbers[self.next].abs() >= SPELT => {
                    row.text.push_str(&format!("{:?}", numbers[self.next]));
                    row.end_typed(None);
                }
                (Column::Numbers(numbers), None) => row.push_float(numbers[self.next]),
                (
                    Column::Cells(texts)
                    | Column::Strings(texts)
                    | Column::Categories(texts)
                    | Column::Durations(texts),
                    None,
                ) => {
                    row.text.push_str(&texts[self.next]);
                    row.end_typed(None);
                }
            }
        }
        self.next += 1;
        row.place = self.next as u64;
        Ok(true)
    }
}
