//! A table's columns: the schema of each, and the inputs that were fitted to it.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Featurising;
use super::vocabulary::{Corpus, Vocabulary};
use crate::error::DataError;
use crate::private::{is_private, masked};
use crate::spelling::folded;
use crate::survey::amounts::{Scale, Term};
use crate::survey::gathered::Gathered;
use crate::survey::levels::{Level, Merged, Rule, Tally, category_key, plain_number};
use crate::table::{ColumnSchema, ColumnType, Kind, Table, TableOptions, part_of};
use crate::wording::{listed, thousands};

/// Rows are sparse when they have more inputs than this, and [`SPARSE_RATIO`] times the file's columns.
const SPARSE_WIDTH: usize = 256;
const SPARSE_RATIO: usize = 8;
/// For each column of text, so that the table's other columns are not lost among them.
const MOST_TERMS: usize = 5_000;
/// Past this many categories, one that is in a single row is no input: it could only name that row.
const MANY_LEVELS: usize = 1_000;
const MOST_LEVELS: usize = 20_000;

/// The columns of a table that are inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub(super) columns: Vec<Column>,
    /// The length of each list that some of them are parts of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) lists: Vec<(String, usize)>,
}

/// One column of the file. Its inputs are those of its `amount`, then of its `levels`, then of its `terms`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(super) name: String,
    pub(super) schema: ColumnSchema,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) amount: Option<AmountInputs>,
    /// The spellings of each value that has a 0/1 input; the first is its name. They are categories, with "" for a
    /// gap; or a number's other units, with "" for none; or the words among dates or durations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) levels: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) terms: Option<Vocabulary>,
    /// Whether a class or a duration is the code or the count that its file stores.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) takes_stored_numbers: bool,
}

/// The inputs of a number: its own, any that were added, and one for a gap if training had any.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct AmountInputs {
    pub scale: Scale,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Term>,
    pub has_gaps: bool,
}

impl AmountInputs {
    pub fn width(&self) -> usize {
        1 + self.added.len() + usize::from(self.has_gaps)
    }
}

impl Column {
    /// To the training cells that were `gathered` of a column of this `kind`. `None` if it gives no inputs.
    pub fn fit(
        (name, kind): (String, Kind),
        schema: ColumnSchema,
        gathered: &Gathered,
        words: &Featurising,
        options: &TableOptions,
    ) -> Result<Option<Self>, DataError> {
        let holds = schema.holds;
        let mut column =
            Self { name, schema, amount: None, levels: Vec::new(), terms: None, takes_stored_numbers: false };
        let (name, notes) = (column.name.clone(), &options.notes);
        let is_category = matches!(holds, ColumnType::Category | ColumnType::CategoryAndNumber);
        if holds == ColumnType::Text {
            let words = Featurising { max_terms: words.max_terms.min(MOST_TERMS), ..*words };
            column.terms = Vocabulary::of(&Corpus::new(&gathered.texts), &words);
            notes.add(match column.terms {
                Some(_) => format!("Column `{name}` is read as text, by its words."),
                None => format!("Column `{name}` is left out: no word is in two of its texts."),
            });
            return Ok(Some(column).filter(|column| column.terms.is_some()));
        }
        if holds != ColumnType::Category {
            column.amount = Some(fit_amount(&name, holds, gathered, !is_category && gathered.gaps > 0)?);
            notes.extend(column.amount.iter().flat_map(|own| &own.added).filter_map(|term| term.note(&name)));
        }
        column.levels =
            fit_levels(&name, &gathered.levels, kind == Kind::Text || kind == Kind::Category, options);
        if is_category {
            let markers = column.schema.missing.iter().flatten().cloned();
            column
                .levels
                .extend((gathered.gaps > 0).then(|| [String::new()].into_iter().chain(markers).collect()));
        } else if !column.levels.is_empty() {
            let others = listed(&column.level_names().collect::<Vec<_>>());
            notes.add(format!(
                "Some cells of `{name}` are unlike the rest, so these inputs are added: {others}."
            ));
        }
        if column.width() == 1 && holds == ColumnType::Category {
            notes.add(format!("Column `{name}` is left out: it has one value in all training rows."));
            return Ok(None);
        }
        Ok(Some(column).filter(|column| column.width() > 0))
    }

    pub(super) fn width(&self) -> usize {
        let terms = self.terms.as_ref().map_or(0, |vocabulary| vocabulary.terms().len());
        self.amount.as_ref().map_or(0, AmountInputs::width) + self.levels.len() + terms
    }

    fn level_names(&self) -> impl Iterator<Item = String> {
        let name = &self.name;
        self.levels.iter().map(move |level| match (self.schema.holds, level[0].as_str()) {
            (ColumnType::Number, "") => format!("{name} with no unit"),
            (ColumnType::Number, unit) => format!("{name} with {unit}"),
            (_, "") => format!("{name} missing"),
            (_, value) => format!("{name}={value}"),
        })
    }

    fn input_names(&self) -> impl Iterator<Item = String> {
        let name = &self.name;
        let of_amount = self.amount.iter().flat_map(move |amount| {
            let added = amount.added.iter().map(|term| term.name(name));
            [name.clone()].into_iter().chain(added).chain(amount.has_gaps.then(|| format!("{name} missing")))
        });
        let terms = self.terms.iter().flat_map(Vocabulary::terms).map(move |term| format!("{name}: {term}"));
        of_amount.chain(self.level_names()).chain(terms)
    }
}

fn fit_amount(
    name: &str,
    holds: ColumnType,
    gathered: &Gathered,
    has_gaps: bool,
) -> Result<AmountInputs, DataError> {
    let (amounts, standard) = (&gathered.amounts, gathered.amounts.moments.standard());
    let problem = match holds {
        _ if !standard.sd.is_finite() => {
            "has numbers too large to average; rescale it, or list it in `data.ignore`"
        }
        ColumnType::Date | ColumnType::Duration if amounts.moments.count == 0 => {
            "has no cell that fits its type; correct its entry in `data.columns`"
        }
        _ => return Ok(AmountInputs { scale: Scale::plain(standard), added: amounts.added(), has_gaps }),
    };
    Err(DataError::Unavailable(format!("column `{name}` {problem}")))
}

/// In the order of their names. Those of a column that `is_typed` keep the spelling of their numbers.
fn fit_levels(name: &str, tally: &Tally, is_typed: bool, options: &TableOptions) -> Vec<Vec<String>> {
    let key = if is_typed { folded } else { category_key };
    let Merged { mut levels, note } = tally.merged(Rule { key, merges: options.merge_spellings });
    options.notes.extend(note.map(|note| format!("In column `{name}`, {}", masked(&note))));
    if levels.extract_if(.., |level| level.spellings.iter().any(|own| is_private(own))).count() > 0 {
        options.notes.add(format!(
            "The e-mail addresses and card numbers in column `{name}` are no inputs, since the model would hold them. To use them, replace them with codes."
        ));
    }
    if levels.len() > MANY_LEVELS {
        let all = levels.len();
        levels.sort_by_key(|level| Reverse(level.count));
        levels.truncate(levels.partition_point(|level| level.count > 1).clamp(MANY_LEVELS, MOST_LEVELS));
        let kept = thousands(levels.len());
        let note =
            || format!("Column `{name}` has many categories: only the {kept} most frequent are inputs.");
        options.notes.extend((levels.len() < all).then(note));
    }
    let spelt = |Level { mut spellings, has_namesake, .. }| {
        let plain =
            plain_number(&spellings[0]).filter(|plain| !is_typed && !has_namesake && *plain != spellings[0]);
        spellings.splice(..0, plain);
        spellings
    };
    let mut levels = Vec::from_iter(levels.into_iter().map(spelt));
    let number = |level: &[String]| level[0].parse().unwrap_or(f64::INFINITY);
    levels.sort_by_cached_key(|level| folded(&level[0]));
    levels.sort_by(|a, b| number(a).total_cmp(&number(b)));
    levels
}

impl Columns {
    /// For these `columns` of `table`; `None` if there are none.
    pub fn new(columns: Vec<Column>, table: &Table) -> Option<Self> {
        let is_part =
            |name: &&String| table.find(name, "").is_ok_and(|place| table.kind(place) == Kind::Part);
        let parts = columns.iter().map(|column| &column.name).filter(is_part);
        let mut names = Vec::from_iter(parts.filter_map(|name| Some(part_of(name)?.0)));
        names.dedup();
        let length = |name: &str| Some((name.to_owned(), table.find_each(name, "").ok()?.len()));
        let lists = names.into_iter().filter_map(length).collect();
        Some(Self { columns, lists }).filter(Self::is_sound)
    }

    /// The names of the file's columns.
    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// The same, with the last part of each list, which tells its length where every cell is null.
    pub fn expected(&self) -> Vec<String> {
        let ends = self.lists.iter().map(|(name, length)| format!("{name}[{}]", length.saturating_sub(1)));
        self.names().into_iter().chain(ends).collect()
    }

    pub(super) fn is_sound(&self) -> bool {
        let is_sound =
            |column: &Column| column.width() > 0 && column.levels.iter().all(|level| !level.is_empty());
        !self.columns.is_empty() && self.columns.iter().all(is_sound)
    }

    pub(super) fn width(&self) -> usize {
        self.columns.iter().map(Column::width).sum()
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.width() > SPARSE_WIDTH.max(SPARSE_RATIO * self.columns.len())
    }

    pub(super) fn input_names(&self) -> Vec<String> {
        self.columns.iter().flat_map(Column::input_names).collect()
    }

    pub(super) fn sources(&self) -> Vec<(String, Range<usize>)> {
        let mut end = 0;
        let source = |column: &Column| {
            let start = end;
            end += column.width();
            (column.name.clone(), start..end)
        };
        self.columns.iter().map(source).collect()
    }
}
