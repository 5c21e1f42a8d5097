//! How a model did on each of some training rows, and whether that goes with a possible shortcut.

use std::collections::HashMap;

use causalrep_data::Partition;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::{Between, Subjects};

use crate::error::Error;
use crate::model::HeldOut;
use crate::rows::{TrainingSet, class_totals, pick};

/// The chance of a false alarm, over all the partitions that are tested.
const LEVEL: f64 = 0.01;

pub(crate) struct Marks<'a> {
    pub set: &'a TrainingSet<'a>,
    pub rows: Vec<usize>,
    /// The class of each of those, or the bin of its label.
    pub classes: Vec<usize>,
    /// 1 where the model is right, else 0; or for a number, what stands in for that.
    pub hits: Vec<f64>,
    /// The probability of the row's own class, or else the best that is known in its place.
    pub leanings: Vec<f64>,
}

/// How a model did on some rows.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub rows: f64,
    /// Of hits.
    pub share: f64,
    /// How many independent rows would give that as precisely.
    pub worth: f64,
}

impl<'a> Marks<'a> {
    /// For a number, the hits' mean is R², and a leaning is on the scale of a probability, whose label has a deviation
    /// of a half.
    pub fn of(set: &'a TrainingSet<'a>, HeldOut { rows, predictions, .. }: &HeldOut) -> Self {
        if set.outcomes.values.is_some() {
            let errors = predictions - set.outcomes.of(rows);
            let (hits, leanings) =
                errors.col(0).iter().map(|error| (1.0 - error * error, -error.abs() / 2.0)).unzip();
            return Self {
                set,
                rows: rows.clone(),
                classes: pick(&set.outcomes.classes, rows),
                hits,
                leanings,
            };
        }
        let mut probabilities = predictions.clone();
        linalg::softmax(&mut probabilities);
        Self::of_classes(set, rows.clone(), &linalg::argmax(predictions), Some(&probabilities))
    }

    /// `predicted` and any `probabilities` are of the `rows`.
    pub fn of_classes(
        set: &'a TrainingSet<'a>,
        rows: Vec<usize>,
        predicted: &[usize],
        probabilities: Option<&Matrix>,
    ) -> Self {
        let classes = pick(&set.outcomes.classes, &rows);
        let hits: Vec<f64> =
            predicted.iter().zip(&classes).map(|(own, class)| f64::from(own == class)).collect();
        let own =
            |all: &Matrix| classes.iter().enumerate().map(|(place, &class)| all[(place, class)]).collect();
        Self { set, leanings: probabilities.map_or_else(|| hits.clone(), own), rows, classes, hits }
    }

    /// The marks at these `places`.
    pub fn part(&self, places: &[usize]) -> Self {
        let [hits, leanings] = [&self.hits, &self.leanings].map(|values| pick(values, places));
        Self {
            set: self.set,
            rows: pick(&self.rows, places),
            classes: pick(&self.classes, places),
            hits,
            leanings,
        }
    }

    /// Each class and value that has rows, in order.
    pub fn cells(&self, partition: &Partition) -> Vec<([usize; 2], Cell)> {
        let mut cells = std::collections::BTreeMap::<_, Vec<usize>>::new();
        for (place, (&row, &class)) in self.rows.iter().zip(&self.classes).enumerate() {
            cells.entry([class, partition.codes[row]]).or_default().push(place);
        }
        cells.into_iter().map(|(key, places)| (key, self.cell(&places))).collect()
    }

    /// Of the marks at these `places`.
    pub fn cell(&self, places: &[usize]) -> Cell {
        let subjects = self.set.subjects.pick(&pick(&self.rows, places));
        let [share, worth] = subjects.share(&pick(&self.hits, places), &vec![0; places.len()], &[1.0]);
        Cell { rows: places.len() as f64, share, worth }
    }

    /// Within a class, how far apart the `groups` of its rows lie in their hits or their leanings.
    pub fn gap(&self, groups: &[usize]) -> Result<f64, Error> {
        let of = |values| Between::new(values, &self.classes, groups).map(|between| between.gap());
        let of_hits = if self.set.outcomes.values.is_some() { 0.0 } else { of(&self.hits)? };
        Ok(of_hits.max(of(&self.leanings)?))
    }

    /// Whether their leanings differ beyond chance, as one of so many `tests`.
    pub fn differ(&self, groups: &[usize], tests: usize) -> Result<bool, Error> {
        let (level, random) = (LEVEL / tests as f64, &mut self.set.random("shuffles"));
        Ok(Between::differ((&self.leanings, &self.classes, groups), &self.subjects(), level, random)?)
    }

    pub fn subjects(&self) -> Subjects {
        self.set.subjects.pick(&self.rows)
    }

    /// For each row, 1 if its class is commoner among the other training rows of its value than overall: there,
    /// a shortcut would help.
    pub fn agreement(&self, partition: &Partition) -> Vec<usize> {
        let outcomes = &self.set.outcomes;
        let ones = self.set.equal_weights();
        let of_class = class_totals(&ones, &outcomes.classes, outcomes.count);
        let of_value = class_totals(&ones, &partition.codes, partition.values.len());
        let mut of_both: HashMap<_, f64> = HashMap::new();
        outcomes
            .classes
            .iter()
            .zip(&partition.codes)
            .for_each(|cell| *of_both.entry(cell).or_default() += 1.0);
        let agrees = |&row: &usize| {
            let cell @ (&class, &value) = (&outcomes.classes[row], &partition.codes[row]);
            usize::from(
                (of_both[&cell] - 1.0) * ones.len() as f64 > (of_value[value] - 1.0) * of_class[class],
            )
        };
        self.rows.iter().map(agrees).collect()
    }

    /// The mean of `values` in each of two `groups`, over the classes that have rows in both.
    pub fn means(&self, values: &[f64], groups: &[usize]) -> [f64; 2] {
        let cells: Vec<usize> =
            self.classes.iter().zip(groups).map(|(class, group)| 2 * class + group).collect();
        let count = 2 * self.set.outcomes.count;
        let sizes = class_totals(&vec![1.0; cells.len()], &cells, count);
        let sums = class_totals(values, &cells, count);
        let whole: Vec<usize> =
            (0..count).step_by(2).filter(|&cell| sizes[cell] * sizes[cell + 1] > 0.0).collect();
        [0, 1].map(|group| {
            whole.iter().map(|cell| sums[cell + group] / sizes[cell + group]).sum::<f64>()
                / whole.len() as f64
        })
    }
}
