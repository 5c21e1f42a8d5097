//! What C and f each respond to: scores and sample images, from the held-out training rows.
//!
//! In those rows C and the label go together, so a plain sample of either would seem to show the
//! other too. Images of C are therefore spread over the labels, and images of f over the values of C.

use std::collections::HashMap;

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::{conditional_pns, dependence, effective_rank, r_squared};
use causalrep_models::Standardiser;
use causalrep_report::{Gallery, Strip};
use causalrep_runs::metrics::{FeatureScore, RepresentationSummary};

use crate::job::{Job, pick};
use crate::pinpoint::Confounder;
use crate::predictor::sides;
use crate::{Error, Predictor};

const STRIP_IMAGES: usize = 12;
const MOST_DIRECTIONS_SHOWN: usize = 10;
/// Directions of f with less of its variance are not listed.
const LEAST_VARIANCE_SHARE: f64 = 0.01;

pub(crate) fn inspect(
    job: &Job,
    confounder: &Confounder,
    predictor: &Predictor,
) -> Result<(RepresentationSummary, Gallery), Error> {
    let rows = &job.rows.validation;
    let (columns, outcomes) = (linalg::select(&confounder.columns, rows), job.outcomes_of(rows));
    let weights = pick(&confounder.weights, rows);
    let raw = predictor.features(&job.train.images, rows)?;
    let signal = dependence(&predictor.readout.apply(&raw), &columns, &outcomes, &weights)?;

    let features = Standardiser::fit(&raw, &weights).apply(&raw);
    let (variances, axes) = linalg::eigen(&linalg::cross_moment(&features, &features, &weights))?;
    let total = variances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let listed = variances
        .iter()
        .take(MOST_DIRECTIONS_SHOWN)
        .filter(|&&variance| variance / total >= LEAST_VARIANCE_SHARE)
        .count();
    let directions = linalg::product(features.as_ref(), axes.subcols(0, listed.max(1)));

    let value_of_c = |row: usize| match &confounder.clusters {
        Some(clusters) => clusters.labels[row],
        None => usize::from(confounder.columns[(row, 0)] > 0.0),
    };
    let describe = |noun: &str, x: &Matrix| -> Result<(Vec<FeatureScore>, Vec<Strip>), Error> {
        let (pns, r2) = (conditional_pns(x, &columns, &outcomes)?, r_squared(x, &columns, &weights)?);
        let variances = linalg::mean_square(x, &weights);
        let one = |j: usize| {
            let order = sorted_by(rows, x.col_as_slice(j));
            let lowest = take_evenly(order.iter(), STRIP_IMAGES / 2, value_of_c);
            let highest = take_evenly(order.iter().rev(), STRIP_IMAGES / 2, value_of_c);
            let extremes = lowest.into_iter().chain(highest.into_iter().rev());
            let score = FeatureScore {
                variance_share: variances[j] / total,
                conditional_pns: pns[j],
                r2_with_confounder: r2[j],
            };
            Ok((score, strip(job, format!("{noun} {}", j + 1), extremes)?))
        };
        (0..x.ncols()).map(one).collect()
    };
    let (directions, direction_strips) = describe("direction", &directions)?;
    let (features, feature_strips) = describe("feature", &features)?;
    let summary = RepresentationSummary {
        effective_rank: effective_rank(&variances),
        partial_correlation: signal.correlation,
        z: signal.z,
        directions,
        features,
    };
    Ok((
        summary,
        Gallery {
            confounder: along_confounder(job, confounder)?,
            directions: direction_strips,
            features: feature_strips,
        },
    ))
}

fn along_confounder(job: &Job, confounder: &Confounder) -> Result<Vec<Strip>, Error> {
    let (rows, scores) = (&job.rows.validation, &confounder.directions.scores);
    let mut strips = Vec::new();
    for j in 0..scores.ncols().min(MOST_DIRECTIONS_SHOWN) {
        let order = sorted_by(rows, &pick(scores.col_as_slice(j), rows));
        let quantiles = order.chunks(order.len().div_ceil(STRIP_IMAGES)).enumerate().map(|(i, bin)| {
            let wanted = i % job.outcomes.ncols();
            *bin.iter().find(|&&row| job.train.labels[row] == wanted).unwrap_or(&bin[0])
        });
        strips.push(strip(job, format!("along direction {}, from low to high", j + 1), quantiles)?);
    }
    let Some(clusters) = &confounder.clusters else { return Ok(strips) };
    for cluster in 0..clusters.count {
        let members: Vec<usize> =
            rows.iter().copied().filter(|&row| clusters.labels[row] == cluster).collect();
        if !members.is_empty() {
            let caption = format!(
                "cluster {}: {:.0}% of the rows",
                cluster + 1,
                100.0 * members.len() as f64 / rows.len() as f64
            );
            let shown = take_evenly(members.iter(), STRIP_IMAGES, |row| job.train.labels[row]);
            strips.push(strip(job, caption, shown.into_iter())?);
        }
    }
    Ok(strips)
}

/// The first `count` of `rows`, taking from each group in turn.
fn take_evenly<'a>(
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

fn sorted_by(rows: &[usize], keys: &[f64]) -> Vec<usize> {
    let mut keyed: Vec<_> = keys.iter().zip(rows).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(b.0));
    keyed.into_iter().map(|(_, &row)| row).collect()
}

fn strip(job: &Job, caption: String, rows: impl Iterator<Item = usize>) -> Result<Strip, Error> {
    let images = &job.train.images;
    Ok(Strip::new(caption, sides(images.shape()), &rows.map(|row| images.image(row)).collect::<Vec<_>>())?)
}
