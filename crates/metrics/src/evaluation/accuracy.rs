//! Predictions of classes.

use std::collections::BTreeMap;

use rand::Rng;

use super::calibration::Calibration;
use super::ranking::Ranking;
use super::{Figures, RESAMPLES, figures};
use crate::interval::Draws;
use crate::{Interval, Matrix, NumericError, Subjects};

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
    subjects: Subjects,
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
    /// With a class, a label, an attribute and a subject for each row.
    pub fn new(
        predictions: &[usize],
        labels: &[usize],
        attributes: &[usize],
        subjects: Subjects,
    ) -> Result<Self, NumericError> {
        NumericError::check_at_least("rows to score", 1, labels.len())?;
        NumericError::check_size("predictions", labels.len(), predictions.len())?;
        NumericError::check_size("attributes", labels.len(), attributes.len())?;
        NumericError::check_size("subjects", labels.len(), subjects.rows())?;
        let of_rows = || labels.iter().zip(attributes).map(|(&label, &attribute)| [label, attribute]);
        let mut keys: Vec<[usize; 2]> = of_rows().collect();
        keys.sort_unstable();
        keys.dedup();
        Ok(Self {
            places: of_rows().map(|key| keys.partition_point(|other| *other < key)).collect(),
            hits: predictions.iter().zip(labels).map(|(prediction, label)| prediction == label).collect(),
            keys,
            subjects,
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
        let score = |(&[label, attribute], (rows, [share, worth])): (&[usize; 2], (usize, [f64; 2]))| {
            GroupScore { label, attribute, rows, accuracy: Interval::of_share(share, worth) }
        };
        self.keys.iter().zip(self.of_groups()).map(score).collect()
    }

    /// Every figure. The bootstrap gives a small group that is all right no width, so shares get Wilson's intervals.
    pub fn figures(&self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        let shares = self.intervals();
        let auroc = self.ranking.as_ref().map(|ranking| ranking.interval(&self.subjects));
        let calibration =
            self.calibration.as_ref().map(|bins| bins.interval(&self.subjects, random)).transpose()?;
        let all = PAIRED.into_iter().zip(shares.into_iter().chain(auroc));
        Ok(figures(all.chain(calibration.map(|error| ("calibration_error", error)))))
    }

    /// Its figures less those of `other`, which predicted the same rows, with paired bootstrap intervals.
    pub fn lead_over(&self, other: &Self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        NumericError::check_size("rows of the other model", self.hits.len(), other.hits.len())?;
        let lead = |counts: &[u32]| {
            let [own, others] = [self, other].map(|model| {
                let auroc = model.ranking.as_ref().map_or(f64::NAN, |ranking| ranking.of(counts));
                model.shares(counts).into_iter().chain([auroc])
            });
            Vec::from_iter(own.zip(others).map(|(own, other)| own - other))
        };
        let draws = Draws::of(&self.subjects, RESAMPLES, random, &|counts| Ok(lead(counts)))?;
        let values = lead(&vec![1; self.hits.len()]);
        // Many rows may hide that a group has few subjects, of which one more would move a figure this far.
        let reach = |count: usize| (count as f64 + 1.0).recip();
        let [all, class, group] =
            if self.subjects.are_rows() { [0.0; 3] } else { self.fewest_subjects().map(reach) };
        let interval = |((draws, value), reach): ((&Draws, f64), f64)| {
            let Interval { low, high, .. } = draws.interval(value);
            Interval::around(value, [low.min(value - reach).max(-1.0), high.max(value + reach).min(1.0)])
        };
        let intervals =
            draws.iter().zip(values).zip([all, class / 2.0, all, group, class / 2.0]).map(interval);
        Ok(figures(PAIRED.into_iter().zip(intervals)))
    }

    /// How many subjects there are: in all, in the smallest class, and in the smallest group.
    fn fewest_subjects(&self) -> [usize; 3] {
        let cells: [&dyn Fn(usize) -> usize; 3] = [&|_| 0, &|place| self.keys[place][0], &|place| place];
        cells.map(|cell_of| {
            let of_rows = self.places.iter().enumerate();
            let mut pairs =
                Vec::from_iter(of_rows.map(|(row, &place)| (cell_of(place), self.subjects.code(row))));
            pairs.sort_unstable();
            pairs.dedup();
            pairs.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).min().unwrap_or(0)
        })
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
    fn shares(&self, counts: &[u32]) -> [f64; 4] {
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
            groups.iter().filter(|group| group.rows > 0.0).map(Tally::share).fold(1.0, f64::min),
        ]
    }

    /// The same with their intervals, each that of as many rows as the weights and the subjects leave in effect.
    fn intervals(&self) -> [Interval; 4] {
        let hits = Vec::from_iter(self.hits.iter().map(|&hit| f64::from(hit)));
        let interval = |cell_of: &dyn Fn(usize) -> usize, weights: &[f64]| {
            let cells = Vec::from_iter(self.places.iter().map(|&place| cell_of(place)));
            let [share, rows] = self.subjects.share(&hits, &cells, weights);
            Interval::of_share(share, rows)
        };
        let classes = self.keys.last().map_or(0, |[label, _]| label + 1);
        let mut training_sizes = self.training_sizes.clone();
        training_sizes.resize(self.keys.len(), 0.0);
        [
            interval(&|_| 0, &[1.0]),
            interval(&|place| self.keys[place][0], &vec![1.0; classes]),
            interval(&|place| place, &training_sizes),
            worst(&self.of_groups()),
        ]
    }

    /// Each group's size, its accuracy, and how many independent rows it is worth.
    fn of_groups(&self) -> Vec<(usize, [f64; 2])> {
        let mut members = vec![Vec::new(); self.keys.len()];
        self.places.iter().enumerate().for_each(|(row, &place)| members[place].push(row));
        let of_rows = |rows: Vec<usize>| {
            let hits = Vec::from_iter(rows.iter().map(|&row| f64::from(self.hits[row])));
            (rows.len(), self.subjects.pick(&rows).share(&hits, &vec![0; rows.len()], &[1.0]))
        };
        members.into_iter().map(of_rows).collect()
    }
}

/// Of tallies with their weights.
fn mean(parts: impl Iterator<Item = (Tally, f64)>) -> f64 {
    let [mut total, mut sum] = [0.0; 2];
    for (tally, weight) in parts.filter(|(tally, _)| tally.rows > 0.0) {
        total += weight;
        sum += weight * tally.share();
    }
    sum / total
}

/// Any group may only seem the worst, so the upper end allows for their number.
fn worst(groups: &[(usize, [f64; 2])]) -> Interval {
    let least = |end: &dyn Fn(f64, f64) -> f64| {
        groups.iter().map(|&(_, [share, rows])| end(share, rows)).fold(1.0, f64::min)
    };
    Interval {
        value: least(&|share, _| share),
        low: least(&|share, rows| Interval::of_share(share, rows).low),
        high: least(&|share, rows| Interval::of_share_among(share, rows, groups.len()).high),
    }
}
