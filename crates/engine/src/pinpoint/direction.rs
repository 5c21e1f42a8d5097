//! Whether a named confounder adds to a numeric label, or only goes with it.
//!
//! If it adds to the label, weights would tie it to the causes, and regressing it out is exact. What the inputs say of
//! the label beyond the confounder is then independent of the confounder. If the label causes the inputs, that holds
//! only given the label (Veitch, D'Amour, Yadlowsky and Eisenstein 2021). So the two independences compete.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::r_squared;

use super::SAMPLE;
use super::basis::Basis;
use super::factor::{ConfounderFactor, joint_columns};
use crate::error::Error;
use crate::rows::{TrainingSet, pick};

/// On whitened scores, so that one which only repeats the confounder gets no weight.
const RIDGE: f64 = 1e-3;

pub(super) fn adds_to_label(
    set: &TrainingSet,
    factors: &[&ConfounderFactor],
    basis: &Basis,
) -> Result<bool, Error> {
    let rows = set.rows.sample(SAMPLE);
    let (scores, label, confounder) =
        (basis.scores(set, rows), set.outcomes.of(rows), joint_columns(factors, rows));
    if scores.ncols() == 0 {
        return Ok(false);
    }
    let weights = pick(&set.own_weights(), rows);
    let given = |values: &Matrix, known: &Matrix| linalg::residuals(values, known, &weights);
    let slopes =
        linalg::regress(&given(&scores, &confounder)?, &given(&label, &confounder)?, &weights, RIDGE)?;
    let beyond = scores.times(&slopes);
    let marginal = r_squared(&beyond, &confounder, &weights)?;
    let conditional = r_squared(&given(&beyond, &label)?, &given(&confounder, &label)?, &weights)?;
    Ok(marginal < conditional)
}
