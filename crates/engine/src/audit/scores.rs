//! Theorem 7's conditions, and the scores of the features that meet them.

use causalrep_data::Target;
use causalrep_metrics::audit::{self as statistics, causation, pns_scores, redundancy};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::r_squared;
use causalrep_runs::audit::{
    AuditedFeature, AuditedRepresentation, Bound, Bounds, Interval, PredictiveCheck,
};
use causalrep_runs::metrics::{ConfounderSummary, Status, Verdict};

use super::subject::Features;
use crate::error::Error;
use crate::judge::verdict;
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;
use crate::rows::{pick, quantile_bins};

const RESAMPLES: usize = 200;
/// The share of a feature that C explains, past which positivity is weak, and past which it fails.
const EXPLAINED: [f64; 2] = [0.9, 0.99];
/// Past this share explained by the other features and C, a feature never varies on its own.
const REDUNDANT: f64 = 0.9999;
/// Rows for each coefficient, under which the outcome model is weak, and under which it fails.
const ROWS_PER_COEFFICIENT: [f64; 2] = [10.0, 2.0];
const STRATA: usize = 10;

pub(super) fn of(
    set: &TrainingSet,
    target: &Target,
    confounder: &Confounder,
    summary: &ConfounderSummary,
    features: Features,
    predictive_check: Option<PredictiveCheck>,
) -> Result<AuditedRepresentation, Error> {
    let Features { description, names, rows, values } = features;
    let columns = confounder.columns(&rows);
    let count = names.len();
    let [mean, variances] = values.moments();
    let varies: Vec<bool> =
        (0..count).map(|j| values.col(j).iter().any(|&value| value != values[(0, j)])).collect();
    let values = Matrix::from_fn(rows.len(), count, |i, j| {
        if varies[j] { (values[(i, j)] - mean[j]) / variances[j].sqrt() } else { 0.0 }
    });
    let explained = r_squared(&values, &columns, &vec![1.0; rows.len()])?;
    let scored: Vec<usize> = (0..count).filter(|&j| varies[j] && explained[j] <= EXPLAINED[1]).collect();
    let kept = Matrix::from_fn(rows.len(), scored.len(), |i, k| values[(i, scored[k])]);
    let redundant: Vec<bool> = if scored.is_empty() {
        Vec::new()
    } else {
        redundancy(&kept, &columns)?.iter().map(|&share| share > REDUNDANT).collect()
    };

    let degenerate = (0..count).filter(|&j| !varies[j]).count() + redundant.iter().filter(|&&is| is).count();
    let overlap = verdict::grade_overlap(summary);
    let verdict = Verdict::of([
        ("pinpointability", verdict::pinpointed(summary)),
        ("positivity", positivity(&explained)),
        (
            "observability",
            observability(degenerate, count, rows.len() as f64 / (count + columns.ncols()) as f64),
        ),
        (
            "overlap",
            (
                overlap,
                format!(
                    "C all but decides the label in {:.0}% of the rows.",
                    100.0 * summary.share_without_overlap
                ),
            ),
        ),
    ]);
    let identified = verdict.status != Status::NotIdentified && !scored.is_empty();
    let mut random = set.random("bootstrap");
    let scores = identified
        .then(|| pns_scores(&kept, &columns, &set.outcomes.of(&rows), RESAMPLES, &mut random))
        .transpose()?;

    let mut features = Vec::new();
    for (j, name) in names.into_iter().enumerate() {
        let found = scores.as_ref().zip(scored.binary_search(&j).ok());
        let (status, reason) = match found {
            None if !varies[j] => (Status::NotIdentified, Some("it is constant")),
            None if explained[j] > EXPLAINED[1] => (Status::NotIdentified, Some("C determines it")),
            None => (Status::NotIdentified, Some("a check failed")),
            Some((_, k)) if redundant[k] => (Status::Warning, Some("the other features determine it")),
            Some(_) if explained[j] > EXPLAINED[0] => (Status::Warning, Some("C nearly determines it")),
            Some(_) => (Status::Ok, None),
        };
        features.push(AuditedFeature {
            name,
            status,
            reason: reason.map(String::from),
            r2_with_confounder: explained[j],
            conditional_pns: found
                .filter(|&(_, k)| !redundant[k])
                .map(|(scores, k)| interval(scores.conditional[k])),
            unconditional_pns: found.map(|(scores, k)| interval(scores.unconditional[k])),
            bounds: found
                .map(|_| bounds(set, target, &rows, values.col_as_slice(j), &columns))
                .transpose()?
                .flatten(),
        });
    }
    let joint_pns = scores.map(|scores| interval(scores.joint));
    Ok(AuditedRepresentation {
        description,
        rows: rows.len(),
        verdict,
        predictive_check,
        joint_pns,
        features,
    })
}

fn positivity(explained: &[f64]) -> (Status, String) {
    let largest = explained.iter().copied().fold(0.0, f64::max);
    match explained.iter().filter(|&&share| share > EXPLAINED[1]).count() {
        0 => (
            verdict::grade(largest, EXPLAINED),
            format!("C explains at most {:.0}% of a feature.", 100.0 * largest),
        ),
        failed => {
            let status = if failed == explained.len() { Status::NotIdentified } else { Status::Warning };
            (
                status,
                format!(
                    "C determines {failed} of {} features, so their PNS is not identified.",
                    explained.len()
                ),
            )
        }
    }
}

fn observability(degenerate: usize, count: usize, rows_each: f64) -> (Status, String) {
    match verdict::grade(-rows_each, ROWS_PER_COEFFICIENT.map(|least| -least)) {
        Status::Ok if degenerate == 0 => {
            (Status::Ok, "Given C, every feature varies apart from the others.".into())
        }
        Status::Ok => {
            let finding = format!(
                "{degenerate} of {count} features are constant or follow from the others, so they have no conditional score."
            );
            (Status::Warning, finding)
        }
        status => (
            status,
            format!(
                "There are only {rows_each:.1} rows for each coefficient; audit fewer features, or more rows."
            ),
        ),
    }
}

/// PN, PS and PNS of a two-valued feature for one of two classes, within strata of its propensity given C.
fn bounds(
    set: &TrainingSet,
    target: &Target,
    rows: &[usize],
    values: &[f64],
    columns: &Matrix,
) -> Result<Option<Bounds>, Error> {
    let highest = values.iter().copied().fold(f64::MIN, f64::max);
    let lowest = values.iter().copied().fold(f64::MAX, f64::min);
    let Target::Classes(classes) = target else { return Ok(None) };
    if classes.len() != 2 || values.iter().any(|&value| value != highest && value != lowest) {
        return Ok(None);
    }
    let left = linalg::residuals(&linalg::column(values), columns, &vec![1.0; rows.len()])?;
    // Rounded, so that rows with one value of C share a stratum.
    let propensities: Vec<f64> =
        values.iter().zip(left.col_as_slice(0)).map(|(value, left)| ((value - left) * 1e6).round()).collect();
    let mut distinct = propensities.clone();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let strata = match distinct.len() {
        ..=STRATA => {
            propensities.iter().map(|value| distinct.partition_point(|other| other < value)).collect()
        }
        _ => quantile_bins(&propensities, STRATA).0,
    };
    let feature: Vec<bool> = values.iter().map(|&value| value == highest).collect();
    let labels = pick(&set.outcomes.classes, rows);
    for class in [1, 0] {
        let outcome: Vec<bool> = labels.iter().map(|&label| label == class).collect();
        let found =
            causation(&feature, &outcome, &strata, RESAMPLES, &mut set.random("bootstrap of bounds"))?;
        if let Some(found) = found.filter(|found| found.effect >= 0.0) {
            let [pns, pn, ps] = [found.pns, found.pn, found.ps]
                .map(|bound| Bound { lower: interval(bound.lower), upper: bound.upper });
            return Ok(Some(Bounds { class: classes[class].clone(), pns, pn, ps }));
        }
    }
    Ok(None)
}

fn interval(statistics::Interval { value, low, high }: statistics::Interval) -> Interval {
    Interval { value, low, high }
}
