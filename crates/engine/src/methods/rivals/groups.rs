//! Groups of training rows: one for each class in each environment.

use std::collections::HashMap;
use std::hash::Hash;

use causalrep_data::{Observed, ObservedValues};

use crate::rows::TrainingSet;
use crate::rows::quantile_bins;

/// A column of many numbers is cut into this many equal bins.
const BINS: usize = 4;

pub(super) struct Groups {
    /// Of every training row.
    pub of_row: Vec<usize>,
    pub count: usize,
}

impl Groups {
    pub fn by_class<T: Hash + Eq>(set: &TrainingSet, environments: Vec<T>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        let of_row = environments.into_iter().zip(&set.outcomes.classes).map(number).collect();
        Self { of_row, count: numbers.len() }
    }

    /// A weight for each row under which every group has the same total, times the user's own.
    pub fn weights(&self, set: &TrainingSet) -> Vec<f64> {
        let own = set.own_weights().into_iter();
        own.zip(balancing(&self.of_row)).map(|(own, balancing)| (own * balancing).max(f64::EPSILON)).collect()
    }

    /// The environments are the crossed values of `columns`; a missing value is one more.
    pub fn of_columns(set: &TrainingSet, columns: &[Observed]) -> Self {
        let codes: Vec<Vec<Option<usize>>> = columns.iter().map(|column| levels(&column.values)).collect();
        let crossed = |row: usize| codes.iter().map(|column| column[row]).collect::<Vec<_>>();
        Self::by_class(set, (0..set.inputs.rows()).map(crossed).collect())
    }
}

fn levels(values: &ObservedValues) -> Vec<Option<usize>> {
    match values {
        ObservedValues::Categories { codes, .. } => codes.clone(),
        ObservedValues::Numbers(numbers) => {
            let known: Vec<f64> = numbers.iter().flatten().copied().collect();
            let mut bins = quantile_bins(&known, BINS).0.into_iter();
            numbers.iter().map(|number| number.and_then(|_| bins.next())).collect()
        }
    }
}

/// A weight for each of `groups`, under which every group that occurs has the same total. Their mean is 1.
pub(super) fn balancing(groups: &[usize]) -> Vec<f64> {
    let mut sizes: HashMap<usize, usize> = HashMap::new();
    groups.iter().for_each(|&group| *sizes.entry(group).or_default() += 1);
    groups.iter().map(|group| groups.len() as f64 / (sizes.len() * sizes[group]) as f64).collect()
}
