//! What f holds, measured on the held-out training rows.

use causalrep_data::{Dense, Form, Inputs, Sparse};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{Dependence, conditional_pns, dependence, effective_rank, r_squared};
use causalrep_models::Standardiser;
use causalrep_report::{Exhibit, Gallery};
use causalrep_runs::metrics::{FeatureScore, RepresentationSummary, Term, Treatment};

use crate::Error;
use crate::exhibits;
use crate::job::Job;
use crate::model::Model;
use crate::outcomes::{pick, quantile_bins};
use crate::pinpoint::Confounder;

const MOST_DIRECTIONS_SHOWN: usize = 10;
/// Directions of f with less of its variance are not listed.
const LEAST_VARIANCE_SHARE: f64 = 0.01;
const TOP_INPUTS: usize = 20;
/// Each dense input is probed with a row of its own, so the cost is the square of this.
const MOST_PROBED: usize = 2048;
const SCORE_BINS: usize = 8;

/// What the prediction adds to C.
pub(crate) fn signal(job: &Job, confounder: &Confounder, model: &Model) -> Result<Dependence, Error> {
    let rows = &job.rows.validation;
    // A removed factor is left out: f cannot see it, and conditioning on it would only cost rows.
    let mut given = confounder.adjustment(job, job.config.objective.weighted).columns(rows);
    // Where the factor is really the cause, rows near its cut leave some signal along the same direction.
    for factor in confounder.with(|treatment| treatment == Treatment::Adjusted) {
        if factor.values.is_some() && factor.scores.ncols() == 1 && rows.len() >= 10 * SCORE_BINS {
            let scores = linalg::select(&factor.scores, rows);
            let (bins, count) = quantile_bins(scores.col_as_slice(0), SCORE_BINS);
            given = linalg::beside(&linalg::beside(&given, &scores), &linalg::one_hot(&bins, count));
        }
    }
    let predictions = model.readout.apply(&model.features(job.inputs, rows)?);
    let predictions =
        job.outcomes.values.as_ref().map_or(predictions.clone(), |(_, label)| label.apply(&predictions));
    Ok(dependence(&predictions, &given, &job.outcomes.of(rows), &pick(&confounder.weights, rows))?)
}

/// The variances of all uncorrelated directions of the standardised `features`, and the leading ones' values.
pub(crate) fn directions(features: &Matrix, weights: &[f64]) -> Result<(Vec<f64>, Matrix), Error> {
    let (variances, axes) = linalg::eigen(&linalg::cross_moment(features, features, weights))?;
    let least = LEAST_VARIANCE_SHARE * variances.iter().sum::<f64>();
    let listed = variances.iter().take(MOST_DIRECTIONS_SHOWN).filter(|&&variance| variance > least).count();
    Ok((variances, linalg::product(features.as_ref(), axes.subcols(0, listed.max(1)))))
}

pub(crate) fn inspect(
    job: &Job,
    confounder: &Confounder,
    model: &Model,
) -> Result<(RepresentationSummary, Gallery), Error> {
    let rows = &job.rows.validation;
    let (columns, outcomes, weights) =
        (confounder.columns(rows), job.outcomes.of(rows), pick(&confounder.weights, rows));
    let raw = model.features(job.inputs, rows)?;
    let features = Standardiser::fit(&raw, &weights).apply(&raw);
    let (variances, directions) = directions(&features, &weights)?;
    let total = variances.iter().sum::<f64>().max(f64::MIN_POSITIVE);

    let describe = |noun: &str, x: &Matrix| -> Result<(Vec<FeatureScore>, Vec<Exhibit>), Error> {
        let (pns, r2) = (conditional_pns(x, &columns, &outcomes)?, r_squared(x, &columns, &weights)?);
        let variances = linalg::mean_square(x, &weights);
        let score = |j: usize| FeatureScore {
            variance_share: variances[j] / total,
            conditional_pns: pns[j],
            r2_with_confounder: r2[j],
        };
        Ok(((0..x.ncols()).map(score).collect(), exhibits::of_features(job, confounder, noun, x)?))
    };
    let (directions, direction_exhibits) = describe("direction", &directions)?;
    let (features, feature_exhibits) = describe("feature", &features)?;
    let signal = signal(job, confounder, model)?;
    let summary = RepresentationSummary {
        effective_rank: effective_rank(&variances),
        partial_correlation: signal.correlation,
        z: signal.z,
        directions,
        features,
    };
    let factors = exhibits::of_factors(job, confounder)?;
    Ok((summary, Gallery { factors, directions: direction_exhibits, features: feature_exhibits }))
}

/// The words or columns that move the prediction most when each alone rises by its standard deviation.
/// With two classes, a positive weight favours the second.
pub(crate) fn top_inputs(job: &Job, model: &Model) -> Result<Option<Vec<Term>>, Error> {
    let width = job.inputs.width();
    let [means, variances] = job.block(&job.rows.fit).moments();
    // The last row is the unmoved one: an empty text, or the mean row.
    let probes = match (job.preprocessor.form(), job.inputs) {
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
    Ok(Some(exhibits::terms(&job.names, &(0..width).map(effect).collect::<Vec<_>>(), TOP_INPUTS)))
}
