//! The distinct values of a column, and which spellings are one value.
//!
//! "Male" and "MALE" are one, but the genotypes "AA" and "Aa" are two, and so are the codes "250.0" and "250.00".
//! How often a spelling occurs has no bearing on that.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use crate::spelling::folded;
use crate::wording::quoted;

/// In a shorter value, letter case may well be the point.
const LEAST_WORD: usize = 3;
/// Short values that are words all the same, in a column that has no others.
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

/// One value of a column.
pub(crate) struct Level {
    /// In the order in which they first came. There is at least one.
    pub spellings: Vec<String>,
    pub count: usize,
    /// Whether another value is spelt alike.
    pub has_namesake: bool,
}

/// The values of a column, in the order of their keys.
pub(crate) struct Merged {
    pub levels: Vec<Level>,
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

    pub fn count(&self, spelling: &str) -> usize {
        self.0.get(spelling).map_or(0, |(_, count)| *count)
    }

    /// Gives its count.
    pub fn remove(&mut self, spelling: &str) -> usize {
        self.0.remove(spelling).map_or(0, |(_, count)| count)
    }

    pub fn spellings(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.keys()
    }

    pub fn commonest(&self) -> Option<(&String, usize)> {
        self.0.iter().map(|(spelling, (_, count))| (*count, spelling)).max().map(|(count, own)| (own, count))
    }

    pub fn merged(&self, Rule { key, merges }: Rule) -> Merged {
        let mut seen = Vec::from_iter(&self.0);
        seen.sort_unstable_by_key(|(_, (order, _))| order);
        let mut alike: BTreeMap<String, Vec<Level>> = BTreeMap::new();
        let mut places = HashMap::new();
        for (spelling, &(_, count)) in seen {
            let own = key(spelling);
            let group = alike.entry(own.clone()).or_default();
            let place = *places.entry((own, form(spelling))).or_insert(group.len());
            if place == group.len() {
                group.push(Level { spellings: Vec::new(), count: 0, has_namesake: false });
            }
            group[place].spellings.push(spelling.clone());
            group[place].count += count;
        }
        let is_plain = plainness(&alike);
        let (mut levels, mut notes) = (Vec::new(), [None, None]);
        for (key, mut group) in alike {
            let is_one = group.len() == 1 || merges.unwrap_or_else(|| is_plain(&key));
            if group.len() > 1 && merges.is_none() {
                notes[usize::from(is_one)].get_or_insert_with(|| note(&group, is_one));
            }
            if is_one {
                let count = group.iter().map(|level| level.count).sum();
                let spellings = group.into_iter().flat_map(|level| level.spellings).collect();
                levels.push(Level { spellings, count, has_namesake: false });
            } else {
                group.sort_by(|a, b| a.spellings.cmp(&b.spellings));
                levels.extend(group.into_iter().map(|level| Level { has_namesake: true, ..level }));
            }
        }
        Merged { levels, note: notes.into_iter().flatten().reduce(|a, b| format!("{a} {b}")) }
    }
}

fn note(group: &[Level], is_one: bool) -> String {
    let example =
        Vec::from_iter(group.iter().take(SHOWN).map(|level| quoted(&level.spellings[0]))).join(", ");
    match is_one {
        true => {
            format!("{example} are read as one value. If they differ, set `data.merge_spellings = false`.")
        }
        false => format!(
            "{example} are read as different values. If they are one, set `data.merge_spellings = true`."
        ),
    }
}

/// Whether the `alike` spellings with some key are plainly one value: a word in ordinary letter cases, or a number
/// as programs write it. One pair that is neither, such as "AaBb" and "AABB", shows that spelling matters here.
fn plainness(alike: &BTreeMap<String, Vec<Level>>) -> impl Fn(&str) -> bool + use<> {
    let is_ordinary = |key: &str, spelling: String| match key.parse::<f64>() {
        Ok(_) => spelling.strip_suffix(".0").unwrap_or(&spelling).trim_start_matches('+') == key,
        Err(_) => has_ordinary_case(&spelling),
    };
    let mut varied = alike.iter().filter(|(_, group)| group.len() > 1);
    let are_ordinary =
        varied.all(|(key, group)| group.iter().all(|level| is_ordinary(key, form(&level.spellings[0]))));
    let has_others = alike.len() > 1;
    let are_answers = has_others && alike.keys().all(|key| ANSWERS.contains(&key.as_str()));
    move |key| {
        // A repeated letter, as in the ratings AAA and Aaa, is no word.
        let is_word = key.chars().count() >= LEAST_WORD
            && key.contains(char::is_alphabetic)
            && key.chars().any(|letter| !key.starts_with(letter));
        are_ordinary
            && (is_word || are_answers || (has_others && (key == "no" || key.parse::<f64>().is_ok())))
    }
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
    /// Each of the `levels` has one or more spellings, of which the first is its name.
    pub fn new<'a>(levels: impl IntoIterator<Item = &'a [String]>, key: fn(&str) -> String) -> Self {
        let mut lookup = Self { exact: HashMap::new(), alike: HashMap::new(), key };
        for (place, spellings) in levels.into_iter().enumerate() {
            lookup.exact.extend(spellings.iter().map(|spelling| (spelling.clone(), place)));
            for name in spellings.iter().take(1) {
                lookup.alike.entry(key(name)).or_default().push((place, form(name)));
            }
        }
        lookup
    }

    /// Has each place in `names` stand for that name, unless it is a value itself.
    pub fn with_codes(mut self, names: &[String]) -> Self {
        let known = |(code, name): (usize, &String)| {
            let code = Some(code.to_string()).filter(|code| self.place(code).is_none())?;
            Some((code, self.place(name)?))
        };
        let codes = Vec::from_iter(names.iter().enumerate().filter_map(known));
        self.exact.extend(
            codes.into_iter().flat_map(|(code, place)| [(format!("{code}.0"), place), (code, place)]),
        );
        self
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
pub fn category_key(text: &str) -> String {
    plain_number(text).unwrap_or_else(|| folded(text))
}
