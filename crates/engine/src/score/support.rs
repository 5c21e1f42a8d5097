//! The scores that need no ground truth.

use std::time::{Duration, Instant};

use causalrep_data::stream;
use causalrep_metrics::disentanglement::{moments, total_correlation, wasserstein_dependency};
use causalrep_metrics::support::{Gap, ioss, probed, shuffled};
use causalrep_metrics::{Matrix, NumericError};
use causalrep_runs::score::{Estimator, Reference, Support};

use super::{ScoreOptions, pairs};

const SHUFFLES: usize = 5;
/// Past this many values, sorting them is what takes the time, so there are only two shuffles.
const MANY_VALUES: usize = 5_000_000;
/// The number in the paper's code.
const PROBES: usize = 10_000;
/// There are fewer, down to a tenth, if probes × rows × columns would pass this.
const MAX_PROBE_WORK: usize = 50_000_000_000;
const TRIM: f64 = 0.01;

pub(super) fn of(
    codes: &Matrix,
    options: &ScoreOptions,
    notes: &mut Vec<String>,
) -> Result<Support, NumericError> {
    let gap = ioss(codes, Some(options.budget))?;
    let shuffled = reference(codes, options)?;
    let unfinished = match (gap.upper > gap.lower, shuffled.upper > shuffled.mean) {
        (true, true) => Some("IOSS and its shuffled reference, so each lies"),
        (true, false) => Some("IOSS, so it lies"),
        (false, true) => Some("shuffled reference, so it lies"),
        (false, false) => None,
    };
    notes.extend(unfinished.map(|what| {
        format!("Time ran out for the exact {what} between the largest gap found and a certified bound, which can differ from run to run.")
    }));
    let total_correlation = total_correlation(codes).ok();
    if total_correlation.is_none() {
        notes.push(
            "Total correlation is infinite: a column is a linear function of the others on these rows."
                .into(),
        );
    }
    Ok(Support {
        ioss: gap.lower,
        ioss_upper: gap.upper,
        emptiest: gap.emptiest,
        shuffled,
        estimator: estimator(codes, options.seed)?,
        pairs: pairs::of(codes, options, notes)?,
        total_correlation,
        wasserstein_dependency: wasserstein_dependency(codes)?,
    })
}

fn reference(codes: &Matrix, options: &ScoreOptions) -> Result<Reference, NumericError> {
    let shuffles = if codes.nrows() * codes.ncols() > MANY_VALUES { 2 } else { SHUFFLES };
    let mut random = stream(options.seed, "shuffles");
    let start = Instant::now();
    let gaps = (1..=shuffles as u32).rev().map(|left| {
        let codes = shuffled(codes, &mut random);
        let budget: Duration = options.budget.saturating_sub(start.elapsed()) / left;
        ioss(&codes, Some(budget))
    });
    let gaps: Vec<Gap> = gaps.collect::<Result<_, _>>()?;
    let found: Vec<f64> = gaps.iter().map(|gap| gap.lower).collect();
    let count = shuffles as f64;
    Ok(Reference {
        mean: found.iter().sum::<f64>() / count,
        sd: moments(&found).sd * (count / (count - 1.0)).sqrt(),
        upper: gaps.iter().map(|gap| gap.upper).sum::<f64>() / count,
        shuffles,
    })
}

fn estimator(codes: &Matrix, seed: u64) -> Result<Estimator, NumericError> {
    let probes = (MAX_PROBE_WORK / (codes.nrows() * codes.ncols())).clamp(PROBES / 10, PROBES);
    let probed = probed(codes, probes, TRIM, &mut stream(seed, "probes"))?;
    Ok(Estimator { probes, ioss: probed.largest, trim: TRIM, trimmed: probed.trimmed })
}
