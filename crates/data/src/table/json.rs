//! JSON objects as rows: one on each line, or all in one array.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::kinds::{Kind, MISFIT, Seen, Spread, part_of};
use super::lines::{Lines, MAX_TEXT_BYTES};
use super::options::TableOptions;
use super::row::Row;
use super::{Rows, Table, format};
use crate::error::DataError;
use crate::{inflation, limits};

/// A pipe cannot be read twice, so its columns are the keys in this much of it.
const PIPED_BYTES: usize = 8 << 20;
const SHAPE: &str = "the file must hold one JSON object on each line, or one array of objects";

type Object = Map<String, Value>;

/// Whether the first line of a file is JSON, and not a row that happens to start with a bracket.
pub(super) fn starts_json(line: &str) -> bool {
    let opens_array = |rest: &str| rest.is_empty() || rest.trim_start().starts_with('{');
    line.strip_prefix('[').is_some_and(opens_array) || (line.starts_with('{') && object(line, 1).is_ok())
}

pub(super) fn open(
    path: &Path,
    mut lines: Lines,
    options: &TableOptions,
    expected: &[String],
) -> Result<Table, DataError> {
    let mut keys = Keys::default();
    let fail = |problem| DataError::file(path, problem);
    let first = lines.ahead(0)?.iter().map(|line| line.trim()).find(|line| !line.is_empty());
    let objects = if first.is_some_and(|line| line.starts_with('[')) {
        let mut array = Array::read(lines)?;
        while let Some((object, _)) = array.next().map_err(fail)? {
            keys.add(&object).map_err(fail)?;
        }
        keys.bytes = array.text.len();
        Objects::Array(Array { offset: 0, line: 1, ..array })
    } else {
        let mut add = |line: &str, number: u64| {
            keys.bytes += line.len();
            if line.trim().is_empty() { Ok(()) } else { keys.add(&object(line, number)?) }
        };
        if path.is_file() {
            let (mut all, mut line) = (Lines::new(path, format::contents(path)?.1, options)?, String::new());
            while all.next(&mut line)? {
                add(&line, all.number()).map_err(fail)?;
            }
        } else {
            let mut start = lines.ahead(PIPED_BYTES)?.iter().zip(1..);
            start.try_for_each(|(line, number)| add(line, number)).map_err(fail)?;
        }
        let is_nested = |seen: &Seen| matches!(seen, Seen::Numbers(_) | Seen::Values(Kind::Nested));
        let lists_parts = || expected.iter().any(|name| part_of(name).is_some());
        if keys.objects == 1 && keys.seen.iter().all(is_nested) && !lists_parts() {
            return Err(fail(format!("it is one object with no plain values; {SHAPE}")));
        }
        Objects::Lines(lines, String::new())
    };
    if keys.names.is_empty() {
        return Err(fail(format!("it has no keys; {SHAPE}")));
    }
    let mut spread = Spread::new(expected);
    keys.names
        .iter()
        .zip(&keys.seen)
        .try_for_each(|(name, &seen)| spread.add(name.trim(), seen))
        .map_err(fail)?;
    let width = spread.names.len();
    inflation::check(keys.bytes as u64, (keys.objects as u64).saturating_mul(width as u64)).map_err(|_| {
        fail(format!("its {} rows would make a nearly empty table of {width} columns, past the limit of 500 cells for each byte; each key must name a column", keys.objects))
    })?;
    let places = keys.columns.into_iter().map(|(key, own)| (key, spread.places[own])).collect();
    Table::typed(path, spread, "line", Json { path: path.to_owned(), objects, places, width })
}

/// The keys, in the order in which they first appear.
#[derive(Default)]
struct Keys {
    names: Vec<String>,
    seen: Vec<Seen>,
    columns: HashMap<String, usize>,
    objects: usize,
    bytes: usize,
}

impl Keys {
    fn add(&mut self, object: &Object) -> Result<(), String> {
        self.objects += 1;
        for (key, value) in object {
            if !self.columns.contains_key(key) {
                limits::check_columns(self.names.len() + 1)?;
                self.columns.insert(key.to_owned(), self.names.len());
                self.names.push(key.to_owned());
                self.seen.push(Seen::Nothing);
            }
            self.seen[self.columns[key]].add(match value {
                Value::Null => Seen::Nothing,
                Value::String(_) => Seen::Values(Kind::Text),
                Value::Array(list) if list.iter().all(|item| item.is_number() || item.is_null()) => {
                    Seen::Numbers(list.len())
                }
                Value::Array(_) | Value::Object(_) => Seen::Values(Kind::Nested),
                _ => Seen::Values(Kind::Untyped),
            });
        }
        Ok(())
    }
}

/// Parses an object that starts on line `first`. The parser refuses nesting deeper than 128.
fn object(text: &str, first: u64) -> Result<Object, String> {
    match serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_nan(text))) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(format!("line {first} is not a JSON object; {SHAPE}")),
        Err(error) => Err(invalid(&error, first)),
    }
}

fn invalid(error: &serde_json::Error, first: u64) -> String {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    format!("line {} is not valid JSON ({cause}); {SHAPE}", first + error.line().saturating_sub(1) as u64)
}

/// Python writes a bare `NaN` and `Infinity`, which are not JSON. They become what a CSV file has.
fn without_nan(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut in_string = false;
    for piece in text.split_inclusive('"') {
        if in_string {
            result.push_str(piece);
            in_string = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count() % 2 == 1;
        } else {
            result.push_str(
                &piece.replace("NaN", "null").replace("-Infinity", "\"-inf\"").replace("Infinity", "\"inf\""),
            );
            in_string = true;
        }
    }
    result
}

/// The text of one array, and how far it has been read.
struct Array {
    text: String,
    offset: usize,
    line: u64,
}

impl Array {
    fn read(mut lines: Lines) -> Result<Self, DataError> {
        let (mut text, mut line) = (String::new(), String::new());
        while lines.next(&mut line)? {
            text.extend([line.as_str(), "\n"]);
            if text.len() > MAX_TEXT_BYTES {
                let limit = MAX_TEXT_BYTES >> 20;
                return Err(
                    lines.error(format!("it is a JSON array of over {limit} MiB; save it as JSON lines"))
                );
            }
        }
        let text = without_nan(&text);
        serde_json::from_str::<IgnoredAny>(&text).map_err(|error| lines.error(invalid(&error, 1)))?;
        Ok(Self { text, offset: 0, line: 1 })
    }

    fn next(&mut self) -> Result<Option<(Object, u64)>, String> {
        // The text is valid, so `[`, `,` or `]` comes next.
        let rest = self.text[self.offset..].trim_start().get(1..).unwrap_or_default().trim_start();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if rest.starts_with(']') || values.next().is_none() {
            return Ok(None);
        }
        let start = self.text.len() - rest.len();
        let end = start + values.byte_offset();
        let first = self.line + self.text[self.offset..start].matches('\n').count() as u64;
        self.line = first + self.text[start..end].matches('\n').count() as u64;
        self.offset = end;
        object(&self.text[start..end], first).map(|object| Some((object, first)))
    }
}

enum Objects {
    Lines(Lines, String),
    Array(Array),
}

impl Objects {
    /// The next object, and the line on which it starts.
    fn next(&mut self, path: &Path) -> Result<Option<(Object, u64)>, DataError> {
        let next = match self {
            Self::Array(array) => array.next(),
            Self::Lines(lines, line) => loop {
                if !lines.next(line)? {
                    return Ok(None);
                }
                if !line.trim().is_empty() {
                    break object(line, lines.number()).map(|object| Some((object, lines.number())));
                }
            },
        };
        next.map_err(|problem| DataError::file(path, problem))
    }
}

struct Json {
    path: std::path::PathBuf,
    objects: Objects,
    /// Of each key: its first column, and their number if it is a list.
    places: HashMap<String, (usize, Option<usize>)>,
    width: usize,
}

impl Rows for Json {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        let Some((object, place)) = self.objects.next(&self.path)? else { return Ok(false) };
        row.clear();
        row.place = place;
        row.spans.resize(self.width, 0..0);
        row.numbers.resize(self.width, None);
        let mut set = |column: usize, value: &Value| {
            let start = row.text.len();
            match value {
                Value::Null => {}
                Value::String(text) => row.text.push_str(text),
                other => _ = write!(row.text, "{other}"),
            }
            row.spans[column] = start..row.text.len();
            row.numbers[column] = value.as_f64();
        };
        for (key, value) in &object {
            let Some(&(column, count)) = self.places.get(key) else { continue };
            match (value, count) {
                (Value::Null, _) | (_, None) => set(column, value),
                (Value::Array(list), Some(count)) if list.len() == count => {
                    (column..).zip(list).for_each(|(column, item)| set(column, item))
                }
                (_, Some(count)) => (column..column + count).for_each(|column| set(column, &MISFIT.into())),
            }
        }
        Ok(true)
    }
}
