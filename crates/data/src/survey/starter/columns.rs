//! What each column of a table holds, judged from its first rows.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::DataError;
use crate::pictures::{self, Picture};
use crate::survey::items::word_count;
use crate::survey::levels::Counted;
use crate::survey::omissions::{Part, is_id_name, is_split_name};
use crate::survey::profile::SENTENCE_WORDS;
use crate::table::{Cell, Kind, Table, is_unnamed};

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
    /// How many integers are one more than the one before.
    steps: usize,
    previous: Option<f64>,
    words: usize,
    dates: usize,
    pictures: usize,
}

pub(super) struct Sample {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Whether the file has no more rows.
    pub is_whole: bool,
}

pub(super) fn sample(table: &mut Table) -> Result<Sample, DataError> {
    let columns = table.columns().iter().enumerate().map(|(place, name)| Column {
        name: name.clone(),
        kind: table.kind(place),
        ..Column::default()
    });
    let mut sample = Sample { columns: columns.collect(), rows: 0, is_whole: false };
    let mut bytes = 0;
    while table.advance()? {
        if sample.rows == MAX_ROWS || (bytes > MAX_BYTES && sample.rows >= MIN_ROWS) {
            return Ok(sample);
        }
        sample.rows += 1;
        for (index, column) in sample.columns.iter_mut().enumerate() {
            bytes += table.cell(index).len() + 1;
            column.add(table, index);
            let picture = table.picture(index);
            bytes += picture.as_ref().map_or(0, |_| PICTURE_BYTES);
            column.held.extend(picture.filter(|_| sample.rows <= MAX_PICTURES));
        }
    }
    Ok(Sample { is_whole: true, ..sample })
}

impl Column {
    fn add(&mut self, table: &Table, place: usize) {
        let (text, cell) = (table.cell(place), table.number(place));
        if self.values.len() < MAX_VALUES {
            let next = self.values.len() as u16;
            self.codes.push(
                (cell != Cell::Missing)
                    .then(|| *self.values.entry(table.spelling(place).into_owned()).or_insert(next)),
            );
        }
        self.present += usize::from(cell != Cell::Missing);
        match cell {
            Cell::Missing => {}
            Cell::Number(number) => {
                self.numbers += 1;
                self.integers += usize::from(number.fract() == 0.0);
                self.steps += usize::from(self.previous.replace(number) == Some(number - 1.0));
            }
            Cell::Text if pictures::is_picture(Path::new(text)) => self.pictures += 1,
            Cell::Text if self.kind == Kind::Nested => {}
            Cell::Text if 2 * self.dates + MIN_ROWS > self.present && table.time(place) != [None; 2] => {
                self.dates += 1
            }
            Cell::Text if text.starts_with("{\"") || text.starts_with("[\"") => {}
            Cell::Text => self.words += word_count(text),
        }
    }

    pub fn holds_classes(&self) -> bool {
        let is_few = self.values.len() <= MAX_CLASSES;
        match self.kind {
            Kind::Category => true,
            Kind::Text if is_few || self.is_integer() => true,
            _ => !self.is_numeric() || (self.is_integer() && is_few),
        }
    }

    /// Whether it has many values that are numbers or dates.
    pub fn is_measure(&self) -> bool {
        (self.is_numeric() || self.holds_dates())
            && self.values.len() > MAX_CLASSES
            && self.bookkeeping().is_none()
    }

    fn holds_dates(&self) -> bool {
        10 * self.dates >= 9 * self.present.max(1)
    }

    /// Whether it says which rows are for testing, as `data.split` needs.
    pub fn marks_split(&self) -> bool {
        let parts = self
            .values
            .keys()
            .map(|value| Part::marked(&self.name, value))
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default();
        let has = |wanted: bool| parts.iter().any(|part| (*part == Part::Training) == wanted);
        has(true) && has(false) && !self.codes.contains(&None)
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
        if self.is_category() { 0 } else { self.words / self.present.max(1) }
    }

    /// Whether it has a few values, each of which recurs.
    pub fn is_category(&self) -> bool {
        (2..=MAX_CLASSES).contains(&self.values.len())
            && 2 * self.values.len() <= self.present
            && (self.is_integer() || self.numbers < self.present)
    }

    /// The share of cells that hold a new value.
    fn novelty(&self) -> f64 {
        self.values.len() as f64 / self.codes.iter().flatten().count().max(1) as f64
    }

    /// Why this column says where a row came from, and not what it is, if it does.
    pub fn bookkeeping(&self) -> Option<&'static str> {
        let is_named_id = is_id_name(&self.name) || is_unnamed(&self.name);
        let has_rows = self.present >= MIN_ROWS;
        let is_fraction = self.is_numeric() && !self.is_integer();
        let is_read = self.holds_dates() || self.words() >= SENTENCE_WORDS;
        let names_parts =
            self.values.len() > 1 && self.values.keys().all(|value| Part::named(value).is_some());
        if self.kind == Kind::Index {
            Some("is the data frame's index")
        } else if has_rows && self.is_integer() && self.steps + 1 == self.present {
            Some("numbers the rows")
        } else if is_named_id && !is_fraction && !self.is_category() && self.kind != Kind::Category {
            Some("looks like an identifier")
        } else if has_rows && self.numbers == 0 && self.novelty() > 0.9 && !is_read {
            Some("has a different value in almost every row")
        } else if names_parts || (is_split_name(&self.name) && self.values.len() <= MAX_CLASSES) {
            Some("marks the split")
        } else {
            None
        }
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
