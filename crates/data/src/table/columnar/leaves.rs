//! A Parquet column of plain values, or of lists of numbers, decoded some rows at a time.

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, RowGroupReader};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::Reader;
use super::declared::Declared;
use super::records::spell;
use crate::table::kinds::{Kind, Seen, push_unread_list};
use crate::table::row::Row;

pub(super) struct Leaf {
    /// Of its lists, if it is spread over columns.
    pub length: Option<usize>,
    column: ColumnDescPtr,
    index: usize,
    kind: Kind,
    classes: Vec<String>,
    /// Open only while its row group has rows left.
    reader: Option<Box<ColumnReader>>,
    levels: Levels,
    values: Values,
    next_value: usize,
}

/// For each value or null: how far down it is defined, and whether it goes on with a list.
#[derive(Default)]
struct Levels {
    defined: Vec<i16>,
    repeated: Vec<i16>,
    next: usize,
}

enum Values {
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
    Fixed(Vec<FixedLenByteArray>),
}

impl Leaf {
    /// For each field of `schema`; `None` for one of another shape, and for bytes, which may be images.
    pub fn of_each(schema: &SchemaDescriptor) -> Result<Vec<Option<Self>>> {
        let mut columns = vec![Vec::new(); schema.root_schema().get_fields().len()];
        (0..schema.num_columns()).for_each(|index| columns[schema.get_column_root_idx(index)].push(index));
        let leaf = |indices: Vec<usize>| {
            let [index] = indices[..] else { return None };
            let (column, root) = (schema.column(index), schema.get_column_root(index));
            let is_bytes = column.physical_type() == Physical::BYTE_ARRAY
                && column.converted_type() == ConvertedType::NONE;
            let is_list =
                root.is_primitive() || root.get_basic_info().converted_type() == ConvertedType::LIST;
            let fits = match column.max_rep_level() {
                0 => root.is_primitive() && !is_bytes,
                1 => is_list && column.path().parts().len() <= 3 && holds_numbers(&column),
                _ => false,
            };
            fits.then(|| Self {
                length: None,
                column,
                index,
                kind: Kind::Part,
                classes: Vec::new(),
                reader: None,
                levels: Levels::default(),
                values: Values::Bool(Vec::new()),
                next_value: 0,
            })
        };
        Ok(columns.into_iter().map(leaf).collect())
    }

    pub fn is_list(&self) -> bool {
        self.column.max_rep_level() > 0
    }

    /// Settles the kind of a column of plain values.
    pub fn declare(&mut self, declared: &Declared) -> Seen {
        let own = match (self.column.converted_type(), self.column.logical_type_ref()) {
            (_, Some(LogicalType::Unknown)) => return Seen::Nothing,
            (ConvertedType::UTF8 | ConvertedType::ENUM, _) => Kind::Text,
            // The coarser units have a converted type.
            (ConvertedType::NONE, Some(LogicalType::Timestamp { .. } | LogicalType::Time { .. })) => {
                Kind::Nanoseconds
            }
            _ if matches!(self.column.physical_type(), Physical::FLOAT | Physical::DOUBLE) => Kind::Float,
            _ => Kind::Untyped,
        };
        (self.kind, self.classes) = (declared.kind.unwrap_or(own), declared.classes.clone());
        Seen::Values(self.kind)
    }

    /// That of its first list that is neither null nor empty, or else 0.
    pub fn first_length(&mut self, reader: &Reader) -> Result<usize> {
        for group in 0..reader.num_row_groups() {
            let group = reader.get_row_group(group)?;
            let rows = group.metadata().num_rows();
            for row in 0..rows {
                self.decode(&*group, 1, row + 1 == rows)?;
                if let Some(length @ 1..) = self.next_list() {
                    self.reader = None;
                    return Ok(length);
                }
            }
        }
        Ok(0)
    }

    /// Decodes the next `rows` of `group`, which may be its last.
    pub fn decode(&mut self, group: &dyn RowGroupReader, rows: usize, are_last: bool) -> Result<()> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => Box::new(group.get_column_reader(self.index)?),
        };
        let levels = &mut self.levels;
        self.values = match &mut *reader {
            ColumnReader::BoolColumnReader(reader) => Values::Bool(levels.read(reader, rows)?),
            ColumnReader::Int32ColumnReader(reader) => Values::Int32(levels.read(reader, rows)?),
            ColumnReader::Int64ColumnReader(reader) => Values::Int64(levels.read(reader, rows)?),
            ColumnReader::Int96ColumnReader(reader) => Values::Int96(levels.read(reader, rows)?),
            ColumnReader::FloatColumnReader(reader) => Values::Float(levels.read(reader, rows)?),
            ColumnReader::DoubleColumnReader(reader) => Values::Double(levels.read(reader, rows)?),
            ColumnReader::ByteArrayColumnReader(reader) => Values::Bytes(levels.read(reader, rows)?),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => Values::Fixed(levels.read(reader, rows)?),
        };
        (self.reader, self.next_value) = ((!are_last).then_some(reader), 0);
        Ok(())
    }

    /// The length of the next row's list; `None` if it is null.
    fn next_list(&self) -> Option<usize> {
        let Levels { defined, repeated, next } = &self.levels;
        let is_optional = self.column.self_type().get_basic_info().repetition() == Repetition::OPTIONAL;
        match defined[*next] - (self.column.max_def_level() - i16::from(is_optional)) {
            0.. => Some(1 + repeated[next + 1..].iter().take_while(|&&level| level > 0).count()),
            -1 => Some(0),
            _ => None,
        }
    }

    /// Adds the cells of the next row.
    pub fn push(&mut self, row: &mut Row) -> Result<()> {
        let found = if self.is_list() { self.next_list() } else { None };
        if !self.is_list() && self.length.is_none() {
            return self.push_value(row);
        }
        if let Some(length) = found.filter(|_| found == self.length) {
            return (0..length).try_for_each(|_| self.push_value(row));
        }
        push_unread_list(row, self.length.unwrap_or(1), found.is_none() || self.length.is_none());
        (0..found.unwrap_or(0).max(1)).for_each(|_| _ = self.take_value());
        Ok(())
    }

    /// The place of the next value, unless it is null.
    #[inline]
    fn take_value(&mut self) -> Option<usize> {
        let level = self.levels.defined.get(self.levels.next);
        self.levels.next += 1;
        level.is_none_or(|&level| level == self.column.max_def_level()).then(|| {
            self.next_value += 1;
            self.next_value - 1
        })
    }

    #[inline]
    fn push_value(&mut self, row: &mut Row) -> Result<()> {
        let Some(place) = self.take_value() else {
            row.end_typed(None);
            return Ok(());
        };
        match (&self.values, self.kind) {
            (Values::Double(values), Kind::Float | Kind::Part) => row.push_float(values[place]),
            (Values::Float(values), Kind::Part) => row.push_float(values[place].into()),
            // By its shortest spelling, so that 0.1 is what a CSV file's 0.1 is.
            (Values::Float(values), Kind::Float) => row.push_float(as_spelt(values[place])),
            _ => self.push_spelt(self.field(place)?, row)?,
        }
        Ok(())
    }

    fn field(&self, place: usize) -> Result<Field> {
        Ok(match &self.values {
            Values::Bool(values) => Field::Bool(values[place]),
            Values::Int32(values) => Field::convert_int32(&self.column, values[place]),
            Values::Int64(values) => Field::convert_int64(&self.column, values[place]),
            Values::Int96(values) => Field::convert_int96(&self.column, values[place]),
            Values::Float(values) => Field::Float(values[place]),
            Values::Double(values) => Field::Double(values[place]),
            Values::Bytes(values) => Field::convert_byte_array(&self.column, values[place].clone())?,
            Values::Fixed(values) => Field::convert_byte_array(&self.column, values[place].clone().into())?,
        })
    }

    /// A class is spelt by its name. Hugging Face's code for no class is -1.
    fn push_spelt(&self, field: Field, row: &mut Row) -> Result<()> {
        let whole = match field {
            Field::Byte(value) => Some(value.into()),
            Field::Short(value) => Some(value.into()),
            Field::Int(value) => Some(value.into()),
            Field::Long(value) => Some(value),
            _ => None,
        };
        match whole.filter(|_| !self.classes.is_empty()).map(usize::try_from) {
            Some(Ok(code)) => row.text.push_str(self.classes.get(code).ok_or_else(|| {
                ParquetError::General(format!("row {} has the class {code}, which has no name", row.place))
            })?),
            Some(Err(_)) => {}
            None => spell(&field, &mut row.text),
        }
        row.end_typed(whole.map(|value| value as f64));
        Ok(())
    }
}

impl Levels {
    fn read<T: DataType>(&mut self, reader: &mut ColumnReaderImpl<T>, rows: usize) -> Result<Vec<T::T>> {
        let mut values = Vec::new();
        *self = Self::default();
        match reader.read_records(rows, Some(&mut self.defined), Some(&mut self.repeated), &mut values)? {
            (read, ..) if read == rows => Ok(values),
            _ => Err(ParquetError::EOF("a column ends early".into())),
        }
    }
}

fn holds_numbers(column: &ColumnDescPtr) -> bool {
    use ConvertedType::{INT_8, INT_16, INT_32, INT_64, NONE, UINT_8, UINT_16, UINT_32, UINT_64};
    match column.physical_type() {
        Physical::FLOAT | Physical::DOUBLE => true,
        Physical::INT32 | Physical::INT64 => matches!(
            column.converted_type(),
            NONE | INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64
        ),
        _ => column.logical_type_ref() == Some(&LogicalType::Float16),
    }
}

fn as_spelt(value: f32) -> f64 {
    ryu::Buffer::new().format(value).parse().unwrap_or(value.into())
}
