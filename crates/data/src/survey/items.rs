//! Whether rows are texts or pictures, and which column has them.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::DataError;
use crate::paths::{check_exists, is_collection};
use crate::pictures;
use crate::table::{Sheet, Table, TableOptions};
use crate::wording::listed;

/// The rows that are looked at to find the column of texts or paths.
const SAMPLE_ROWS: usize = 200;

/// What a row is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ItemKind {
    Texts,
    Pictures,
}

impl ItemKind {
    /// The config key that names the column.
    pub fn key(self) -> &'static str {
        match self {
            Self::Texts => "data.text",
            Self::Pictures => "data.path",
        }
    }

    /// The one column outside `taken` that evidently holds such items, by the rows for which `sampled`.
    pub fn detect(
        self,
        sheet: &Sheet,
        taken: &[usize],
        mut sampled: impl FnMut() -> bool,
    ) -> Result<usize, DataError> {
        let mut table = sheet.open()?;
        let names = table.columns().to_vec();
        let taken = HashSet::<_>::from_iter(taken);
        let free: Vec<usize> =
            (0..names.len()).filter(|c| !taken.contains(c) && !names[*c].is_empty()).collect();
        let (mut votes, mut rows) = (vec![0; names.len()], 0);
        while rows < SAMPLE_ROWS && table.advance()? {
            if sampled() {
                rows += 1;
                free.iter()
                    .for_each(|&column| votes[column] += usize::from(self.resembles(table.cell(column))));
                table.excuse_row();
            }
        }
        let likely: Vec<usize> = free.iter().copied().filter(|&column| 2 * votes[column] > rows).collect();
        let named = |column: &&usize| self == Self::Texts && names[**column].eq_ignore_ascii_case("text");
        match (&free[..], free.iter().find(named), &likely[..]) {
            ([column], ..) | (_, Some(column), _) | (_, _, [column]) => Ok(*column),
            _ => {
                let choices = if likely.is_empty() { free } else { likely };
                let choices = listed(&choices.iter().map(|&column| &names[column]).collect::<Vec<_>>());
                let (key, what) = (self.key(), if self == Self::Texts { "text" } else { "image paths" });
                let problem = match choices.is_empty() {
                    true => format!("has no column left to hold the {what}"),
                    false => format!(
                        "it is unclear which column holds the {what}; set `{key}` to one of {choices}"
                    ),
                };
                Err(DataError::file(&sheet.path, problem))
            }
        }
    }

    fn resembles(self, cell: &str) -> bool {
        match self {
            // Chinese, Japanese and Thai put no spaces between words.
            Self::Texts => {
                cell.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() >= 3
                    || cell.chars().filter(|&c| c >= '\u{e00}').count() >= 6
            }
            Self::Pictures => pictures::is_picture(Path::new(cell)),
        }
    }
}

/// Whether `path` is an image, holds some, or is a table with their paths: in `column`, if that is given.
pub fn holds_pictures(path: &Path, options: &TableOptions, column: Option<&str>) -> Result<bool, DataError> {
    check_exists(path)?;
    if is_collection(path) || pictures::is_picture(path) {
        return Ok(pictures::list(path).is_ok_and(|found| !found.is_empty()));
    }
    // Lines of prose need not be a table, and the reader will say what is wrong with anything else.
    let Ok(mut table) = Table::open(path, options, &Vec::from_iter(column.map(String::from))) else {
        return Ok(false);
    };
    let named = column.map(|name| table.find(name, "--column")).transpose()?;
    let names_one = |cell: &str| pictures::is_picture(Path::new(cell));
    let mut places = named.map_or(0..table.columns().len(), |place| place..place + 1);
    let has_row = table.advance().unwrap_or(false);
    Ok(places.any(|place| names_one(&table.columns()[place]) || (has_row && names_one(table.cell(place)))))
}

/// Scripts with no spaces have about a word for every two characters.
pub(crate) fn word_count(text: &str) -> usize {
    let unspaced =
        text.chars().filter(|letter| matches!(letter, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}'));
    text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() + unspaced.count() / 2
}
