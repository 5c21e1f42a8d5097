//! A candidate from the errors of a simple model. Such a model leans on what is easiest, so the rows that it
//! gets wrong tend to be those where the shortcut misleads.
//!
//! They are also the rows where the cause is merely faint. So the cross-fitted predictions only start a
//! discriminant analysis, which moves them towards a split that shows within each class.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::{Discriminant, Readout};
use causalrep_runs::config::PinpointerKind;

use super::within_class::doubt;
use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::Basis;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::rows::{TrainingSet, pick};

const FOLDS: usize = 4;
/// Strong, which keeps the model to the plainest differences between the classes.
const RIDGE: f64 = 0.1;

pub fn find(set: &TrainingSet, basis: &Basis) -> Result<Candidate, Error> {
    let sample = set.rows.sample(SAMPLE);
    let outcomes = &set.outcomes;
    let white = basis.scores(set, sample);
    let labels = outcomes.one_hot(sample);
    let predicted = cross_fitted(&white, &labels, &set.subjects.deal(sample, FOLDS))?;
    let model = Discriminant::refine(&white, &labels, &predicted, outcomes.count)?;
    let posterior =
        set.for_all_rows(|rows| Ok(model.posterior(&basis.scores(set, rows), &outcomes.one_hot(rows))))?;
    let looks_like = linalg::argmax(&posterior);

    let odd = looks_like.iter().zip(&outcomes.classes).filter(|(a, b)| a != b).count();
    let share = 100.0 * odd as f64 / looks_like.len() as f64;
    let description =
        format!("the class that a row looks like to a linear model ({share:.1}% look like another)");
    let values = Values::new(&looks_like, |class| format!("looks like class {}", class + 1));
    let pairs = (0..outcomes.count).flat_map(|b| (0..b).map(move |a| [a, b]));
    let finding = Finding::Errors { apart: pairs.map(|pair| model.apart(pair)).fold(0.0, f64::max) };
    Ok(Candidate {
        uncertainty: doubt(&posterior),
        ..Candidate::discrete(PinpointerKind::Errors, finding, description, values)
    })
}

/// Each row's class under a logistic regression that was fitted without its fold, one of `folds`.
fn cross_fitted(x: &Matrix, labels: &Matrix, folds: &[usize]) -> Result<Vec<usize>, Error> {
    // Classes count equally, or a rare one would never be predicted.
    let sizes = linalg::mean(labels, &vec![1.0; x.nrows()]);
    let weights: Vec<f64> = linalg::argmax(labels).into_iter().map(|class| sizes[class].recip()).collect();
    let mut predicted = vec![0; x.nrows()];
    for fold in 0..FOLDS {
        let (held, fitted): (Vec<usize>, Vec<usize>) = (0..x.nrows()).partition(|&row| folds[row] == fold);
        let model = Readout::logistic(
            &linalg::select(x, &fitted),
            &linalg::select(labels, &fitted),
            &pick(&weights, &fitted),
            RIDGE,
        )?;
        held.iter()
            .zip(linalg::argmax(&model.apply(&linalg::select(x, &held))))
            .for_each(|(&row, class)| predicted[row] = class);
    }
    Ok(predicted)
}
