use std::sync::Arc;

use causalrep_data::table::TableOptions;
use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use crate::{assert_refused, gzipped, open, read, read_with};

fn write<T: DataType>(
    group: &mut SerializedRowGroupWriter<&mut Vec<u8>>,
    values: &[T::T],
    present: Option<&[i16]>,
) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, present, None).unwrap();
    column.close().unwrap();
}

/// Two row groups of two rows.
fn file() -> Vec<u8> {
    let schema =
        "message m { optional double x; required binary t (UTF8); required int64 __index_level_0__; }";
    let mut bytes = Vec::new();
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
    for first in [0, 2] {
        let mut group = writer.next_row_group().unwrap();
        write::<DoubleType>(&mut group, &[-1.234], Some(&[1, 0]));
        write::<ByteArrayType>(&mut group, &["é".into(), "b".into()], None);
        write::<Int64Type>(&mut group, &[first, first + 1], None);
        group.close().unwrap();
    }
    writer.close().unwrap();
    bytes
}

#[test]
fn parquet_is_read_across_row_groups_gzipped_or_not() {
    let cells = "x|t| / -1.234|é|0 / |b|1 / -1.234|é|2 / |b|3";
    assert_eq!(read(file()), cells);
    assert_eq!(read(gzipped(&file())), cells);
    let (mut table, _dir) = open("t.parquet", &file(), &TableOptions::default(), &[]).unwrap();
    table.advance().unwrap();
    assert!(table.error(Some(0), "odd").to_string().ends_with("row 1, column `x`: odd"));
}

#[test]
fn damage_anywhere_never_causes_a_panic() {
    let whole = file();
    let read = |bytes: &[u8]| read_with("t.parquet", bytes, &TableOptions::default(), &[]);
    assert_refused(&read(&whole[..whole.len() / 2]), "cannot be read as Parquet");
    for index in 0..whole.len() {
        for mask in [0x01, 0xff] {
            let mut damaged = whole.clone();
            damaged[index] ^= mask;
            read(&damaged);
        }
    }
}

#[test]
fn a_file_that_inflates_enormously_is_refused() {
    let schema = Arc::new(parse_message_type("message m { required binary t (UTF8); }").unwrap());
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    let (mut bytes, properties) = (Vec::new(), properties.set_dictionary_enabled(false).build());
    let mut writer = SerializedFileWriter::new(&mut bytes, schema, properties.into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    write::<ByteArrayType>(&mut group, &[vec![b'a'; 130 << 20].into()], None);
    group.close().unwrap();
    writer.close().unwrap();
    assert_refused(&read_with("t.parquet", &bytes, &TableOptions::default(), &[]), "past the limit");
}
