//! EIIL: the two environments in which a reference network is least invariant.

use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::config::Rivals;

use super::{dro, reference};
use crate::error::Error;
use crate::methods::learner::Learner;
use crate::model::Model;

pub fn train(learner: &Learner, name: &str, rivals: &Rivals) -> Result<Model, Error> {
    let logits = reference::logits(learner, name, rivals.eiil_steps)?;
    dro::on_environments(learner, name, rivals, least_invariant(&logits, &learner.set.outcomes.classes))
}

/// Maximises the IRM penalty: the sum over environments of the squared gradient of their loss in a factor on
/// the logits. That is convex in the assignment, and largest when the rows are parted by their gradients' signs.
fn least_invariant(logits: &Matrix, classes: &[usize]) -> Vec<bool> {
    let mut chances = logits.clone();
    linalg::softmax(&mut chances);
    let gradient = |row: usize| chances.row(row) * logits.row(row).transpose() - logits[(row, classes[row])];
    (0..classes.len()).map(|row| gradient(row) > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use causalrep_data::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn no_assignment_has_a_larger_penalty() {
        let mut random = stream(0, "eiil");
        let logits = Matrix::from_fn(10, 3, |_, _| random.random_range(-2.0..2.0));
        let classes: Vec<usize> = (0..10).map(|row| row % 3).collect();
        let loss = |row: usize, factor: f64| {
            logits.row(row).iter().map(|logit| (factor * logit).exp()).sum::<f64>().ln()
                - factor * logits[(row, classes[row])]
        };
        let penalty = |second: &dyn Fn(usize) -> bool| -> f64 {
            let gradient = |side| {
                (0..10)
                    .filter(|&row| second(row) == side)
                    .map(|row| (loss(row, 1.0001) - loss(row, 0.9999)) / 2e-4)
                    .sum::<f64>()
            };
            gradient(false).powi(2) + gradient(true).powi(2)
        };
        let best = (0..1024).map(|bits| penalty(&|row| bits >> row & 1 == 1)).fold(0.0, f64::max);
        let found = least_invariant(&logits, &classes);
        assert!((penalty(&|row| found[row]) - best).abs() < 1e-9);
    }
}
