//! Reading the codes and the factors, and refusing what cannot be scored.

use std::path::Path;

use causalrep_data::table::{Table, TableOptions};
use causalrep_data::{DataError, Factors, MAX_CODE_VALUES, Notes, array, read_codes, read_factors};
use causalrep_metrics::{Matrix, linalg};

use super::columns::Choice;
use super::{ScoreOptions, listed};
use crate::error::Error;
use crate::setup::table_overrides;

const MAX_COLUMNS: usize = 1_024;
const MAX_FACTORS: usize = 256;
/// What `encode` writes before the features of an image.
const FILE_COLUMN: &str = "file";

pub(super) fn codes(
    path: &Path,
    options: &ScoreOptions,
    notes: &Notes,
) -> Result<(Vec<String>, Matrix), Error> {
    let table = TableOptions { notes: notes.clone(), ..table_overrides(&options.set)? };
    let mut ignore = options.ignore.clone();
    let has_files = |table: Table| table.columns().iter().any(|name| name == FILE_COLUMN);
    if path.is_file() && !array::is_array(path) && Table::open(path, &table, &ignore).is_ok_and(has_files) {
        ignore.push(FILE_COLUMN.into());
    }
    let (names, values) = read_codes(path, options.entry.as_deref(), &ignore, &table, MAX_COLUMNS)
        .map_err(|error| naming(naming(error, "name one of", "--entry"), "remove the column", "--ignore"))?;
    matrix(path, &values, names.len()).map(|values| (names, values))
}

/// Rows of `width` of the `values` in `path`.
pub(super) fn matrix(path: &Path, values: &[impl Copy + Into<f64>], width: usize) -> Result<Matrix, Error> {
    let problem = match values.len() {
        _ if width > MAX_COLUMNS => {
            format!("has {width} columns, past the limit of {MAX_COLUMNS}; score fewer")
        }
        ..=MAX_CODE_VALUES => return Ok(linalg::from_rows(values, width)),
        count => {
            format!("has {count} values, past the limit of {MAX_CODE_VALUES}; score a sample of its rows")
        }
    };
    Err(refusal(path, problem))
}

pub(super) fn factors(path: &Path, options: &ScoreOptions, notes: &Notes) -> Result<Factors, Error> {
    let mut wanted = options.factor_columns.clone();
    wanted.extend(options.categorical.iter().filter(|_| !options.factor_columns.is_empty()).cloned());
    let table = TableOptions { notes: notes.clone(), ..TableOptions::default() };
    let all = read_factors(path, options.factors_entry.as_deref(), &wanted, &table);
    Ok(all.map_err(|error| naming(error, "name one of", "--factors-entry"))?)
}

/// The rows of `all` that are `partners`, without the `key` that they were found by.
pub(super) fn joined(all: &Factors, key: &str, partners: &[usize]) -> Factors {
    let (rows, kept) = (Vec::from_iter(all.values.chunks(all.names.len())), || {
        (0..all.names.len()).filter(|&k| all.names[k] != key)
    });
    Factors {
        names: kept().map(|k| all.names[k].clone()).collect(),
        values: partners
            .iter()
            .filter_map(|&row| rows.get(row))
            .flat_map(|row| kept().map(|k| row[k]))
            .collect(),
        ordered: kept().map(|k| all.ordered[k]).collect(),
    }
}

/// The chosen ones of `all` the factors in `path`, which must match the `rows` of the file `codes`.
pub(super) fn chosen_factors(
    (path, mut all): (&Path, Factors),
    codes: &Path,
    rows: usize,
    options: &ScoreOptions,
) -> Result<Factors, Error> {
    let width = all.names.len();
    if width == 0 {
        return Err(refusal(path, "has no column of factors".into()));
    }
    if all.values.len() != rows * width {
        let own = all.values.len() / width;
        let codes = codes.display();
        let problem = format!(
            "has {own} rows, but {codes} has {rows}; give the factors of the same rows, in the same order"
        );
        return Err(refusal(path, problem));
    }
    let find = |name: &String| {
        let by_place = || name.parse().ok().filter(|&place: &usize| place < width);
        let unknown = || refusal(path, format!("there is no factor {name:?}; it has {}", listed(&all.names)));
        all.names.iter().position(|known| known == name).or_else(by_place).ok_or_else(unknown)
    };
    for name in &options.categorical {
        all.ordered[find(name)?] = false;
    }
    let wanted: Vec<usize> = options.factor_columns.iter().map(find).collect::<Result<_, _>>()?;
    let kept: Vec<usize> = (0..width).filter(|k| wanted.is_empty() || wanted.contains(k)).collect();
    if kept.len() > MAX_FACTORS {
        let problem = format!(
            "has {} factors, past the limit of {MAX_FACTORS}; pick some with --factor-columns",
            kept.len()
        );
        return Err(refusal(path, problem));
    }
    if all.values.chunks(width).all(|row| kept.iter().all(|&k| row[k] == all.values[k])) {
        return Err(refusal(path, "every factor is constant; give at least one that varies".into()));
    }
    Ok(Factors {
        names: kept.iter().map(|&k| all.names[k].clone()).collect(),
        values: all.values.chunks(width).flat_map(|row| kept.iter().map(|&k| row[k])).collect(),
        ordered: kept.iter().map(|&k| all.ordered[k]).collect(),
    })
}

/// Checks that `choice` leaves two columns of the `codes` in `path`.
pub(super) fn check_usable(
    path: &Path,
    codes: &Matrix,
    choice: &Choice,
    advice: &[String],
) -> Result<(), Error> {
    let problem = match (codes.nrows(), codes.ncols(), choice.kept.len()) {
        (_, _, 2..) => return Ok(()),
        (0, ..) => "has no rows; give a row for each example".into(),
        (1, ..) => "has only one row; give a row for each example".into(),
        (_, 1, _) => {
            "has only one column, and IOSS needs at least two; give a column for each dimension of the code"
                .into()
        }
        (_, width, kept) => format!(
            "IOSS needs at least two columns that vary, and {} of its {width} does. Constant or collapsed: {}. {}",
            if kept == 0 { "none" } else { "only one" },
            listed(choice.dropped.iter().map(|column| &column.name)),
            advice.join(" ")
        ),
    };
    Err(refusal(path, problem.trim_end().into()))
}

fn refusal(path: &Path, problem: String) -> Error {
    DataError::File { path: path.to_owned(), problem }.into()
}

/// Adds the command's `option` to a reader's error that suggests `fix`.
fn naming(mut error: DataError, fix: &str, option: &str) -> DataError {
    if let DataError::File { problem, .. } = &mut error
        && problem.contains(fix)
    {
        *problem += &format!(" (with {option})");
    }
    error
}
