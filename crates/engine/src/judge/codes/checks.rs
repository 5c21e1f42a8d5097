//! The verdict on a code, from its scores on held-out training rows.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::Brief;
use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::{Fit, Starts};
use causalrep_runs::metrics::{Status, Verdict};
use causalrep_runs::score::Score;

use crate::judge::verdict::{Finding, finding};

/// A Gaussian has 3, and the codes that game the paper's penalty have over 50.
const MOST_KURTOSIS: f64 = 20.0;
/// Over the shuffled reference, as a share of a latent's range.
const MOST_EXCESS: f64 = 0.15;
/// A model that codes a row in this many times the nats of a constant guess has diverged.
const MOST_NATS: f64 = 10.0;

/// Correlation this strong leaves two corners of a sample empty.
const STRONG_CORRELATION: f64 = 0.3;
/// A latent that is an even mixture of two others has 0.5.
const LEAST_AGREEMENT: f64 = 0.8;

pub(super) struct HeldOut<'a> {
    pub score: &'a Score,
    /// With the idle latents, which the score leaves out.
    pub codes: &'a Matrix,
    pub names: &'a [String],
}

/// `constant` is what a constant guess of each row would cost, in nats.
pub(super) fn judge(held_out: &HeldOut, starts: Option<&Starts>, fit: &Fit, constant: f64) -> Verdict {
    let score = held_out.score;
    let mut checks = Vec::from_iter(divergence(fit, constant).map(|check| ("training", check)));
    checks.push(("active", active(score)));
    checks.push(("starts", agreement(held_out, starts, fit)));
    checks.extend(outliers(score).map(|check| ("outliers", check)));
    checks.extend(support(held_out).map(|check| ("support", check)));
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
pub(super) fn summary(stored: Method, verdict: &Verdict) -> Brief {
    if let Some(check) = verdict.worst() {
        return Brief::new([format!("The code of {stored} needs a second look.")], "").warning_of(check);
    }
    let starts =
        verdict.checks.iter().filter(|check| check.name == "starts").map(|check| check.finding.clone());
    let facts =
        [format!("The code of {stored} came out the same from different starts.")].into_iter().chain(starts);
    let caution = "That does not prove that each latent is one factor.".into();
    Brief { caution, ..Brief::new(facts, "look at what each does, in the report") }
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

fn agreement(HeldOut { score, names, .. }: &HeldOut, starts: Option<&Starts>, fit: &Fit) -> Finding {
    let Some(Starts { losses, agreement, .. }) = starts.filter(|starts| !starts.agreement.is_empty()) else {
        let fact =
            "It was trained from one start, so nothing shows that its latents would come out the same again.";
        return finding(Status::Warning, fact, "use \"box-vae\" with several `disentangling.starts`");
    };
    let is_active = |&latent: &usize| score.columns.iter().any(|column| column.name == names[latent]);
    let active = Vec::from_iter((0..agreement.len().min(names.len())).filter(is_active));
    let (same, others): (Vec<_>, Vec<_>) =
        active.iter().partition(|&&latent| agreement[latent] >= LEAST_AGREEMENT);
    let list = |latents: &[usize]| {
        Vec::from_iter(latents.iter().map(|&latent| format!("{} ({:.2})", names[latent], agreement[latent])))
            .join(", ")
    };
    let count = format!("the best two of {}", losses.len());
    match (same.is_empty(), others.is_empty()) {
        (false, true) => {
            (Status::Ok, format!("Every latent agrees between {count} starts: {}.", list(&same)))
        }
        (false, false) if are_remainder(&others, &active, &fit.kl) => (
            Status::Ok,
            format!(
                "The main latents agree between {count} starts: {}. What little they leave is taken up by {}, which should not be read as factors.",
                list(&same),
                list(&others)
            ),
        ),
        (false, false) => finding(
            Status::Warning,
            format!(
                "Between {count} starts, these latents agree: {}. These do not: {}.",
                list(&same),
                list(&others)
            ),
            "read only those that agree as factors",
        ),
        (true, _) => finding(
            Status::Warning,
            format!(
                "No latent comes out the same from {count} starts, so the code is likely to be entangled."
            ),
            "do not read its latents as factors; add rows in which the factors go together less",
        ),
    }
}

/// Whether `some` of the `active` latents together explain less than the median one does. The last latents to open take up
/// whatever the others leave, which differs from start to start without making those any less sure.
fn are_remainder(some: &[usize], active: &[usize], kl: &[f64]) -> bool {
    // A latent's ratio of signal to noise, which is in proportion to the variance that it explains.
    let explained = |&latent: &usize| (2.0 * kl[latent]).exp_m1();
    let mut all = Vec::from_iter(active.iter().map(explained));
    all.sort_by(f64::total_cmp);
    some.iter().map(explained).sum::<f64>() < all[(all.len() - 1) / 2]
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

fn support(&HeldOut { score, codes, names }: &HeldOut) -> Option<Finding> {
    let worst = score.support.as_ref()?.pairs.first()?;
    let [first, second] =
        worst.columns.map(|column| score.columns.get(column).map_or("", |column| &column.name));
    let gap = format!("a gap of {:.2}, against {:.2} when shuffled", worst.ioss, worst.shuffled);
    let column =
        |name: &str| names.iter().position(|own| own == name).map(|j| codes.subcols(j, 1).to_owned());
    let ones = vec![1.0; codes.nrows()];
    let pair = linalg::centred(&linalg::hstack(&column(first)?, &column(second)?), &ones);
    let moments = linalg::cross_moment(&pair, &pair, &ones);
    let correlation = moments[(0, 1)] / (moments[(0, 0)] * moments[(1, 1)]).sqrt();
    let is_wide = worst.ioss - worst.shuffled > MOST_EXCESS;
    Some(if is_wide && correlation.abs() > STRONG_CORRELATION {
        let fact = format!(
            "{first} and {second} leave {gap}, and have the correlation {correlation:.2}. Correlated factors leave such \
             gaps in a sample, and a mixture of them can score better, so this says nothing for or against the code."
        );
        (Status::Ok, fact)
    } else if is_wide {
        finding(
            Status::Warning,
            format!("{first} and {second} leave {gap}: their support is not independent."),
            "look at that pair in the report, and try another method or seed",
        )
    } else {
        (Status::Ok, format!("The worst pair, {first} and {second}, leaves {gap}."))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mixed_pair_is_a_remainder_only_if_it_is_weaker_than_a_typical_latent() {
        let is_remainder = |kl: &[f64]| are_remainder(&[0, 1], &Vec::from_iter(0..kl.len()), kl);
        assert!(is_remainder(&[1.0, 1.2, 1.7, 2.6, 2.8, 2.8]));
        assert!(!is_remainder(&[2.0; 10]));
        // One strong latent does not make the others negligible.
        assert!(!is_remainder(&[1.5, 2.0, 5.0]));
    }
}
