//! Parquet files, read one row group at a time.

use std::cell::Cell;
use std::fmt::{Display, Write};
use std::fs::File;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::lines::unreadable;
use super::row::Row;
use super::{Rows, Table};
use crate::{DataError, inflation};

/// A gzipped or piped file is copied to a temporary one, as Parquet is read from its end.
const MAX_COPIED_BYTES: u64 = 16 << 30;
/// How pandas names an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_";

struct Parquet {
    path: PathBuf,
    rows: RowIter<'static>,
    count: u64,
}

pub(super) fn open(path: &Path, contents: Box<dyn Read>) -> Result<Table, DataError> {
    let file = seekable(path, contents).map_err(|error| unreadable(path, &error))?;
    let stored = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    let reader = guarded(path, || SerializedFileReader::new(file))?;
    let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let claimed = chunks.map(|chunk| chunk.uncompressed_size().unsigned_abs()).fold(0, u64::saturating_add);
    inflation::check(stored, claimed).map_err(|problem| DataError::file(path, problem))?;
    let fields = reader.metadata().file_metadata().schema_descr().root_schema().get_fields();
    let names = fields.iter().map(|field| field.name().trim());
    let columns: Vec<_> =
        names.map(|name| if name.starts_with(UNNAMED_INDEX) { "" } else { name }.to_owned()).collect();
    if columns.is_empty() {
        return Err(DataError::file(path, "the file has no columns"));
    }
    let rows = RowIter::from_file_into(Box::new(reader));
    Ok(Table::new(path, columns, "row", Parquet { path: path.to_owned(), rows, count: 0 }))
}

fn seekable(path: &Path, contents: Box<dyn Read>) -> io::Result<File> {
    if path.is_file() {
        let (mut file, mut first) = (File::open(path)?, [0]);
        file.read_exact(&mut first)?;
        if first == *b"P" {
            return Ok(file);
        }
    }
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut contents.take(MAX_COPIED_BYTES), &mut copy)? == MAX_COPIED_BYTES {
        return Err(io::Error::other(format!("it is over {} GiB; unpack it first", MAX_COPIED_BYTES >> 30)));
    }
    Ok(copy)
}

/// Runs a call into the `parquet` crate, which panics on some damaged files and unusual types. Such a panic
/// becomes an error and is not printed; any other goes to the hook that was there before.
fn guarded<T, E: Display>(path: &Path, call: impl FnOnce() -> Result<T, E>) -> Result<T, DataError> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                previous(info);
            }
        }));
    });
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    GUARDED.set(false);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => super::shown(&error.to_string()),
        Err(_) => "it is damaged, or has a type that is not supported".to_owned(),
    };
    let fix = "get a fresh copy, or save it again with snappy, gzip, lz4 or zstd compression";
    Err(DataError::file(path, format!("it cannot be read as Parquet ({cause}); {fix}")))
}

impl Rows for Parquet {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        guarded(&self.path, || {
            let Some(record) = self.rows.next() else { return Ok(false) };
            self.count += 1;
            row.clear();
            row.place = self.count;
            record.map(|record| {
                for (_, field) in record.get_column_iter() {
                    // Writing to a string cannot fail.
                    _ = write_field(field, &mut row.text);
                    row.end_cell();
                }
                true
            })
        })
    }
}

fn write_field(field: &Field, text: &mut String) -> std::fmt::Result {
    match field {
        Field::Null => Ok(()),
        Field::Str(value) => text.write_str(value),
        Field::Float(value) => write!(text, "{value:?}"),
        Field::Double(value) => write!(text, "{value:?}"),
        Field::Bytes(value) => match value.as_utf8() {
            Ok(value) => text.write_str(value),
            Err(_) => value.data().iter().try_for_each(|byte| write!(text, "{byte:02x}")),
        },
        other => write!(text, "{other}"),
    }
}
