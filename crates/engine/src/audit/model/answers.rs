//! A model's predictions as classes, so that an edit can be said to change one.

use causalrep_data::{Labels, Predictions};
use causalrep_report::precise;

use super::Case;

/// A number is above the median prediction or not.
pub(super) struct Answers {
    /// Of every training row.
    pub classes: Vec<usize>,
    pub names: Vec<String>,
    /// If they are numbers: all of them, and their median.
    pub numbers: Option<(Vec<f64>, f64)>,
}

impl Answers {
    pub fn new(case: &Case, predictions: &Predictions) -> Self {
        let mut answers = Self { classes: Vec::new(), names: case.classes.to_vec(), numbers: None };
        if let Labels::Values(values) = &predictions.labels {
            let mut sorted = values.clone();
            let median = *sorted.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1;
            // With few distinct predictions, the median may be the greatest.
            let below = values.iter().copied().filter(|&value| value < median).reduce(f64::max);
            let median = below.filter(|_| values.iter().all(|&value| value <= median)).unwrap_or(median);
            answers.names =
                ["at most", "over"].map(|side| format!("predictions {side} {}", precise(median))).into();
            answers.numbers = Some((values.clone(), median));
        }
        answers.classes = answers.of(predictions).0;
        answers
    }

    /// The class of each of these `predictions`, and their numbers if they are any.
    pub fn of(&mut self, predictions: &Predictions) -> (Vec<usize>, Vec<f64>) {
        match &predictions.labels {
            Labels::Values(values) => {
                let median = self.numbers.as_ref().map_or(0.0, |(_, median)| *median);
                (values.iter().map(|&value| usize::from(value > median)).collect(), values.clone())
            }
            Labels::Classes(classes) => {
                let mut place = |name: &String| {
                    self.names.iter().position(|own| own == name).unwrap_or_else(|| {
                        self.names.push(name.clone());
                        self.names.len() - 1
                    })
                };
                let others = Vec::from_iter(predictions.other_classes.iter().map(&mut place));
                let known = predictions.known_classes;
                (
                    classes
                        .iter()
                        .map(|&class| class.checked_sub(known).map_or(class, |own| others[own]))
                        .collect(),
                    Vec::new(),
                )
            }
        }
    }
}
