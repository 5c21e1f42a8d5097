//! A sheet as a grid of typed cells, in which a merged cell has its value throughout.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use crate::error::DataError;
use crate::table::grid::Grid;
use crate::table::kinds::{Kind, Seen};
use crate::table::row::Row;
use crate::table::{Rows, SAMPLE_BYTES};

/// Of a file, and of a sheet's text with a byte for each cell.
pub(super) const MAX_BYTES: usize = 1 << 30;
/// However wide they are, this many rows show where the table starts.
const LEAST_SAMPLED_ROWS: usize = 20;

/// A row and a column, from 0.
type Place = (u32, u32);

#[derive(Clone)]
pub(super) enum Value {
    Number(f64),
    /// A duration.
    Days(f64),
    Text(Rc<str>),
    /// A date, a truth value or an error, as a CSV file would have it.
    Spelt(Rc<str>),
}

impl Value {
    fn bytes(&self) -> usize {
        match self {
            Self::Number(_) | Self::Days(_) => size_of::<f64>(),
            Self::Text(text) | Self::Spelt(text) => text.len(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Cells {
    /// Those that are not empty; in order, once it is finished.
    filled: Rc<Vec<(Place, Value)>>,
    /// The first and the last cell of each merged area that has a value, in order.
    merged: Rc<Vec<([Place; 2], Value)>>,
    rows: u32,
    columns: Range<u32>,
    bytes: usize,
}

impl Cells {
    pub fn has_room(&self) -> bool {
        self.bytes < MAX_BYTES
    }

    pub fn add(&mut self, place: Place, value: Option<Value>) {
        let Some(value) = value.filter(|value| value.bytes() > 0) else { return };
        self.bytes += value.bytes();
        Rc::make_mut(&mut self.filled).push((place, value));
    }

    /// With these `merged` areas; `None` if it is too large.
    pub fn finish(mut self, merged: impl Iterator<Item = [Place; 2]>) -> Option<Self> {
        Rc::make_mut(&mut self.filled).sort_by_key(|(place, _)| *place);
        let columns = || self.filled.iter().map(|((_, column), _)| *column);
        self.columns = columns().min().unwrap_or(0)..columns().max().unwrap_or(0).checked_add(1)?;
        self.rows = self.filled.last().map_or(Some(0), |((row, _), _)| row.checked_add(1))?;
        let mut areas = Vec::new();
        for [first, (row, column)] in merged {
            let Ok(own) = self.filled.binary_search_by_key(&first, |(place, _)| *place) else { continue };
            let (last, value) =
                ((row.min(self.rows - 1), column.min(self.columns.end - 1)), &self.filled[own].1);
            let area = (first.0..last.0 + 1).len().saturating_mul((first.1..last.1 + 1).len());
            self.bytes = self.bytes.saturating_add(area.saturating_mul(value.bytes()));
            areas.push(([first, last], value.clone()));
        }
        areas.sort_by_key(|([first, _], _)| *first);
        self.merged = Rc::new(areas);
        self.bytes = self.bytes.saturating_add((self.rows as usize).saturating_mul(self.width()));
        Some(self).filter(Self::has_room)
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn count(&self) -> usize {
        self.filled.len()
    }

    /// The first rows that are not empty.
    pub fn sample(&self) -> Vec<Row> {
        let (mut rows, mut sample, mut row) = (self.clone().into_rows(u64::MAX), Vec::new(), Row::default());
        let mut bytes = 0;
        while (bytes < SAMPLE_BYTES || sample.len() < LEAST_SAMPLED_ROWS) && rows.fill(&mut row) {
            if row.used_width() > 0 {
                bytes += row.text.len() + row.width();
                sample.push(row.clone());
            }
        }
        sample
    }

    /// Of each column, by all its cells below the first `above` rows.
    pub fn kinds(&self, above: u64) -> Vec<Kind> {
        let mut seen = vec![Seen::Nothing; self.width()];
        for ((_, column), value) in self.filled.iter().filter(|((row, _), _)| u64::from(*row) >= above) {
            seen[(column - self.columns.start) as usize].add(Seen::Values(match value {
                Value::Text(_) => Kind::Text,
                Value::Days(_) => Kind::Duration(86_400.0),
                Value::Number(_) | Value::Spelt(_) => Kind::Untyped,
            }));
        }
        seen.into_iter()
            .map(|seen| if let Seen::Values(kind) = seen { kind } else { Kind::Untyped })
            .collect()
    }

    /// In the first `above` rows a merged cell does not spread sideways, so that a title stays one cell.
    pub fn into_rows(self, above: u64) -> SheetRows {
        SheetRows { cells: self, above, row: 0, next_cell: 0, next_area: 0, areas: Vec::new() }
    }
}

pub(super) struct SheetRows {
    cells: Cells,
    above: u64,
    row: u32,
    next_cell: usize,
    next_area: usize,
    /// The merged areas that reach this row.
    areas: Vec<usize>,
}

impl SheetRows {
    fn fill(&mut self, row: &mut Row) -> bool {
        let Cells { filled, merged, rows, columns, .. } = &self.cells;
        if self.row == *rows {
            return false;
        }
        let mut values = vec![None; columns.len()];
        while merged.get(self.next_area).is_some_and(|([first, _], _)| first.0 == self.row) {
            self.areas.push(self.next_area);
            self.next_area += 1;
        }
        self.areas.retain(|&area| merged[area].0[1].0 >= self.row);
        for ([first, last], value) in self.areas.iter().map(|&area| &merged[area]) {
            let end = if u64::from(first.0) < self.above { first.1 } else { last.1 };
            (first.1..=end).for_each(|column| values[(column - columns.start) as usize] = Some(value));
        }
        while let Some(((_, column), value)) =
            filled.get(self.next_cell).filter(|((own, _), _)| *own == self.row)
        {
            values[(column - columns.start) as usize] = Some(value);
            self.next_cell += 1;
        }
        self.row += 1;
        row.clear();
        row.place = self.row.into();
        for value in values {
            let mut number = None;
            match value {
                Some(&(Value::Number(value) | Value::Days(value))) => {
                    _ = write!(row.text, "{}", number.insert(value))
                }
                Some(Value::Text(text) | Value::Spelt(text)) => row.text.push_str(text),
                None => {}
            }
            row.end_typed(number);
        }
        true
    }
}

impl Rows for SheetRows {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        Ok(self.fill(row))
    }
}

impl Grid for SheetRows {
    const UNIT: &'static str = "row";

    fn is_spent(&mut self) -> Result<bool, DataError> {
        Ok(self.row == self.cells.rows)
    }
}
