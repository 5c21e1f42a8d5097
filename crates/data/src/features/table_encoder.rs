//! The encoding of a file's rows by a table's fitted columns.

use std::mem::replace;

use super::columns::{Coding, Columns};
use super::vocabulary::Index;
use crate::error::DataError;
use crate::rows::{Dense, Inputs, Sparse};
use crate::spelling::folded;
use crate::store::Filling;
use crate::survey::amounts::Scale;
use crate::survey::dates::Dated;
use crate::survey::levels::{Lookup, category_key};
use crate::table::{Cell, Kind, Sheet, Table, is_missing};
use crate::wording::{file_name, quoted};

/// More columns than this are not each given a note.
const MOST_NOTED: usize = 10;

/// Gathers the encoded rows of one file.
pub(crate) struct TableEncoder<'a> {
    columns: Vec<Located<'a>>,
    width: usize,
    rows: usize,
    dense: Filling<f32>,
    sparse: Option<Sparse>,
    row: Vec<(u32, f32)>,
}

/// A column of the model in this file.
struct Located<'a> {
    name: &'a str,
    place: usize,
    /// Its first input.
    start: usize,
    reader: Reader<'a>,
    /// How many cells had a value that training never saw, and the first of them.
    unseen: Option<(usize, String)>,
}

enum Reader<'a> {
    Number { scale: Scale, indicator: bool, dated: Option<Dated> },
    Categories(Box<Lookup>),
    Terms(Box<Index<'a>>),
}

impl<'a> TableEncoder<'a> {
    /// For `table`, opened from `sheet`, with room for `rows`.
    pub fn new(columns: &'a Columns, sheet: &Sheet, table: &Table, rows: usize) -> Result<Self, DataError> {
        let (width, sparse) = (columns.width(), columns.is_sparse());
        let places = sheet.locate(table, &columns.names())?;
        let mut located = Vec::new();
        for ((column, place), (_, inputs)) in columns.0.iter().zip(places).zip(columns.sources()) {
            let reader = match &column.coding {
                &Coding::Number { scale, indicator, dated } => Reader::Number {
                    scale,
                    indicator,
                    dated: dated.map(|dated| dated.in_file(sheet, place)).transpose()?,
                },
                Coding::ExactCategories(levels) if table.kind(place) == Kind::Text => {
                    Reader::Categories(Box::new(Lookup::new(levels, folded)))
                }
                Coding::Categories(levels) | Coding::ExactCategories(levels) => {
                    Reader::Categories(Box::new(Lookup::new(levels, category_key)))
                }
                Coding::Terms(vocabulary) => Reader::Terms(Box::new(vocabulary.index())),
            };
            located.push(Located { name: &column.name, place, start: inputs.start, reader, unseen: None });
        }
        Ok(Self {
            columns: located,
            width,
            rows: 0,
            dense: Filling::new(if sparse { 0 } else { rows }, width)?,
            sparse: sparse.then(|| Sparse::new(width)),
            row: Vec::new(),
        })
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) -> Result<(), DataError> {
        self.rows += 1;
        for Located { place, start, reader, unseen, .. } in &mut self.columns {
            let (place, start) = (*place, *start as u32);
            let entry = match reader {
                Reader::Number { scale, indicator, dated } => {
                    let value = amount(table, place, *dated)?.and_then(|value| scale.apply(value));
                    value.map(|value| (0, value)).or(indicator.then_some((1, 1.0)))
                }
                Reader::Categories(levels) => category(table, place, levels).map(|level| (level as u32, 1.0)),
                Reader::Terms(index) => {
                    self.row.extend(
                        index
                            .of_text(table.cell(place))
                            .into_iter()
                            .map(|(term, value)| (start + term, value)),
                    );
                    continue;
                }
            };
            match entry {
                Some((offset, value)) => self.row.push((start + offset, value)),
                None => unseen.get_or_insert_with(|| (0, table.cell(place).to_owned())).0 += 1,
            }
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

    /// Notes the values of `sheet` that have no input.
    pub fn note_unseen(&self, sheet: &Sheet) {
        let (file, rows) = (file_name(&sheet.path), self.rows);
        let mut unseen =
            Vec::from_iter(self.columns.iter().filter_map(|column| Some((column, column.unseen.as_ref()?))));
        unseen.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        for (Located { name, reader, .. }, (count, first)) in unseen.into_iter().take(MOST_NOTED) {
            let (example, counted_as) = match reader {
                Reader::Number { .. } => ("a gap".into(), "the mean"),
                _ => {
                    (if first.is_empty() { "a gap".into() } else { quoted(first) }, "none of its categories")
                }
            };
            sheet.options.notes.add(format!(
                "In {count} of the {rows} rows of {file}, `{name}` has a value that is unseen in training, such as {example}. It counts as {counted_as}."
            ));
        }
    }
}

#[inline]
fn amount(table: &Table, place: usize, dated: Option<Dated>) -> Result<Option<f64>, DataError> {
    let problem = match (table.amount(place), dated) {
        (Cell::Missing, _) => return Ok(None),
        (Cell::Number(value), None) => return Ok(Some(value)),
        (Cell::Text, None) => {
            "is not a number, but training read this column as numbers; correct it, or train with the column listed in `data.categorical`"
        }
        (cell, Some(dated)) => match dated.read(table, place)? {
            None if cell != Cell::Text => {
                "is a number, but training read this column as dates; write it as 2024-01-31"
            }
            seconds => return Ok(seconds),
        },
    };
    Err(table.error(Some(place), format!("{} {problem}", quoted(table.cell(place)))))
}

/// Whether "NA" is a value or a gap is as it was in training, whatever this file alone would suggest.
fn category(table: &Table, place: usize, levels: &Lookup) -> Option<usize> {
    let text = table.cell(place);
    match is_missing(text) && !text.is_empty() {
        true => levels.place(text).or_else(|| levels.place("")),
        false => levels.place(&table.spelling(place)),
    }
}
