//! A name in words for each factor, such as "forest ↔ sea" or "has NNTP-Posting-Host".
//!
//! A source names what the config named. The rest are named here: by `pictures` or `texts` if rows have those, else by
//! `colours` or the nearest input. Other rows or another seed may give a factor another number, but a [`Name`] still finds it.

mod colours;
mod pictures;
mod texts;

use causalrep_data::pictures::Picture;
use causalrep_data::{Form, Previews, words};
use causalrep_metrics::Matrix;
use causalrep_runs::config::{FactorId, PinpointerKind};

use super::SAMPLE;
use super::factor::ConfounderFactor;
use super::policy::TIED;
use crate::error::Error;
use crate::rows::{TrainingSet, largest, quantile_bins};

/// The most parts of a name.
const MOST_LISTED: usize = 4;
/// A factor that more columns are tied to is not named after one of them.
const MOST_COLUMNS: usize = 8;

/// A model that compares pictures with phrases.
pub(crate) trait Describer: Sync {
    /// `[pictures, phrases]`
    fn similarities(&self, pictures: &[Picture], phrases: &[String]) -> Result<Matrix, Error>;
    /// The words to name pictures by, or `None` if pictures are not to be named.
    fn vocabulary(&self) -> Result<Option<Vec<String>>, Error>;
    /// Told why pictures could not be named. It may let the run go on.
    fn failed(&self, error: Error) -> Result<(), Error>;
}

#[derive(Clone, Default)]
pub(crate) struct Name {
    pub text: String,
    /// The words that it might have had with other rows.
    runners_up: Vec<String>,
    /// A word or two for each value, if it has such.
    pub sides: Vec<String>,
}

impl Name {
    pub(super) fn exact(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// From the words that tell each value from the others, best first. `each` of them are shown.
    fn of_sides(ranked: &[Vec<String>], each: usize) -> Self {
        let sides: Vec<String> =
            ranked.iter().map(|words| words[..each.min(words.len())].join(", ")).collect();
        // Which value comes first is chance.
        let mut sorted = sides.clone();
        sorted.sort();
        Self { text: listed(&sorted, " ↔ "), runners_up: ranked.concat(), sides }
    }

    /// Of two values, of which only `side` has anything to be called by.
    fn of_one_side(side: usize, text: String, runners_up: Vec<String>) -> Self {
        let mut sides = vec![opposite(&text); 2];
        sides[side].clone_from(&text);
        Self { text, runners_up, sides }
    }

    /// The share of the words of `wanted` that it has, or might have had.
    fn likeness(&self, wanted: &str) -> f64 {
        if self.text.to_lowercase() == wanted.trim().to_lowercase() {
            return 2.0;
        }
        if self.runners_up.is_empty() {
            return 0.0;
        }
        let own = words(&format!("{} {}", self.text, self.runners_up.join(" ")));
        let wanted = words(
            ["has ", "about "].iter().find_map(|verb| wanted.trim().strip_prefix(verb)).unwrap_or(wanted),
        );
        let found = wanted.split_whitespace().filter(|word| own.split(' ').any(|own| own == *word));
        found.count() as f64 / wanted.split_whitespace().count().max(1) as f64
    }
}

/// What to call the rows that a one-sided name is not of.
pub(super) fn opposite(name: &str) -> String {
    name.strip_prefix("has ").map_or_else(|| format!("not {name}"), |words| format!("lacks {words}"))
}

pub(super) fn listed(parts: &[String], separator: &str) -> String {
    let more = (parts.len() > MOST_LISTED).then(|| format!("{} more", parts.len() - MOST_LISTED));
    parts.iter().take(MOST_LISTED).cloned().chain(more).collect::<Vec<_>>().join(separator)
}

/// Gives every factor a name of its own.
pub(super) fn give(
    set: &TrainingSet,
    factors: &mut [ConfounderFactor],
    describer: &dyn Describer,
) -> Result<(), Error> {
    let mut unnamed: Vec<usize> =
        (0..factors.len()).filter(|&place| factors[place].name.text.is_empty()).collect();
    unnamed.sort_by_key(|&place| !factors[place].treatment().in_use());
    let wanted: Vec<&ConfounderFactor> = unnamed.iter().map(|&place| &factors[place]).collect();
    let mut found = match set.previews {
        Previews::Pictures(all) => pictures::name(set, all, &wanted, describer)?,
        Previews::Texts(all) | Previews::Documents(all) => texts::name(set, all, &wanted),
        Previews::Inputs => Vec::new(),
    };
    found.resize(wanted.len(), None);
    for (place, name) in unnamed.into_iter().zip(found) {
        let name = name.map_or_else(|| by_inputs(set, &factors[place]), Ok)?;
        let is_taken = |text: &String| factors.iter().any(|other| other.name.text == *text);
        let numbered = (2..).map(|copy| format!("{} ({copy})", name.text));
        let text =
            [name.text.clone()].into_iter().chain(numbered).find(|text| !is_taken(text)).unwrap_or_default();
        factors[place].rename(Name { text, ..name });
    }
    Ok(())
}

/// Each row's value and how many there are. A continuous factor has a low, a middle and a high third, and the
/// middle one is `None`.
fn sides(factor: &ConfounderFactor) -> (Vec<Option<usize>>, usize) {
    if let Some(values) = &factor.values {
        return (values.codes.iter().copied().map(Some).collect(), values.names.len());
    }
    let (bins, count) = quantile_bins(factor.scores.col_as_slice(0), 3);
    (bins.into_iter().map(|bin| [0, count - 1].iter().position(|&end| end == bin)).collect(), 2)
}

fn by_inputs(set: &TrainingSet, factor: &ConfounderFactor) -> Result<Name, Error> {
    let rows = set.rows.sample(SAMPLE);
    let explained = set.block(rows).explained(&factor.columns(rows))?;
    // The first of equals, since copies of an input differ only by rounding or noise.
    let best = largest(&explained, 1).first().map_or(0.0, |&input| explained[input]);
    let nearest = explained.iter().position(|&share| share >= (best - 0.02).max(TIED));
    let is_broad =
        set.form() != Form::Text && explained.iter().filter(|&&share| share >= TIED).count() > MOST_COLUMNS;
    let is_split = !is_broad && factor.values.as_ref().is_some_and(|values| values.names.len() == 2);
    // The columns of an embedding that is shown by its pictures or texts mean nothing to a reader.
    let nearest = nearest.filter(|_| {
        !matches!(set.previews, Previews::Pictures(_) | Previews::Texts(_))
            || matches!(set.form(), Form::Images(_))
    });
    let is_sharp = factor.source == PinpointerKind::TwoValued;
    // `sides` are of the value where `input` is low, and of the other.
    let after = |input: usize, text: String, mut sides: [String; 2]| {
        if set.block(rows).correlations(&factor.columns(rows))[(input, 0)] > 0.0 {
            sides.reverse();
        }
        Ok(Name { sides: sides.into(), ..Name::exact(text) })
    };
    let general = match factor.source {
        PinpointerKind::TwoValued => "a two-valued direction",
        PinpointerKind::WithinClass => "groups within the classes",
        PinpointerKind::Errors => "the class that a row looks like",
        PinpointerKind::Topics => "topics",
        _ if factor.values.is_some() => "the main clusters",
        _ => "the strongest variation",
    };
    if let Form::Images(shape) = set.form()
        && let Some(name) = colours::name(set, shape, factor).filter(|_| !is_sharp || is_broad)
    {
        // Other rows may leave it with no colour.
        return Ok(Name { runners_up: [name.runners_up, vec![general.into()]].concat(), ..name });
    }
    Ok(Name::exact(match (nearest.map(|input| (input, &set.names[input])), set.form()) {
        (Some((input, term)), Form::Text) if is_split => {
            return after(
                input,
                format!("has {term}"),
                ["lacks", "has"].map(|verb| format!("{verb} {term}")),
            );
        }
        (Some((input, column)), Form::Table | Form::Array) if is_split => {
            return after(input, column.clone(), ["low", "high"].map(|side| format!("{column}={side}")));
        }
        (Some((input, pixel)), Form::Images(_)) if is_sharp => {
            return after(
                input,
                format!("a mark at {pixel}"),
                ["dark", "bright"].map(|side| format!("{pixel}={side}")),
            );
        }
        _ => general.into(),
    }))
}

/// The place of the factor that the config's `key` calls `id`.
pub(super) fn find(factors: &[ConfounderFactor], key: &str, id: &FactorId) -> Result<usize, Error> {
    let place = match id {
        FactorId::Number(number) => number.checked_sub(1).filter(|&place| place < factors.len()),
        // Of equally good ones the last wins, so they are reversed, with those in use at the end.
        FactorId::Name(name) => (factors.iter().enumerate().rev())
            .map(|(place, factor)| (factor.name.likeness(name), factor.treatment().in_use(), place))
            .filter(|(likeness, ..)| *likeness > 0.5)
            .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .map(|(.., place)| place),
    };
    place.ok_or_else(|| {
        let names: Vec<String> = factors.iter().map(|factor| format!("{:?}", factor.name.text)).collect();
        let found = match names.len() {
            0 => "there are 0 candidates".into(),
            count => format!("there are {count} candidates ({})", names.join(", ")),
        };
        Error::Unsuitable(format!("`{key}` has {id}, but {found}; `causalrep audit` lists them"))
    })
}
