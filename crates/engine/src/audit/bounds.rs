//! Probabilities of causation of a two-valued feature.

use causalrep_data::Target;
use causalrep_metrics::audit::causation;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::audit::{Bound, Bounds};

use crate::error::Error;
use crate::rows::{TrainingSet, pick, quantile_bins};

/// Enough for the far quantiles that the bound on PNS needs.
const RESAMPLES: usize = 1000;
const STRATA: usize = 10;
/// Ten strata would leave a twentieth of the confounding, so each is cut further while its parts have this many rows,
const LEAST_ROWS: usize = 20;
/// and this many with each value of the feature.
const LEAST_OF_EACH: usize = 4;

/// PN, PS and PNS of a two-valued feature for one of two classes, within strata of its propensity given C.
pub(super) fn bounds(
    set: &TrainingSet,
    target: &Target,
    rows: &[usize],
    values: &[f64],
    columns: &Matrix,
    caveat: Option<String>,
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
    let coarse: Vec<usize> = match distinct.len() {
        ..=STRATA => {
            propensities.iter().map(|value| distinct.partition_point(|other| other < value)).collect()
        }
        _ => quantile_bins(&propensities, STRATA).0,
    };
    let feature: Vec<bool> = values.iter().map(|&value| value == highest).collect();
    let strata = refined(&coarse, &propensities, &feature);
    let labels = pick(&set.outcomes.classes, rows);
    for class in [1, 0] {
        let outcome: Vec<bool> = labels.iter().map(|&label| label == class).collect();
        let found = causation(
            &feature,
            &outcome,
            &strata,
            &set.subjects.pick(rows),
            RESAMPLES,
            &mut set.random("bootstrap of bounds"),
        )?;
        if let Some(found) = found.filter(|found| found.effect >= 0.0) {
            let [pns, pn, ps] =
                [found.pns, found.pn, found.ps].map(|bound| Bound { lower: bound.lower, upper: bound.upper });
            return Ok(Some(Bounds { class: classes[class].clone(), pns, pn, ps, caveat }));
        }
    }
    Ok(None)
}

/// Cuts each of the `coarse` strata along the propensity, though never between equal ones.
fn refined(coarse: &[usize], propensities: &[f64], feature: &[bool]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..coarse.len()).collect();
    order.sort_by(|&a, &b| propensities[a].total_cmp(&propensities[b]));
    let is_enough = |rows: &[usize]| {
        let with = rows.iter().filter(|&&row| feature[row]).take(LEAST_OF_EACH).count();
        let without = rows.iter().filter(|&&row| !feature[row]).take(LEAST_OF_EACH).count();
        rows.len() >= LEAST_ROWS.max(coarse.len() / 200) && with.min(without) == LEAST_OF_EACH
    };
    let mut strata = vec![0; coarse.len()];
    for mut rest in order.chunk_by(|&a, &b| coarse[a] == coarse[b]) {
        while let [first, ..] = *rest {
            let cuts = (1..rest.len()).filter(|&cut| propensities[rest[cut - 1]] < propensities[rest[cut]]);
            let cut =
                cuts.into_iter().find(|&cut| is_enough(&rest[..cut])).filter(|&cut| is_enough(&rest[cut..]));
            let (part, later) = rest.split_at(cut.unwrap_or(rest.len()));
            part.iter().for_each(|&row| strata[row] = first);
            rest = later;
        }
    }
    strata
}
