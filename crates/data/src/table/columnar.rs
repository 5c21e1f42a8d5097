//! Parquet files, read one row group at a time, with the types that they and their metadata give.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::fs::File;
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};

use parquet::basic::{ConvertedType, LogicalType};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row as Record};
use parquet::schema::types::Type;
use serde_json::Value;

use super::kinds::{Kind, MISFIT, Seen, Spread};
use super::lines::unreadable;
use super::row::Row;
use super::{Rows, Table, guard};
use crate::error::DataError;
use crate::inflation;
use crate::pictures::is_picture;

/// A gzipped or piped file is copied to a temporary one, as Parquet is read from its end.
const MAX_COPIED_BYTES: u64 = 16 << 30;
/// How pandas names an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_";
/// These show how long each list is, and which bytes are images.
const SAMPLE_ROWS: usize = 64;

struct Parquet {
    path: PathBuf,
    sample: VecDeque<Record>,
    rows: RowIter<'static>,
    spread: Spread,
    count: u64,
}

pub(super) fn open(path: &Path, contents: Box<dyn Read>, expected: &[String]) -> Result<Table, DataError> {
    let file = seekable(path, contents).map_err(|error| unreadable(path, &error))?;
    let stored = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    let reader = guarded(path, || SerializedFileReader::new(file))?;
    let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let claimed = chunks.map(|chunk| chunk.uncompressed_size().unsigned_abs()).fold(0, u64::saturating_add);
    inflation::check(stored, claimed).map_err(|problem| DataError::file(path, problem))?;
    let metadata = reader.metadata().file_metadata().clone();
    let fields = metadata.schema_descr().root_schema().get_fields();
    if fields.is_empty() {
        return Err(DataError::file(path, "the file has no columns"));
    }
    let mut rows = RowIter::from_file_into(Box::new(reader));
    let sample: VecDeque<Record> = guarded(path, || rows.by_ref().take(SAMPLE_ROWS).collect())?;
    let mut seen = vec![Seen::Nothing; fields.len()];
    for record in &sample {
        seen.iter_mut().zip(record.get_column_iter()).for_each(|(seen, (_, field))| seen.add(seen_in(field)));
    }
    let declared = declared(&metadata);
    let mut spread = Spread::default();
    for (field, seen) in fields.iter().zip(seen) {
        let own = declared.iter().find(|(name, _)| name == field.name()).map(|(_, kind)| *kind);
        let name =
            Some(field.name().trim()).filter(|name| !name.starts_with(UNNAMED_INDEX)).unwrap_or_default();
        spread.add(name, own.or(kind_of(field)).map_or(seen, Seen::Values), expected);
    }
    let (columns, kinds) = (spread.names.clone(), spread.kinds.clone());
    let rows = Parquet { path: path.to_owned(), sample, rows, spread, count: 0 };
    Ok(Table { kinds, ..Table::new(path, columns, "row", rows) })
}

/// The columns that pandas or Hugging Face calls an index or a category.
fn declared(metadata: &FileMetaData) -> Vec<(String, Kind)> {
    let json = |key: &str| {
        let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == key);
        entry
            .and_then(|entry| serde_json::from_str::<Value>(entry.value.as_deref()?).ok())
            .unwrap_or_default()
    };
    let (pandas, hub) = (json("pandas"), json("huggingface"));
    let each = |key: &str| pandas[key].as_array().into_iter().flatten();
    let indices = each("index_columns").filter_map(Value::as_str).map(|name| (name, Kind::Index));
    let categories = each("columns").filter(|column| column["pandas_type"] == "categorical");
    let features = hub["info"]["features"].as_object().into_iter().flatten();
    let classes =
        features.filter(|(_, feature)| feature["_type"] == "ClassLabel").map(|(name, _)| name.as_str());
    let categories = categories.filter_map(|column| column["field_name"].as_str()).chain(classes);
    indices
        .chain(categories.map(|name| (name, Kind::Category)))
        .map(|(name, kind)| (name.to_owned(), kind))
        .collect()
}

fn kind_of(field: &Type) -> Option<Kind> {
    let info = field.get_basic_info();
    match (info.converted_type(), info.logical_type_ref()) {
        (ConvertedType::UTF8 | ConvertedType::ENUM, _) => Some(Kind::Text),
        // The coarser units have a converted type.
        (ConvertedType::NONE, Some(LogicalType::Timestamp { .. } | LogicalType::Time { .. })) => {
            Some(Kind::Nanoseconds)
        }
        _ => None,
    }
}

fn seen_in(field: &Field) -> Seen {
    let is_number = |field: &Field| {
        use Field::{Byte, Double, Float, Float16, Int, Long, Null, Short, UByte, UInt, ULong, UShort};
        matches!(
            field,
            Null | Byte(_)
                | Short(_)
                | Int(_)
                | Long(_)
                | UByte(_)
                | UShort(_)
                | UInt(_)
                | ULong(_)
                | Float16(_)
                | Float(_)
                | Double(_)
        )
    };
    match field {
        Field::Null => Seen::Nothing,
        _ if picture_in(field)
            .0
            .is_some_and(|bytes| image::guess_format(bytes).is_ok() && str::from_utf8(bytes).is_err()) =>
        {
            Seen::Values(Kind::Picture)
        }
        Field::Group(_) if picture_in(field).1.is_some() => Seen::Values(Kind::Picture),
        Field::ListInternal(list) if list.elements().iter().all(is_number) => Seen::Numbers(list.len()),
        Field::ListInternal(_) | Field::Group(_) | Field::MapInternal(_) => Seen::Values(Kind::Nested),
        _ => Seen::Values(Kind::Untyped),
    }
}

/// Its bytes and its image's path, from bare bytes or from Hugging Face's `{bytes, path}`.
fn picture_in(field: &Field) -> (Option<&[u8]>, Option<&str>) {
    match field {
        Field::Bytes(bytes) => (Some(bytes.data()), None),
        Field::Group(record) => {
            let member = |wanted: &str| {
                record.get_column_iter().find(|(name, _)| *name == wanted).map(|(_, field)| field)
            };
            let path = match member("path") {
                Some(Field::Str(path)) if is_picture(Path::new(path)) => Some(path.as_str()),
                _ => None,
            };
            member("bytes").map_or((None, None), |bytes| (picture_in(bytes).0, path))
        }
        _ => (None, None),
    }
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

fn guarded<T, E: Display>(path: &Path, call: impl FnOnce() -> Result<T, E>) -> Result<T, DataError> {
    let fix = "get a fresh copy, or save it again with snappy, gzip, lz4 or zstd compression";
    guard::guarded(call)
        .map_err(|cause| DataError::file(path, format!("it cannot be read as Parquet ({cause}); {fix}")))
}

impl Rows for Parquet {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        guarded(&self.path, || {
            let Some(record) = self.sample.pop_front().map(Ok).or_else(|| self.rows.next()) else {
                return Ok(false);
            };
            self.count += 1;
            row.clear();
            row.place = self.count;
            record.map(|record| {
                for ((_, field), &(column, count)) in record.get_column_iter().zip(&self.spread.places) {
                    match (field, count) {
                        (Field::ListInternal(list), Some(count)) if list.len() == count => {
                            list.elements().iter().for_each(|number| push(number, row));
                        }
                        (Field::Null, Some(count)) => (0..count).for_each(|_| row.end_cell()),
                        (_, Some(count)) => (0..count).for_each(|_| push(&Field::Str(MISFIT.into()), row)),
                        _ if self.spread.kinds[column] == Kind::Picture => push_picture(field, row),
                        _ => push(field, row),
                    }
                }
                true
            })
        })
    }
}

/// The cell is its path, or a name in place of one.
fn push_picture(field: &Field, row: &mut Row) {
    let (bytes, path) = picture_in(field);
    let unnamed = bytes.map(|_| format!("row-{}.png", row.place));
    row.text.push_str(path.or(unnamed.as_deref()).unwrap_or_default());
    row.pictures.extend(bytes.map(|bytes| (row.spans.len(), bytes.into())));
    row.end_cell();
}

fn push(field: &Field, row: &mut Row) {
    let text = &mut row.text;
    // Writing to a string cannot fail.
    _ = match field {
        Field::Null => Ok(()),
        Field::Str(value) => text.write_str(value),
        Field::Float(value) => write!(text, "{value:?}"),
        Field::Double(value) => write!(text, "{value:?}"),
        Field::Bytes(value) => match value.as_utf8() {
            Ok(value) => text.write_str(value),
            Err(_) => value.data().iter().try_for_each(|byte| write!(text, "{byte:02x}")),
        },
        other => write!(text, "{other}"),
    };
    row.end_cell();
}
