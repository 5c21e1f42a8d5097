//! Recognises a file's format, by its content before its name.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::lines::{Lines, peek, unreadable};
use super::split::WHOLE_LINE;
use super::{Table, TableOptions, delimited, documents, json};
use crate::DataError;
use crate::inflation::inflated;

const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const PARQUET: [&str; 2] = ["parquet", "pq"];
const DELIMITED: [&str; 8] = ["csv", "tsv", "tab", "psv", "txt", "data", "dat", "test"];
const PARQUET_MAGIC: &[u8] = b"PAR1\x15";

/// How files that are mistaken for tables start, with what to tell the user.
const OTHER_FORMATS: [(&[u8], &str); 10] = [
    (b"PK\x03\x04", "it is an Excel workbook or a zip archive; save the sheet as CSV, or unpack the archive"),
    (b"\xd0\xcf\x11\xe0", "it is an Excel workbook; save the sheet as CSV"),
    (b"\x93NUMPY", "it is a NumPy array, not a table; set `data.kind = \"array\"`"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"),
    (b"BZh91AY", "it is compressed with bzip2; unpack it, or use gzip"),
    (b"ARROW1", "it is an Arrow (Feather) file; save it as Parquet or CSV"),
    (b"%PDF-", "it is a PDF, not a table; export the table as CSV"),
    (b"<!DOCTYPE html", "it is a web page, not a table; download the raw file"),
    (b"version https://git-lfs", "it is a Git LFS pointer, not the data; run `git lfs pull`"),
];

/// Whether the extension, before any `.gz`, is that of a table.
pub fn is_table(path: &Path) -> bool {
    let extension = extension(path);
    JSON.iter().chain(&PARQUET).chain(&DELIMITED).any(|known| *known == extension)
}

/// In lower case, and before any `.gz`.
pub(crate) fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").or(name.strip_suffix(".gzip")).unwrap_or(&name);
    name.rsplit_once('.').map(|(_, extension)| extension.to_owned()).unwrap_or_default()
}

/// The first bytes of a file, and a reader of all of it; both inflated.
pub(super) fn contents(path: &Path) -> Result<(Vec<u8>, Box<dyn Read>), DataError> {
    if path.is_dir() {
        return Err(DataError::file(path, "it is a folder, not a table; name a file in it"));
    }
    let source = File::open(path).and_then(|file| inflated(BufReader::new(file)));
    source.and_then(peek).map_err(|error| unreadable(path, &error))
}

pub(super) fn open(path: &Path, options: &TableOptions, expected: &[String]) -> Result<Table, DataError> {
    let (start, source) = contents(path)?;
    let starts_with =
        |magic: &[u8]| start.get(..magic.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(magic));
    if let Some((_, problem)) = OTHER_FORMATS.iter().find(|(magic, _)| starts_with(magic)) {
        return Err(DataError::file(path, *problem));
    }
    let extension = extension(path);
    if start.starts_with(PARQUET_MAGIC) || (PARQUET.contains(&extension.as_str()) && !start.is_empty()) {
        return parquet(path, source);
    }
    let mut lines = Lines::new(path, source, options.encoding.as_deref())?;
    let first = lines.ahead(0)?.iter().map(|line| line.trim()).find(|line| !line.is_empty());
    let (is_blank, is_json) = (first.is_none(), first.is_some_and(json::starts_json));
    if is_blank && lines.is_exhausted() {
        Err(DataError::file(path, "the file is empty"))
    } else if JSON.contains(&extension.as_str()) || (is_json && options.separator.is_none()) {
        json::open(path, lines, options, expected)
    } else if options.separator == Some(WHOLE_LINE) {
        documents::open(path, lines, options, expected)
    } else {
        delimited::open(path, lines, options, expected)
    }
}

#[cfg(feature = "parquet")]
use super::columnar::open as parquet;

#[cfg(not(feature = "parquet"))]
fn parquet(path: &Path, _: Box<dyn Read>) -> Result<Table, DataError> {
    let fix = "save it as CSV, or build with the `parquet` feature";
    Err(DataError::file(path, format!("it is a Parquet file, which this build cannot read; {fix}")))
}
