//! The clusters that the leading directions fall into.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::Mixture;
use rayon::prelude::*;

use crate::error::Error;
use crate::pinpoint::evidence::Separation;
use crate::rows::TrainingSet;

const MOST_CLUSTERS: usize = 12;
/// The best mixture may cut one cluster in two, and so look vague where the next best is crisp.
const CONTENDERS: usize = 3;
/// The rows of a first look.
const GLANCED: usize = 512;

pub struct Clusters {
    /// Every training row's cluster.
    pub labels: Vec<usize>,
    pub separation: Separation,
}

/// How well the best few clusterings of a few rows separate them, which flatters those. `None` if there are not many
/// more rows than that.
pub fn at_a_glance(set: &TrainingSet, scores: &Matrix) -> Result<Option<Vec<Separation>>, Error> {
    if scores.nrows() < 4 * GLANCED {
        return Ok(None);
    }
    let few = linalg::select(scores, set.rows.sample(GLANCED));
    let found = find(set, &few, &Vec::from_iter(0..few.nrows()), None)?;
    Ok(Some(found.into_iter().map(|clusters| clusters.separation).collect()))
}

/// The best few clusterings of the rows by their `scores`, best first and fitted on `sample`. There are
/// none if `count` is 1.
pub fn find(
    set: &TrainingSet,
    scores: &Matrix,
    sample: &[usize],
    count: Option<usize>,
) -> Result<Vec<Clusters>, Error> {
    let counts = match (count, scores.ncols()) {
        (Some(1), _) => return Ok(Vec::new()),
        (Some(count), _) => count..=count,
        // Along one direction, further clusters would sort the images by ink, which tells digits apart.
        (None, 1) => 2..=2,
        (None, _) => 2..=MOST_CLUSTERS.min(sample.len() / 2),
    };
    let fitted = linalg::select(scores, sample);
    let fit = |count: usize| {
        let mixture = Mixture::fit(&fitted, count, &mut set.random(&format!("mixture of {count}")))?;
        Ok((merit(&mixture, &fitted), mixture))
    };
    let mut candidates: Vec<_> = counts.into_par_iter().map(fit).collect::<Result<_, Error>>()?;
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    candidates.iter().take(CONTENDERS).map(|(_, mixture)| clusters_of(mixture, scores)).collect()
}

fn clusters_of(mixture: &Mixture, scores: &Matrix) -> Result<Clusters, Error> {
    let (posterior, _) = mixture.posterior(scores);
    let ones = vec![1.0; scores.nrows()];
    let labels = linalg::argmax(&posterior);
    let count = posterior.ncols();
    let doubt = labels.iter().enumerate().map(|(row, &label)| 1.0 - posterior[(row, label)]).sum::<f64>()
        / labels.len() as f64;
    let prior_doubt = 1.0 - linalg::mean(&posterior, &ones).into_iter().fold(0.0, f64::max);
    let uncertainty = if prior_doubt > doubt { doubt / prior_doubt } else { 1.0 };

    let variance = |x: &Matrix| linalg::mean_square(x, &ones).iter().sum::<f64>();
    let left = variance(&linalg::residuals(scores, &linalg::one_hot(&labels, count), &ones)?);
    let explained = 1.0 - left / variance(scores).max(f64::MIN_POSITIVE);
    Ok(Clusters { labels, separation: Separation { uncertainty, explained } })
}

/// The integrated completed likelihood for each row: BIC, less the entropy of the memberships, so
/// that cutting one lump in two does not pay.
fn merit(mixture: &Mixture, x: &Matrix) -> f64 {
    let (posterior, log_likelihood) = mixture.posterior(x);
    let rows = x.nrows() as f64;
    let width = x.ncols() as f64;
    let entropy: f64 = posterior
        .col_iter()
        .flat_map(|column| column.iter())
        .filter(|&&p| p > 0.0)
        .map(|p| -p * p.ln())
        .sum();
    let parameters = posterior.ncols() as f64 * (1.0 + width + width * (width + 1.0) / 2.0);
    log_likelihood - (entropy + 0.5 * parameters * rows.ln()) / rows
}
