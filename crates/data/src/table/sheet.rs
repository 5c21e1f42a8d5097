//! Finding a model's columns in a file, by name or, if training had no header, by position.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Table;
use super::number::{Cell, is_missing};
use super::options::TableOptions;
use crate::error::DataError;
use crate::rows::Held;
use crate::wording::listed;

/// The columns of a training file whose header did not name them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub columns: Vec<String>,
    /// The sets of columns that another file may lack, the likeliest first.
    pub omissions: Vec<Vec<String>>,
    /// Whether the user named the columns of a file with no header, so that a header must use those names.
    pub named: bool,
}

/// A table file and how to read it, so that it can be read more than once.
#[derive(Debug, Clone)]
pub(crate) struct Sheet {
    pub path: PathBuf,
    pub options: TableOptions,
    pub expected: Vec<String>,
    /// If set, `path` is only a name for these rows.
    pub held: Option<Held>,
}

impl Sheet {
    /// A file that should hold the columns `expected`, in the order of `layout` if it does not name them.
    pub fn new(
        path: &Path,
        options: &TableOptions,
        expected: Vec<String>,
        layout: Option<&Layout>,
    ) -> Result<Self, DataError> {
        let mut sheet = Self { path: path.to_owned(), options: options.clone(), expected, held: None };
        let Some(layout) = layout else { return Ok(sheet) };
        // The training file's names may be too many for this one.
        let as_trained = |names: &Vec<String>| names.iter().map(|name| name.trim()).eq(&layout.columns);
        if options.names.as_ref().is_some_and(|names| !as_trained(names) || options.header == Some(true)) {
            return Ok(sheet);
        }
        sheet.options.names = None;
        let mut table = sheet.open()?;
        let mut header = table.has_header();
        if header {
            let found = |name: &String| !table.places().get(name).is_empty();
            let moved = |(place, name): (usize, &String)| found(name) && table.places().get(name) != [place];
            if sheet.expected.iter().all(found) || layout.columns.iter().enumerate().any(moved) {
                return Ok(sheet);
            }
            header = options.header == Some(true) || names_numbers(&mut table)?;
            if header && layout.named {
                return Ok(sheet);
            }
        }
        sheet.options.header = Some(header);
        sheet.options.names = Some(layout.names(table.columns().len(), &sheet)?);
        Ok(sheet)
    }

    pub fn held(name: &Path, held: &Held, options: &TableOptions) -> Self {
        Self {
            path: name.to_owned(),
            options: options.clone(),
            expected: Vec::new(),
            held: Some(held.clone()),
        }
    }

    pub fn open(&self) -> Result<Table, DataError> {
        match &self.held {
            Some(held) => Table::held(&self.path, held, &self.options, &self.expected),
            None => Table::open(&self.path, &self.options, &self.expected),
        }
    }

    /// Where `table` has each of the model's columns `names`.
    pub fn locate(&self, table: &Table, names: &[String]) -> Result<Vec<usize>, DataError> {
        let places = table.places();
        let absent: Vec<&String> = names.iter().filter(|name| places.get(name).is_empty()).collect();
        if !absent.is_empty() {
            let found = match table.has_header() {
                true => format!("its columns are {}", listed(table.columns())),
                false => "it seems to have no header: add one".to_owned(),
            };
            let problem = format!("has no column {}, which training used; {found}", listed(&absent));
            return Err(DataError::file(&self.path, problem));
        }
        let one = |name: &String| match *places.get(name) {
            [column] => Ok(column),
            _ => Err(DataError::file(
                &self.path,
                format!("has several columns named `{name}`; rename all but one"),
            )),
        };
        names.iter().map(one).collect()
    }
}

impl Layout {
    /// The columns of a file that has `width` of them.
    fn names(&self, width: usize, sheet: &Sheet) -> Result<Vec<String>, DataError> {
        let expected = HashSet::<_>::from_iter(&sheet.expected);
        let allowed = self.omissions.iter().filter(|set| !set.iter().any(|name| expected.contains(name)));
        let without = |set: &Vec<String>| {
            let set = HashSet::<_>::from_iter(set);
            self.columns.iter().filter(|name| !set.contains(name)).cloned().collect()
        };
        let mut forms = std::iter::once(self.columns.clone()).chain(allowed.clone().map(without));
        forms.find(|form| form.len() == width).ok_or_else(|| {
            let shorter = allowed.into_iter().find(|set| !set.is_empty());
            let shorter =
                shorter.map(|set| format!(" ({} may be left out)", listed(set))).unwrap_or_default();
            let (count, names) = (self.columns.len(), listed(&self.columns));
            let problem = format!(
                "has {width} columns, but the training file had {count}: {names}{shorter}; \
                 give the same columns in that order, or a header with these names"
            );
            DataError::file(&sheet.path, problem)
        })
    }
}

/// Whether the supposed header has a word above a number, which a row of data would not.
fn names_numbers(table: &mut Table) -> Result<bool, DataError> {
    let is_word = |name: &str| !is_missing(name) && name.replace(',', ".").parse::<f64>().is_err();
    Ok(table.advance()?
        && (table.columns().iter().enumerate())
            .any(|(column, name)| is_word(name) && matches!(table.number(column), Cell::Number(_))))
}
