//! Rows of text cells from any tabular file, streamed: delimited text, JSON lines or Parquet, gzipped or not.

#[cfg(feature = "parquet")]
mod columnar;
mod delimited;
mod dialect;
mod documents;
mod format;
mod header;
mod held;
mod json;
mod lines;
mod marks;
mod number;
mod row;
mod split;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::format::extension;
pub use self::format::is_table;
use self::marks::Marks;
pub use self::number::{Cell, is_missing};
use self::row::Row;
use crate::DataError;

/// How many characters of a cell or a name a message shows.
const SHOWN_CHARACTERS: usize = 60;

/// What the user says about a delimited file; `None` means that it is detected.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TableOptions {
    /// `data.separator`. A space stands for any run of spaces, and a newline makes each line one cell.
    pub separator: Option<char>,
    /// `data.header`: whether a line names the columns.
    pub header: Option<bool>,
    /// `data.names`: the names of the columns. A detected header that holds some of them is used instead.
    pub names: Option<Vec<String>>,
    /// `data.encoding`: a label such as `utf-8` or `shift_jis`. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// `data.decimal`: a point or a comma.
    pub decimal: Option<char>,
}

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
    marks: Marks,
    rows: Box<dyn Rows>,
    row: Row,
}

impl Table {
    /// Opens a file. `expected`: column names that the caller looks for; a line that holds them is the header.
    pub fn open(path: &Path, options: &TableOptions, expected: &[String]) -> Result<Self, DataError> {
        format::open(path, options, expected)?
            .with_distinct_names(", or set `data.header = false` if the file has no header")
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
        let (marks, rows, row) = (Marks::default(), Box::new(rows), Row::default());
        Self { path: path.to_owned(), columns, has_header: true, unit, marks, rows, row }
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

    fn alternatives(&self, wanted: &str) -> String {
        let mut text = match crate::spelling::closest(wanted, &self.columns) {
            Some(column) => format!("; did you mean `{}`?", shown(column)),
            None => ".".to_owned(),
        };
        text += &format!(" The columns are {}", crate::spelling::listed(&self.columns));
        if !self.has_header {
            text += ". The file was read as having no header: name its columns with `data.names`, or set \
                     `data.header = true`";
        }
        text
    }

    /// Moves to the next row; false at the end.
    pub fn advance(&mut self) -> Result<bool, DataError> {
        if !self.rows.next(&mut self.row)? {
            self.row.clear();
            return Ok(false);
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
    #[inline]
    pub fn number(&self, column: usize) -> Cell {
        match self.row.numbers.get(column) {
            Some(&Some(value)) => Cell::Number(value),
            _ => number::read(self.cell(column), self.marks.of(column)),
        }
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

/// The user's text, cut short and on one line, for a message.
pub(crate) fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    if characters.next().is_some() { start + "..." } else { start }
}
