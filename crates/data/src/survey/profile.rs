//! What the training rows show of a column, and so what it holds.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::amounts::{Amounts, Scale};
use super::dates::{Dated, Dates};
use super::items::word_count;
use super::levels::{Merged, Rule, Tally, category_key, plain_number};
use super::omissions::{Part, is_id_name, is_split_name};
use crate::error::DataError;
use crate::spelling::folded;
use crate::table::{Cell, Kind, Table, TableOptions, is_missing, is_unnamed};
use crate::wording::quoted;

/// The most frequent categories of a column that become inputs.
const KEPT_LEVELS: usize = 1_000;
/// Categories first seen after this many others are not counted.
const COUNTED_LEVELS: usize = 100_000;
/// Text is an id when more than this share of its cells are distinct.
const ID_SHARE: f64 = 0.9;
/// With fewer rows, distinct values are no sign of an id.
const ID_ROWS: usize = 10;
/// The most values that a split or fold flag takes, or a category that is named like an id.
const FEW_LEVELS: usize = 20;
/// Cells with this many words are sentences, if they are not a few that recur. Names and addresses have fewer.
pub(crate) const SENTENCE_WORDS: usize = 6;
/// The cells whose words are counted.
const WORDED_CELLS: usize = 500;

/// What the config says of a column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listed {
    No,
    Categorical,
    Text,
}

/// What a column was found to hold.
pub(crate) enum Schema {
    /// Amounts, or the seconds of dates.
    Number { scale: Scale, has_gaps: bool, dated: Option<Dated> },
    /// In order, with "" for missing. If it `is_exact`, alike spellings are different categories.
    Categories { values: Vec<String>, is_exact: bool },
    /// The training rows' documents.
    Text(Vec<String>),
}

/// How the cells are counted.
#[derive(PartialEq)]
enum Reading {
    /// Numbers as amounts, and the rest as categories.
    Untyped,
    /// Numbers as categories too.
    Categories,
    Documents(Vec<String>),
}

/// The statistics of one column.
pub(crate) struct Profile {
    pub name: String,
    place: usize,
    kind: Kind,
    /// Whether the user or the file calls it categorical.
    listed: bool,
    reading: Reading,
    numbers: Amounts,
    integers: bool,
    /// How far the first number was from its row's, and whether all others were as far.
    offset: Option<(f64, bool)>,
    /// Whether each number was above all those before it.
    rises: bool,
    /// Some of its distinct numbers, if its name suggests an id.
    distinct: Option<HashSet<u64>>,
    missing: usize,
    /// Of those, the ones that say "NA".
    not_available: usize,
    texts: usize,
    words: usize,
    dates: Dates,
    /// The first cell of text, and the error if the column proves to hold numbers.
    first_text: Option<(String, DataError)>,
    levels: Tally,
    /// The cells that were seen while `levels` had room.
    counted: usize,
}

impl Profile {
    /// For the column of `table` at `place`.
    pub fn new(table: &Table, place: usize, listed: Listed) -> Self {
        let kind = table.kind(place);
        let is_listed = listed == Listed::Categorical || kind == Kind::Category;
        let reading = match listed {
            Listed::Text => Reading::Documents(Vec::new()),
            _ if is_listed || kind == Kind::Text => Reading::Categories,
            _ => Reading::Untyped,
        };
        Self { listed: is_listed, ..Self::afresh(table.columns()[place].clone(), place, kind, reading) }
    }

    fn afresh(name: String, place: usize, kind: Kind, reading: Reading) -> Self {
        Self {
            distinct: is_id_name(&name).then(HashSet::new),
            name,
            place,
            kind,
            listed: false,
            reading,
            numbers: Amounts::default(),
            integers: true,
            offset: None,
            rises: true,
            missing: 0,
            not_available: 0,
            texts: 0,
            words: 0,
            dates: Dates::default(),
            first_text: None,
            levels: Tally::default(),
            counted: 0,
        }
    }

    /// Counts the current cell, of row number `row` in the file.
    pub fn add(&mut self, table: &Table, row: usize) {
        let cell = match &mut self.reading {
            Reading::Documents(texts) => return texts.push(table.cell(self.place).to_owned()),
            Reading::Untyped if self.kind == Kind::Text => table.amount(self.place),
            _ => table.number(self.place),
        };
        match cell {
            Cell::Missing => {
                self.not_available += usize::from(table.cell(self.place) == "NA");
                return self.missing += 1;
            }
            Cell::Number(value) if self.kind != Kind::Nanoseconds => {
                self.add_number(value, row);
                if matches!(self.reading, Reading::Untyped) {
                    return;
                }
            }
            _ => self.add_text(table),
        }
        self.counted += usize::from(self.levels.len() < COUNTED_LEVELS);
        self.levels.add(&table.spelling(self.place), COUNTED_LEVELS);
    }

    fn add_number(&mut self, value: f64, row: usize) {
        self.rises &= value > self.numbers.range[1];
        self.numbers.add(value);
        self.integers = self.integers && value.fract() == 0.0;
        let (offset, steady) = self.offset.get_or_insert((value - row as f64, true));
        *steady &= value - row as f64 == *offset;
        if let Some(seen) = self.distinct.as_mut().filter(|seen| seen.len() <= FEW_LEVELS) {
            seen.insert(value.to_bits());
        }
    }

    fn add_text(&mut self, table: &Table) {
        let text = table.cell(self.place);
        self.texts += 1;
        self.words += if self.texts <= WORDED_CELLS { word_count(text) } else { 0 };
        self.dates.add(table, self.place);
        self.first_text.get_or_insert_with(|| {
            let problem = format!(
                "{} is not a number, though most of the column is; correct it, list it in `data.missing`, \
                 or list the column in `data.categorical` or `data.ignore`",
                quoted(text)
            );
            (text.to_owned(), table.error(Some(self.place), problem))
        });
    }

    /// Starts afresh, and says so, if the column proves to need another reading. Counting every cell in every way
    /// just in case would slow down every table.
    pub fn restart_if_misread(&mut self) -> bool {
        let numbers = self.numbers.moments.count;
        let is_varied = self.levels.len() > FEW_LEVELS.max(self.counted / 4).min(KEPT_LEVELS);
        let is_wordy = self.words >= SENTENCE_WORDS * self.texts.min(WORDED_CELLS) && self.texts > numbers;
        let are_numbers =
            || self.levels.spellings().all(|text| is_missing(text) || text.parse::<f64>().is_ok());
        let reading = match self.reading {
            _ if self.listed => return false,
            _ if is_wordy && is_varied && self.kind != Kind::Nested => Reading::Documents(Vec::new()),
            Reading::Untyped if (1..=self.texts).contains(&numbers) => Reading::Categories,
            // As categories, measurements that were saved as strings would say nothing.
            Reading::Categories if is_varied && are_numbers() => Reading::Untyped,
            _ => return false,
        };
        *self = Self::afresh(std::mem::take(&mut self.name), self.place, self.kind, reading);
        true
    }

    /// The column's schema, or `None` if it is left out. Either may add to the notes of `options`.
    pub fn finish(mut self, options: &TableOptions) -> Result<Option<Schema>, DataError> {
        let (name, note) = (self.name.clone(), |note: String| options.notes.add(note));
        if is_unnamed(&name) {
            note(format!(
                "Column {} is left out: it has no name, so it is taken for an index.",
                self.place + 1
            ));
            return Ok(None);
        }
        if let Reading::Documents(texts) = self.reading {
            return Ok(Some(Schema::Text(texts)));
        }
        let present = self.numbers.moments.count + self.texts;
        let dates = self.dates.settled(&name, present, options.day_first);
        if let Some((amounts, dated, said)) =
            dates.filter(|_| !self.listed && self.kind != Kind::Index && self.levels.len() > 1)
        {
            note(said);
            return self.as_amounts(amounts, Some(dated), options).map(Some);
        }
        let numeric = self.reading == Reading::Untyped && self.numbers.moments.count > self.texts;
        let first_text = match self.first_text.take() {
            Some((_, error)) if numeric => return Err(error),
            first => first.map(|(text, _)| text),
        };
        let key = if self.kind == Kind::Text { folded } else { category_key };
        let merged = self.levels.merged(Rule { key, merges: options.merge_spellings });
        if let Some(reason) = self.reason_to_omit(numeric, merged.values.len()) {
            let hint = first_text.filter(|text| is_dressed_number(text));
            let hint =
                hint.map(|text| format!(" If it holds amounts, write {} as a plain number.", quoted(&text)));
            note(format!("Column `{name}` is left out: {reason}.{}", hint.unwrap_or_default()));
            return Ok(None);
        }
        if numeric {
            if self.kind == Kind::Text {
                note(format!("Column `{name}` is read as numbers, though the file has them as strings."));
            }
            if self.rises && self.integers && present >= 5 * ID_ROWS {
                note(format!(
                    "Column `{name}` rises in every row, so it looks like an id. If it is one, list it in `data.ignore`."
                ));
            }
            return self.as_amounts(&self.numbers, None, options).map(Some);
        }
        let has_numbers = self.numbers.moments.count > 0 && !self.listed;
        match first_text {
            Some(text) if has_numbers || (!self.listed && is_dressed_number(&text)) => {
                note(format!("Column `{name}` is read as categories, as {} is not a number.", quoted(&text)));
            }
            None if has_numbers => note(format!(
                "Column `{name}` is read as categories, as the file has its numbers as strings."
            )),
            _ => {}
        }
        Ok(Some(self.as_categories(merged, options)))
    }

    fn as_amounts(
        &self,
        amounts: &Amounts,
        dated: Option<Dated>,
        options: &TableOptions,
    ) -> Result<Schema, DataError> {
        let name = &self.name;
        if !amounts.moments.standard().sd.is_finite() {
            return Err(DataError::Unavailable(format!(
                "column `{name}` has numbers too large to average; rescale it, or list it in `data.ignore`"
            )));
        }
        let (scale, oddities) = amounts.scale(options.missing.is_none());
        oddities.into_iter().for_each(|oddity| options.notes.add(oddity.note(name)));
        let has_gaps = self.missing + self.numbers.moments.count + self.texts > amounts.moments.count;
        Ok(Schema::Number { scale, has_gaps, dated })
    }

    fn as_categories(&self, Merged { mut values, is_exact, note }: Merged, options: &TableOptions) -> Schema {
        let name = &self.name;
        note.into_iter().for_each(|note| options.notes.add(format!("In column `{name}`, {note}")));
        if self.not_available > 0 && options.missing.is_none() {
            options.notes.add(format!(
                "In column `{name}`, \"NA\" is read as missing. If it is a value, set `data.missing`."
            ));
        }
        if values.len() > KEPT_LEVELS {
            options.notes.add(format!(
                "Column `{name}` has many categories: only the 1,000 most frequent are inputs."
            ));
            values.sort_by_key(|(_, count)| Reverse(*count));
            values.truncate(KEPT_LEVELS);
        }
        let is_verbatim = is_exact || self.kind == Kind::Text;
        let spelt = |(text, _): (String, usize)| plain_number(&text).filter(|_| !is_verbatim).unwrap_or(text);
        let mut values = Vec::from_iter(values.into_iter().map(spelt));
        let number = |text: &str| text.parse().unwrap_or(f64::INFINITY);
        values.sort_by_cached_key(|text| folded(text));
        values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        values.extend((self.missing > 0).then(String::new));
        Schema::Categories { values, is_exact }
    }

    fn reason_to_omit(&self, numeric: bool, levels: usize) -> Option<&'static str> {
        let present = self.numbers.moments.count + self.texts;
        let spread = self.numbers.range[1] - self.numbers.range[0];
        let is_many = |count: usize| count > FEW_LEVELS;
        let (constant, few, id) = if numeric {
            let counts_up = self.offset.is_some_and(|(_, steady)| steady);
            let is_named =
                self.distinct.as_ref().is_some_and(|seen| is_many(seen.len()) || seen.len() == present);
            (
                spread == 0.0,
                self.integers && spread < FEW_LEVELS as f64,
                self.integers && (counts_up || is_named),
            )
        } else {
            let is_named = self.distinct.is_some() && is_many(levels);
            (levels == 1, levels <= FEW_LEVELS, is_named || levels as f64 > ID_SHARE * self.counted as f64)
        };
        let split_values = levels > 1 && self.levels.spellings().all(|value| Part::named(value).is_some());
        match self.kind {
            _ if present == 0 => Some("it is empty in the training rows"),
            _ if constant && self.missing == 0 => Some("it has one value in all training rows"),
            _ if self.listed => None,
            Kind::Index => Some("it is the data frame's index"),
            Kind::Picture => Some("it holds images (set `data.kind = \"images\"` to use them)"),
            _ if few && (split_values || is_split_name(&self.name)) => Some(
                "it seems to mark a split or fold (name it in `data.split` or `data.folds` to use it so)",
            ),
            _ if !id || present < ID_ROWS => None,
            Kind::Nested => Some("it holds records, or lists that are not numbers of one length"),
            _ if numeric || self.distinct.is_some() => Some("it looks like an id or row number"),
            _ => {
                Some("it differs in nearly every row, like an id (list it in `data.texts` to use its words)")
            }
        }
    }
}

/// "$1,200" or "12%".
fn is_dressed_number(text: &str) -> bool {
    text.replace(['$', '€', '£', '%', ',', ' '], "").parse::<f64>().is_ok()
}
