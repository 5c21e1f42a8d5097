//! Parquet files, read one row group at a time, with the types that they and their metadata declare.
//!
//! Plain values and lists of numbers are read a column at a time, by `leaves`. The rest are `records`.

mod declared;
mod leaves;
mod records;

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::errors::Result as Parsed;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::declared::Declared;
use self::leaves::Leaf;
use self::records::Records;
use super::kinds::{Kind, Seen, Spread};
use super::lines::unreadable;
use super::row::Row;
use super::{Rows, Table, guard};
use crate::error::DataError;
use crate::{inflation, limits};

/// A gzipped or piped file is copied to a temporary one, as Parquet is read from its end.
const MAX_COPIED_BYTES: u64 = 16 << 30;
/// How pandas names an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_";
/// A row group with no more values is decoded whole, so that only one column is open at a time.
const WHOLE_VALUES: usize = 1 << 24;
/// Otherwise about this many are decoded at once, in some number of rows between these.
const BATCH_VALUES: usize = 1 << 20;
const BATCH_ROWS: [usize; 2] = [16, 4_096];

type Reader = Arc<SerializedFileReader<File>>;

struct Parquet {
    path: PathBuf,
    reader: Reader,
    /// For each of the file's own columns; `None` if it is among the `records`.
    leaves: Vec<Option<Leaf>>,
    records: Records,
    width: usize,
    next_group: usize,
    /// The rows that are left in the row group, and in the batch.
    left: [usize; 2],
    count: u64,
}

pub(super) fn open(path: &Path, contents: Box<dyn Read>, expected: &[String]) -> Result<Table, DataError> {
    let refuse = |problem: String| DataError::file(path, problem);
    let file = seekable(path, contents).map_err(|error| unreadable(path, &error))?;
    let stored = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    let reader = Arc::new(guarded(path, || SerializedFileReader::new(file))?);
    check_size(reader.metadata(), stored).map_err(refuse)?;
    let metadata = reader.metadata().file_metadata();
    let (schema, mut declared) = (metadata.schema_descr(), Declared::of(metadata));
    let fields = schema.root_schema().get_fields();
    if fields.is_empty() {
        return Err(refuse("the file has no columns".into()));
    }
    let mut spread = Spread::new(expected);
    let mut leaves = guarded(path, || Leaf::of_each(schema))?;
    for (leaf, field) in leaves.iter_mut().zip(fields) {
        leaf.take_if(|leaf| leaf.is_list() && spread.is_whole(field.name()));
    }
    let nested =
        fields.iter().zip(&leaves).filter(|(_, leaf)| leaf.is_none()).map(|(field, _)| field.clone());
    let records = guarded(path, || Records::new(&reader, nested.collect()))?;
    let (mut nested_kinds, mut classes) = (records.kinds.iter(), HashMap::new());
    for (field, leaf) in fields.iter().zip(&mut leaves) {
        let own = declared.remove(field.name()).unwrap_or_default();
        let seen = match leaf {
            Some(leaf) if leaf.is_list() => Seen::Numbers(guarded(path, || leaf.first_length(&reader))?),
            Some(leaf) => leaf.declare(&own),
            None => Seen::Values(nested_kinds.next().copied().unwrap_or(Kind::Nested)),
        };
        let name = Some(field.name().trim()).filter(|name| !name.starts_with(UNNAMED_INDEX));
        classes.extend((!own.classes.is_empty()).then_some((spread.names.len(), own.classes)));
        spread.add(name.unwrap_or_default(), seen).map_err(refuse)?;
        leaf.iter_mut().for_each(|leaf| leaf.length = spread.places.last().and_then(|place| place.1));
    }
    let (stated_rows, width) = (usize::try_from(metadata.num_rows()).ok(), spread.names.len());
    let rows = Parquet {
        path: path.to_owned(),
        reader,
        leaves,
        records,
        width,
        next_group: 0,
        left: [0; 2],
        count: 0,
    };
    Ok(Table { classes, stated_rows, ..Table::typed(path, spread, "row", rows)? })
}

/// By the footer alone. A run of one value takes a few bytes however long it is, so values count as well as bytes.
fn check_size(metadata: &ParquetMetaData, stored: u64) -> Result<(), String> {
    let (mut bytes, mut values) = (0_u64, 0_u64);
    for group in metadata.row_groups() {
        for chunk in group.columns() {
            let count = chunk.num_values().unsigned_abs();
            let mean_length = count.div_ceil(group.num_rows().unsigned_abs().max(1));
            if mean_length > 1 {
                let name = chunk.column_path().parts().first().map_or("", String::as_str);
                limits::check_list(name, mean_length.try_into().unwrap_or(usize::MAX))?;
            }
            bytes = bytes.saturating_add(chunk.uncompressed_size().unsigned_abs());
            values = values.saturating_add(count);
        }
    }
    inflation::check(stored, bytes.max(values.saturating_mul(size_of::<f32>() as u64)))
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
    guard::guarded(call).map_err(|cause| damaged(path, &cause))
}

fn damaged(path: &Path, cause: &str) -> DataError {
    let fix = "get a fresh copy, or save it again with snappy, gzip, lz4 or zstd compression";
    DataError::file(path, format!("it cannot be read as Parquet ({cause}); {fix}"))
}

impl Parquet {
    /// False at the end.
    fn decode_batch(&mut self) -> Parsed<bool> {
        while self.left[0] == 0 {
            let Some(group) = self.reader.metadata().row_groups().get(self.next_group) else {
                return Ok(false);
            };
            self.left[0] = group.num_rows().try_into()?;
            self.next_group += 1;
        }
        let [least, most] = BATCH_ROWS;
        let is_small = self.left[0] <= most && self.left[0] * self.width <= WHOLE_VALUES;
        let rows = if is_small {
            self.left[0]
        } else {
            (BATCH_VALUES / self.width).clamp(least, most).min(self.left[0])
        };
        self.left = [self.left[0] - rows, rows];
        let group = self.reader.get_row_group(self.next_group - 1)?;
        for leaf in self.leaves.iter_mut().flatten() {
            leaf.decode(&*group, rows, self.left[0] == 0)?;
        }
        Ok(true)
    }

    fn fill(&mut self, row: &mut Row) -> Parsed<bool> {
        if self.left[1] == 0 && !self.decode_batch()? {
            return Ok(false);
        }
        self.left[1] -= 1;
        self.count += 1;
        row.clear();
        row.place = self.count;
        let mut nested = self.records.next()?.into_iter();
        for leaf in &mut self.leaves {
            match leaf {
                Some(leaf) => leaf.push(row)?,
                None => nested.next().into_iter().for_each(|(field, kind)| records::push(&field, kind, row)),
            }
        }
        Ok(true)
    }
}

impl Rows for Parquet {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        guard::guarded(|| self.fill(row)).map_err(|cause| damaged(&self.path, &cause))
    }
}
