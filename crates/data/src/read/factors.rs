//! True factors from the columns of a table or the entries of an archive.

use std::path::Path;

use super::cells::{Cells, MAX_LEVELS, Origin, number};
use super::matrix::finite_values;
use crate::array::{self, Array, Element, choose_entry};
use crate::error::DataError;
use crate::limits;
use crate::rows::factors::{DSPRITES_COLUMNS, FACTOR_ENTRIES, is_ordered};
use crate::rows::{Factors, Held};
use crate::table::{Kind, Sheet, TableOptions, is_unnamed};
use crate::wording::quoted;

const MAX_FACTORS: usize = 1_000;
/// With fewer rows, distinct texts are no sign of an id.
const ID_ROWS: usize = 20;

/// The factors in a table or an array. In an archive they are `entry`, or else `latents_classes`, `factors`,
/// `labels`, `y` or the only entry. A table's unnamed row numbers, and text that names each row, are left out.
/// If a table has all the columns `wanted`, no other is read.
pub fn read_factors(
    path: &Path,
    entry: Option<&str>,
    wanted: &[String],
    options: &TableOptions,
) -> Result<Factors, DataError> {
    let factors = match array::is_array(path) {
        true => FactorColumn::of_entry(path, &choose_entry(path, entry, &FACTOR_ENTRIES)?)?,
        false => of_table(&Sheet::new(path, options, Vec::new(), None)?, wanted)?,
    };
    joined(path, factors)
}

/// As [`read_factors`], for a table in memory. `name` stands for it in errors.
pub fn held_factors(name: &Path, held: &Held) -> Result<Factors, DataError> {
    joined(name, of_table(&Sheet::held(name, held, &TableOptions::default()), &[])?)
}

fn joined(path: &Path, factors: Vec<FactorColumn>) -> Result<Factors, DataError> {
    join(factors).ok_or_else(|| DataError::file(path, "has no column of factors"))
}

fn of_table(sheet: &Sheet, wanted: &[String]) -> Result<Vec<FactorColumn>, DataError> {
    let (path, mut table) = (&sheet.path, sheet.open()?);
    let is_chosen = !wanted.is_empty() && wanted.iter().all(|name| table.columns().contains(name));
    let named = (0..table.columns().len()).filter(|&column| match (is_chosen, &table.columns()[column]) {
        (true, name) => wanted.contains(name),
        (false, name) => !is_unnamed(name) && table.kind(column) != Kind::Index,
    });
    check_width(path, named.clone().count())?;
    let mut columns: Vec<Cells> = named.map(|column| Cells::of_column(sheet, &table, column)).collect();
    let mut rows = Vec::new();
    while table.advance()? {
        columns.iter_mut().for_each(|cells| cells.push(&table));
        limits::check_rows(rows.len() + 1).map_err(|problem| table.error(None, problem))?;
        rows.push(rows.len());
    }
    if rows.is_empty() {
        return Err(DataError::file(path, "has no rows"));
    }
    columns.iter_mut().for_each(|cells| cells.settle(|_| false));
    let names_rows = |cells: &&Cells| {
        let mut texts: Vec<_> = cells.values.iter().filter(|cell| number(cell).is_none()).collect();
        texts.sort_unstable();
        texts.dedup();
        rows.len() >= ID_ROWS && texts.len() == rows.len()
    };
    columns
        .iter()
        .filter(|cells| !names_rows(cells))
        .map(|cells| FactorColumn::of_cells(cells, &rows, false))
        .collect()
}

/// One factor of some rows.
pub(crate) struct FactorColumn {
    pub name: String,
    pub values: Vec<f64>,
    pub ordered: bool,
}

impl FactorColumn {
    fn of_numbers(name: String, values: Vec<f64>) -> Self {
        let ordered = is_ordered(&name) || values.iter().any(|value| value.fract() != 0.0);
        Self { name, values, ordered }
    }

    /// The `rows` of `cells`, as categories if they are text or if `listed` as such.
    pub fn of_cells(cells: &Cells, rows: &[usize], listed: bool) -> Result<Self, DataError> {
        if let Some(&row) = rows.iter().find(|&&row| cells.values[row].is_empty()) {
            return Err(cells.missing(row, "the factor"));
        }
        let (name, nominal) = (cells.name.clone(), listed || cells.nominal);
        let texts = rows.iter().map(|&row| cells.values[row].as_str());
        if let Some(values) =
            rows.iter().map(|&row| cells.number(row)).collect::<Option<_>>().filter(|_| !nominal)
        {
            return Ok(Self::of_numbers(name, values));
        }
        let census = cells.census(rows);
        if let Some(row) = census.word_among_numbers.filter(|_| !nominal) {
            let cell = quoted(&cells.values[row]);
            return Err(
                cells.error(Some(row), format!("{cell} is not a number, though most are; correct it"))
            );
        }
        if census.levels.names.len() > MAX_LEVELS {
            return Err(
                cells.error(None, "it has more than 1,000 categories, too many for a factor; leave it out")
            );
        }
        let codes = texts.filter_map(|cell| census.levels.code(cell));
        Ok(Self { name, values: codes.map(|code| code as f64).collect(), ordered: false })
    }

    /// A factor for each column of `entry`, which is "" in an .npy file.
    pub fn of_entry(path: &Path, entry: &str) -> Result<Vec<Self>, DataError> {
        let array = Array::open(path, Some(entry))?;
        let (rows, width) = (array.shape()[0], array.shape()[1..].iter().product());
        let name = if entry.is_empty() { "factor" } else { entry };
        if array.element() == Element::Text {
            let values: Vec<String> = array.cells()?.iter().map(|cell| cell.trim().to_owned()).collect();
            let cells = Cells::new(name.into(), values, Origin::Entry(path.to_owned()));
            return Ok(vec![Self::of_cells(&cells, &Vec::from_iter(0..rows), false)?]);
        }
        check_width(path, width)?;
        let values = finite_values(path, array)?;
        let is_dsprites = ["latents_classes", "latents_values"].contains(&entry) && matches!(width, 5 | 6);
        let factors = (0..width).map(|column| {
            let name = match width {
                1 => name.to_owned(),
                _ if is_dsprites => DSPRITES_COLUMNS[column + 6 - width].to_owned(),
                _ => format!("{name}[{column}]"),
            };
            Self::of_numbers(name, values.iter().skip(column).step_by(width).copied().collect())
        });
        let is_white = |factor: &Self| {
            factor.name == DSPRITES_COLUMNS[0] && factor.values.iter().all(|&value| value == factor.values[0])
        };
        Ok(factors.filter(|factor| !(is_dsprites && is_white(factor))).collect())
    }
}

/// Factors of the same rows, side by side; `None` if there are none.
pub(crate) fn join(factors: Vec<FactorColumn>) -> Option<Factors> {
    let rows = factors.iter().map(|factor| factor.values.len()).min()?;
    Some(Factors {
        values: (0..rows).flat_map(|row| factors.iter().map(move |factor| factor.values[row])).collect(),
        ordered: factors.iter().map(|factor| factor.ordered).collect(),
        names: factors.into_iter().map(|factor| factor.name).collect(),
    })
}

fn check_width(path: &Path, width: usize) -> Result<(), DataError> {
    if width <= MAX_FACTORS {
        return Ok(());
    }
    Err(DataError::file(
        path,
        format!("has {width} columns of factors, and the most is 1,000; check the file"),
    ))
}
