//! Rows of cells from any tabular file, streamed: delimited text, JSON lines, Parquet or Excel, gzipped or not.
//!
//! `format` picks a reader, which fills one `Row` after another. A column's [`Kind`] is what the file declares of its
//! type, and `cells` reads a cell as a number, a time or a category.

mod cells;
#[cfg(feature = "parquet")]
mod columnar;
mod delimited;
mod dialect;
mod documents;
pub(crate) mod durations;
mod foreign;
mod format;
mod grid;
#[cfg(any(feature = "parquet", feature = "excel"))]
mod guard;
mod header;
mod held;
mod json;
mod kinds;
mod lines;
mod markers;
mod marks;
mod number;
mod options;
mod places;
mod row;
mod schema;
pub(crate) mod shards;
mod sheet;
mod split;
pub(crate) mod time;
pub(crate) mod units;
#[cfg(feature = "excel")]
mod workbook;

use std::cell::OnceCell;
use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) use self::cells::Content;
pub(crate) use self::format::extension;
pub use self::format::is_table;
pub use self::kinds::Kind;
use self::kinds::Spread;
pub(crate) use self::kinds::{MISFIT, part_of};
use self::markers::Markers;
use self::marks::Marks;
use self::number::Mark;
pub use self::number::{Cell, is_missing};
pub use self::options::TableOptions;
use self::places::Places;
pub(crate) use self::places::{is_unnamed, unnamed};
use self::row::Row;
pub use self::schema::{ColumnSchema, ColumnType};
pub use self::shards::shards;
pub(crate) use self::sheet::{Layout, Sheet};
use crate::error::DataError;
use crate::wording::{listed, shown};

/// How much of a file shows its dialect, header and decimal marks.
const SAMPLE_BYTES: usize = 1 << 20;

/// The reader of one format.
trait Rows {
    /// Fills `row` with the next row; false at the end.
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError>;
}

/// An open table, positioned before its first row.
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    places: OnceCell<Places>,
    has_header: bool,
    /// What `Row::place` counts: "line" or "row".
    unit: &'static str,
    kinds: Vec<Kind>,
    /// The names of the classes of each column that stores their codes.
    classes: HashMap<usize, Vec<String>>,
    /// The sheet that was chosen, if a workbook has several.
    sheet: Option<String>,
    /// The number of rows, if the file states it.
    stated_rows: Option<usize>,
    marks: Marks,
    /// `data.missing`, which takes the place of the usual words.
    markers: Option<Markers>,
    own_markers: HashMap<usize, Markers>,
    /// Whether any of those is a number, so that numbers need a closer look.
    marks_numbers: bool,
    /// For a format whose reader gives empty rows too.
    skips_empty_rows: bool,
    rows: Box<dyn Rows>,
    /// Rows that have been read, and not given yet.
    ahead: VecDeque<Row>,
    row: Row,
    later: Later,
}

/// The shards that are still to be read, the last first, and how.
#[derive(Default)]
struct Later {
    paths: Vec<PathBuf>,
    options: TableOptions,
    expected: Vec<String>,
    /// The decimal marks that a model expects.
    marks: Vec<(usize, Mark)>,
}

impl Table {
    /// Opens a file, or the [`shards`] that `path` matches. `expected`: column names that the caller looks for; a
    /// line that holds them is the header.
    pub fn open(path: &Path, options: &TableOptions, expected: &[String]) -> Result<Self, DataError> {
        let mut paths = shards(path);
        paths.reverse();
        let first = paths.pop().unwrap_or_else(|| path.to_owned());
        let table = format::open(&first, options, expected)?
            .with_options(options, ", or set `data.header = false` if the file has no header")?;
        let parts = table.columns.iter().filter(|name| !paths.is_empty() && part_of(name).is_some());
        let expected = expected.iter().chain(parts).cloned().collect();
        Ok(Self { later: Later { paths, options: options.clone(), expected, marks: Vec::new() }, ..table })
    }

    /// False if there is none.
    fn next_shard(&mut self) -> Result<bool, DataError> {
        let Some(path) = self.later.paths.pop() else { return Ok(false) };
        let Later { options, expected, marks, .. } = &self.later;
        let mut next = format::open(&path, options, expected)?.with_options(options, "")?;
        if next.columns != self.columns {
            let problem = format!(
                "its columns are not those of {}; give every shard the same, in the same order",
                self.path.display()
            );
            return Err(DataError::file(&path, problem));
        }
        marks.iter().for_each(|&(column, mark)| next.marks.expect(column, mark));
        (self.path, self.kinds, self.marks) = (next.path, next.kinds, next.marks);
        (self.rows, self.ahead) = (next.rows, next.ahead);
        Ok(true)
    }

    /// Checks the names, and takes up what `options` state of the cells.
    fn with_options(mut self, options: &TableOptions, other_fix: &str) -> Result<Self, DataError> {
        let mut seen = HashMap::new();
        for (index, name) in self.columns.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if let Some(first) = seen.insert(name, index) {
                let (first, second, name) = (first + 1, index + 1, shown(name));
                let problem =
                    format!("columns {first} and {second} are both named `{name}`; rename one{other_fix}");
                return Err(self.error(None, problem));
            }
        }
        self.markers = options.missing.as_ref().map(Markers::new);
        self.marks_numbers = self.markers.as_ref().is_some_and(Markers::has_numbers);
        let mark =
            |decimal: char| Mark::named(decimal).map_err(|problem| DataError::file(&self.path, problem));
        let mut stated = Vec::new();
        for (name, schema) in options.columns.iter() {
            let own = schema.decimal.map(mark).transpose()?;
            let columns = self.find_each(name, "data.columns").unwrap_or_default();
            stated.extend(columns.into_iter().map(|column| (column, schema, own)));
        }
        let of_all = options.decimal.map(mark).transpose()?;
        for (column, schema, own) in stated {
            self.add_markers(column, schema);
            own.into_iter().for_each(|mark| self.marks.state(column, mark));
        }
        if let Some(mark) = of_all {
            (0..self.columns.len()).for_each(|column| self.marks.state(column, mark));
        }
        Ok(self)
    }

    /// `data.missing` takes the place of the usual words, also where a column lists them.
    fn add_markers(&mut self, column: usize, schema: &ColumnSchema) {
        let Some(own) = &schema.missing else { return };
        let markers = Markers::new(own.iter().filter(|word| self.markers.is_none() || !is_missing(word)));
        self.marks_numbers |= markers.has_numbers();
        self.own_markers.insert(column, markers);
    }

    /// Reads `column` from here on as the training file's was read.
    pub(crate) fn follow(&mut self, column: usize, schema: &ColumnSchema) {
        self.add_markers(column, schema);
        if let Some(mark) = schema.decimal.and_then(|decimal| Mark::named(decimal).ok()) {
            self.marks.expect(column, mark);
            self.later.marks.push((column, mark));
        }
    }

    fn new(path: &Path, columns: Vec<String>, unit: &'static str, rows: impl Rows + 'static) -> Self {
        Self {
            path: path.to_owned(),
            columns,
            places: OnceCell::new(),
            has_header: true,
            unit,
            kinds: Vec::new(),
            classes: HashMap::new(),
            sheet: None,
            stated_rows: None,
            marks: Marks::default(),
            markers: None,
            own_markers: HashMap::new(),
            marks_numbers: false,
            skips_empty_rows: false,
            rows: Box::new(rows),
            ahead: VecDeque::new(),
            row: Row::default(),
            later: Later::default(),
        }
    }

    /// A table whose format names its columns and declares their types. Only its strings have a decimal mark.
    fn typed(
        path: &Path,
        spread: Spread,
        unit: &'static str,
        rows: impl Rows + 'static,
    ) -> Result<Self, DataError> {
        let mut table = Self { kinds: spread.kinds, ..Self::new(path, spread.names, unit, rows) };
        let (mut row, mut bytes) = (Row::default(), 0);
        if table.kinds.contains(&Kind::Text) {
            while bytes < SAMPLE_BYTES && table.rows.next(&mut row)? {
                bytes += row.bytes();
                table.ahead.push_back(row.clone());
            }
            let strings = table.kinds.iter().map(|&kind| kind == Kind::Text);
            table.marks = Marks::detect(table.ahead.make_contiguous(), strings, None);
        }
        Ok(table)
    }

    /// What the file says of a column's type.
    #[inline]
    pub fn kind(&self, column: usize) -> Kind {
        self.kinds.get(column).copied().unwrap_or_default()
    }

    /// The names of a column's classes by their codes, if the file stores those.
    pub(crate) fn classes(&self, column: usize) -> &[String] {
        self.classes.get(&column).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn sheet(&self) -> Option<&str> {
        self.sheet.as_deref()
    }

    pub(crate) fn stated_rows(&self) -> Option<usize> {
        self.stated_rows
    }

    /// The trimmed names: with no header `options.names`, else `column1` onwards. An unnamed column is "".
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether the file itself names its columns.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    fn places(&self) -> &Places {
        self.places.get_or_init(|| Places::new(&self.columns))
    }

    /// The column of exactly this name, else the only one that differs in case or surrounding space.
    /// `key` is the config key or flag that gave the name.
    pub fn find(&self, name: &str, key: &str) -> Result<usize, DataError> {
        let problem = match *self.places().get(name) {
            [column] => return Ok(column),
            [first, second, ..] => {
                let (first, second) = (&self.columns[first], &self.columns[second]);
                format!("`{name}` ({key}) could be the column `{first}` or `{second}`; spell it exactly")
            }
            [] => format!("there is no column `{}` ({key}){}", shown(name), self.alternatives(&folded(name))),
        };
        Err(DataError::file(&self.path, problem))
    }

    /// As [`Self::find`], or else all the columns that the list `name` was spread over.
    pub fn find_each(&self, name: &str, key: &str) -> Result<Vec<usize>, DataError> {
        match (self.places().get(name), self.places().parts(name)) {
            ([], parts @ [_, ..]) => Ok(parts.to_vec()),
            _ => self.find(name, key).map(|column| vec![column]),
        }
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
        self.check_row()?;
        loop {
            let was_read = self.ahead.pop_front().map(|row| self.row = row).is_some();
            match was_read || self.rows.next(&mut self.row)? {
                true if self.skips_empty_rows && self.row.is_blank() => {}
                true => break,
                false if self.next_shard()? => {}
                false => {
                    self.row.clear();
                    return Ok(false);
                }
            }
        }
        self.marks.watch(&self.row);
        Ok(true)
    }

    /// Refuses an ambiguous number that was read from the current row. One in a column that nobody reads stops nothing.
    /// Only a caller that stops before the end needs to ask.
    pub(crate) fn check_row(&self) -> Result<(), DataError> {
        let Some(column) = self.marks.take_guessed() else { return Ok(()) };
        let problem = format!(
            "`{}` is ambiguous, as its mark could set off decimals or thousands; set `data.decimal` to \
             \".\" or \",\", whichever comes before decimals in this file",
            self.cell(column)
        );
        Err(self.error(Some(column), problem))
    }

    /// Lets such numbers pass, for a caller that only looks for a column's role.
    pub(crate) fn excuse_row(&self) {
        self.marks.take_guessed();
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
