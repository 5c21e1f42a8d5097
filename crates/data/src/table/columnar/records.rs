//! The columns of a Parquet file that hold records, bytes, or lists of something other than numbers.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use parquet::errors::{ParquetError, Result};
use parquet::file::reader::FileReader;
use parquet::record::Field;
use parquet::record::reader::{ReaderIter, TreeBuilder};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use super::Reader;
use crate::pictures::is_picture;
use crate::table::kinds::Kind;
use crate::table::row::Row;

/// Few, since each may be a photograph.
const BATCH: usize = 64;

pub(super) struct Records {
    pub kinds: Vec<Kind>,
    reader: Reader,
    schema: SchemaDescPtr,
    next_group: usize,
    rows: Option<ReaderIter>,
}

impl Records {
    /// The first value of each of the `fields` that is not null shows its kind.
    pub fn new(reader: &Reader, fields: Vec<TypePtr>) -> Result<Self> {
        let mut kinds = vec![None; fields.len()];
        let name = reader.metadata().file_metadata().schema_descr().name();
        let schema = Type::group_type_builder(name).with_fields(fields).build()?;
        let schema = Arc::new(SchemaDescriptor::new(Arc::new(schema)));
        let mut records =
            Self { kinds: Vec::new(), reader: reader.clone(), schema, next_group: 0, rows: None };
        while kinds.contains(&None)
            && let Some(fields) = records.fields()?
        {
            kinds.iter_mut().zip(&fields).for_each(|(kind, field)| *kind = kind.or_else(|| kind_of(field)));
        }
        let kinds = kinds.into_iter().map(Option::unwrap_or_default).collect();
        Ok(Self { kinds, next_group: 0, rows: None, ..records })
    }

    /// The next row's values, each with its column's kind.
    pub fn next(&mut self) -> Result<Vec<(Field, Kind)>> {
        if self.kinds.is_empty() {
            return Ok(Vec::new());
        }
        let fields = self.fields()?.ok_or_else(|| ParquetError::EOF("a column ends early".into()))?;
        Ok(fields.into_iter().zip(self.kinds.iter().copied()).collect())
    }

    fn fields(&mut self) -> Result<Option<Vec<Field>>> {
        loop {
            if let Some(record) = self.rows.as_mut().and_then(Iterator::next) {
                return Ok(Some(record?.into_columns().into_iter().map(|(_, field)| field).collect()));
            }
            if self.next_group == self.reader.num_row_groups() {
                return Ok(None);
            }
            let group = self.reader.get_row_group(self.next_group)?;
            self.rows =
                Some(TreeBuilder::new().with_batch_size(BATCH).as_iter(self.schema.clone(), &*group)?);
            self.next_group += 1;
        }
    }
}

fn kind_of(field: &Field) -> Option<Kind> {
    let (bytes, path) = picture_in(field);
    let is_image = |bytes: &[u8]| image::guess_format(bytes).is_ok() && str::from_utf8(bytes).is_err();
    match field {
        Field::Null => None,
        _ if path.is_some() || bytes.is_some_and(is_image) => Some(Kind::Picture),
        Field::ListInternal(_) | Field::Group(_) | Field::MapInternal(_) => Some(Kind::Nested),
        _ => Some(Kind::Untyped),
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

/// A picture's cell is its path, or a name in place of one.
pub(super) fn push(field: &Field, kind: Kind, row: &mut Row) {
    if kind == Kind::Picture {
        let (bytes, path) = picture_in(field);
        let unnamed = bytes.map(|_| format!("row-{}.png", row.place));
        row.text.push_str(path.or(unnamed.as_deref()).unwrap_or_default());
        row.pictures.extend(bytes.map(|bytes| (row.spans.len(), bytes.into())));
    } else {
        spell(field, &mut row.text);
    }
    row.end_typed(None);
}

pub(super) fn spell(field: &Field, text: &mut String) {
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
}
