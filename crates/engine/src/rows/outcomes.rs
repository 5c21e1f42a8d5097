//! The training labels, in the forms that the stages need.

use std::collections::HashMap;

use causalrep_data::{Labels, Target};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Standardiser;

/// A continuous label is cut into this many equal bins wherever classes are needed.
const BINS: usize = 5;

#[derive(Clone)]
pub(crate) struct Outcomes {
    /// Each row's class, or its bin.
    pub classes: Vec<usize>,
    pub count: usize,
    /// A continuous label, standardised, and how.
    pub values: Option<(Matrix, Standardiser)>,
}

impl Outcomes {
    pub fn new(labels: &Labels, target: &Target) -> Self {
        match labels {
            Labels::Classes(classes) => {
                Self { classes: classes.clone(), count: Self::width_of(target), values: None }
            }
            Labels::Values(values) => {
                let (classes, count) = quantile_bins(values, BINS);
                let column = linalg::column(values);
                // Not `Standardiser::fit`, whose floor would flatten a label in tiny units.
                let [mean, variance] = column.moments();
                let standardiser =
                    Standardiser { mean, scale: vec![variance[0].sqrt().max(f64::MIN_POSITIVE)] };
                Self { classes, count, values: Some((standardiser.apply(&column), standardiser)) }
            }
        }
    }

    /// For anything that divides the rows as classes would.
    pub fn of_codes(codes: &[usize]) -> Self {
        Self { classes: codes.to_vec(), count: codes.iter().max().map_or(0, |last| last + 1), values: None }
    }

    /// One class for all `rows`, which stands for no label.
    pub fn none(rows: usize) -> Self {
        Self { classes: vec![0; rows], count: 1, values: None }
    }

    /// The number of outputs that predict `target`.
    pub fn width_of(target: &Target) -> usize {
        match target {
            Target::Classes(names) => names.len(),
            Target::Continuous => 1,
        }
    }

    pub fn width(&self) -> usize {
        if self.values.is_some() { 1 } else { self.count }
    }

    /// What is predicted for `rows`: one-hot classes, or the standardised label.
    pub fn of(&self, rows: &[usize]) -> Matrix {
        self.values.as_ref().map_or_else(|| self.one_hot(rows), |(values, _)| linalg::select(values, rows))
    }

    /// A regression's `outputs` with a column for each class: it gives two classes only one, their log-odds.
    pub fn predictions(&self, outputs: &Matrix) -> Matrix {
        match self.width() {
            2 => Matrix::from_fn(outputs.nrows(), 2, |i, class| outputs[(i, 0)] * (class as f64 - 0.5)),
            _ => outputs.clone(),
        }
    }

    /// A model's `predictions` as a regression gives them: the inverse of [`Self::predictions`], with a number standardised.
    pub fn outputs(&self, predictions: &Matrix) -> Matrix {
        match &self.values {
            Some((_, label)) => label.apply(predictions),
            None if self.count == 2 => predictions.subcols(1, 1) - predictions.subcols(0, 1),
            None => predictions.clone(),
        }
    }

    /// The name of each class of `target`, or the range of each bin of its `labels`.
    pub fn names(&self, target: &Target, labels: &Labels) -> Vec<String> {
        let values = match (target, labels) {
            (Target::Classes(names), _) => return names.clone(),
            (_, Labels::Values(values)) => &values[..],
            (_, Labels::Classes(_)) => &[],
        };
        let range = |bin: usize| {
            let own =
                || values.iter().zip(&self.classes).filter(|(_, own)| **own == bin).map(|(&value, _)| value);
            let [low, high] = [own().fold(f64::MAX, f64::min), own().fold(f64::MIN, f64::max)];
            let digits = (2.0 - (high - low).max(1e-9).log10()).clamp(0.0, 9.0) as usize;
            if low == high { format!("{low}") } else { format!("{low:.digits$} to {high:.digits$}") }
        };
        (0..self.count).map(range).collect()
    }

    pub fn one_hot(&self, rows: &[usize]) -> Matrix {
        linalg::one_hot(&pick(&self.classes, rows), self.count)
    }
}

/// Each value's bin, of up to `most` with about as many rows each, and their number. Ties share a bin.
pub(crate) fn quantile_bins(values: &[f64], most: usize) -> (Vec<usize>, usize) {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut edges: Vec<f64> =
        (1..most).filter_map(|bin| sorted.get(bin * sorted.len() / most)).copied().collect();
    edges.dedup();
    // A value on an edge goes below it, unless that would leave the last bin empty.
    if edges.last() == sorted.last() {
        let top = edges.pop();
        edges.extend(sorted.iter().rfind(|&&value| Some(value) < top));
        edges.dedup();
    }
    (values.iter().map(|value| edges.partition_point(|edge| edge < value)).collect(), edges.len() + 1)
}

/// The names of the low, the middle and the high third of `values`, and each one's third. Ties may leave fewer.
pub(crate) fn thirds(values: &[f64]) -> (Vec<String>, Vec<usize>) {
    let (codes, count) = quantile_bins(values, 3);
    let names = [&["any"][..], &["low", "high"], &["low", "middle", "high"]][count - 1];
    (names.iter().map(|&name| name.into()).collect(), codes)
}

/// The entries `rows` of `values`.
pub(crate) fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// The first `count` of `rows`, taking from each group in turn.
pub(crate) fn take_evenly<'a>(
    rows: impl Iterator<Item = &'a usize>,
    count: usize,
    group: impl Fn(usize) -> usize,
) -> Vec<usize> {
    let mut seen: HashMap<usize, usize> = HashMap::new();
    let mut turn = |row| *seen.entry(group(row)).and_modify(|turn| *turn += 1).or_default();
    let mut turns: Vec<(usize, usize)> = rows.map(|&row| (turn(row), row)).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().take(count).map(|(_, row)| row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_bin_is_empty_whatever_the_ties() {
        assert_eq!(quantile_bins(&[5.0, 1.0, 3.0, 2.0, 4.0, 6.0], 3), (vec![1, 0, 0, 0, 1, 2], 3));
        assert_eq!(quantile_bins(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0], 3), (vec![0, 1, 1, 1, 1, 1], 2));
        assert_eq!(quantile_bins(&[0.0, 0.0, 0.0, 0.0, 0.0, 1.0], 3), (vec![0, 0, 0, 0, 0, 1], 2));
        assert_eq!(quantile_bins(&[2.0; 4], 3), (vec![0; 4], 1));
    }
}
