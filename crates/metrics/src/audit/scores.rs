use rand::Rng;

use super::bootstrap::{Interval, intervals};
use crate::pns::Standardised;
use crate::{Matrix, NumericError};

/// PNS scores for each row, under the linear outcome model.
///
/// They approximate the log of a lower bound up to a constant, and are not probabilities.
#[derive(Debug, Clone, PartialEq)]
pub struct PnsScores {
    /// Eq 21: each feature given the others and C, as [`conditional_pns`](crate::conditional_pns).
    pub conditional: Vec<Interval>,
    /// Eq 22 for each feature alone, given C.
    pub unconditional: Vec<Interval>,
    /// Eq 22 for all the features.
    pub joint: Interval,
}

/// Scores `features` for `outcomes`, refitting the outcome model in each of `resamples` resamples.
///
/// Copies of a feature share its coefficient evenly, so read these beside [`redundancy`].
pub fn pns_scores(
    features: &Matrix,
    confounders: &Matrix,
    outcomes: &Matrix,
    resamples: usize,
    random: &mut impl Rng,
) -> Result<PnsScores, NumericError> {
    let (columns, d) = (Standardised::new(features, confounders, outcomes)?, features.ncols());
    let all = intervals(features.nrows(), resamples, random, |counts| {
        let moments = columns.moments(counts)?;
        let together = moments.scores(0..d)?;
        let alone = (0..d).map(|j| Ok(moments.scores(j..j + 1)?.joint));
        together.conditional.into_iter().map(Ok).chain(alone).chain([Ok(together.joint)]).collect()
    })?;
    Ok(PnsScores { conditional: all[..d].to_vec(), unconditional: all[d..2 * d].to_vec(), joint: all[2 * d] })
}

/// The share of each feature's variance that the other features and C explain: 1 for a copy, 0 for a constant.
pub fn redundancy(features: &Matrix, confounders: &Matrix) -> Result<Vec<f64>, NumericError> {
    let rows = features.nrows();
    Standardised::new(features, confounders, &Matrix::zeros(rows, 0))?.moments(&vec![1; rows])?.redundancy()
}
