//! The verdict on a code, from its scores on held-out training rows.

use causalrep_runs::metrics::{Status, Verdict};
use causalrep_runs::score::Score;

/// A Gaussian has 3, and the codes that game the paper's penalty have over 50.
const MOST_KURTOSIS: f64 = 20.0;
/// Over the shuffled reference, as a share of a latent's range.
const MOST_EXCESS: f64 = 0.15;

pub(super) fn judge(score: &Score) -> Verdict {
    let mut checks = vec![("active", active(score))];
    checks.extend(outliers(score).map(|check| ("outliers", check)));
    checks.extend(support(score).map(|check| ("support", check)));
    Verdict::of(checks)
}

fn active(score: &Score) -> (Status, String) {
    let active = score.columns.len();
    let all = score.columns.len() + score.dropped.len();
    match active {
        0 | 1 => (
            Status::Warning,
            format!(
                "{active} of {all} latents vary, so IOSS is undefined; train longer, or weigh the KL term less."
            ),
        ),
        _ => (Status::Ok, format!("{active} of {all} latents vary.")),
    }
}

fn outliers(score: &Score) -> Option<(Status, String)> {
    let worst = score.columns.iter().max_by(|a, b| a.kurtosis.total_cmp(&b.kurtosis))?;
    let name = &worst.name;
    let kurtosis = worst.kurtosis;
    Some(if kurtosis > MOST_KURTOSIS {
        (
            Status::Warning,
            format!("{name} has outliers (kurtosis {kurtosis:.0}), which flatter IRS and the trimmed IOSS."),
        )
    } else {
        (Status::Ok, format!("The largest kurtosis is {kurtosis:.1}."))
    })
}

fn support(score: &Score) -> Option<(Status, String)> {
    let worst = score.support.as_ref()?.pairs.first()?;
    let [first, second] =
        worst.columns.map(|column| score.columns.get(column).map_or("", |column| &column.name));
    let gap = format!("a gap of {:.2}, against {:.2} when shuffled", worst.ioss, worst.shuffled);
    Some(if worst.ioss - worst.shuffled > MOST_EXCESS {
        (Status::Warning, format!("{first} and {second} leave {gap}: their support is not independent."))
    } else {
        (Status::Ok, format!("The worst pair, {first} and {second}, leaves {gap}."))
    })
}
