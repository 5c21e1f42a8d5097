//! The pictures or texts that a report shows for the training rows, and `data.show`, which gives them for rows of numbers.

use std::path::Path;

use super::assignment::Subset;
use super::files::{FileKind, Files, Shown};
use super::pairing::Roster;
use crate::array::Array;
use crate::documents::read_document;
use crate::error::DataError;
use crate::pictures::{Picture, is_picture, picture_named};
use crate::rows::Identities;
use crate::survey::items::ItemKind;
use crate::table::{Sheet, Table, TableOptions, extension, is_table};
use crate::wording::{file_name, thousands};

const KEY: &str = "data.show";

impl Shown {
    /// Those of the training rows. `subsets` has one for each row of the training file, which `table` opens.
    pub(crate) fn previews(
        &self,
        files: &Files,
        table: impl FnOnce() -> Result<Table, DataError>,
        subsets: &[Subset],
        identities: &Identities,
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
                let rows = subsets.len();
                (path, of_table(path, &Roster { identities, rows, wanted: (0..rows).collect() })?)
            }
            Self::File(path) => (path, of_lines(path, subsets.len())?),
        };
        if cells.len() != subsets.len() {
            let problem = format!(
                "has {} rows to show, but {} has {}; give `{KEY}` one for each, in the same order",
                thousands(cells.len()),
                file_name(train),
                thousands(subsets.len())
            );
            return Err(DataError::file(path, problem));
        }
        let are_pictures = 2 * cells.iter().filter(|cell| is_picture(Path::new(cell))).count() > cells.len();
        let rows = cells.iter().enumerate().filter(|&(row, _)| subsets[row] == Subset::Train);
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
        cells.push(table.text(column).into_owned());
    }
    Ok(cells)
}

fn of_table(path: &Path, roster: &Roster) -> Result<Vec<String>, DataError> {
    let sheet = Sheet::new(path, &TableOptions::default(), Vec::new(), None)?;
    let (joined, table) = (roster.join(&sheet)?, sheet.open()?);
    let detect = |kind: ItemKind| {
        kind.detect(&sheet, &[], || true).or_else(|_| kind.detect(&sheet, &joined.columns, || true))
    };
    let column = detect(ItemKind::Pictures).or_else(|_| detect(ItemKind::Texts)).map_err(|_| {
        DataError::file(path, format!("it is unclear which column `{KEY}` is to show; save that one alone"))
    })?;
    // A bare list looks as if its first line were a header.
    let first = (table.has_header() && table.columns().len() == 1).then(|| table.columns()[0].clone());
    let cells = cells_of(table, column)?;
    Ok(match joined.partners {
        Some(partners) => partners.iter().filter_map(|&row| cells.get(row).cloned()).collect(),
        None => first.filter(|_| cells.len() + 1 == roster.rows).into_iter().chain(cells).collect(),
    })
}

/// A blank line is an empty text, unless it is past the last of the `rows`.
fn of_lines(path: &Path, rows: usize) -> Result<Vec<String>, DataError> {
    let mut lines: Vec<String> =
        read_document(path, &TableOptions::default())?.lines().map(|line| line.trim().to_owned()).collect();
    while lines.len() > rows && lines.pop_if(|line| line.is_empty()).is_some() {}
    Ok(lines)
}

/// How to show each training row, where its inputs would tell a reader little.
#[derive(Debug, Clone, Default)]
pub enum Previews {
    /// The inputs can be shown as they are.
    #[default]
    Inputs,
    /// The images themselves, which are decoded only if they are shown.
    Pictures(Vec<Picture>),
    /// Each text.
    Texts(Vec<String>),
    /// The texts behind words, which can be shown as they are. To save memory, most may have been left empty.
    Documents(Vec<String>),
}

impl Previews {
    /// A few thousand of `texts`, evenly spread, unless `all` are needed.
    pub(crate) fn of_documents(texts: &[String], all: bool) -> Self {
        let step = if all { 1 } else { texts.len().div_ceil(4096) };
        let kept = |(row, text): (usize, &String)| if row % step == 0 { text.clone() } else { String::new() };
        Self::Documents(texts.iter().enumerate().map(kept).collect())
    }

    /// The text of each row, if rows have any.
    pub fn texts(&self) -> Option<&[String]> {
        match self {
            Self::Texts(texts) | Self::Documents(texts) => Some(texts),
            Self::Inputs | Self::Pictures(_) => None,
        }
    }
}
