//! The verdict on a code, from its scores on held-out training rows.

use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::Fit;
use causalrep_runs::metrics::{Status, Verdict};
use causalrep_runs::score::Score;

use crate::judge::verdict::{Finding, finding};

/// A Gaussian has 3, and the codes that game the paper's penalty have over 50.
const MOST_KURTOSIS: f64 = 20.0;
/// Over the shuffled reference, as a share of a latent's range.
const MOST_EXCESS: f64 = 0.15;
/// A model that codes a row in this many times the nats of a constant guess has diverged.
const MOST_NATS: f64 = 10.0;

/// `constant` is what a constant guess of each row would cost, in nats.
pub(super) fn judge(score: &Score, fit: &Fit, constant: f64) -> Verdict {
    let mut checks = Vec::from_iter(divergence(fit, constant).map(|check| ("training", check)));
    checks.push(("active", active(score)));
    checks.extend(outliers(score).map(|check| ("outliers", check)));
    checks.extend(support(score).map(|check| ("support", check)));
    Verdict::of(checks)
}

pub(super) fn divergence(fit: &Fit, constant: f64) -> Option<Finding> {
    let nats = fit.reconstruction + fit.kl.iter().sum::<f64>();
    let fact = format!(
        "Training diverged: a held-out row costs {nats:.0} nats, where a constant guess costs {constant:.0}."
    );
    (nats > MOST_NATS * constant).then(|| finding(Status::NotIdentified, fact, "lower `vae.learning_rate`"))
}

/// The finding and the next step.
pub(super) fn summary(stored: Method, verdict: &Verdict) -> String {
    match verdict.worst() {
        Some(check) => format!("The code of {stored} needs a second look. {}", check.finding),
        None => format!(
            "No check of the code of {stored} failed, which does not show that it is disentangled. Next: look at what each \
             latent does, in the report."
        ),
    }
}

fn active(score: &Score) -> Finding {
    let active = score.columns.len();
    let fact = format!("{active} of {} latents vary", active + score.dropped.len());
    match active {
        0 | 1 => finding(
            Status::Warning,
            fact + ", so IOSS is undefined.",
            "train longer, or weigh the KL term less",
        ),
        _ => (Status::Ok, fact + "."),
    }
}

fn outliers(score: &Score) -> Option<Finding> {
    let worst = score.columns.iter().max_by(|a, b| a.kurtosis.total_cmp(&b.kurtosis))?;
    let name = &worst.name;
    let kurtosis = worst.kurtosis;
    Some(if kurtosis > MOST_KURTOSIS {
        finding(
            Status::Warning,
            format!("{name} has outliers (kurtosis {kurtosis:.0}), which flatter IRS and the trimmed IOSS."),
            "lower the penalty's weight",
        )
    } else {
        (Status::Ok, format!("The largest kurtosis is {kurtosis:.1}."))
    })
}

fn support(score: &Score) -> Option<Finding> {
    let worst = score.support.as_ref()?.pairs.first()?;
    let [first, second] =
        worst.columns.map(|column| score.columns.get(column).map_or("", |column| &column.name));
    let gap = format!("a gap of {:.2}, against {:.2} when shuffled", worst.ioss, worst.shuffled);
    Some(if worst.ioss - worst.shuffled > MOST_EXCESS {
        finding(
            Status::Warning,
            format!("{first} and {second} leave {gap}: their support is not independent."),
            "look at that pair in the report, and try another method or seed",
        )
    } else {
        (Status::Ok, format!("The worst pair, {first} and {second}, leaves {gap}."))
    })
}
