//! Rows of cells from any tabular file, streamed: delimited text, JSON lines, Parquet or Excel, gzipped or not.
//!
//! `format` picks a reader, which fills one `Row` after another. A cell is text, and its column's [`Kind`] is what
//! the file says of its type.

#[cfg(feature = "parquet")]
mod columnar;
mod delimited;
mod dialect;
mod documents;
mod foreign;
mod format;
#[cfg(any(feature = "parquet", feature = "excel"))]
mod guard;
mod header;
mod held;
mod json;
mod kinds;
mod lines;
mod marks;
mod number;
mod options;
mod row;
pub(crate) mod shards;
mod sheet;
mod split;
pub(crate) mod time;
#[cfg(feature = "excel")]
mod workbook;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) use self::format::extension;
pub use self::format::is_table;
pub use self::kinds::Kind;
pub(crate) use self::lines::{encoding_named, guessed_encoding};
use self::marks::Marks;
pub use self::number::{Cell, is_missing};
use self::options::Markers;
pub use self::options::TableOptions;
use self::row::Row;
pub use self::shards::shards;
pub(crate) use self::sheet::{Layout, Sheet};
use crate::error::DataError;
use crate::pictures::Picture;
use crate::wording::{listed, shown};

/// The reader of one format.
trait Rows {
    /// Fills `row` with the next row; false at the end.
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError>;
}

/// An open table, positioned before its first row.
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    has_header: bool,
    /// What `Row::place` counts: "line" or "row".
    unit: &'static str,
    kinds: Vec<Kind>,
    marks: Marks,
    markers: Option<Markers>,
    /// For a format whose reader gives empty rows too.
    skips_empty_rows: bool,
    rows: Box<dyn Rows>,
    row: Row,
    later: Later,
}

/// The shards that are still to be read, the last first, and how.
#[derive(Default)]
struct Later {
    paths: Vec<PathBuf>,
    options: TableOptions,
    expected: Vec<String>,
}

impl Table {
    /// Opens a file, or the [`shards`] that `path` matches. `expected`: column names that the caller looks for; a
    /// line that holds them is the header.
    pub fn open(path: &Path, options: &TableOptions, expected: &[String]) -> Result<Self, DataError> {
        let mut paths = shards(path);
        paths.reverse();
        let first = paths.pop().unwrap_or_else(|| path.to_owned());
        let table = format::open(&first, options, expected)?
            .with_distinct_names(", or set `data.header = false` if the file has no header")?;
        let later = Later { paths, options: options.clone(), expected: expected.to_vec() };
        Ok(Self { markers: options.missing.as_deref().map(Markers::new), later, ..table })
    }

    /// False if there is none.
    fn next_shard(&mut self) -> Result<bool, DataError> {
        let Some(path) = self.later.paths.pop() else { return Ok(false) };
        let next = format::open(&path, &self.later.options, &self.later.expected)?;
        if next.columns != self.columns {
            let problem = format!(
                "its columns are not those of {}; give every shard the same, in the same order",
                self.path.display()
            );
            return Err(DataError::file(&path, problem));
        }
        (self.path, self.marks, self.rows) = (next.path, next.marks, next.rows);
        Ok(true)
    }

    fn with_distinct_names(self, other_fix: &str) -> Result<Self, DataError> {
        let mut seen = HashMap::new();
        for (index, name) in self.columns.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if let Some(first) = seen.insert(name, index) {
                let (first, second, name) = (first + 1, index + 1, shown(name));
                let problem =
                    format!("columns {first} and {second} are both named `{name}`; rename one{other_fix}");
                return Err(self.error(None, problem));
            }
        }
        Ok(self)
    }

    /// A table whose format names its columns and spells numbers in one way.
    fn new(path: &Path, columns: Vec<String>, unit: &'static str, rows: impl Rows + 'static) -> Self {
        Self {
            path: path.to_owned(),
            columns,
            has_header: true,
            unit,
            kinds: Vec::new(),
            marks: Marks::default(),
            markers: None,
            skips_empty_rows: false,
            rows: Box::new(rows),
            row: Row::default(),
            later: Later::default(),
        }
    }

    /// What the file says of a column's type.
    pub fn kind(&self, column: usize) -> Kind {
        self.kinds.get(column).copied().unwrap_or_default()
    }

    /// The trimmed names: with no header `options.names`, else `column1` onwards. An unnamed column is "".
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether the file itself names its columns.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// The column of exactly this name, else the only one that differs in case or surrounding space.
    /// `key` is the config key or flag that gave the name.
    pub fn find(&self, name: &str, key: &str) -> Result<usize, DataError> {
        if let Some(index) = self.columns.iter().position(|column| column == name) {
            return Ok(index);
        }
        let wanted = folded(name);
        let mut alike = self.columns.iter().enumerate().filter(|(_, column)| folded(column) == wanted);
        let problem = match (alike.next(), alike.next()) {
            (Some((index, _)), None) => return Ok(index),
            (Some((_, first)), Some((_, second))) => {
                format!("`{name}` ({key}) could be the column `{first}` or `{second}`; spell it exactly")
            }
            _ => format!("there is no column `{}` ({key}){}", shown(name), self.alternatives(&wanted)),
        };
        Err(DataError::file(&self.path, problem))
    }

    /// As [`Self::find`], or else all the columns that the list `name` was spread over.
    pub fn find_each(&self, name: &str, key: &str) -> Result<Vec<usize>, DataError> {
        self.find(name, key).map(|column| vec![column]).or_else(|error| {
            let start = format!("{}[", folded(name));
            let parts =
                (0..self.columns.len()).filter(|&column| folded(&self.columns[column]).starts_with(&start));
            Some(Vec::from_iter(parts)).filter(|parts| !parts.is_empty()).ok_or(error)
        })
    }

    fn alternatives(&self, wanted: &str) -> String {
        let mut text = match crate::spelling::closest(wanted, &self.columns) {
            Some(column) => format!("; did you mean `{}`?", shown(column)),
            None => ".".to_owned(),
        };
        text += &format!(" The columns are {}", listed(&self.columns));
        if !self.has_header {
            text += ". The file was read as having no header: name its columns with `data.names`, or set \
                     `data.header = true`";
        }
        text
    }

    /// Moves to the next row; false at the end.
    pub fn advance(&mut self) -> Result<bool, DataError> {
        loop {
            match self.rows.next(&mut self.row)? {
                true if self.skips_empty_rows && self.row.cells().all(str::is_empty) => {}
                true => break,
                false if self.next_shard()? => {}
                false => {
                    self.row.clear();
                    return Ok(false);
                }
            }
        }
        let Some(column) = self.marks.first_ambiguous(&self.row) else { return Ok(true) };
        Err(self.error(
            Some(column),
            format_args!(
                "`{}` is ambiguous, as its mark could set off decimals or thousands; set `data.decimal` to \
                 \".\" or \",\", whichever comes before decimals in this file",
                self.cell(column)
            ),
        ))
    }

    /// A cell of the current row, trimmed; "" if it is null or absent.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.row.cell(column)
    }

    /// A cell of the current row as a number, by the file's decimal mark.
    #[inline(always)]
    pub fn number(&self, column: usize) -> Cell {
        let cell = match self.row.numbers.get(column) {
            Some(&Some(value)) => Cell::Number(value),
            _ => number::read(self.cell(column), self.marks.of(column)),
        };
        match (&self.markers, cell) {
            (None, Cell::Number(_)) => cell,
            _ => self.marked(column, cell),
        }
    }

    #[inline(never)]
    fn marked(&self, column: usize, cell: Cell) -> Cell {
        match (&self.markers, cell) {
            (Some(markers), _) => markers.apply(self.cell(column), cell),
            (None, Cell::Missing) if self.is_value(column) => Cell::Text,
            _ => cell,
        }
    }

    /// Whether a word that usually marks a missing value is a value here.
    fn is_value(&self, column: usize) -> bool {
        match self.kind(column) {
            Kind::Text | Kind::Category => !self.cell(column).is_empty(),
            Kind::Codes => self.cell(column) == "NA",
            _ => false,
        }
    }

    /// As [`Self::number`], for a column that is known to hold amounts, where such a word is never a value.
    #[inline]
    pub(crate) fn amount(&self, column: usize) -> Cell {
        match self.number(column) {
            Cell::Text if self.markers.is_none() && is_missing(self.cell(column)) => Cell::Missing,
            cell => cell,
        }
    }

    /// A cell as a category or a label: "" if it is missing, and a number with a decimal point whatever the file's mark.
    pub(crate) fn spelling(&self, column: usize) -> Cow<'_, str> {
        let text = self.cell(column);
        match self.number(column) {
            Cell::Missing => "".into(),
            Cell::Number(value) if text.parse() != Ok(value) => value.to_string().into(),
            _ => text.into(),
        }
    }

    /// A cell as a date or a time.
    pub(crate) fn time(&self, column: usize) -> time::Readings {
        match self.kind(column) {
            Kind::Nanoseconds => [self.cell(column).parse::<f64>().ok().map(|count| count / 1e9); 2],
            _ => time::read(self.cell(column)),
        }
    }

    /// The image that a cell holds, if it holds one and not merely its path.
    pub(crate) fn picture(&self, column: usize) -> Option<Picture> {
        let (_, bytes) = self.row.pictures.iter().find(|(own, _)| *own == column)?;
        Some(Picture::held(self.path.join(self.cell(column).trim_start_matches('/')), bytes.clone()))
    }

    /// An error that names the file, the current line (the row, in Parquet) and the column.
    pub fn error(&self, column: Option<usize>, problem: impl Display) -> DataError {
        let line = (self.row.place > 0).then(|| format!("{} {}", self.unit, self.row.place));
        let column = column.map(|index| match self.columns.get(index) {
            Some(name) if !name.is_empty() => format!("column `{}`", shown(name)),
            _ => format!("column {}", index + 1),
        });
        let place = line.into_iter().chain(column).collect::<Vec<_>>().join(", ");
        let colon = if place.is_empty() { "" } else { ": " };
        DataError::file(&self.path, format!("{place}{colon}{problem}"))
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Table");
        fields.field("path", &self.path).field("columns", &self.columns).finish_non_exhaustive()
    }
}

/// A name as it is compared when no column matches exactly.
fn folded(name: &str) -> String {
    crate::spelling::folded(name.trim())
}

/// Whether a column is a data frame's index: with no name, or with the one that pandas then gives it.
pub(crate) fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ")
}
