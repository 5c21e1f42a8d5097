//! Algorithm 1's factor model: PPCA, with K chosen by a held-out predictive check.

use causalrep_metrics::audit::held_out_likelihood;
use causalrep_metrics::linalg::Operator;
use causalrep_runs::audit::PredictiveCheck;
use causalrep_runs::config::PinpointerKind;

use super::basis::Basis;
use super::factor::Factor;
use super::{SAMPLE, leading};
use crate::Error;
use crate::job::Job;

/// A large C would explain every feature away.
const MOST: usize = 10;
/// In nats for each row: what a correlation of 0.3 between two columns gives.
const LEAST_GAIN: f64 = 0.05;

/// The check, and the factor of that size unless it is 0.
pub(crate) fn checked_factor(job: &Job) -> Result<(PredictiveCheck, Option<Factor>), Error> {
    let basis = Basis::fit(job)?;
    let count = basis.whitening.ncols().min(MOST + 1);
    let [fitted, held_out] = [job.rows.sample(SAMPLE), &job.rows.validation].map(|rows| {
        let (scores, [means, variances]) = (basis.project(job, rows, count), job.block(rows).moments());
        let square =
            |j: usize| (variances[j] + (means[j] - basis.principal.mean[j]).powi(2)) * basis.scale[j].powi(2);
        let rest = (0..means.len()).map(square).sum::<f64>() - scores.squared_norm_l2() / rows.len() as f64;
        (scores, rest.max(0.0))
    });
    let log_likelihood =
        held_out_likelihood(&fitted.0, &held_out.0, [fitted.1, held_out.1], job.inputs.width())?;
    let chosen = elbow(&log_likelihood);
    let factor = (chosen > 0).then(|| {
        let description = format!("{}, by the predictive check", leading::describe(chosen));
        let mut factor = Factor::continuous(
            PinpointerKind::Ppca,
            description,
            basis.project(job, &job.all_rows(), chosen),
        );
        factor.uncertainty = basis.principal.posterior_variance(chosen);
        factor.adopt(job);
        factor
    });
    Ok((PredictiveCheck { log_likelihood, chosen }, factor))
}

/// The K after which the gain from one more direction falls most. Real data gains a little from
/// every direction, so the best likelihood would always be the largest K.
fn elbow(log_likelihood: &[f64]) -> usize {
    let gains: Vec<f64> = log_likelihood.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let fall = |k: usize| gains[k - 1] / gains.get(k).map_or(LEAST_GAIN, |next| next.max(LEAST_GAIN));
    let worthwhile = (1..=gains.len().min(MOST)).filter(|&k| gains[k - 1] > LEAST_GAIN);
    worthwhile.max_by(|&a, &b| fall(a).total_cmp(&fall(b))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::elbow;

    #[test]
    fn k_is_where_the_gains_fall_away() {
        assert_eq!(elbow(&[0.0, 2.0, 3.0, 3.9, 3.89, 3.87]), 3);
        assert_eq!(elbow(&[0.0, 30.0, 34.0, 37.0, 39.5, 41.5, 43.0, 44.4, 45.7, 46.9, 48.0, 49.0]), 1);
        assert_eq!([elbow(&[0.0, 0.01, 0.0]), elbow(&[0.0])], [0, 0]);
    }
}
