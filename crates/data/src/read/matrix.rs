//! A file that holds nothing but rows of numbers, such as embeddings.

use std::collections::HashSet;
use std::path::Path;

use super::roles::find_all;
use crate::array::{self, Array, choose_entry};
use crate::error::DataError;
use crate::table::Table;
use crate::table::{Cell, Kind, TableOptions, is_unnamed};
use crate::wording::shown;

/// About how many values are read at once.
const CHUNK_VALUES: usize = 1 << 18;
/// 2 GB of `f64`, of which a score holds a few copies.
pub const MAX_CODE_VALUES: usize = 250_000_000;
/// Usual names of an archive's codes, likeliest first.
const ENTRY_NAMES: [&str; 7] = ["codes", "z", "mu", "latents", "embeddings", "features", "x"];

/// The names of the columns of a table or an array, of which there may be `most`, and its finite values
/// row by row. A table's unnamed row numbers are left out.
pub fn read_matrix(path: &Path, most: usize) -> Result<(Vec<String>, Vec<f32>), DataError> {
    read_without(path, &[], most)
}

pub(super) fn read_without(
    path: &Path,
    ignore: &[String],
    most: usize,
) -> Result<(Vec<String>, Vec<f32>), DataError> {
    let narrowed = |value: f64| Some(value as f32).filter(|value| value.is_finite());
    read(path, None, ignore, &TableOptions::default(), [most, usize::MAX], narrowed)
}

/// As [`read_matrix`], at full precision and without the columns `ignore`; an array's are `z[0]` (or `0`)
/// onwards. In an archive the codes are `entry`, or else the only entry or one with a usual name, such as `z`.
pub fn read_codes(
    path: &Path,
    entry: Option<&str>,
    ignore: &[String],
    table: &TableOptions,
    most: usize,
) -> Result<(Vec<String>, Vec<f64>), DataError> {
    read(path, entry, ignore, table, [most, MAX_CODE_VALUES], Some)
}

/// `convert` takes finite numbers, and refuses those that it cannot hold.
pub(crate) fn read<T>(
    path: &Path,
    entry: Option<&str>,
    ignore: &[String],
    options: &TableOptions,
    [most, most_values]: [usize; 2],
    convert: fn(f64) -> Option<T>,
) -> Result<(Vec<String>, Vec<T>), DataError> {
    let check = |width: usize| match width {
        1.. if width <= most => Ok(()),
        _ => Err(DataError::file(path, format!("has {width} columns; give 1 to {most}"))),
    };
    let check_size = |values: usize| match values <= most_values {
        true => Ok(()),
        false => Err(DataError::file(
            path,
            format!("has more values than the limit of {most_values}; score a sample of its rows"),
        )),
    };
    if array::is_array(path) {
        let array = Array::open(path, Some(&choose_entry(path, entry, &ENTRY_NAMES)?))?;
        let width: usize = array.shape()[1..].iter().product();
        let ignored = array_columns(path, ignore, width)?;
        check(width - ignored.len())?;
        check_size(array.shape()[0].saturating_mul(width - ignored.len()))?;
        let kept = |column: &usize| ignored.binary_search(column).is_err();
        let values = kept_values(path, array, kept, convert)?;
        return Ok(((0..width).filter(kept).map(|column| format!("z{}", column + 1)).collect(), values));
    }
    let mut table = Table::open(path, options, ignore)?;
    let mut ignored = HashSet::<_>::from_iter(find_all(&table, ignore, "--ignore")?);
    ignored.extend((0..table.columns().len()).filter(|&column| table.kind(column) == Kind::Index));
    let kept = |column: &usize| !is_unnamed(&table.columns()[*column]) && !ignored.contains(column);
    let columns: Vec<usize> = (0..table.columns().len()).filter(kept).collect();
    check(columns.len())?;
    let mut values = Vec::new();
    while table.advance()? {
        check_size(values.len() + columns.len())?;
        for &column in &columns {
            let value = match table.number(column) {
                Cell::Number(value) if value.is_finite() => convert(value),
                _ => None,
            };
            values.push(value.ok_or_else(|| {
                let cell = shown(&table.text(column));
                table.error(
                    Some(column),
                    format!("{cell:?} is not a usable number; correct it, or remove the column"),
                )
            })?);
        }
    }
    Ok((columns.iter().map(|&j| table.columns()[j].clone()).collect(), values))
}

/// All the values of `array`, which is in the file `path`.
pub(crate) fn finite_values(path: &Path, array: Array) -> Result<Vec<f64>, DataError> {
    kept_values(path, array, |_| true, Some)
}

fn kept_values<T>(
    path: &Path,
    mut array: Array,
    kept: impl Fn(&usize) -> bool,
    convert: fn(f64) -> Option<T>,
) -> Result<Vec<T>, DataError> {
    let (width, mut row, mut values) = (array.shape()[1..].iter().product(), 0, Vec::new());
    while let chunk @ [_, ..] = &array.read_wide(CHUNK_VALUES.div_ceil(width))?[..] {
        for numbers in chunk.chunks_exact(width) {
            for (column, &value) in numbers.iter().enumerate().filter(|(column, _)| kept(column)) {
                values.push(Some(value).filter(|value| value.is_finite()).and_then(convert).ok_or_else(
                    || {
                        let fault = if value.is_finite() { "too large" } else { "not finite" };
                        DataError::file(
                            path,
                            format!("the value at [{row}, {column}] is {fault}; replace it"),
                        )
                    },
                )?);
            }
            row += 1;
        }
    }
    Ok(values)
}

/// The columns `names` of an array with `width` of them: distinct and ascending.
fn array_columns(path: &Path, names: &[String], width: usize) -> Result<Vec<usize>, DataError> {
    let column = |name: &String| {
        let number = name.trim().strip_prefix(['z', 'Z']).and_then(|digits| digits.parse::<usize>().ok());
        number.filter(|number| (1..=width).contains(number)).map(|number| number - 1).ok_or_else(|| {
            DataError::file(
                path,
                format!("there is no column `{}` (--ignore). The columns are z1 to z{width}", shown(name)),
            )
        })
    };
    let mut columns = names.iter().map(column).collect::<Result<Vec<_>, _>>()?;
    columns.sort_unstable();
    columns.dedup();
    Ok(columns)
}
