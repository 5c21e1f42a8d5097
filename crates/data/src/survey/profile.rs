//! What the rows show of a column, and so its schema.

use std::collections::HashSet;

use super::gathered::{COUNTED_LEVELS, Gathered};
use super::markers;
use super::omissions::{Omission, Signs};
use super::words::{MOST_UNITS, Words};
use crate::error::DataError;
use crate::table::{ColumnSchema, ColumnType, Content, Kind, Table, TableOptions, is_missing, unnamed};
use crate::wording::quoted;

/// With no more values than this, a column could well be categories, whatever they look like.
pub(super) const FEW_LEVELS: usize = 20;
/// Cells with this many words are sentences, if they are not a few that recur. Names and addresses have fewer.
pub(crate) const SENTENCE_WORDS: usize = 6;
/// So many values are not a few that recur, however many the rows.
const VARIED_LEVELS: usize = 1_000;
/// A column holds dates or durations if no more than one cell in this many is something else.
const ONE_IN: usize = 10;

/// The statistics of one column.
pub(crate) struct Profile {
    pub name: String,
    pub place: usize,
    kind: Kind,
    /// What the config says of it.
    stated: Option<ColumnSchema>,
    /// The bare numbers, the empty cells, and the spellings of all others; of numbers too, if it `spells_numbers`.
    seen: Gathered,
    spells_numbers: bool,
    /// The cells that were spelt while there was room for their spellings.
    spelt: usize,
    markers: usize,
    integers: bool,
    /// How far the first number was from its row's, and whether all others were as far.
    offset: Option<(f64, bool)>,
    /// Whether each number was above all those before it.
    rises: bool,
    /// Its distinct numbers, if its name makes them matter.
    distinct: Option<HashSet<u64>>,
    /// Its numbers, for as long as they are whole and none repeats.
    unrepeated: Option<HashSet<u64>>,
    words: Option<Box<Words>>,
}

/// What a column was found to be.
pub(crate) enum Finding {
    /// With its training cells, unless they have to be read again by the schema.
    Input(ColumnSchema, Option<Box<Gathered>>),
    LeftOut(Omission),
}

impl Profile {
    /// For the column of `table` at `place`.
    pub fn new(table: &Table, place: usize, stated: Option<ColumnSchema>) -> Self {
        let name = Some(table.columns()[place].clone()).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| unnamed(place));
        let is_category = stated.as_ref().is_some_and(|own| own.holds == ColumnType::Category);
        Self {
            distinct: Signs::needs_distinct(&name).then(HashSet::new),
            name,
            place,
            kind: table.kind(place),
            stated,
            seen: Gathered::default(),
            spells_numbers: is_category || table.is_verbatim(place),
            spelt: 0,
            markers: 0,
            integers: true,
            offset: None,
            rises: true,
            unrepeated: Some(HashSet::new()),
            words: None,
        }
    }

    /// Counts the current cell, of row number `row` in the file.
    #[inline(always)]
    pub fn add(&mut self, table: &Table, row: usize) {
        let may_be_plain =
            !self.spells_numbers && matches!(self.kind, Kind::Untyped | Kind::Float | Kind::Part);
        match if may_be_plain { table.usual_number(self.place) } else { None } {
            Some(value) => self.add_number(value, row),
            None => self.add_any(table, row),
        }
    }

    #[inline(never)]
    fn add_any(&mut self, table: &Table, row: usize) {
        match table.content(self.place) {
            Content::Number(value) if !matches!(self.kind, Kind::Nanoseconds | Kind::Duration(_)) => {
                self.add_number(value, row);
                if self.spells_numbers {
                    self.spell(table);
                }
            }
            content => self.add_other(table, content),
        }
    }

    /// Of a row that is set aside, only the order of its day and month counts: that is how the file is written.
    pub fn glance(&mut self, table: &Table) {
        if let Some(words) = self.words.as_mut().filter(|words| words.times > 0) {
            words.dates.add(table, self.place);
        }
    }

    #[inline(always)]
    fn add_number(&mut self, value: f64, row: usize) {
        self.rises &= value > self.seen.amounts.range[1];
        self.seen.amounts.add(value);
        self.integers = self.integers && value.fract() == 0.0;
        if let Some(seen) = &mut self.unrepeated
            && !(self.integers && (seen.len() == COUNTED_LEVELS || seen.insert(value.to_bits())))
        {
            self.unrepeated = None;
        }
        let (offset, steady) = self.offset.get_or_insert((value - row as f64, true));
        *steady &= value - row as f64 == *offset;
        if let Some(seen) = self.distinct.as_mut().filter(|seen| seen.len() < COUNTED_LEVELS) {
            seen.insert(value.to_bits());
        }
    }

    fn add_other(&mut self, table: &Table, content: Content) {
        match &content {
            Content::Empty => return self.seen.gaps += 1,
            Content::Marker => self.markers += 1,
            Content::Quantity(own) => {
                self.words.get_or_insert_default().add(table, self.place, Some(&own.unit))
            }
            _ => self.words.get_or_insert_default().add(table, self.place, None),
        }
        self.spell(table);
    }

    fn spell(&mut self, table: &Table) {
        // Sentences are not kept twice over to learn that they all differ.
        let is_prose = self.words.as_ref().is_some_and(|words| words.mean_words() >= SENTENCE_WORDS);
        let most = if is_prose && self.stated.is_none() { VARIED_LEVELS + 1 } else { COUNTED_LEVELS };
        self.spelt += usize::from(self.seen.levels.len() < most);
        self.seen.levels.add(&table.spelling(self.place), most);
    }

    /// `table` has been read to its end. It may add to the notes of `options`.
    pub fn finish(mut self, table: &Table, options: &TableOptions) -> Result<Finding, DataError> {
        let mut words = self.words.take().unwrap_or_default();
        let holds = self.stated.as_ref().map_or_else(|| self.guess(&words), |own| own.holds);
        if let Some(omission) = self.signs(holds, &words).omission() {
            return Ok(Finding::LeftOut(omission));
        }
        let mut schema = self.stated.clone().unwrap_or(holds.into());
        if let Some(own) = schema.missing.as_mut().filter(|_| options.missing.is_some()) {
            own.retain(|marker| !is_missing(marker));
        }
        let markers = || self.seen.levels.spellings().filter(|spelling| is_missing(spelling)).cloned();
        let mut markers = Vec::from_iter(markers().filter(|_| options.missing.is_none()));
        markers.sort();
        match holds {
            ColumnType::Number => self.check_numbers(&mut words)?,
            ColumnType::Date if schema.pattern.is_none() => {
                schema.pattern = std::mem::take(&mut words.dates).pattern(options.day_first)?;
            }
            ColumnType::Date | ColumnType::Duration => {}
            _ if self.is_verbatim() || holds == ColumnType::Text || markers.is_empty() => markers.clear(),
            _ => markers = markers::of_categories(self.seen.levels.spellings(), self.seen.gaps > 0),
        }
        if matches!(holds, ColumnType::Number | ColumnType::CategoryAndNumber) {
            let unit = words.units.commonest().filter(|&(_, count)| count > self.numbers());
            schema.unit = schema.unit.or(unit.map(|(unit, _)| unit.clone()));
            schema.decimal = Some(table.decimal(self.place));
        }
        schema.missing = schema.missing.or(Some(markers).filter(|markers| !markers.is_empty()));
        if self.stated.is_none() {
            options.notes.extend(self.note(&schema, &words));
        }
        let gathered = self.gathered(&schema, &words);
        Ok(Finding::Input(schema, gathered))
    }

    fn numbers(&self) -> usize {
        self.seen.amounts.moments.count
    }

    fn is_verbatim(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Category)
    }

    fn guess(&self, words: &Words) -> ColumnType {
        let (present, levels) = (self.numbers() + words.cells, self.seen.levels.len());
        let are_most = |count: usize| count > 0 && ONE_IN * (present - count) <= present;
        let is_varied = levels > FEW_LEVELS.max(self.spelt / 4).min(VARIED_LEVELS);
        match self.kind {
            Kind::Category | Kind::Nested | Kind::Picture => ColumnType::Category,
            Kind::Nanoseconds => ColumnType::Date,
            Kind::Duration(_) => ColumnType::Duration,
            Kind::Float | Kind::Part => ColumnType::Number,
            _ if are_most(words.times) && words.times >= words.durations => ColumnType::Date,
            _ if are_most(words.durations) && words.are_durations() => ColumnType::Duration,
            _ if self.has_amounts(words) => self.type_of_amounts(words),
            _ if is_varied && words.mean_words() >= SENTENCE_WORDS => ColumnType::Text,
            _ => ColumnType::Category,
        }
    }

    /// Most cells are numbers, with a unit or none. A few values such as 1st and 2nd, or 10mg and placebo, are not.
    fn has_amounts(&self, words: &Words) -> bool {
        let texts = words.cells - words.quantities;
        let is_uniform = texts == 0 && words.units.len() == 1;
        self.numbers() > words.cells
            || ((1..=MOST_UNITS).contains(&words.units.len())
                && self.numbers() + words.quantities > texts
                && (is_uniform || self.seen.levels.len() > FEW_LEVELS))
    }

    /// Strings stay categories where their values recur. Many of them are amounts too, unless they are padded codes.
    fn type_of_amounts(&self, words: &Words) -> ColumnType {
        let levels = &self.seen.levels;
        let is_padded = |text: &String| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_dressed = words.quantities > 0 || levels.spellings().any(|text| text.contains(','));
        match self.kind {
            Kind::Text if is_dressed && words.cells == words.quantities => ColumnType::Number,
            Kind::Text if levels.len() <= FEW_LEVELS || levels.spellings().any(is_padded) => {
                ColumnType::Category
            }
            Kind::Text if 2 * levels.len() <= self.spelt => ColumnType::CategoryAndNumber,
            _ => ColumnType::Number,
        }
    }

    /// A word among numbers is a mistake, and so are letters after just one of them.
    fn check_numbers(&self, words: &mut Words) -> Result<(), DataError> {
        let is_stray = |unit: &str| words.units.count(unit) == 1 || words.units.len() > MOST_UNITS;
        let unit =
            words.first_units.iter().position(|(unit, _)| self.numbers() > words.cells && is_stray(unit));
        let stray = words.first_text.take().or(unit.map(|place| words.first_units.swap_remove(place)));
        stray.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn signs(&self, holds: ColumnType, words: &Words) -> Signs<'_> {
        let ([least, most], levels) = (self.seen.amounts.range, &self.seen.levels);
        let are_bare = self.numbers() > 0 && words.cells == 0 && holds == ColumnType::Number;
        let kinds_of_cell = levels.len()
            + usize::from(self.seen.gaps > 0)
            + if self.spells_numbers { 0 } else { usize::from(least <= most) + usize::from(least < most) };
        Signs {
            name: &self.name,
            is_first: self.place == 0,
            kind: self.kind,
            holds,
            is_stated: self.stated.is_some(),
            present: self.numbers() + words.cells,
            is_constant: kinds_of_cell == 1,
            are_whole: are_bare && self.integers,
            rises: self.rises && self.seen.gaps == 0,
            avoided_repeats: self
                .unrepeated
                .as_ref()
                .map_or(0.0, |seen| (seen.len() as f64).powi(2) / (2.0 * (most - least + 1.0))),
            counts_rows: self.offset.is_some_and(|(_, steady)| steady),
            distinct: match &self.distinct {
                Some(distinct) if are_bare => [distinct.len(), self.numbers().min(COUNTED_LEVELS)],
                _ => [levels.len(), self.spelt],
            },
            spellings: match (levels.len(), self.spells_numbers || self.numbers() == 0) {
                (..=FEW_LEVELS, true) => levels.spellings().cloned().collect(),
                (0, false) if self.integers && most - least == 1.0 => {
                    vec![least.to_string(), most.to_string()]
                }
                _ => Vec::new(),
            },
        }
    }

    fn note(&self, schema: &ColumnSchema, words: &Words) -> Option<String> {
        let (name, has_numbers) = (&self.name, self.numbers() > 0);
        let reading = match schema.holds {
            ColumnType::Date => "is read as dates or times, which are amounts".into(),
            ColumnType::Duration => "is read as durations, in seconds".into(),
            ColumnType::CategoryAndNumber => {
                "has numbers as strings, so it is read as categories and as amounts".into()
            }
            ColumnType::Number if self.kind == Kind::Text && has_numbers => {
                "is read as numbers, though the file has them as strings".into()
            }
            ColumnType::Category if has_numbers && self.kind != Kind::Category => match &words.first_text {
                Some((text, _)) => format!("is read as categories, as {} is not a number", quoted(text)),
                None if self.kind == Kind::Text => {
                    "is read as categories, as the file has its numbers as strings".into()
                }
                None => return None,
            },
            ColumnType::Category if schema.missing.as_ref().is_some_and(|markers| markers == &["NA"]) => {
                return Some(format!(
                    "In column `{name}`, \"NA\" is read as missing. If it is a value, set `data.missing`."
                ));
            }
            _ => return None,
        };
        Some(format!("Column `{name}` {reading}."))
    }

    /// What was counted, if `schema` would read the same. Reading every column twice would slow down every table.
    fn gathered(mut self, schema: &ColumnSchema, words: &Words) -> Option<Box<Gathered>> {
        match schema.holds {
            ColumnType::Number if words.cells == 0 && schema.unit.is_none() => {
                (self.seen.gaps, self.seen.levels) = (self.seen.gaps + self.markers, Default::default());
            }
            ColumnType::Category if self.spells_numbers || self.numbers() == 0 => {
                let markers = schema.missing.iter().flatten();
                self.seen.gaps += markers.map(|marker| self.seen.levels.remove(marker)).sum::<usize>();
            }
            _ => return None,
        }
        Some(Box::new(self.seen))
    }
}
