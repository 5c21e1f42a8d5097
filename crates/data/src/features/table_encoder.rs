//! The encoding of a file's rows by a table's fitted columns.

use std::mem::replace;

use super::columns::{AmountInputs, Column, Columns};
use super::vocabulary::Index;
use crate::error::DataError;
use crate::read::values::{Amount, Reader};
use crate::rows::{Dense, Inputs, Sparse};
use crate::spelling::folded;
use crate::store::Filling;
use crate::survey::levels::{Lookup, category_key};
use crate::table::units::{Quantity, measure};
use crate::table::{Cell, ColumnType, Kind, Sheet, Table, is_missing};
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
    row: Entries,
    values: Vec<f32>,
}

/// Inputs and their values.
type Entries = Vec<(u32, f32)>;

/// A column of the model in this file.
struct Located<'a> {
    column: &'a Column,
    reader: Reader<'a>,
    /// Its inputs, if they are only those of a number. Most cells of a large table take this shorter way.
    plain: Option<&'a AmountInputs>,
    /// Its first input, and that of its levels.
    start: u32,
    first_level: u32,
    levels: Option<Box<Lookup>>,
    terms: Option<Box<Index<'a>>>,
    /// How many cells had a value that training never saw, and the first of them.
    unseen: Option<(usize, String)>,
}

impl<'a> TableEncoder<'a> {
    /// For `table`, opened from `sheet`, with room for `rows`. From here on, `table` reads by the columns' schemas.
    pub fn new(
        columns: &'a Columns,
        sheet: &Sheet,
        table: &mut Table,
        rows: usize,
    ) -> Result<Self, DataError> {
        for (name, length) in &columns.lists {
            if let Some(parts) = table.find_each(name, "").ok().filter(|parts| parts.len() != *length) {
                let problem =
                    format!("`{name}` has lists of {} numbers, but training had {length}", parts.len());
                return Err(DataError::file(&sheet.path, problem));
            }
        }
        let (width, sparse) = (columns.width(), columns.is_sparse());
        let places = sheet.locate(table, &columns.names())?;
        let mut located = Vec::new();
        for ((column, place), (_, inputs)) in columns.columns.iter().zip(places).zip(columns.sources()) {
            table.follow(place, &column.schema);
            // Among strings such as "07", a typed "7" is another value.
            let is_exact = table.kind(place) == Kind::Text
                && column.levels.iter().any(|level| category_key(&level[0]) != folded(&level[0]));
            let levels = || {
                Lookup::new(
                    column.levels.iter().map(Vec::as_slice),
                    if is_exact { folded } else { category_key },
                )
            };
            located.push(Located {
                column,
                reader: Reader { place, schema: &column.schema, day_first: sheet.options.day_first },
                plain: column
                    .amount
                    .as_ref()
                    .filter(|_| column.schema.holds == ColumnType::Number && column.levels.is_empty()),
                start: inputs.start as u32,
                first_level: (inputs.start + column.amount.as_ref().map_or(0, AmountInputs::width)) as u32,
                levels: (!column.levels.is_empty()).then(|| Box::new(levels())),
                terms: column.terms.as_ref().map(|vocabulary| Box::new(vocabulary.index())),
                unseen: None,
            });
        }
        Ok(Self {
            columns: located,
            width,
            rows: 0,
            dense: Filling::new(if sparse { 0 } else { rows }, width)?,
            sparse: sparse.then(|| Sparse::new(width)),
            row: Vec::new(),
            values: vec![0.0; if sparse { 0 } else { width }],
        })
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) -> Result<(), DataError> {
        self.rows += 1;
        for located in &mut self.columns {
            if let Some(inputs) = located.plain
                && !matches!(table.kind(located.reader.place), Kind::Duration(_))
                && let Some(value) = table.usual_number(located.reader.place)
                && inputs.encode(Some(value), located.start, &mut self.row)
            {
                continue;
            }
            if !located.encode(table, &mut self.row)? {
                located.unseen.get_or_insert_with(|| (0, table.text(located.reader.place).into_owned())).0 +=
                    1;
            }
        }
        if let Some(sparse) = &mut self.sparse {
            sparse.push(self.row.drain(..));
            return Ok(());
        }
        self.values.fill(0.0);
        self.row.drain(..).for_each(|(column, value)| self.values[column as usize] = value);
        self.dense.extend(&self.values)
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
        for (Located { column, .. }, (count, first)) in unseen.into_iter().take(MOST_NOTED) {
            let (name, example) =
                (&column.name, if first.is_empty() { "a gap".into() } else { quoted(first) });
            let counted_as = match column.schema.holds {
                ColumnType::Category | ColumnType::CategoryAndNumber => "none of its categories",
                _ => "the mean",
            };
            sheet.options.notes.add(format!(
                "In {count} of the {rows} rows of {file}, `{name}` has a value that is unseen in training, such as {example}. It counts as {counted_as}."
            ));
        }
    }
}

impl Located<'_> {
    /// Adds the inputs of the current cell to `row`; false if training saw no such value.
    #[inline(never)]
    fn encode(&self, table: &Table, row: &mut Entries) -> Result<bool, DataError> {
        let place = self.reader.place;
        if let Some(index) = &self.terms {
            row.extend(
                index.of_text(&table.text(place)).into_iter().map(|(term, value)| (self.start + term, value)),
            );
            return Ok(true);
        }
        let Some(inputs) = &self.column.amount else { return Ok(self.set(self.category(table), row)) };
        let stored = || table.stored_number(place).filter(|_| self.column.schema.holds == ColumnType::Number);
        let amount = match self.reader.amount(table) {
            Err(_)
                if self.column.takes_stored_numbers
                    && let Some(count) = stored() =>
            {
                Amount::Bare(count)
            }
            amount => amount?,
        };
        let (value, level) = match (amount, &self.levels) {
            (Amount::Bare(value), None) => (Some(value), None),
            (Amount::Missing, _) => (None, None),
            (Amount::Bare(value), Some(levels)) => (Some(value), levels.place("")),
            (Amount::Word, _) => (None, self.level(&table.text(place))),
            (Amount::Quantity(quantity), _) => (Some(quantity.value), self.unit(table, &quantity)?),
        };
        let is_known = inputs.encode(value, self.start, row);
        if self.column.schema.holds == ColumnType::CategoryAndNumber {
            return Ok(self.set(self.category(table), row));
        }
        self.set(level, row);
        Ok(is_known)
    }

    fn set(&self, level: Option<usize>, row: &mut Entries) -> bool {
        row.extend(level.map(|level| (self.first_level + level as u32, 1.0)));
        level.is_some()
    }

    fn level(&self, spelling: &str) -> Option<usize> {
        self.levels.as_ref()?.place(spelling)
    }

    /// The level of a unit that is not the column's own. A sign that training never saw may be a bound or a format,
    /// but no other measure.
    fn unit(&self, table: &Table, quantity: &Quantity) -> Result<Option<usize>, DataError> {
        let Self { reader, column, .. } = self;
        let is_usual = |unit: &str| reader.is_own(unit) || unit.is_empty();
        let is_formatted = column.schema.unit.is_none() && quantity.is_formatted();
        match self.level(&quantity.unit) {
            None if !is_usual(&quantity.unit)
                && !is_usual(measure(&quantity.unit))
                && !is_formatted
                && column.schema.holds == ColumnType::Number =>
            {
                let own = column
                    .schema
                    .unit
                    .as_deref()
                    .map_or("bare numbers".into(), |unit| format!("amounts in {}", quoted(unit)));
                Err(reader.error(
                    table,
                    &format!("has a unit that training never saw; convert it, as this column has {own}"),
                ))
            }
            level => Ok(level),
        }
    }

    /// Whether "NA" is a value or a gap is as it was in training, and so is whether "1,5" is a number.
    fn category(&self, table: &Table) -> Option<usize> {
        let place = self.reader.place;
        let stored = table.stored_number(place).filter(|_| self.column.takes_stored_numbers);
        if let (Some(code), Kind::Category) = (stored, table.kind(place)) {
            return self.level(&code.to_string());
        }
        let text = table.text(place);
        let as_number = || match table.number(place) {
            Cell::Number(value) if !table.is_verbatim(place) => self.level(&value.to_string()),
            _ => None,
        };
        match &*table.spelling(place) {
            _ if is_missing(&text) => self.level(&text).or_else(|| self.level("")),
            spelling => self.level(spelling).or_else(|| self.level(&text)).or_else(as_number),
        }
    }
}

impl AmountInputs {
    /// Adds the inputs of `value` from `start` on; false if it is a gap that has none.
    #[inline(always)]
    fn encode(&self, value: Option<f64>, start: u32, row: &mut Entries) -> bool {
        let Some((value, scaled)) = value.and_then(|value| Some((value, self.scale.apply(value)?))) else {
            row.extend(self.has_gaps.then(|| (start + self.width() as u32 - 1, 1.0)));
            return self.has_gaps;
        };
        row.push((start, scaled));
        for (input, term) in (start + 1..).zip(&self.added) {
            row.push((input, term.apply(value)));
        }
        true
    }
}
