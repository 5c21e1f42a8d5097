//! What each factor is in the rows of an evaluation split. A named column is read from their file, and any other factor
//! is told from their inputs.

use causalrep_data::{Dataset, Observed, ObservedValues, Partition};
use causalrep_runs::config::PinpointerKind;

use crate::error::Error;
use crate::pinpoint::{Confounder, ConfounderFactor};
use crate::rows::TrainingSet;

pub(super) enum Reading {
    /// A column's own categories, which training need not have seen. A row with none has the empty name.
    Given { names: Vec<String>, codes: Vec<usize> },
    /// The factor's values.
    Estimated(Vec<usize>),
    /// On the scale of the training rows' first score, or NaN for a row with none.
    Scores(Vec<f64>),
}

/// Each factor in its order. A column that the split lacks has no reading.
pub(super) type Readings<'a> = Vec<(&'a ConfounderFactor, Option<Reading>)>;

/// Of the split at this `place`.
pub(super) fn of_split<'a>(
    dataset: &Dataset,
    place: usize,
    set: &TrainingSet,
    confounder: &'a Confounder,
) -> Result<Readings<'a>, Error> {
    let read = |factor: &ConfounderFactor| {
        if factor.source == PinpointerKind::Observed {
            return Ok(given(dataset, place, factor));
        }
        let estimates = factor.estimate(set, &dataset.splits[place].examples.inputs)?;
        Ok::<_, Error>(Some(match factor.values {
            Some(_) => Reading::Estimated(estimates.into_iter().map(|value| value as usize).collect()),
            None => Reading::Scores(estimates),
        }))
    };
    confounder.factors.iter().map(|factor| Ok((factor, read(factor)?))).collect()
}

fn given(dataset: &Dataset, place: usize, factor: &ConfounderFactor) -> Option<Reading> {
    let is_own = |column: &&Observed| column.name == factor.name.text;
    let column = dataset.provenance.splits.get(place)?.confounders.iter().find(is_own)?;
    match (&column.values, &dataset.observed.iter().find(is_own)?.values) {
        (ObservedValues::Categories { names, codes }, _) => Some(categories(names.clone(), codes)),
        (ObservedValues::Numbers(numbers), _) if factor.values.is_some() => Some(as_codes(numbers)),
        (ObservedValues::Numbers(numbers), ObservedValues::Numbers(trained)) => {
            Some(Reading::Scores(scores(factor, trained, numbers)))
        }
        _ => None,
    }
}

fn categories(mut names: Vec<String>, codes: &[Option<usize>]) -> Reading {
    let missing = names.len();
    names.extend(codes.contains(&None).then(String::new));
    Reading::Given { names, codes: codes.iter().map(|code| code.unwrap_or(missing)).collect() }
}

fn as_codes(numbers: &[Option<f64>]) -> Reading {
    let mut distinct = Vec::from_iter(numbers.iter().flatten().copied());
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let code = |number: &Option<f64>| number.map(|own| distinct.partition_point(|&other| other < own));
    categories(distinct.iter().map(f64::to_string).collect(), &Vec::from_iter(numbers.iter().map(code)))
}

/// A score is a rank among the `trained` numbers, so each of the `numbers` takes that of the next of those.
fn scores(factor: &ConfounderFactor, trained: &[Option<f64>], numbers: &[Option<f64>]) -> Vec<f64> {
    let is_known = |row: &usize| factor.known.as_ref().is_none_or(|known| known[*row]);
    let pair = |row: usize| Some((trained[row]?, factor.scores[(row, 0)]));
    let mut known = Vec::from_iter((0..trained.len()).filter(is_known).filter_map(pair));
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    let score = |own: f64| known.get(known.partition_point(|other| other.0 < own)).or(known.last());
    numbers.iter().map(|number| number.and_then(score).map_or(f64::NAN, |pair| pair.1)).collect()
}

impl Reading {
    /// As the `factor` divides the training rows. Scores are cut where the thirds of those end.
    pub fn partition(&self, factor: &ConfounderFactor) -> Partition {
        let Partition { name, mut values, codes: trained } = factor.partition();
        let unknown = format!("{name} unknown");
        let codes = match self {
            Self::Given { names, codes } => {
                let whole =
                    |own: &String| if own.is_empty() { unknown.clone() } else { format!("{name}={own}") };
                values = names.iter().map(whole).collect();
                codes.clone()
            }
            Self::Estimated(codes) => codes.clone(),
            Self::Scores(scores) => {
                let (count, mut ends) = (values.len(), vec![f64::MIN; values.len()]);
                for (&third, &score) in trained.iter().zip(factor.scores.col_as_slice(0)) {
                    ends[third] = ends[third].max(score);
                }
                ends.pop();
                values.extend(scores.iter().any(|own| own.is_nan()).then_some(unknown));
                let third =
                    |own: &f64| if own.is_nan() { count } else { ends.partition_point(|end| end < own) };
                scores.iter().map(third).collect()
            }
        };
        Partition { name, values, codes }
    }
}
