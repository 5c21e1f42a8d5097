//! The pictures or texts that a report shows for rows of numbers: `data.show`.

use std::path::{Path, PathBuf};

use super::assembly::{file_name, thousands};
use super::fates::Fate;
use super::{FileKind, Files};
use crate::array::Array;
use crate::pictures::is_picture;
use crate::preprocess::{ItemKind, Sheet, picture_named, read_document};
use crate::table::{Table, TableOptions, extension, is_table};
use crate::{DataError, Previews};

const KEY: &str = "data.show";

/// Where the rows' pictures or texts are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shown {
    /// A column of the training table, or an entry of its archive. It is never an input.
    Column(String),
    /// A file with a line for each row, or a table that has an evident column of them.
    File(PathBuf),
}

impl Shown {
    /// Those of the training rows. `fates` has one for each row of the training file, which `table` opens.
    pub(super) fn previews(
        &self,
        files: &Files,
        table: impl FnOnce() -> Result<Table, DataError>,
        fates: &[Fate],
    ) -> Result<Previews, DataError> {
        let train = &files.train.inputs;
        let (path, cells) = match self {
            Self::Column(name) if files.kind == FileKind::Array && files.held.is_none() => {
                let cells = Array::open(train, Some(name)).and_then(Array::cells);
                (
                    train,
                    cells.map_err(|error| {
                        DataError::Unavailable(format!("{error} (`{KEY}` names an entry, or a file)"))
                    })?,
                )
            }
            Self::Column(name) => {
                let table = table()?;
                let column = table.find(name, KEY)?;
                (train, cells_of(table, column)?)
            }
            Self::File(path) if is_table(path) && extension(path) != "txt" => {
                (path, of_table(path, fates.len())?)
            }
            Self::File(path) => (path, of_lines(path, fates.len())?),
        };
        if cells.len() != fates.len() {
            let problem = format!(
                "has {} rows to show, but {} has {}; give `{KEY}` one for each, in the same order",
                thousands(cells.len()),
                file_name(train),
                thousands(fates.len())
            );
            return Err(DataError::file(path, problem));
        }
        let are_pictures = 2 * cells.iter().filter(|cell| is_picture(Path::new(cell))).count() > cells.len();
        let rows = cells.iter().enumerate().filter(|&(row, _)| fates[row] == Fate::Train);
        if !are_pictures {
            return Ok(Previews::Texts(rows.map(|(_, text)| text.clone()).collect()));
        }
        let picture = |(row, cell): (usize, &String)| {
            picture_named(cell, path)
                .map_err(|problem| DataError::file(path, format!("row {}: {problem}", row + 1)))
        };
        rows.map(picture).collect::<Result<_, _>>().map(Previews::Pictures)
    }
}

fn cells_of(mut table: Table, column: usize) -> Result<Vec<String>, DataError> {
    let mut cells = Vec::new();
    while table.advance()? {
        cells.push(table.cell(column).to_owned());
    }
    Ok(cells)
}

fn of_table(path: &Path, rows: usize) -> Result<Vec<String>, DataError> {
    let sheet = Sheet::new(path, &TableOptions::default(), Vec::new(), None)?;
    let table = sheet.open()?;
    let detect = |kind: ItemKind| kind.detect(&sheet, &[], || true);
    let column = detect(ItemKind::Pictures).or_else(|_| detect(ItemKind::Texts)).map_err(|_| {
        DataError::file(path, format!("it is unclear which column `{KEY}` is to show; save that one alone"))
    })?;
    // A bare list looks as if its first line were a header.
    let first = (table.has_header() && table.columns().len() == 1).then(|| table.columns()[0].clone());
    let cells = cells_of(table, column)?;
    Ok(first.filter(|_| cells.len() + 1 == rows).into_iter().chain(cells).collect())
}

/// A blank line is an empty text, unless it is past the last of the `rows`.
fn of_lines(path: &Path, rows: usize) -> Result<Vec<String>, DataError> {
    let mut lines: Vec<String> =
        read_document(path, &TableOptions::default())?.lines().map(|line| line.trim().to_owned()).collect();
    while lines.len() > rows && lines.pop_if(|line| line.is_empty()).is_some() {}
    Ok(lines)
}
