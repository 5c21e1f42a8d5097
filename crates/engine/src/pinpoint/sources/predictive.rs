//! Algorithm 1's factor model: PPCA, with K chosen by a held-out predictive check.

use causalrep_metrics::audit::held_out_likelihood;
use causalrep_metrics::linalg::Operator;
use causalrep_runs::audit::PredictiveCheck;
use causalrep_runs::config::PinpointerKind;

use super::directions::describe;
use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::Basis;
use crate::pinpoint::candidate::Candidate;
use crate::pinpoint::evidence::Finding;
use crate::rows::TrainingSet;

/// A large confounder would explain every feature away.
const MOST: usize = 10;
/// In nats for each row: what a correlation of 0.3 between two columns gives.
const LEAST_GAIN: f64 = 0.05;

/// The check, and the candidate of that size unless it is 0.
pub fn find(set: &TrainingSet, basis: &Basis) -> Result<(PredictiveCheck, Option<Candidate>), Error> {
    let count = basis.whitening.ncols().min(MOST + 1);
    let [fitted, held_out] = [set.rows.sample(SAMPLE), &set.rows.validation].map(|rows| {
        let scores = basis.project(set, rows, count);
        let [means, variances] = set.block(rows).moments();
        let square =
            |j: usize| (variances[j] + (means[j] - basis.principal.mean[j]).powi(2)) * basis.scale[j].powi(2);
        let rest = (0..means.len()).map(square).sum::<f64>() - scores.squared_norm_l2() / rows.len() as f64;
        (scores, rest.max(0.0))
    });
    let log_likelihood =
        held_out_likelihood(&fitted.0, &held_out.0, [fitted.1, held_out.1], set.inputs.width())?;
    let chosen = elbow(&log_likelihood);
    let candidate = (chosen > 0).then(|| {
        let description = format!("{}, by the predictive check", describe(chosen));
        let scores = basis.project(set, &set.all_rows(), chosen);
        Candidate {
            uncertainty: basis.principal.posterior_variance(chosen),
            ..Candidate::continuous(PinpointerKind::Ppca, Finding::Predictive, description, scores)
        }
    });
    Ok((PredictiveCheck { log_likelihood, chosen }, candidate))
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
