//! What the features hold, measured on the held-out training rows.

use causalrep_data::{Dense, Form, Inputs, Sparse};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{Dependence, conditional_pns, dependence, effective_rank, r_squared};
use causalrep_models::Standardiser;
use causalrep_report::Gallery;
use causalrep_runs::metrics::{FeatureScore, RepresentationSummary, Term};

use super::captions::Captions;
use super::exhibits;
use crate::error::Error;
use crate::model::{HeldOut, Model};
use crate::pinpoint::Confounder;
use crate::rows::{TrainingSet, pick, quantile_bins};
use crate::training::{Viewer, download_matrix, repeated};

const MOST_DIRECTIONS_SHOWN: usize = 10;
/// Directions of f with less of its variance are not listed.
const LEAST_VARIANCE_SHARE: f64 = 0.01;
const TOP_INPUTS: usize = 20;
/// Each dense input is probed with a row of its own, so the cost is the square of this.
const MOST_PROBED: usize = 2048;
const SCORE_BINS: usize = 8;
/// Each is an outcome of its own.
const MOST_VIEWED: usize = 256;

/// What the prediction adds to the confounder. `weighted` is whether the model was trained with row weights.
fn signal(
    set: &TrainingSet,
    confounder: &Confounder,
    weighted: bool,
    model: &Model,
) -> Result<Dependence, Error> {
    let HeldOut { rows, predictions, .. } = &model.held_out(set)?;
    // A removed factor is left out: f cannot see it, and conditioning on it would only cost rows.
    let mut given = confounder.adjustment(set, weighted).columns(rows);
    // Where the factor is really the cause, rows near its cut leave some signal along the same direction.
    for factor in confounder.adjusted() {
        if factor.values.is_some() && factor.scores.ncols() == 1 && rows.len() >= 10 * SCORE_BINS {
            let scores = linalg::select(&factor.scores, rows);
            let (bins, count) = quantile_bins(scores.col_as_slice(0), SCORE_BINS);
            given = linalg::hstack(&linalg::hstack(&given, &scores), &linalg::one_hot(&bins, count));
        }
    }
    Ok(dependence(
        predictions,
        &given,
        &set.outcomes.of(rows),
        &pick(confounder.weights(), rows),
        &set.subjects.pick(rows),
    )?)
}

/// The variances of all uncorrelated directions of the standardised `features`, and the leading ones' axes.
pub(crate) fn directions(features: &Matrix, weights: &[f64]) -> Result<(Vec<f64>, Matrix), Error> {
    let (variances, axes) = linalg::eigen(&linalg::cross_moment(features, features, weights))?;
    let least = LEAST_VARIANCE_SHARE * variances.iter().sum::<f64>();
    let listed = variances.iter().take(MOST_DIRECTIONS_SHOWN).filter(|&&variance| variance > least).count();
    Ok((variances, axes.subcols(0, listed.max(1)).to_owned()))
}

/// What the features are scored on.
pub(super) struct Sample {
    /// A training row for each row of the matrices.
    rows: Vec<usize>,
    features: Matrix,
    outcomes: Matrix,
    signal: Dependence,
}

impl Sample {
    pub fn of_labels(
        set: &TrainingSet,
        confounder: &Confounder,
        weighted: bool,
        model: &Model,
        features: Matrix,
    ) -> Result<Self, Error> {
        let rows = set.rows.validation.clone();
        Ok(Self {
            outcomes: set.outcomes.of(&rows),
            signal: signal(set, confounder, weighted, model)?,
            features,
            rows,
        })
    }

    /// Two views of some held-out rows. The outcome is which row a view is of, and the signal is how far they agree.
    pub fn of_views(
        set: &TrainingSet,
        confounder: &Confounder,
        viewer: &Viewer,
        model: &Model,
    ) -> Result<Self, Error> {
        let viewed = &set.rows.validation[..set.rows.validation.len().min(MOST_VIEWED)];
        let rows = repeated(viewed, 2);
        let places = Vec::from_iter(0..viewed.len());
        let views = viewer.of(&rows, &mut set.random("inspected views"));
        let features = download_matrix(model.network.forward(views))?;
        let standardised = model.readout.standardiser.apply(&features);
        let [first, second] = [0, 1].map(|view| {
            Matrix::from_fn(places.len(), features.ncols(), |i, j| standardised[(2 * i + view, j)])
        });
        let signal = dependence(
            &first,
            &confounder.columns(viewed),
            &second,
            &vec![1.0; places.len()],
            &set.subjects.pick(viewed),
        )?;
        Ok(Self { outcomes: linalg::one_hot(&repeated(&places, 2), places.len()), signal, features, rows })
    }
}

/// `held_out` are the features of the validation rows.
pub(super) fn inspect(
    set: &TrainingSet,
    captions: &Captions,
    confounder: &Confounder,
    sample: Sample,
    held_out: Matrix,
) -> Result<(RepresentationSummary, Gallery), Error> {
    let Sample { rows, features, outcomes, signal } = sample;
    let columns = confounder.columns(&rows);
    let weights = pick(confounder.weights(), &rows);
    let standardiser = Standardiser::fit(&features, &weights);
    let [features, shown] = [features, held_out].map(|raw| standardiser.apply(&raw));
    let (variances, axes) = directions(&features, &weights)?;
    let total = variances.iter().sum::<f64>().max(f64::MIN_POSITIVE);

    let scores = |x: &Matrix| -> Result<Vec<FeatureScore>, Error> {
        let pns = conditional_pns(x, &columns, &outcomes)?;
        let r2 = r_squared(x, &columns, &weights)?;
        let variances = linalg::mean_square(x, &weights);
        let score = |j: usize| FeatureScore {
            variance_share: variances[j] / total,
            conditional_pns: pns[j],
            r2_with_confounder: r2[j],
        };
        Ok((0..x.ncols()).map(score).collect())
    };
    let summary = RepresentationSummary {
        effective_rank: effective_rank(&variances),
        partial_correlation: signal.correlation,
        z: signal.z,
        directions: scores(&features.times(&axes))?,
        features: scores(&features)?,
    };
    let gallery = Gallery {
        factors: exhibits::of_factors(set, captions, confounder)?,
        directions: exhibits::of_features(set, captions, confounder, "direction", &shown.times(&axes))?,
        features: exhibits::of_features(set, captions, confounder, "feature", &shown)?,
    };
    Ok((summary, gallery))
}

/// The words or columns that move the prediction most when each alone rises by its standard deviation.
/// With two classes, a positive weight favours the second.
pub(crate) fn top_inputs(set: &TrainingSet, model: &Model) -> Result<Option<Vec<Term>>, Error> {
    if !exhibits::shows_terms(set) {
        return Ok(None);
    }
    let width = set.inputs.width();
    let [means, variances] = set.block(&set.rows.fit).moments();
    // The last row is the unmoved one: an empty text, or the mean row.
    let probes = match (set.form(), set.inputs) {
        (Form::Text | Form::Table, Inputs::Sparse(_)) => {
            let mut probes = Sparse::new(width);
            (0..).zip(&variances).for_each(|(j, variance)| probes.push([(j, variance.sqrt() as f32)]));
            probes.push([]);
            Inputs::Sparse(probes)
        }
        (Form::Table | Form::Array, _) if width <= MOST_PROBED => {
            let value = |row, j: usize| (means[j] + if row == j { variances[j].sqrt() } else { 0.0 }) as f32;
            Inputs::Dense(Dense::new(
                width,
                (0..=width).flat_map(|row| (0..width).map(move |j| value(row, j))).collect(),
            )?)
        }
        _ => return Ok(None),
    };
    let outputs = model.outputs(&probes)?;
    let effect = |j: usize| match (0..outputs.ncols())
        .map(|k| outputs[(j, k)] - outputs[(width, k)])
        .collect::<Vec<_>>()[..]
    {
        [only] => only,
        [first, second] => second - first,
        ref many => {
            many.iter().copied().fold(f64::MIN, f64::max) - many.iter().copied().fold(f64::MAX, f64::min)
        }
    };
    Ok(Some(exhibits::terms(&set.names, &(0..width).map(effect).collect::<Vec<_>>(), TOP_INPUTS)))
}
