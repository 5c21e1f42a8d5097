//! One sheet of an Excel workbook, as the CSV file that it would be saved as.

use std::error::Error;
use std::io::{Cursor, Read};
use std::path::Path;

use calamine::{Data, DataType, Reader, Sheet, SheetType, SheetVisible, Xls, Xlsx};

use super::guard::guarded;
use super::lines::{Lines, unreadable};
use super::options::TableOptions;
use super::{Table, delimited, folded};
use crate::error::DataError;
use crate::inflation;
use crate::wording::{file_name, listed};

/// Of the file, and of the sheet's text.
const MAX_BYTES: usize = 1 << 30;

/// Each cell that is not empty, by its row and column, in order.
type Filled = Vec<((u32, u32), String)>;

pub(super) fn open(
    path: &Path,
    contents: Box<dyn Read>,
    options: &TableOptions,
    expected: &[String],
) -> Result<Table, DataError> {
    let too_large =
        || DataError::file(path, "it is past the limit of 1 GiB for a workbook or a sheet; save it as CSV");
    let mut bytes = Vec::new();
    if contents.take(MAX_BYTES as u64).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?
        == MAX_BYTES
    {
        return Err(too_large());
    }
    let damaged = |cause| {
        DataError::file(
            path,
            format!("it cannot be read as an Excel workbook ({cause}); save the sheet as CSV"),
        )
    };
    let cells = if bytes.starts_with(b"PK") {
        let size = zip::ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|zip| zip.decompressed_size());
        inflation::check(bytes.len() as u64, size.unwrap_or(0).try_into().unwrap_or(u64::MAX))
            .map_err(|problem| DataError::file(path, problem))?;
        let mut book = guarded(|| Xlsx::new(Cursor::new(bytes))).map_err(damaged)?;
        let name = chosen(path, book.sheets_metadata(), options)?;
        // Cell by cell, since a range has room for every empty cell too.
        guarded(|| {
            let (mut reader, mut cells) = (book.worksheet_cells_reader(&name)?, Filled::new());
            while let Some(cell) = reader.next_cell()? {
                cells.extend(spelt(&cell.get_value().clone().into()).map(|text| (cell.get_position(), text)));
            }
            Ok::<_, Box<dyn Error>>(cells)
        })
    } else {
        let mut book = guarded(|| Xls::new(Cursor::new(bytes))).map_err(damaged)?;
        let name = chosen(path, book.sheets_metadata(), options)?;
        guarded(|| book.worksheet_range(&name)).map(|range| {
            let above = range.start().map_or(0, |(row, _)| row);
            let cell = |(row, column, value)| Some(((above + row as u32, column as u32), spelt(value)?));
            range.used_cells().filter_map(cell).collect()
        })
    };
    let text = as_csv(cells.map_err(damaged)?).ok_or_else(too_large)?;
    let options = TableOptions { separator: Some(','), decimal: Some('.'), ..options.clone() };
    let lines = Lines::new(path, Box::new(Cursor::new(text)), Some("utf-8"), &options.notes)?;
    Ok(Table { unit: "row", ..delimited::open(path, lines, &options, expected)? })
}

/// The sheet `data.sheet`, or else the first that is shown.
fn chosen(path: &Path, sheets: &[Sheet], options: &TableOptions) -> Result<String, DataError> {
    let is_eligible = |sheet: &&Sheet| {
        sheet.typ == SheetType::WorkSheet
            && (options.sheet.is_some() || sheet.visible == SheetVisible::Visible)
    };
    let names = Vec::from_iter(sheets.iter().filter(is_eligible).map(|sheet| sheet.name.clone()));
    let is_wanted =
        |name: &&String| options.sheet.as_ref().is_none_or(|wanted| folded(wanted) == folded(name));
    let name = names.iter().find(is_wanted).ok_or_else(|| {
        DataError::file(path, format!("it has no such sheet; set `data.sheet` to one of {}", listed(&names)))
    })?;
    if names.len() > 1 && options.sheet.is_none() {
        let (file, all) = (file_name(path), listed(&names));
        options
            .notes
            .add(format!("Only the first sheet of {file} is read. `data.sheet` chooses among {all}."));
    }
    Ok(name.clone())
}

fn spelt(value: &Data) -> Option<String> {
    match value {
        Data::Empty => None,
        Data::DateTime(time) if time.is_duration() => Some(time.as_f64().to_string()),
        Data::DateTime(time) if time.as_f64() < 1.0 => value.as_time().map(|time| time.to_string()),
        Data::DateTime(_) => value.as_datetime().map(|time| time.to_string()),
        Data::String(text) if text.contains([',', '"', '\n', '\r']) => {
            Some(format!("\"{}\"", text.replace('"', "\"\"")))
        }
        other => Some(other.to_string()),
    }
}

/// A line for each row from the first, so that errors give its number. `None` if that is too large.
fn as_csv(mut cells: Filled) -> Option<Vec<u8>> {
    cells.sort_by_key(|(place, _)| *place);
    let columns = || cells.iter().map(|((_, column), _)| *column);
    let (first, last) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let rows = cells.last().map_or(0, |((row, _), _)| *row as usize + 1);
    let size = cells.iter().map(|(_, text)| text.len()).sum::<usize>()
        + rows.saturating_mul((last - first) as usize + 1);
    let mut text = String::with_capacity(Some(size).filter(|&size| size < MAX_BYTES)?);
    let mut cells = cells.into_iter().peekable();
    for row in 0..rows as u32 {
        for column in first..=last {
            text.extend(cells.next_if(|(place, _)| *place == (row, column)).map(|(_, cell)| cell));
            text.push(if column == last { '\n' } else { ',' });
        }
    }
    Some(text.into_bytes())
}
