//! The schema of each column of a table, with the values in its first rows, which suggest its role.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::DataError;
use crate::pictures::{self, Picture};
use crate::survey::items::word_count;
use crate::survey::levels::Counted;
use crate::survey::omissions::Omission;
use crate::survey::profile::Finding;
use crate::survey::stated::profiles;
use crate::table::{Cell, ColumnSchema, ColumnType, Kind, Table, TableOptions, unnamed};

/// Usual names of a label, likeliest first.
pub(super) const LABEL_NAMES: [&str; 16] = [
    "label",
    "labels",
    "target",
    "targets",
    "class",
    "outcome",
    "sentiment",
    "y",
    "survived",
    "churn",
    "diagnosis",
    "species",
    "overall",
    "rating",
    "stars",
    "category",
];
/// Integers with more distinct values than this are described as numbers, not as classes.
pub(super) const MAX_CLASSES: usize = 20;
/// The images that are kept from a table that holds their bytes.
const MAX_PICTURES: usize = 100;
/// The sample ends at the first of these.
const MAX_ROWS: usize = 50_000;
const MAX_BYTES: usize = 8 << 20;
/// What an image in a cell counts as.
const PICTURE_BYTES: usize = 1 << 10;
/// How many distinct values of a column are kept.
const MAX_VALUES: usize = 1_000;
/// Fewer rows than this show no pattern.
const MIN_ROWS: usize = 20;

#[derive(Default)]
pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    /// By all the rows. It has neither if it cannot be read as it is, and then it has that `problem`.
    pub schema: Option<ColumnSchema>,
    pub omission: Option<Omission>,
    pub problem: Option<String>,
    /// Some of the images that it holds.
    pub held: Vec<Picture>,
    /// How many cells are not missing.
    pub present: usize,
    /// Each value kept, with its number in order of appearance.
    pub values: BTreeMap<String, u16>,
    /// The number of each row's value, until `MAX_VALUES` is reached; `None` if it is missing.
    codes: Vec<Option<u16>>,
    numbers: usize,
    integers: usize,
    words: usize,
    pictures: usize,
}

pub(super) struct Sample {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Whether the file has no more rows.
    pub is_whole: bool,
}

pub(super) fn sample(table: &mut Table, options: &TableOptions) -> Result<Sample, DataError> {
    let columns = table.columns().iter().enumerate().map(|(place, name)| Column {
        name: if name.is_empty() && place > 0 { unnamed(place) } else { name.clone() },
        kind: table.kind(place),
        ..Column::default()
    });
    let mut sample = Sample { columns: columns.collect(), rows: 0, is_whole: true };
    let mut profiles = profiles(table, 0..sample.columns.len(), options, [])?;
    let (mut bytes, mut row) = (0, 0);
    while table.advance()? {
        profiles.iter_mut().for_each(|profile| profile.add(table, row));
        row += 1;
        sample.is_whole &= sample.rows < MAX_ROWS && (bytes <= MAX_BYTES || sample.rows < MIN_ROWS);
        if !sample.is_whole {
            continue;
        }
        sample.rows += 1;
        for (index, column) in sample.columns.iter_mut().enumerate() {
            bytes += table.text(index).len() + 1;
            column.add(table, index);
            let picture = table.picture(index);
            bytes += picture.as_ref().map_or(0, |_| PICTURE_BYTES);
            column.held.extend(picture.filter(|_| sample.rows <= MAX_PICTURES));
        }
    }
    for (column, profile) in sample.columns.iter_mut().zip(profiles) {
        match profile.finish(table, options) {
            Ok(Finding::Input(schema, _)) => column.schema = Some(schema),
            Ok(Finding::LeftOut(omission)) => column.omission = Some(omission),
            Err(DataError::File { problem, .. }) => column.problem = Some(problem),
            Err(error) => return Err(error),
        }
    }
    Ok(sample)
}

impl Column {
    fn add(&mut self, table: &Table, place: usize) {
        let (text, cell) = (table.cell(place), table.number(place));
        let is_present = cell != Cell::Missing || (table.is_verbatim(place) && !text.is_empty());
        let spelling = || Some(table.spelling(place)).filter(|spelling| is_present && !spelling.is_empty());
        if self.values.len() < MAX_VALUES {
            let next = self.values.len() as u16;
            self.codes
                .push(spelling().map(|spelling| *self.values.entry(spelling.into_owned()).or_insert(next)));
        }
        self.present += usize::from(spelling().is_some());
        match cell {
            Cell::Missing => {}
            Cell::Number(_) if self.kind == Kind::Category => {}
            Cell::Number(number) => {
                self.numbers += 1;
                self.integers += usize::from(number.fract() == 0.0);
            }
            Cell::Text if pictures::is_picture(Path::new(text)) => self.pictures += 1,
            Cell::Text if self.kind == Kind::Nested => {}
            Cell::Text if text.starts_with("{\"") || text.starts_with("[\"") => {}
            Cell::Text => self.words += word_count(text),
        }
    }

    fn holds(&self) -> Option<ColumnType> {
        self.schema.as_ref().map(|schema| schema.holds)
    }

    fn holds_amounts(&self) -> bool {
        matches!(self.holds(), Some(ColumnType::Number | ColumnType::Date | ColumnType::Duration))
    }

    pub fn holds_classes(&self) -> bool {
        let is_few = self.values.len() <= MAX_CLASSES;
        match self.kind {
            Kind::Category => true,
            Kind::Text if is_few || self.is_integer() => true,
            _ if self.is_numeric() => self.is_integer() && is_few,
            _ => is_few || self.holds() != Some(ColumnType::Number),
        }
    }

    /// Whether it has many values that are numbers or dates.
    pub fn is_measure(&self) -> bool {
        self.holds_amounts() && self.values.len() > MAX_CLASSES
    }

    /// Each value with its number of rows, in order of appearance.
    pub fn counted(&self) -> Vec<Counted> {
        let mut counted = vec![(String::new(), 0); self.values.len()];
        self.values.iter().for_each(|(value, &code)| counted[usize::from(code)].0.clone_from(value));
        self.codes.iter().flatten().for_each(|&code| counted[usize::from(code)].1 += 1);
        counted
    }

    pub fn is_numeric(&self) -> bool {
        self.numbers == self.present
    }

    pub fn is_integer(&self) -> bool {
        self.integers == self.present
    }

    pub fn holds_pictures(&self) -> bool {
        2 * self.pictures > self.present
    }

    /// The mean number of words in a cell, or 0 for a few phrases that recur, which are categories.
    pub fn words(&self) -> usize {
        if self.is_category() || self.holds_amounts() { 0 } else { self.words / self.present.max(1) }
    }

    /// Whether it has a few values, each of which recurs.
    pub fn is_category(&self) -> bool {
        (2..=MAX_CLASSES).contains(&self.values.len())
            && 2 * self.values.len() <= self.present
            && (self.is_integer() || self.numbers < self.present)
    }

    /// Why this column says where a row came from, and not what it is, if it does.
    pub fn bookkeeping(&self) -> Option<&'static str> {
        Some(match self.omission? {
            Omission::Index => "is the data frame's index",
            Omission::Split => "marks the split",
            Omission::Id => "looks like an identifier",
            Omission::Distinct | Omission::Records | Omission::Pictures => {
                "has a different value in almost every row"
            }
            Omission::Empty | Omission::Constant => return None,
        })
    }

    /// Whether each value of this column goes with just one class of `label`.
    pub fn determines(&self, label: &Self) -> bool {
        let mut class_of = BTreeMap::new();
        let mut pairs = self.codes.iter().zip(&label.codes);
        self.is_category()
            && label.is_category()
            && self.codes.len() >= (5 * self.values.len()).max(MIN_ROWS)
            && pairs.all(|(value, class)| class.is_none() || *class_of.entry(value).or_insert(class) == class)
    }
}
