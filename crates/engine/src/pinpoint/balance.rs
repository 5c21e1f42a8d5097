//! How far some factors predict the label, and the row weights that undo it.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{balancing_weights, share_without_overlap};
use causalrep_models::Readout;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::factor::{ConfounderFactor, joint_columns};
use crate::error::Error;
use crate::rows::{Outcomes, TrainingSet, class_totals, crossed, pick, share_out};

/// Nearly none, so that P(y | C) can reach 0 and 1 where the data does.
const RIDGE: f64 = 1e-6;
/// Discrete factors are crossed and counted while they have no more combinations than this.
const MOST_STRATA: usize = 64;
const ROWS_PER_STRATUM: usize = 20;
/// In a smaller stratum, one label alone may be chance, so an average row is added to its counts.
const SMALL_STRATUM: f64 = 30.0;

#[derive(Clone)]
pub(crate) struct Balance {
    /// P(y) / P(y | C) for every training row.
    pub weights: Vec<f64>,
    /// What C alone adds to a regression's outputs for each.
    pub offsets: Matrix,
    pub share_without_overlap: f64,
}

impl Balance {
    pub(super) fn none(set: &TrainingSet) -> Self {
        Self { weights: set.equal_weights(), offsets: Matrix::zeros(0, 0), share_without_overlap: 0.0 }
    }

    pub(super) fn of(
        set: &TrainingSet,
        factors: &[&ConfounderFactor],
        max_weight: f64,
    ) -> Result<Self, Error> {
        // One class stands for no label, which nothing can decide.
        if factors.is_empty() || set.outcomes.count == 1 {
            return Ok(Self::none(set));
        }
        let propensities = match strata(set, factors) {
            Some(strata) => counted(set, &strata),
            None => modelled(set, |rows| joint_columns(factors, rows))?,
        };
        let mut without_overlap = share_without_overlap(&propensities);
        // Rows in the wrong cluster would pass for overlap, so the scores behind the clusters are tested too.
        for factor in factors.iter().filter(|factor| factor.values.is_some() && factor.scores.ncols() > 0) {
            let given_scores = modelled(set, |rows| linalg::select(&factor.scores, rows))?;
            without_overlap = without_overlap.max(share_without_overlap(&given_scores));
        }
        let mut weights = balancing_weights(&propensities, &set.outcomes.classes, max_weight)?;
        if set.weights.is_some() {
            keep_class_totals(set, &mut weights);
        }
        let shares = linalg::mean(&propensities, &set.own_weights());
        Ok(Self {
            weights,
            offsets: offsets(set, &propensities, &shares, max_weight),
            share_without_overlap: without_overlap,
        })
    }
}

/// The log of how far each class's chance is above its `shares`, or for a number, its expected value.
pub(super) fn offsets(set: &TrainingSet, propensities: &Matrix, shares: &[f64], max_weight: f64) -> Matrix {
    let Outcomes { classes, count, values } = &set.outcomes;
    let Some((values, _)) = values else {
        let ratio =
            |row, class: usize| (propensities[(row, class)] / shares[class]).max(max_weight.recip()).ln();
        return set.outcomes.outputs(&Matrix::from_fn(propensities.nrows(), *count, ratio));
    };
    let [sums, sizes] =
        [values.col_as_slice(0), &set.equal_weights()].map(|own| class_totals(own, classes, *count));
    propensities.times(&Matrix::from_fn(*count, 1, |bin, _| sums[bin] / sizes[bin].max(1.0)))
}

/// Rescales each class's `weights`, so that times the user's own they have the total that those have alone.
fn keep_class_totals(set: &TrainingSet, weights: &mut [f64]) {
    let own = set.own_weights();
    let classes = &set.outcomes.classes;
    let mut both: Vec<f64> = weights.iter().zip(&own).map(|(weight, own)| weight * own).collect();
    share_out(&mut both, classes, &class_totals(&own, classes, set.outcomes.count));
    for ((weight, both), own) in weights.iter_mut().zip(both).zip(own).filter(|(_, own)| *own > 0.0) {
        *weight = both / own;
    }
}

/// Each row's combination of values, if the factors are discrete and have few. Columns that the user named may have
/// more, so long as each combination has rows enough, since they may act together.
pub(super) fn strata(set: &TrainingSet, factors: &[&ConfounderFactor]) -> Option<Vec<usize>> {
    let mut strata = vec![0; set.inputs.rows()];
    let mut possible = 1_usize;
    for factor in factors {
        let values = factor.unpooled.as_ref().or(factor.values.as_ref())?;
        strata = crossed(&values.codes, &strata);
        possible = possible.saturating_mul(values.names.len());
    }
    let count = strata.iter().max().map_or(0, |last| last + 1);
    let are_named = factors.iter().all(|factor| factor.source == PinpointerKind::Observed);
    let has_rows = factors.len() == 1 || count * ROWS_PER_STRATUM <= strata.len();
    (possible <= MOST_STRATA || (are_named && has_rows)).then_some(strata)
}

pub(super) fn counted(set: &TrainingSet, strata: &[usize]) -> Matrix {
    let mut counts = Matrix::zeros(strata.iter().max().map_or(0, |last| last + 1), set.outcomes.count);
    for ((&stratum, &class), weight) in strata.iter().zip(&set.outcomes.classes).zip(set.own_weights()) {
        counts[(stratum, class)] += weight;
    }
    let sizes: Vec<f64> = counts.row_iter().map(|row| row.sum()).collect();
    let shares: Vec<f64> = counts.col_iter().map(|column| column.sum() / strata.len() as f64).collect();
    Matrix::from_fn(strata.len(), counts.ncols(), |row, class| {
        let stratum = strata[row];
        let added = f64::from(sizes[strata[row]] < SMALL_STRATUM);
        (counts[(stratum, class)] + added * shares[class]) / (sizes[stratum] + added)
    })
}

/// The class, given some `columns` of a row.
pub(super) fn logistic(set: &TrainingSet, columns: &dyn Fn(&[usize]) -> Matrix) -> Result<Readout, Error> {
    let sample = set.rows.sample(SAMPLE);
    let weights: Vec<f64> =
        pick(&set.own_weights(), sample).iter().map(|weight| weight.max(f64::EPSILON)).collect();
    Ok(Readout::logistic(&columns(sample), &set.outcomes.one_hot(sample), &weights, RIDGE)?)
}

fn modelled(set: &TrainingSet, columns: impl Fn(&[usize]) -> Matrix) -> Result<Matrix, Error> {
    let model = logistic(set, &columns)?;
    let mut propensities = set.for_all_rows(|rows| Ok(model.apply(&columns(rows))))?;
    linalg::softmax(&mut propensities);
    Ok(propensities)
}
