//! Tables are read as people save them, or refused with the place and the cause.

#![cfg(test)]

#[cfg(feature = "parquet")]
mod columnar;
mod delimited;
mod headers;
mod json;
mod numbers;
mod survey;

use std::io::Write;

use causalrep_data::DataError;
use causalrep_data::table::{Table, TableOptions};

/// Writes a file and opens it. The folder must outlive the table.
fn open(
    name: &str,
    bytes: &[u8],
    options: &TableOptions,
    expected: &[&str],
) -> Result<(Table, tempfile::TempDir), DataError> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let expected: Vec<_> = expected.iter().map(|name| name.to_string()).collect();
    Ok((Table::open(&path, options, &expected)?, dir))
}

/// The names and then the rows, as `a|b / 1|2`; or the error.
fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &TableOptions, expected: &[&str]) -> String {
    let read = || {
        let (mut table, _dir) = open(name, bytes.as_ref(), options, expected)?;
        let mut rows = vec![table.columns().join("|")];
        while table.advance()? {
            rows.push(
                (0..table.columns().len()).map(|column| table.text(column)).collect::<Vec<_>>().join("|"),
            );
        }
        Ok(rows.join(" / "))
    };
    read().unwrap_or_else(|error: DataError| format!("error: {error}"))
}

fn read(bytes: impl AsRef<[u8]>) -> String {
    read_with("table.csv", bytes, &TableOptions::default(), &[])
}

#[track_caller]
fn assert_refused(outcome: &str, cause: &str) {
    assert!(
        outcome.starts_with("error: ") && outcome.contains(cause),
        "expected {cause:?} in {outcome:.300}"
    );
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Enough copies of a line that what follows them lies past the sample used for detection.
fn past_the_sample(line: &str) -> String {
    line.repeat(60_000)
}
