//! Which column is the rows' subject, which are their keys, and which marks their split.

use std::collections::{HashMap, HashSet};

use super::items::word_count;
use super::levels::class_key;
use super::marks::{self, Misfit, Part};
use super::omissions::{RISING_ROWS, is_counter_name, is_id_name};
use super::profile::{FEW_LEVELS, SENTENCE_WORDS};
use crate::error::DataError;
use crate::limits;
use crate::rows::identities::{Identities, KeyKind, Keys, SubjectColumn, hash};
use crate::table::{Kind, Table, is_missing, is_unnamed};
use crate::wording::quoted;

/// What `predict` and `encode` call the names of files.
pub(crate) const FILE: &str = "file";
/// Each names whose row it is. Those of the second list do so only before one of the third, as "animal" may be a kind.
const PERSONS: &str =
    "patient participant speaker author writer reviewer respondent subject subj user mrn pid usubjid";
const WITH_ID: &str = "person individual customer client student donor employee player member household family animal mouse pat";
const ID_ENDS: [&str; 8] = ["id", "no", "nr", "nbr", "num", "number", "code", "name"];
/// A column of fewer people leaves too few to train on, so it is read as categories.
const LEAST_PERSONS: usize = 5;

/// What the config calls a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Subject,
    Id,
    Split,
    Label,
    Weights,
    /// Groups, folds or a confounder.
    Other,
    /// Nothing, or that it is ignored.
    Free,
}

/// A column that may say who a row is, or that is needed to tell.
pub(crate) struct Suspect {
    pub name: String,
    pub place: usize,
    pub role: Role,
    pub is_index: bool,
    /// "" where missing.
    pub values: Vec<String>,
}

/// What the config leaves to be found.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    pub subject: bool,
    pub split: bool,
    /// `data.task`, as whether the label is a number.
    pub continuous: Option<bool>,
}

/// What the suspects of a file proved to be.
#[derive(Default)]
pub(crate) struct Identity {
    pub rows: usize,
    pub identities: Identities,
    /// The column's name, and each row's part.
    pub marks: Option<(String, Vec<Part>)>,
    /// Whether each row has a weight of 0, if rows have weights.
    pub is_weightless: Vec<bool>,
}

/// Reads the columns that have `roles`, and any others but the `inputs` that may matter. It stops as soon as none does.
pub(crate) fn suspects(
    table: &mut Table,
    roles: &[(usize, Role)],
    inputs: &HashSet<usize>,
) -> Result<Vec<Suspect>, DataError> {
    let taken = HashSet::<_>::from_iter(roles.iter().map(|&(place, _)| place));
    let is_free =
        |place: &usize| !taken.contains(place) && !inputs.contains(place) && table.kind(*place) != Kind::Part;
    let free = (0..table.columns().len()).filter(is_free).map(|place| (place, Role::Free));
    let suspect = |(place, role): (usize, Role)| {
        let name = table.columns()[place].clone();
        let is_index = table.kind(place) == Kind::Index || (place == 0 && is_unnamed(&name));
        Suspect { name, place, role, is_index, values: Vec::new() }
    };
    let mut suspects = Vec::from_iter(roles.iter().copied().chain(free).map(suspect));
    let mut rows = 0_usize;
    while suspects.iter().any(|own| own.role != Role::Label) {
        if !table.advance()? {
            return Ok(suspects);
        }
        rows += 1;
        limits::check_rows(table.stated_rows().unwrap_or(0).max(rows))
            .map_err(|problem| table.error(None, problem))?;
        for Suspect { place, values, .. } in &mut suspects {
            let cell = table.spelling(*place);
            values.push(if is_missing(&cell) && !table.is_verbatim(*place) {
                String::new()
            } else {
                cell.into_owned()
            });
        }
        table.excuse_row();
        if rows.is_power_of_two() {
            suspects.retain(Suspect::may_matter);
        }
    }
    Ok(Vec::new())
}

impl Suspect {
    /// By its first values.
    pub fn may_matter(&self) -> bool {
        match self.role {
            Role::Free => {
                self.is_named_as_key() || self.leads_like_key() || marks::may_mark(&self.name, &self.values)
            }
            Role::Other => self.names_person(),
            _ => true,
        }
    }

    fn present(&self) -> impl Iterator<Item = &String> {
        self.values.iter().filter(|value| !value.is_empty())
    }

    /// Neither measurements nor sentences.
    fn has_names(&self) -> bool {
        self.present().all(|value| match value.parse::<f64>() {
            Ok(number) => number.fract() == 0.0,
            Err(_) => word_count(value) < SENTENCE_WORDS,
        })
    }

    fn names_person(&self) -> bool {
        let name = self.name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
        let is_among = |list: &str, word: &str| list.split(' ').any(|own| own == word);
        let mut stems =
            ID_ENDS.iter().filter_map(|end| name.strip_suffix(end)).chain(name.strip_prefix("id"));
        // A bare "subject" may as well be a topic.
        let is_topic = name == "subject"
            && self.present().any(|value| !value.contains(char::is_numeric) || value.contains(": "));
        let is_person = (is_among(PERSONS, &name) && !is_topic)
            || stems.any(|stem| is_among(PERSONS, stem) || is_among(WITH_ID, stem));
        is_person && self.has_names()
    }

    fn is_named_as_key(&self) -> bool {
        self.is_index
            || self.name == FILE
            || self.names_person()
            || ((is_id_name(&self.name) || is_counter_name(&self.name)) && self.has_names())
    }

    /// A first column of rising whole numbers, or of single words that all differ.
    fn leads_like_key(&self) -> bool {
        let is_word = |value: &String| value.parse::<f64>().is_err() && !value.contains(' ');
        self.place == 0
            && (self.rises_by(|step| step > 0)
                || (self.values.iter().all(is_word) && self.first_misfit().is_none()))
    }

    fn rises_by(&self, fits: impl Fn(i128) -> bool) -> bool {
        let numbers =
            self.values.iter().map(|value| class_key(value).parse::<i64>().ok()).collect::<Option<Vec<_>>>();
        numbers.is_some_and(|numbers| {
            numbers.windows(2).all(|pair| fits(i128::from(pair[1]) - i128::from(pair[0])))
        })
    }

    /// The first row that has no value, or that of an earlier row.
    fn first_misfit(&self) -> Option<usize> {
        let mut seen = HashSet::new();
        self.values.iter().position(|value| value.is_empty() || !seen.insert(value))
    }

    fn is_key(&self) -> bool {
        let is_long = self.values.len() > RISING_ROWS;
        (self.is_named_as_key() || (is_long && self.leads_like_key())) && self.first_misfit().is_none()
    }

    fn keys(&self) -> Keys {
        let kind = if self.is_index { KeyKind::Index } else { KeyKind::Column };
        Keys { name: self.name.clone(), kind, values: self.values.as_slice().into() }
    }

    fn subjects(&self) -> SubjectColumn {
        SubjectColumn {
            name: self.name.clone(),
            hashes: self.values.iter().map(|value| subject_of(value)).collect(),
        }
    }

    /// If it could be the subject, how well; the least is the best. One that recurs comes first, then a person, then
    /// the coarsest. A person with one row may still recur in a test file.
    fn rank_as_subject(&self) -> Option<(bool, bool, usize)> {
        let mut sizes: HashMap<&String, usize> = HashMap::new();
        self.present().for_each(|value| *sizes.entry(value).or_default() += 1);
        let (count, largest) = (sizes.len(), sizes.into_values().max().unwrap_or(0));
        let is_person = self.names_person();
        let is_subject = match is_person {
            true => count >= LEAST_PERSONS && !self.rises_by(|step| step == 1),
            // An id that a third of the rows share stands for none.
            false => {
                let least =
                    if self.name.trim().eq_ignore_ascii_case("id") { LEAST_PERSONS } else { FEW_LEVELS + 1 };
                let recurs = count >= least && (2..=self.values.len() / 3).contains(&largest);
                self.role == Role::Free && is_id_name(&self.name) && self.has_names() && recurs
            }
        };
        is_subject.then_some((largest == 1, !is_person, count))
    }

    /// Whether it is the class by another name, so that no class would be on both sides of a split.
    fn follows_class(&self, label: &Self, continuous: Option<bool>) -> bool {
        let mut of_class = HashMap::new();
        let follows = label
            .values
            .iter()
            .zip(&self.values)
            .all(|(class, own)| *of_class.entry(class).or_insert(own) == own);
        let is_number =
            || of_class.len() > FEW_LEVELS && label.present().all(|value| value.parse::<f64>().is_ok());
        follows && !continuous.unwrap_or_else(is_number)
    }
}

/// Spellings of one value are one subject.
pub(crate) fn subject_of(value: &str) -> Option<u64> {
    (!value.is_empty()).then(|| hash(class_key(value)))
}

impl Identity {
    /// An error comes with the suspect that it is about.
    pub fn of(suspects: &[Suspect], open: Open) -> Result<Self, (&Suspect, Misfit)> {
        let with = |role: Role| suspects.iter().filter(move |own| own.role == role);
        let mut marks = None;
        for own in with(Role::Split).chain(with(Role::Free).filter(|_| open.split)) {
            let parts = match own.role {
                Role::Split => marks::stated(&own.name, &own.values).map(Some),
                _ => marks::evident(&own.name, &own.values),
            };
            if let Some(parts) = parts.map_err(|misfit| (own, misfit))? {
                marks = Some((own.name.clone(), parts));
                break;
            }
        }
        if let Some((own, row)) = with(Role::Id).find_map(|own| Some((own, own.first_misfit()?))) {
            let problem = match own.values[row].as_str() {
                "" => "the id is missing; fill it in, or remove `data.id`".into(),
                id => format!(
                    "an earlier row has the id {} too; if it names a patient or the like, set `data.subject` in place of `data.id`",
                    quoted(id)
                ),
            };
            return Err((own, (Some(row), problem)));
        }
        let is_class =
            |own: &Suspect| with(Role::Label).any(|label| own.follows_class(label, open.continuous));
        let unnamed = with(Role::Free).chain(with(Role::Other)).filter(|_| open.subject);
        let ranked =
            unnamed.filter_map(|own| Some((own.rank_as_subject()?, own))).filter(|(_, own)| !is_class(own));
        let subject =
            with(Role::Subject).next().or_else(|| ranked.min_by_key(|(rank, _)| *rank).map(|(_, own)| own));
        let mut evident =
            Vec::from_iter(with(Role::Free).chain(with(Role::Subject)).filter(|own| own.is_key()));
        evident.sort_by_key(|own| is_unnamed(&own.name));
        let weights = with(Role::Weights).flat_map(|own| &own.values);
        Ok(Self {
            rows: suspects.first().map_or(0, |own| own.values.len()),
            identities: Identities {
                keys: with(Role::Id).chain(evident).map(Suspect::keys).collect(),
                subjects: subject.map(Suspect::subjects),
            },
            marks,
            is_weightless: weights.map(|weight| weight.parse() == Ok(0.0)).collect(),
        })
    }

    /// The column whose cells new rows are to be shown with.
    pub fn key_column(&self) -> Option<&str> {
        let first = self.identities.keys.first();
        first
            .filter(|keys| keys.kind != KeyKind::Files && !is_unnamed(&keys.name))
            .map(|keys| keys.name.as_str())
    }

    /// The column of subjects, and their number.
    pub fn subject(&self) -> Option<(&str, usize)> {
        Some((
            self.identities.subject_column()?,
            Identities::subjects_of(&[(&self.identities, self.rows)]).count(),
        ))
    }
}
