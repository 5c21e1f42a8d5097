//! What the training rows show of a column, and what is made of it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::columns::{Coding, Column, category_key};
use super::quoted;
use super::scaling::Moments;
use crate::DataError;
use crate::matrix::is_unnamed;
use crate::table::{Cell, Table};

/// The most frequent categories of a column that become inputs.
const KEPT_LEVELS: usize = 1_000;
/// Categories first seen after this many others are not counted.
const COUNTED_LEVELS: usize = 100_000;
/// Text is an id when more than this share of its cells are distinct.
const ID_SHARE: f64 = 0.9;
/// With fewer rows, distinct values are no sign of an id.
const ID_ROWS: usize = 10;
const ID_WORDS: [&str; 7] = ["id", "idx", "uid", "uuid", "rowid", "key", "rownumber"];
const SPLIT_NAMES: [&str; 9] =
    ["split", "fold", "kfold", "cvfold", "foldid", "partition", "istrain", "istest", "datasplit"];
const SPLIT_WORDS: [&str; 11] = [
    "train",
    "training",
    "test",
    "testing",
    "val",
    "valid",
    "validation",
    "dev",
    "eval",
    "evaluation",
    "holdout",
];
/// The most values that a split or fold flag takes.
const SPLIT_LEVELS: usize = 20;

/// The statistics of one column.
pub(crate) struct Profile {
    name: String,
    place: usize,
    /// Whether the user listed it in `data.categorical`.
    listed: bool,
    /// Whether numbers are counted as categories too.
    categorical: bool,
    numbers: Moments,
    range: (f64, f64),
    integers: bool,
    /// How far the first number was from its row's, and whether all others were as far.
    offset: Option<(f64, bool)>,
    /// Whether each number was above all those before it.
    rises: bool,
    /// The numbers seen, while they are distinct and the column's name suggests an id.
    distinct: Option<HashSet<u64>>,
    missing: usize,
    texts: usize,
    /// The first cell of text, and the error if it proves to be a stray.
    first_text: Option<(String, DataError)>,
    /// Each category's key, with its first spelling and its count.
    levels: HashMap<String, (String, usize)>,
    /// The cells that were seen while `levels` had room.
    counted: usize,
    key: String,
}

impl Profile {
    /// For the column at `place`; `listed` makes it categorical, and keeps it even if it looks like an id.
    pub fn new(name: &str, place: usize, listed: bool) -> Self {
        Self {
            name: name.to_owned(),
            place,
            listed,
            categorical: listed,
            numbers: Moments::default(),
            range: (f64::INFINITY, f64::NEG_INFINITY),
            integers: true,
            offset: None,
            rises: true,
            distinct: is_id_name(name).then(HashSet::new),
            missing: 0,
            texts: 0,
            first_text: None,
            levels: HashMap::new(),
            counted: 0,
            key: String::new(),
        }
    }

    /// Counts the current cell, of row number `row` in the file.
    pub fn add(&mut self, table: &Table, row: usize) {
        let cell = table.number(self.place);
        match cell {
            Cell::Missing => return self.missing += 1,
            Cell::Number(value) => {
                self.add_number(value, row);
                if !self.categorical {
                    return;
                }
            }
            Cell::Text => {
                self.texts += 1;
                self.first_text.get_or_insert_with(|| {
                    let text = table.cell(self.place);
                    let problem = format!(
                        "{} is not a number, though most of the column is; correct it, \
                         or list the column in `data.categorical` or `data.ignore`",
                        quoted(text)
                    );
                    (text.to_owned(), table.error(Some(self.place), problem))
                });
            }
        }
        category_key(table, self.place, &cell, &mut self.key);
        let room = self.levels.len() < COUNTED_LEVELS;
        self.counted += usize::from(room);
        if let Some((_, count)) = self.levels.get_mut(&self.key) {
            *count += 1;
        } else if room {
            let spelling = if matches!(cell, Cell::Text) { table.cell(self.place) } else { &self.key };
            self.levels.insert(self.key.clone(), (spelling.to_owned(), 1));
        }
    }

    fn add_number(&mut self, value: f64, row: usize) {
        self.numbers.add(value);
        self.rises &= value > self.range.1;
        self.range = (self.range.0.min(value), self.range.1.max(value));
        self.integers = self.integers && value.fract() == 0.0;
        let (offset, steady) = self.offset.get_or_insert((value - row as f64, true));
        *steady &= value - row as f64 == *offset;
        if self.distinct.as_mut().is_some_and(|seen| !self.integers || !seen.insert(value.to_bits())) {
            self.distinct = None;
        }
    }

    /// Starts afresh, and says so, if the column proves to be text with numbers among its categories.
    /// Counting every number as a category just in case would slow down every numeric table.
    pub fn restart_if_mixed(&mut self) -> bool {
        let mixed = !self.categorical && (1..=self.texts).contains(&self.numbers.count);
        if mixed {
            *self = Self { categorical: true, ..Self::new(&self.name, self.place, false) };
        }
        mixed
    }

    /// The column's coding, or `None` if it is left out. Either may add to `notes`.
    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<Option<Column>, DataError> {
        let name = self.name.clone();
        if is_unnamed(&name) {
            let position = self.place + 1;
            notes
                .push(format!("Column {position} is left out: it has no name, so it is taken for an index."));
            return Ok(None);
        }
        let numeric = !self.categorical && self.numbers.count > self.texts;
        let first_text = match self.first_text.take() {
            Some((_, stray)) if numeric => return Err(stray),
            first => first.map(|(text, _)| text),
        };
        if let Some(reason) = self.reason_to_omit(numeric) {
            let hint = first_text.filter(|text| is_dressed_number(text));
            let hint =
                hint.map(|text| format!(" If it holds amounts, write {} as a plain number.", quoted(&text)));
            notes.push(format!("Column `{name}` is left out: {reason}.{}", hint.unwrap_or_default()));
            return Ok(None);
        }
        if numeric {
            let standard = self.numbers.standard();
            if !standard.sd.is_finite() {
                return Err(DataError::Unavailable(format!(
                    "column `{name}` has numbers too large to average; rescale it, or list it in `data.ignore`"
                )));
            }
            if self.rises && self.integers && self.numbers.count >= 5 * ID_ROWS {
                notes.push(format!(
                    "Column `{name}` rises in every row, so it looks like an id. If it is one, list it in `data.ignore`."
                ));
            }
            return Ok(Some(Column {
                name,
                coding: Coding::Number { standard, indicator: self.missing > 0 },
            }));
        }
        let doubtful = |text: &String| !self.listed && (self.categorical || is_dressed_number(text));
        if let Some(text) = first_text.filter(doubtful) {
            notes.push(format!(
                "Column `{name}` is read as categories, as {} is not a number.",
                quoted(&text)
            ));
        }
        let mut levels: Vec<_> = self.levels.into_iter().collect();
        if levels.len() > KEPT_LEVELS {
            notes.push(format!(
                "Column `{name}` has many categories: only the 1,000 most frequent are inputs."
            ));
            levels.sort_unstable_by(|(a, (_, m)), (b, (_, n))| (Reverse(m), a).cmp(&(Reverse(n), b)));
            levels.truncate(KEPT_LEVELS);
        }
        let number = |key: &str| key.parse().unwrap_or(f64::INFINITY);
        levels.sort_unstable_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        let spellings = levels.into_iter().map(|(_, (spelling, _))| spelling);
        let coding = Coding::Categories(spellings.chain((self.missing > 0).then(String::new)).collect());
        Ok(Some(Column { name, coding }))
    }

    fn reason_to_omit(&self, numeric: bool) -> Option<&'static str> {
        let present = self.numbers.count + self.texts;
        let spread = self.range.1 - self.range.0;
        let (constant, few, id) = if numeric {
            let counts_up = self.offset.is_some_and(|(_, steady)| steady);
            let few = self.integers && spread < SPLIT_LEVELS as f64;
            (spread == 0.0, few, self.integers && (counts_up || self.distinct.is_some()))
        } else {
            let levels = self.levels.len();
            (levels == 1, levels <= SPLIT_LEVELS, levels as f64 > ID_SHARE * self.counted as f64)
        };
        let letters = self.name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let names_a_split = |key: &String| key.split(['_', '-']).any(|word| SPLIT_WORDS.contains(&word));
        let split_values = self.levels.len() > 1 && self.levels.keys().all(names_a_split);
        if present == 0 {
            Some("it is empty in the training rows")
        } else if constant && self.missing == 0 {
            Some("it has one value in all training rows")
        } else if self.listed {
            None
        } else if few && (split_values || SPLIT_NAMES.contains(&letters.as_str())) {
            Some("it seems to mark a split or fold (list it in `data.categorical` to use it)")
        } else if id && present >= ID_ROWS {
            Some(if numeric {
                "it looks like an id or row number"
            } else {
                "it differs in nearly every row, like an id"
            })
        } else {
            None
        }
    }
}

/// "id", "user_id" and "PassengerId", but not "paid" or "price_index".
fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ID_WORDS.contains(&last_word)
        || ["index", "row", "no"].contains(&lower.as_str())
        || lower.starts_with("id_")
        || name.ends_with("Id")
        || name.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
}

/// "$1,200" or "12%".
fn is_dressed_number(text: &str) -> bool {
    text.replace(['$', '€', '£', '%', ',', ' '], "").parse::<f64>().is_ok()
}
