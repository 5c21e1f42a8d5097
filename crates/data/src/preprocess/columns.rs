//! A table's fitted columns, and the encoding of rows by them.

use std::collections::HashMap;
use std::fmt::Write;
use std::mem::replace;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::scaling::Standard;
use super::{Sheet, quoted};
use crate::spelling::folded;
use crate::store::Filling;
use crate::table::{Cell, Table};
use crate::{DataError, Dense, Inputs, Sparse};

/// Rows are sparse when they have more inputs than this, and [`SPARSE_RATIO`] times the file's columns.
const SPARSE_WIDTH: usize = 256;
const SPARSE_RATIO: usize = 8;
/// From here on, different integers can round to one `f64`.
const INEXACT: f64 = (1u64 << 53) as f64;

/// The columns of a table that are inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Columns(pub(super) Vec<Column>);

/// One column of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(super) name: String,
    pub(super) coding: Coding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Coding {
    /// Standardised, and followed by a 0/1 input for "missing" if `indicator`.
    Number { standard: Standard, indicator: bool },
    /// A 0/1 input for each; "" stands for missing.
    Categories(Vec<String>),
}

impl Coding {
    fn width(&self) -> usize {
        match self {
            Self::Number { indicator, .. } => 1 + usize::from(*indicator),
            Self::Categories(levels) => levels.len(),
        }
    }
}

impl Columns {
    /// `None` if there are none.
    pub fn new(columns: Vec<Column>) -> Option<Self> {
        Some(Self(columns)).filter(Self::is_sound)
    }

    /// The names of the file's columns.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|column| column.name.clone()).collect()
    }

    pub(super) fn is_sound(&self) -> bool {
        self.width() > 0
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|column| column.coding.width()).sum()
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.width() > SPARSE_WIDTH.max(SPARSE_RATIO * self.0.len())
    }

    pub(super) fn input_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for Column { name, coding } in &self.0 {
            let missing = || format!("{name} missing");
            match coding {
                Coding::Number { indicator, .. } => {
                    names.push(name.clone());
                    names.extend(indicator.then(missing));
                }
                Coding::Categories(levels) => names.extend(
                    levels
                        .iter()
                        .map(|level| if level.is_empty() { missing() } else { format!("{name}={level}") }),
                ),
            }
        }
        names
    }

    pub(super) fn sources(&self) -> Vec<(String, Range<usize>)> {
        let mut end = 0;
        let source = |column: &Column| {
            let start = end;
            end += column.coding.width();
            (column.name.clone(), start..end)
        };
        self.0.iter().map(source).collect()
    }
}

/// Writes to `key` what the spellings of the current cell's category share: "" if missing, "1" for "1.0".
pub(super) fn category_key(table: &Table, place: usize, cell: &Cell, key: &mut String) {
    key.clear();
    match (cell, table.cell(place)) {
        (Cell::Missing, _) => {}
        // Adding zero turns -0 into 0.
        (Cell::Number(value), _) if value.abs() < INEXACT => _ = write!(key, "{}", value + 0.0),
        (_, text) if text.is_ascii() => {
            key.push_str(text);
            key.make_ascii_lowercase();
        }
        (_, text) => key.push_str(&folded(text)),
    }
}

/// Gathers the encoded rows of one file.
pub(crate) struct TableEncoder<'a> {
    /// Each column with its place in the file and the position of each of its categories.
    columns: Vec<(&'a Coding, usize, HashMap<String, usize>)>,
    width: usize,
    dense: Filling<f32>,
    sparse: Option<Sparse>,
    row: Vec<(u32, f32)>,
    key: String,
}

impl<'a> TableEncoder<'a> {
    /// For `table`, opened from `sheet`, with room for `rows`.
    pub fn new(columns: &'a Columns, sheet: &Sheet, table: &Table, rows: usize) -> Result<Self, DataError> {
        let (width, sparse) = (columns.width(), columns.is_sparse());
        let located = columns.0.iter().zip(sheet.locate(table, &columns.names())?).map(|(column, place)| {
            let levels = match &column.coding {
                Coding::Categories(levels) => levels.iter().map(|level| folded(level)).zip(0..).collect(),
                Coding::Number { .. } => HashMap::new(),
            };
            (&column.coding, place, levels)
        });
        Ok(Self {
            columns: located.collect(),
            width,
            dense: Filling::new(if sparse { 0 } else { rows }, width)?,
            sparse: sparse.then(|| Sparse::new(width)),
            row: Vec::new(),
            key: String::new(),
        })
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) -> Result<(), DataError> {
        let mut start = 0;
        for &(coding, place, ref levels) in &self.columns {
            let entry = match (coding, table.number(place)) {
                (Coding::Number { standard, .. }, Cell::Number(value)) => Some((0, standard.apply(value))),
                (Coding::Number { indicator, .. }, Cell::Missing) => indicator.then_some((1, 1.0)),
                (Coding::Number { .. }, Cell::Text) => {
                    let problem = format!(
                        "{} is not a number, but training read this column as numbers; \
                         correct it, or train with the column listed in `data.categorical`",
                        quoted(table.cell(place))
                    );
                    return Err(table.error(Some(place), problem));
                }
                (Coding::Categories(_), cell) => {
                    category_key(table, place, &cell, &mut self.key);
                    levels.get(&self.key).map(|&level| (level, 1.0))
                }
            };
            self.row.extend(entry.map(|(offset, value)| ((start + offset) as u32, value)));
            start += coding.width();
        }
        if let Some(sparse) = &mut self.sparse {
            sparse.push(self.row.drain(..));
        } else {
            let mut values = vec![0.0; self.width];
            self.row.drain(..).for_each(|(column, value)| values[column as usize] = value);
            self.dense.extend(&values)?;
        }
        Ok(())
    }

    /// The rows added since the last call.
    pub fn take(&mut self) -> Result<Inputs, DataError> {
        Ok(match &mut self.sparse {
            Some(sparse) => Inputs::Sparse(replace(sparse, Sparse::new(self.width))),
            None => Inputs::Dense(Dense::stored(self.width, self.dense.take()?)?),
        })
    }
}
