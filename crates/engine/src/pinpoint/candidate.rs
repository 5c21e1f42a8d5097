//! One candidate for the confounder, whatever found it.

use causalrep_data::Partition;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::r_squared;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::evidence::Finding;
use super::names::Name;
use super::proxies::Proxies;
use crate::error::Error;
use crate::rows::{TrainingSet, pick, thirds};

/// Each value takes a column in every batch, so rarer ones past this are pooled.
const MOST_VALUES: usize = 64;
/// What those are called.
pub(crate) const POOLED: &str = "the rest";

/// The value that a discrete factor takes in every training row.
#[derive(Clone)]
pub(crate) struct Values {
    pub codes: Vec<usize>,
    pub names: Vec<String>,
}

impl Values {
    /// Leaves out the values that no row takes.
    pub fn new(codes: &[usize], name: impl Fn(usize) -> String) -> Self {
        let mut counts = vec![0.0; codes.iter().max().map_or(0, |last| last + 1)];
        codes.iter().for_each(|&code| counts[code] += 1.0);
        let mut kept = crate::rows::largest(&counts, usize::MAX);
        let pooled = kept.len() > MOST_VALUES;
        kept.truncate(MOST_VALUES - usize::from(pooled));
        kept.sort_unstable();
        let places: Vec<usize> =
            (0..counts.len()).map(|code| kept.binary_search(&code).unwrap_or(kept.len())).collect();
        Self {
            codes: pick(&places, codes),
            names: kept.iter().map(|&code| name(code)).chain(pooled.then(|| POOLED.into())).collect(),
        }
    }
}

pub(crate) struct Candidate {
    pub source: PinpointerKind,
    pub description: String,
    /// Empty until it is named.
    pub name: Name,
    /// Every training row's place along each of its directions. There may be none if it is discrete.
    pub scores: Matrix,
    pub values: Option<Values>,
    /// All its values, if `values` pools some.
    pub unpooled: Option<Values>,
    /// Whether each row's value was given, if some were filled in.
    pub known: Option<Vec<bool>>,
    pub uncertainty: f64,
    pub(super) finding: Finding,
    pub(super) proxies: Proxies,
}

impl Candidate {
    /// With no doubt about any row's value, and no inputs of its own.
    pub(super) fn continuous(
        source: PinpointerKind,
        finding: Finding,
        description: String,
        scores: Matrix,
    ) -> Self {
        Self {
            source,
            description,
            name: Name::default(),
            scores,
            values: None,
            unpooled: None,
            known: None,
            uncertainty: 0.0,
            finding,
            proxies: Proxies::default(),
        }
    }

    pub(super) fn discrete(
        source: PinpointerKind,
        finding: Finding,
        description: String,
        values: Values,
    ) -> Self {
        let scores = Matrix::zeros(values.codes.len(), 0);
        Self { values: Some(values), ..Self::continuous(source, finding, description, scores) }
    }

    pub(super) fn named(self, name: Name) -> Self {
        Self { name, ..self }
    }

    /// Its part of the confounder for `rows`: one-hot values, or scores.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        match &self.values {
            Some(values) => linalg::one_hot(&pick(&values.codes, rows), values.names.len()),
            None => linalg::select(&self.scores, rows),
        }
    }

    /// What each of its [`Self::columns`] is called, if it is discrete.
    pub fn value_names(&self) -> Option<Vec<String>> {
        let values = self.values.as_ref()?;
        Some(if self.unpooled.is_some() { values.names.clone() } else { self.bare_partition().values })
    }

    /// Its values, or the thirds of its first direction.
    pub fn bare_partition(&self) -> Partition {
        let (values, codes) = match self.unpooled.as_ref().or(self.values.as_ref()) {
            Some(Values { codes, names }) if self.name.sides.len() != names.len() => {
                (names.clone(), codes.clone())
            }
            Some(Values { codes, .. }) => (self.name.sides.clone(), codes.clone()),
            None => thirds(self.scores.col_as_slice(0)),
        };
        Partition { name: self.name.text.clone(), values, codes }
    }

    /// The same, with names of values that can stand alone, such as "site=north".
    pub fn partition(&self) -> Partition {
        let Partition { name, values, codes } = self.bare_partition();
        let is_column = matches!(self.finding, Finding::Observed | Finding::Column)
            && self.source != PinpointerKind::Phrases;
        let whole = |value: String| match value.as_str() {
            _ if is_column && !value.starts_with(&format!("{name}=")) => format!("{name}={value}"),
            "low" | "middle" | "high" => format!("{name}: {value}"),
            _ => value,
        };
        Partition { values: values.into_iter().map(whole).collect(), name, codes }
    }

    /// The larger of what the label explains of one of its columns, and what it explains of a class.
    pub fn link(&self, set: &TrainingSet) -> Result<f64, Error> {
        let rows = set.rows.sample(SAMPLE);
        link(&self.columns(rows), &set.outcomes.one_hot(rows))
    }
}

/// The largest R² of a column of either matrix on the whole of the other.
pub(super) fn link(a: &Matrix, b: &Matrix) -> Result<f64, Error> {
    let ones = vec![1.0; a.nrows()];
    Ok(r_squared(a, b, &ones)?.into_iter().chain(r_squared(b, a, &ones)?).fold(0.0, f64::max))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unused_values_go_and_rare_ones_are_pooled() {
        let few = Values::new(&[4, 1, 4], |code| code.to_string());
        assert_eq!((few.codes, few.names), (vec![1, 0, 1], vec!["1".to_owned(), "4".to_owned()]));
        let codes: Vec<usize> = (0..100).chain(37..100).collect();
        let many = Values::new(&codes, |code| code.to_string());
        assert_eq!((many.codes[36], many.codes[37], many.names[63].as_str()), (63, 0, "the rest"));
    }
}
