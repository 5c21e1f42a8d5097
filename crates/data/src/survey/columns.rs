//! What each column of a table holds, judged from its first rows.

use std::collections::BTreeMap;
use std::path::Path;

use crate::table::{Cell, Table};
use crate::{DataError, pictures};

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
const SPLIT_WORDS: [&str; 6] = ["train", "test", "val", "dev", "eval", "holdout"];
/// The sample ends at the first of these.
const MAX_ROWS: usize = 50_000;
const MAX_BYTES: usize = 8 << 20;
/// How many distinct values of a column are kept.
const MAX_VALUES: usize = 1_000;
/// Fewer rows than this show no pattern.
const MIN_ROWS: usize = 20;

#[derive(Default)]
pub(super) struct Column {
    pub name: String,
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
    pictures: usize,
}

pub(super) struct Sample {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Whether the file has no more rows.
    pub is_whole: bool,
}

pub(super) fn sample(table: &mut Table) -> Result<Sample, DataError> {
    let columns = table.columns().iter().map(|name| Column { name: name.clone(), ..Column::default() });
    let mut sample = Sample { columns: columns.collect(), rows: 0, is_whole: false };
    let mut bytes = 0;
    while table.advance()? {
        if sample.rows == MAX_ROWS || (bytes > MAX_BYTES && sample.rows >= MIN_ROWS) {
            return Ok(sample);
        }
        sample.rows += 1;
        for (index, column) in sample.columns.iter_mut().enumerate() {
            bytes += table.cell(index).len() + 1;
            column.add(table.cell(index), table.number(index));
        }
    }
    Ok(Sample { is_whole: true, ..sample })
}

impl Column {
    fn add(&mut self, text: &str, cell: Cell) {
        if self.values.len() < MAX_VALUES {
            let next = self.values.len() as u16;
            self.codes
                .push((cell != Cell::Missing).then(|| *self.values.entry(text.to_owned()).or_insert(next)));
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
            Cell::Text if text.starts_with("{\"") || text.starts_with("[\"") => {}
            // Scripts with no spaces have about a word for every two characters.
            Cell::Text => {
                let unspaced =
                    text.chars().filter(|c| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}'));
                let spaced = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
                self.words += spaced.count() + unspaced.count() / 2;
            }
        }
    }

    pub fn holds_classes(&self) -> bool {
        !self.is_numeric() || (self.is_integer() && self.values.len() <= MAX_CLASSES)
    }

    /// How many rows have each value.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.values.len()];
        self.codes.iter().flatten().for_each(|&code| sizes[usize::from(code)] += 1);
        sizes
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
        let name = self.name.to_lowercase();
        let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        let is_named_id = matches!(last_word, "id" | "uuid" | "guid")
            || matches!(name.as_str(), "" | "#" | "index" | "idx" | "row" | "rownumber" | "unnamed: 0")
            || ["Id", "ID"]
                .iter()
                .any(|id| self.name.strip_suffix(id).is_some_and(|s| s.ends_with(char::is_lowercase)));
        let is_split = |value: &String| SPLIT_WORDS.iter().any(|word| value.to_lowercase().contains(word));
        let has_rows = self.present >= MIN_ROWS;
        let is_measure = self.is_numeric() && !self.is_integer();
        if has_rows && self.is_integer() && self.steps + 1 == self.present {
            Some("numbers the rows")
        } else if is_named_id && !is_measure && !self.is_category() {
            Some("looks like an identifier")
        } else if has_rows && self.numbers == 0 && self.novelty() > 0.9 {
            Some("has a different value in almost every row")
        } else if matches!(name.as_str(), "split" | "fold" | "kfold" | "partition" | "is_train" | "is_test")
            || (self.values.keys().all(is_split)
                && self.values.keys().any(|value| value.to_lowercase().contains("train")))
        {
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
