//! A file that holds nothing but rows of numbers, such as embeddings.

use std::path::Path;

use crate::DataError;
use crate::array::{self, Array};
use crate::table::{Cell, Table, TableOptions};

const CHUNK_ROWS: usize = 4096;

/// The names of the columns of a table or an array, of which there may be `most`, and its finite values
/// row by row. A table's unnamed row numbers are left out.
pub fn read_matrix(path: &Path, most: usize) -> Result<(Vec<String>, Vec<f32>), DataError> {
    let check = |width: usize| match width {
        1.. if width <= most => Ok(()),
        _ => Err(DataError::file(path, format!("has {width} columns; give 1 to {most}"))),
    };
    let mut values = Vec::new();
    if array::is_array(path) {
        let mut array = Array::open(path, None)?;
        let width = array.shape()[1..].iter().product();
        check(width)?;
        while let chunk @ [_, ..] = &array.read(CHUNK_ROWS)?[..] {
            values.extend_from_slice(chunk);
        }
        if let Some(place) = values.iter().position(|value| !value.is_finite()) {
            let (row, column) = (place / width, place % width);
            return Err(DataError::file(
                path,
                format!("the value at [{row}, {column}] is not finite; replace it"),
            ));
        }
        return Ok(((0..width).map(|column| format!("z[{column}]")).collect(), values));
    }
    let mut table = Table::open(path, &TableOptions::default(), &[])?;
    let columns: Vec<usize> =
        (0..table.columns().len()).filter(|&j| !table.columns()[j].is_empty()).collect();
    check(columns.len())?;
    while table.advance()? {
        for &column in &columns {
            match table.number(column) {
                Cell::Number(value) if (value as f32).is_finite() => values.push(value as f32),
                _ => {
                    let problem = format!(
                        "{:?} is not a usable number; correct it, or remove the column",
                        table.cell(column)
                    );
                    return Err(table.error(Some(column), problem));
                }
            }
        }
    }
    Ok((columns.iter().map(|&j| table.columns()[j].clone()).collect(), values))
}
