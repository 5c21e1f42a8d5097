//! The sheets of an .xlsx or .xls file.

use std::collections::HashMap;
use std::error::Error;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use calamine::{Data, DataRef, DataType, Reader, Sheet, SheetType, SheetVisible, Xls, Xlsx};

use super::cells::{Cells, MAX_BYTES, Value};
use crate::error::DataError;
use crate::inflation;
use crate::table::guard::guarded;
use crate::table::lines::unreadable;

pub(super) struct Book {
    path: PathBuf,
    format: Format,
}

enum Format {
    New(Box<Xlsx<Cursor<Vec<u8>>>>),
    Old(Box<Xls<Cursor<Vec<u8>>>>),
}

impl Book {
    pub fn open(path: &Path, contents: Box<dyn Read>) -> Result<Self, DataError> {
        let mut bytes = Vec::new();
        let read = contents.take(MAX_BYTES as u64).read_to_end(&mut bytes);
        if read.map_err(|error| unreadable(path, &error))? == MAX_BYTES {
            return Err(too_large(path));
        }
        let format = if bytes.starts_with(b"PK") {
            let size = zip::ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|zip| zip.decompressed_size());
            inflation::check(bytes.len() as u64, size.unwrap_or(0).try_into().unwrap_or(u64::MAX))
                .map_err(|problem| DataError::file(path, problem))?;
            guarded(|| Xlsx::new(Cursor::new(bytes))).map(|book| Format::New(Box::new(book)))
        } else {
            guarded(|| Xls::new(Cursor::new(bytes))).map(|book| Format::Old(Box::new(book)))
        };
        Ok(Self { path: path.to_owned(), format: format.map_err(|cause| damaged(path, &cause))? })
    }

    /// Their names, in order.
    pub fn sheets(&self, with_hidden: bool) -> Vec<String> {
        let all = match &self.format {
            Format::New(book) => book.sheets_metadata(),
            Format::Old(book) => book.sheets_metadata(),
        };
        let is_eligible = |sheet: &&Sheet| {
            sheet.typ == SheetType::WorkSheet && (with_hidden || sheet.visible == SheetVisible::Visible)
        };
        all.iter().filter(is_eligible).map(|sheet| sheet.name.clone()).collect()
    }

    pub fn cells(&mut self, sheet: &str) -> Result<Cells, DataError> {
        let mut cells = Cells::default();
        let merged = guarded(|| -> Result<_, Box<dyn Error>> {
            match &mut self.format {
                Format::New(book) => {
                    read_new(book, sheet, &mut cells)?;
                    Ok(book.merge_cells_by_sheet_name(sheet)?)
                }
                Format::Old(book) => {
                    let range = book.worksheet_range(sheet)?;
                    let (top, left) = range.start().unwrap_or_default();
                    for (row, column, data) in range.used_cells() {
                        cells.add((top + row as u32, left + column as u32), value_of(data));
                    }
                    Ok(book.merge_cells_by_sheet_name(sheet)?)
                }
            }
        });
        let merged = merged.map_err(|cause| damaged(&self.path, &cause))?;
        cells.finish(merged.iter().map(|area| [area.start, area.end])).ok_or_else(|| too_large(&self.path))
    }
}

/// Cell by cell, since a range has room for every empty cell too, and a copy of every shared string.
fn read_new(book: &mut Xlsx<Cursor<Vec<u8>>>, sheet: &str, cells: &mut Cells) -> Result<(), Box<dyn Error>> {
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let mut shared: HashMap<*const str, Rc<str>> = HashMap::new();
    while cells.has_room()
        && let Some(cell) = reader.next_cell()?
    {
        let value = match cell.get_value() {
            &DataRef::SharedString(text) => {
                Some(Value::Text(shared.entry(text).or_insert_with(|| text.into()).clone()))
            }
            other => value_of(&other.clone().into()),
        };
        cells.add(cell.get_position(), value);
    }
    Ok(())
}

fn value_of(data: &Data) -> Option<Value> {
    let spelt = |text: String| Value::Spelt(text.into());
    Some(match data {
        Data::Empty => return None,
        &Data::Float(value) if value.is_finite() => Value::Number(value),
        &Data::Int(value) => Value::Number(value as f64),
        Data::DateTime(time) if time.is_duration() => Value::Days(time.as_f64()),
        Data::DateTime(time) if time.as_f64() < 1.0 => spelt(data.as_time()?.to_string()),
        Data::DateTime(_) => spelt(data.as_datetime()?.to_string()),
        Data::String(text) => Value::Text(text.as_str().into()),
        other => spelt(other.to_string()),
    })
}

fn too_large(path: &Path) -> DataError {
    DataError::file(path, "it is past the limit of 1 GiB for a workbook or a sheet; save it as CSV")
}

fn damaged(path: &Path, cause: &str) -> DataError {
    DataError::file(path, format!("it cannot be read as an Excel workbook ({cause}); save the sheet as CSV"))
}
