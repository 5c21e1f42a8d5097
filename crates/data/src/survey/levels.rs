//! The distinct values of a column, and which spellings are one value.
//!
//! "Male" and "MALE" are one, but the genotypes "AA" and "Aa" are two, and so are the codes "250.0" and "250.00".
//! A column's alike spellings are merged only if every pair of them looks like a slip.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use crate::spelling::folded;
use crate::wording::quoted;

/// A spelling is a slip if the usual one is this many times as common.
const RARE: usize = 20;
/// In a shorter value, letter case may well be the point.
const LEAST_WORD: usize = 3;
/// Short values that are words all the same.
const ANSWERS: [&str; 9] = ["yes", "no", "y", "n", "true", "false", "t", "f", "m"];
const SHOWN: usize = 4;

/// Each spelling with the order in which it first came, and its count.
#[derive(Default)]
pub(crate) struct Tally(HashMap<String, (usize, usize)>);

/// A spelling and its count.
pub(crate) type Counted = (String, usize);

/// How a column's spellings are compared.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    /// What alike spellings share.
    pub key: fn(&str) -> String,
    /// `data.merge_spellings`
    pub merges: Option<bool>,
}

/// The values of a column, each as it was first spelt.
pub(crate) struct Merged {
    pub values: Vec<Counted>,
    /// Whether some alike spellings are different values.
    pub is_exact: bool,
    /// What was done with alike spellings, if there were any.
    pub note: Option<String>,
}

impl FromIterator<Counted> for Tally {
    fn from_iter<I: IntoIterator<Item = Counted>>(values: I) -> Self {
        Self(
            values
                .into_iter()
                .enumerate()
                .map(|(order, (spelling, count))| (spelling, (order, count)))
                .collect(),
        )
    }
}

impl Tally {
    /// A new spelling is counted only while there are fewer than `most`.
    pub fn add(&mut self, spelling: &str, most: usize) {
        let order = self.0.len();
        if let Some((_, count)) = self.0.get_mut(spelling) {
            *count += 1;
        } else if order < most {
            self.0.insert(spelling.to_owned(), (order, 1));
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// In the order of their keys.
    pub fn merged(&self, Rule { key, merges }: Rule) -> Merged {
        let mut seen = Vec::from_iter(&self.0);
        seen.sort_unstable_by_key(|(_, (order, _))| order);
        let mut alike: BTreeMap<String, Vec<Counted>> = BTreeMap::new();
        for (spelling, &(_, count)) in seen {
            let group = alike.entry(key(spelling)).or_default();
            match group.iter_mut().take(RARE).find(|(other, _)| form(other) == form(spelling)) {
                Some((_, total)) => *total += count,
                None => group.push((spelling.clone(), count)),
            }
        }
        let Some(example) = alike.values().find(|group| group.len() > 1) else {
            return Merged { values: alike.into_values().flatten().collect(), is_exact: false, note: None };
        };
        let is_exact = !merges.unwrap_or_else(|| are_slips(&alike));
        let example =
            Vec::from_iter(example.iter().take(SHOWN).map(|(spelling, _)| quoted(spelling))).join(", ");
        let note = merges.is_none().then(|| match is_exact {
            true => format!(
                "{example} are read as different values. If they are one, set `data.merge_spellings = true`."
            ),
            false => format!(
                "{example} are read as one value. If they differ, set `data.merge_spellings = false`."
            ),
        });
        let values = alike.into_values().flat_map(|mut group| {
            if !is_exact {
                group[0].1 = group.iter().map(|(_, count)| count).sum();
                group.truncate(1);
            }
            group.sort();
            group
        });
        Merged { values: values.collect(), is_exact, note }
    }
}

fn are_slips(alike: &BTreeMap<String, Vec<Counted>>) -> bool {
    let varied = || alike.iter().filter(|(_, group)| group.len() > 1);
    let is_word = |key: &str| key.chars().count() >= LEAST_WORD && key.contains(char::is_alphabetic);
    // Whoever wrote "Yes" and "yes" also wrote "No" and "no".
    let are_words = varied().any(|(key, _)| is_word(key))
        || (alike.len() > 1 && alike.keys().all(|key| ANSWERS.contains(&key.as_str())));
    let is_slipped = |(key, group): (&String, &Vec<Counted>)| {
        let usual = group.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let mut common =
            group.iter().filter(|(_, count)| RARE * count > usual).map(|(spelling, _)| form(spelling));
        let is_ordinary = |spelling: String| match key.parse::<f64>() {
            Ok(_) => spelling.strip_suffix(".0").unwrap_or(&spelling).trim_start_matches('+') == key,
            Err(_) => are_words && has_ordinary_case(&spelling),
        };
        common.clone().count() == 1 || common.all(is_ordinary)
    };
    (alike.len() > 1 || are_words) && varied().all(is_slipped)
}

/// Each word is in capitals, or has none past its first letter.
fn has_ordinary_case(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphabetic());
    words.all(|word| !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase))
}

/// Without a final full stop, which some files put after each row.
pub(crate) fn bare(text: &str) -> &str {
    text.strip_suffix('.').filter(|bare| !bare.is_empty()).unwrap_or(text)
}

/// Without what never tells two values apart.
fn form(text: &str) -> String {
    bare(text).nfkc().collect()
}

/// The key of a label, a group or a confounder: what "1" and "1.0", or ">50K" and ">50k.", share.
pub(crate) fn class_key(text: &str) -> String {
    let bare = bare(text);
    match (bare.parse::<i128>(), bare.parse::<f64>()) {
        (Ok(integer), _) => integer.to_string(),
        // Adding zero turns -0 into 0.
        (_, Ok(value)) if value.is_finite() => (value + 0.0).to_string(),
        _ => folded(bare),
    }
}

/// Finds a cell among some values: as it is spelt, or else as the one value that is alike.
pub(crate) struct Lookup {
    exact: HashMap<String, usize>,
    /// Each with its [`form`].
    alike: HashMap<String, Vec<(usize, String)>>,
    key: fn(&str) -> String,
}

impl Lookup {
    pub fn new(values: &[String], key: fn(&str) -> String) -> Self {
        let mut alike: HashMap<_, Vec<_>> = HashMap::new();
        values
            .iter()
            .enumerate()
            .for_each(|(place, value)| alike.entry(key(value)).or_default().push((place, form(value))));
        Self { exact: values.iter().cloned().zip(0..).collect(), alike, key }
    }

    pub fn place(&self, cell: &str) -> Option<usize> {
        self.exact.get(cell).copied().or_else(|| match &self.alike.get(&(self.key)(cell))?[..] {
            [(only, _)] => Some(*only),
            several => several.iter().find(|(_, own)| *own == form(cell)).map(|(place, _)| *place),
        })
    }
}

/// From here on, different integers can round to one `f64`.
const INEXACT: f64 = (1u64 << 53) as f64;

/// The usual spelling of the number that `text` is, if it is one: "1" for "1.0".
pub(crate) fn plain_number(text: &str) -> Option<String> {
    // Adding zero turns -0 into 0.
    text.parse::<f64>().ok().filter(|value| value.abs() < INEXACT).map(|value| (value + 0.0).to_string())
}

/// What the alike spellings of a category share.
pub(crate) fn category_key(text: &str) -> String {
    plain_number(text).unwrap_or_else(|| folded(text))
}
