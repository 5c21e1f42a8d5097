//! Recognises a file's format, by its content before its name.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::lines::{Lines, peek, unreadable};
use super::options::TableOptions;
use super::split::WHOLE_LINE;
use super::{Table, delimited, documents, foreign, json};
use crate::error::DataError;
use crate::inflation::inflated;

const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const PARQUET: [&str; 2] = ["parquet", "pq"];
const DELIMITED: [&str; 8] = ["csv", "tsv", "tab", "psv", "txt", "data", "dat", "test"];
const PARQUET_MAGIC: &[u8] = b"PAR1\x15";
const WORKBOOKS: [&str; 3] = ["xlsx", "xlsm", "xls"];
const OLD_WORKBOOK_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";
/// How far below its comments a text file may show its format.
const COMMENT_BYTES: usize = 32 << 10;

/// Whether the extension, before any `.gz`, is that of a table.
pub fn is_table(path: &Path) -> bool {
    let extension = extension(path);
    JSON.iter().chain(&PARQUET).chain(&DELIMITED).chain(&WORKBOOKS).any(|known| *known == extension)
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
    let extension = extension(path);
    let has_part = |name: &[u8]| start.windows(name.len()).any(|bytes| bytes == name);
    let is_workbook = start.starts_with(b"PK\x03\x04")
        && (WORKBOOKS.contains(&extension.as_str()) || has_part(b"xl/workbook.xml"));
    if is_workbook || start.starts_with(OLD_WORKBOOK_MAGIC) {
        return workbook(path, source, options, expected);
    }
    if let Some(problem) = foreign::by_start(&extension, &start) {
        return Err(DataError::file(path, problem));
    }
    let typed = |table: Table| Table {
        skips_empty_rows: !options.keeps_empty_rows && table.columns.len() > 1,
        ..table
    };
    if start.starts_with(PARQUET_MAGIC) || (PARQUET.contains(&extension.as_str()) && !start.is_empty()) {
        return parquet(path, source, expected).map(typed);
    }
    let mut lines = Lines::new(path, source, options)?;
    let first = lines.ahead(0)?.iter().map(|line| line.trim()).find(|line| !line.is_empty());
    let (is_blank, is_json) = (first.is_none(), first.is_some_and(json::starts_json));
    let uncommented = lines
        .ahead(COMMENT_BYTES)?
        .iter()
        .map(|line| line.trim())
        .find(|line| !line.is_empty() && !line.starts_with('%'));
    if let Some(problem) = uncommented.and_then(foreign::by_line).filter(|_| options.separator.is_none()) {
        Err(DataError::file(path, problem))
    } else if is_blank && uncommented.is_none() && lines.is_exhausted() {
        Err(DataError::file(path, "the file is empty"))
    } else if JSON.contains(&extension.as_str()) || (is_json && options.separator.is_none()) {
        json::open(path, lines, options, expected).map(typed)
    } else if options.separator == Some(WHOLE_LINE) {
        documents::open(path, lines, options, expected)
    } else {
        delimited::open(path, lines, options, expected)
    }
}

#[cfg(feature = "parquet")]
use super::columnar::open as parquet;
#[cfg(feature = "excel")]
use super::workbook::open as workbook;

#[cfg(not(feature = "parquet"))]
fn parquet(path: &Path, _: Box<dyn Read>, _: &[String]) -> Result<Table, DataError> {
    Err(not_built(path, "a Parquet file", "parquet"))
}

#[cfg(not(feature = "excel"))]
fn workbook(path: &Path, _: Box<dyn Read>, _: &TableOptions, _: &[String]) -> Result<Table, DataError> {
    Err(not_built(path, "an Excel workbook", "excel"))
}

#[cfg(not(all(feature = "parquet", feature = "excel")))]
fn not_built(path: &Path, format: &str, feature: &str) -> DataError {
    let fix = format!("save it as CSV, or build with the `{feature}` feature");
    DataError::file(path, format!("it is {format}, which this build cannot read; {fix}"))
}
