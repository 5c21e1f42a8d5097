use rand::Rng;

use crate::interval::Draws;
use crate::pns::{Scores, Standardised};
use crate::{Interval, Matrix, NumericError, Subjects};

/// Scores under the linear outcome model.
///
/// The PNS scores approximate the log of a lower bound up to a constant, for each row, and are not probabilities.
#[derive(Debug, Clone, PartialEq)]
pub struct PnsScores {
    /// Eq 21: each feature given the others and C.
    pub conditional: Vec<Interval>,
    /// Eq 22 for each feature alone, given C.
    pub unconditional: Vec<Interval>,
    /// Eq 22 for all the features.
    pub joint: Interval,
    /// The share of what C leaves of the outcomes that each feature alone explains. Unlike the PNS scores, it does
    /// not fall when a cause works against C.
    pub partial_r2: Vec<Interval>,
}

/// Scores `features` for `outcomes`, cross-fitted by leaving one row out, so that noise scores 0 however wide it is.
/// The intervals come from refitting the outcome model in each of `resamples` resamples.
///
/// Copies of a feature share its coefficient evenly, so read these beside [`redundancy`].
pub fn pns_scores(
    features: &Matrix,
    confounders: &Matrix,
    outcomes: &Matrix,
    subjects: &Subjects,
    resamples: usize,
    random: &mut impl Rng,
) -> Result<PnsScores, NumericError> {
    let columns = Standardised::new(features, confounders, outcomes)?;
    NumericError::check_size("subjects", features.nrows(), subjects.rows())?;
    let width = features.ncols();
    let listed = |scores: &dyn Fn(std::ops::Range<usize>) -> Result<Scores, NumericError>| {
        let together = scores(0..width)?;
        let alone = (0..width).map(|j| scores(j..j + 1)).collect::<Result<Vec<_>, _>>()?;
        let [joint, explained] =
            [|one: &Scores| one.joint, |one: &Scores| one.partial_r2].map(|of| alone.iter().map(of));
        Ok(Vec::from_iter(
            together.conditional.into_iter().chain(joint).chain(explained).chain([together.joint]),
        ))
    };
    let draws = Draws::of(subjects, resamples, random, &|counts| {
        let moments = columns.moments(counts)?;
        listed(&|features| moments.scores(features, None))
    })?;
    let moments = columns.moments(&vec![1; features.nrows()])?;
    let left_out = columns.left_out()?;
    let values = listed(&|features| moments.scores(features, Some(&left_out)))?;
    let all: Vec<Interval> = draws.iter().zip(values).map(|(draws, value)| draws.centred_on(value)).collect();
    let [conditional, unconditional, partial_r2] =
        [0, 1, 2].map(|part| all[part * width..][..width].to_vec());
    Ok(PnsScores { conditional, unconditional, joint: all[3 * width], partial_r2 })
}

/// The share of each feature's variance that the other features and C explain: 1 for a copy, 0 for a constant.
pub fn redundancy(features: &Matrix, confounders: &Matrix) -> Result<Vec<f64>, NumericError> {
    let rows = features.nrows();
    Standardised::new(features, confounders, &Matrix::zeros(rows, 0))?.moments(&vec![1; rows])?.redundancy()
}
