//! Predictions of classes.

use std::collections::BTreeMap;

use rand::Rng;

use super::calibration::Calibration;
use super::ranking::Ranking;
use super::{Figures, RESAMPLES, figures};
use crate::interval::Draws;
use crate::{Interval, Matrix, NumericError};

/// The figures that two models are compared on.
const PAIRED: [&str; 5] =
    ["accuracy", "balanced_accuracy", "training_weighted_accuracy", "worst_group_accuracy", "auroc"];

/// The rows that share a label and a value of the shortcut.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupScore {
    /// Their label.
    pub label: usize,
    /// Their value of the shortcut.
    pub attribute: usize,
    /// How many there are.
    pub rows: usize,
    /// The share of them predicted correctly.
    pub accuracy: Interval,
}

/// One model's predictions of some rows, in groups of label and attribute.
#[derive(Debug, Clone)]
pub struct Classified {
    /// The label and attribute of each group that has rows.
    keys: Vec<[usize; 2]>,
    /// Each row's place in `keys`.
    places: Vec<usize>,
    hits: Vec<bool>,
    /// Each group's size in training, or none.
    training_sizes: Vec<f64>,
    ranking: Option<Ranking>,
    calibration: Option<Calibration>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    rows: f64,
    hits: f64,
}

impl Tally {
    fn share(&self) -> f64 {
        self.hits / self.rows
    }
}

impl Classified {
    /// With a class, a label and an attribute for each row.
    pub fn new(predictions: &[usize], labels: &[usize], attributes: &[usize]) -> Result<Self, NumericError> {
        NumericError::check_at_least("rows to score", 1, labels.len())?;
        NumericError::check_size("predictions", labels.len(), predictions.len())?;
        NumericError::check_size("attributes", labels.len(), attributes.len())?;
        let of_rows = || labels.iter().zip(attributes).map(|(&label, &attribute)| [label, attribute]);
        let mut keys: Vec<[usize; 2]> = of_rows().collect();
        keys.sort_unstable();
        keys.dedup();
        Ok(Self {
            places: of_rows().map(|key| keys.partition_point(|other| *other < key)).collect(),
            hits: predictions.iter().zip(labels).map(|(prediction, label)| prediction == label).collect(),
            keys,
            training_sizes: Vec::new(),
            ranking: None,
            calibration: None,
        })
    }

    /// Adds AUROC and the calibration error. `probabilities` has a column for each class.
    pub fn with_probabilities(self, probabilities: &Matrix) -> Result<Self, NumericError> {
        let labels: Vec<usize> = self.places.iter().map(|&place| self.keys[place][0]).collect();
        NumericError::check_size("rows of probabilities", labels.len(), probabilities.nrows())?;
        let classes = labels.iter().max().map_or(0, |last| last + 1);
        NumericError::check_at_least("columns of probabilities", classes, probabilities.ncols())?;
        let calibration = Some(Calibration::new(probabilities, &labels));
        Ok(Self { ranking: Ranking::new(probabilities, &labels), calibration, ..self })
    }

    /// Adds the mean of the groups' accuracies, weighted by each one's `size` in training, given its label and attribute.
    #[must_use]
    pub fn with_training_sizes(self, size: impl Fn(usize, usize) -> usize) -> Self {
        let training_sizes =
            self.keys.iter().map(|&[label, attribute]| size(label, attribute) as f64).collect();
        Self { training_sizes, ..self }
    }

    /// Every group that has rows.
    pub fn groups(&self) -> Vec<GroupScore> {
        let score = |(&[label, attribute], tally): (&[usize; 2], Tally)| GroupScore {
            label,
            attribute,
            rows: tally.rows as usize,
            accuracy: Interval::of_share(tally.share(), tally.rows),
        };
        self.keys.iter().zip(self.tallies(&vec![1; self.hits.len()])).map(score).collect()
    }

    /// Every figure. The bootstrap gives a small group that is all right no width, so shares get Wilson's intervals.
    pub fn figures(&self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        let shares = self.shares(&vec![1; self.hits.len()]);
        let auroc = self.ranking.as_ref().map(Ranking::interval);
        let calibration = self.calibration.as_ref().map(|bins| bins.interval(random)).transpose()?;
        let all = PAIRED.into_iter().zip(shares.into_iter().chain(auroc));
        Ok(figures(all.chain(calibration.map(|error| ("calibration_error", error)))))
    }

    /// Its figures less those of `other`, which predicted the same rows, with paired bootstrap intervals.
    pub fn lead_over(&self, other: &Self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        NumericError::check_size("rows of the other model", self.hits.len(), other.hits.len())?;
        let lead = |counts: &[u32]| {
            let [own, others] = [self, other].map(|model| {
                let auroc = model.ranking.as_ref().map_or(f64::NAN, |ranking| ranking.of(counts));
                model.shares(counts).into_iter().map(|share| share.value).chain([auroc])
            });
            Vec::from_iter(own.zip(others).map(|(own, other)| own - other))
        };
        let draws = Draws::of(self.hits.len(), RESAMPLES, random, &|counts| Ok(lead(counts)))?;
        let values = lead(&vec![1; self.hits.len()]);
        Ok(figures(
            PAIRED.into_iter().zip(draws.iter().zip(values).map(|(draws, value)| draws.interval(value))),
        ))
    }

    fn tallies(&self, counts: &[u32]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.keys.len()];
        for ((&place, &hit), &count) in self.places.iter().zip(&self.hits).zip(counts) {
            tallies[place].rows += f64::from(count);
            tallies[place].hits += f64::from(count * u32::from(hit));
        }
        tallies
    }

    /// The first four of [`PAIRED`].
    fn shares(&self, counts: &[u32]) -> [Interval; 4] {
        let groups = self.tallies(counts);
        let mut classes: BTreeMap<usize, Tally> = BTreeMap::new();
        for (&[label, _], group) in self.keys.iter().zip(&groups) {
            let class = classes.entry(label).or_default();
            *class = Tally { rows: class.rows + group.rows, hits: class.hits + group.hits };
        }
        [
            mean(groups.iter().map(|&group| (group, group.rows))),
            mean(classes.into_values().map(|class| (class, 1.0))),
            mean(groups.iter().copied().zip(self.training_sizes.iter().copied())),
            worst(&groups),
        ]
    }
}

/// Of tallies with their weights. The interval is that of as many rows as the weights leave in effect.
fn mean(parts: impl Iterator<Item = (Tally, f64)>) -> Interval {
    let [mut total, mut sum, mut squares] = [0.0; 3];
    for (tally, weight) in parts.filter(|(tally, _)| tally.rows > 0.0) {
        total += weight;
        sum += weight * tally.share();
        squares += weight * weight / tally.rows;
    }
    Interval::of_share(sum / total, total * total / squares)
}

/// Any group may only seem the worst, so the upper end allows for their number.
fn worst(groups: &[Tally]) -> Interval {
    let least = |end: &dyn Fn(&Tally) -> f64| {
        groups.iter().filter(|group| group.rows > 0.0).map(end).fold(1.0, f64::min)
    };
    Interval {
        value: least(&Tally::share),
        low: least(&|group| Interval::of_share(group.share(), group.rows).low),
        high: least(&|group| Interval::of_share_among(group.share(), group.rows, groups.len()).high),
    }
}
