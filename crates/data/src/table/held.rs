//! The rows of a table in memory.

use std::path::Path;

use super::kinds::Kind;
use super::options::{Markers, TableOptions};
use super::row::Row;
use super::{Rows, Table};
use crate::error::DataError;
use crate::rows::{Column, Held};

/// From here on, a number's spelling tells categories apart.
const SPELT: f64 = (1_u64 << 53) as f64;

struct Cursor {
    held: Held,
    next: usize,
}

impl Table {
    /// `name` stands for the table in errors.
    pub(crate) fn held(name: &Path, held: &Held, options: &TableOptions) -> Result<Self, DataError> {
        let columns = held.columns.iter().map(|(name, _)| name.trim().to_owned()).collect();
        let kind = |(_, column): &(String, Column)| match column {
            Column::Texts(texts) => Kind::of_cells(texts.iter().map(|text| text.trim())),
            Column::Numbers(_) => Kind::Untyped,
        };
        let table = Self::new(name, columns, "row", Cursor { held: held.clone(), next: 0 });
        let markers = options.missing.as_deref().map(Markers::new);
        Self { kinds: held.columns.iter().map(kind).collect(), markers, ..table }.with_distinct_names("")
    }
}

impl Rows for Cursor {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        if self.next == self.held.rows {
            return Ok(false);
        }
        row.clear();
        for (_, column) in self.held.columns.iter() {
            let mut number = None;
            match column {
                Column::Texts(texts) => row.text.push_str(&texts[self.next]),
                Column::Numbers(numbers) => match numbers[self.next] {
                    value if value.is_nan() => {}
                    value if value.abs() < SPELT => number = Some(value),
                    value => row.text.push_str(&format!("{value:?}")),
                },
            }
            row.numbers.push(number);
            row.end_cell();
        }
        self.next += 1;
        row.place = self.next as u64;
        Ok(true)
    }
}
