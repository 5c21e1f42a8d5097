//! The columns that say where a row came from, and not what it is. A name alone never shows that.

use super::marks::marks_split;
use super::profile::FEW_LEVELS;
use crate::table::{ColumnType, Kind, is_unnamed};

const ID_WORDS: [&str; 7] = ["id", "idx", "uid", "uuid", "guid", "rowid", "rownumber"];
/// These name measures as often as ids.
const COUNTER_NAMES: [&str; 5] = ["#", "index", "row", "no", "key"];
/// Values are those of an id when more than this share of them are distinct.
const ID_SHARE: f64 = 0.9;
/// With fewer rows, distinct values are no sign of an id,
const ID_ROWS: usize = 10;
/// nor are rising ones with fewer than this.
pub(super) const RISING_ROWS: usize = 40;
/// Chance avoids so many less than once in 20,000 times.
const AVOIDED_REPEATS: f64 = 10.0;

/// "id", "user_id" and "PassengerId", but not "paid" or "price_index".
pub(crate) fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ID_WORDS.contains(&last_word)
        || lower.starts_with("id_")
        || name.ends_with("Id")
        || name.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
}

pub(super) fn is_counter_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    COUNTER_NAMES.contains(&lower.as_str()) || lower.ends_with("_key")
}

/// Why a column is no input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Omission {
    Empty,
    Constant,
    Index,
    Pictures,
    Split,
    Records,
    Id,
    Distinct,
}

impl Omission {
    /// It follows "it", or the column's name.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Empty => "is empty in the training rows",
            Self::Constant => "has one value in all training rows",
            Self::Index => "is the data frame's index",
            Self::Pictures => "holds images (set `data.kind = \"images\"` to use them)",
            Self::Split => "marks a split (give it a type in `data.columns` to use it)",
            Self::Records => "holds records, or lists of something other than numbers",
            Self::Id => "looks like an id or row number (give it a type in `data.columns` to use it)",
            Self::Distinct => {
                "differs in nearly every row, like an id (list it in `data.texts` to use its words)"
            }
        }
    }
}

/// What is known of a column that bears on whether it is an input.
pub(super) struct Signs<'a> {
    pub name: &'a str,
    pub is_first: bool,
    pub kind: Kind,
    pub holds: ColumnType,
    /// Whether the config gives it a type.
    pub is_stated: bool,
    pub present: usize,
    pub is_constant: bool,
    /// Whether it has bare whole numbers alone, and whether those go up in each row: at all, and by one.
    pub are_whole: bool,
    pub rises: bool,
    pub counts_rows: bool,
    /// If none of them repeats, how many repeats measurements of that range would at least be expected to have.
    pub avoided_repeats: f64,
    /// How many distinct values there are, among how many cells. Numbers are counted only if it [`Self::needs_distinct`].
    pub distinct: [usize; 2],
    /// All its values, if they are few.
    pub spellings: Vec<String>,
}

impl Signs<'_> {
    pub fn needs_distinct(name: &str) -> bool {
        is_id_name(name) || is_counter_name(name) || is_unnamed(name)
    }

    pub fn omission(&self) -> Option<Omission> {
        let [values, cells] = self.distinct;
        let all_differ = self.present >= ID_ROWS && values as f64 > ID_SHARE * cells as f64;
        let is_many = values > FEW_LEVELS && (is_id_name(self.name) || is_unnamed(self.name));
        let are_names = matches!(self.holds, ColumnType::Category | ColumnType::CategoryAndNumber);
        Some(match self.kind {
            // pandas writes its index first, with no name.
            _ if self.is_first && is_unnamed(self.name) && !self.is_stated => Omission::Index,
            _ if self.present == 0 && (self.is_constant || !are_names) => Omission::Empty,
            _ if self.is_constant => Omission::Constant,
            _ if self.is_stated => return None,
            Kind::Index => Omission::Index,
            Kind::Picture => Omission::Pictures,
            _ if marks_split(self.name, &self.spellings) => Omission::Split,
            Kind::Category | Kind::Part => return None,
            Kind::Nested if all_differ => Omission::Records,
            _ if self.are_whole && self.counts_rows && self.present >= ID_ROWS => Omission::Id,
            _ if self.are_whole && self.rises && self.present > RISING_ROWS => Omission::Id,
            _ if self.are_whole && self.avoided_repeats > AVOIDED_REPEATS => Omission::Id,
            _ if self.are_whole && Self::needs_distinct(self.name) && (all_differ || is_many) => Omission::Id,
            _ if are_names && is_many => Omission::Id,
            _ if are_names && all_differ => Omission::Distinct,
            _ => return None,
        })
    }
}
