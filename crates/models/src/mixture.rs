//! Gaussian mixtures with full covariances, for a C that takes a few values.

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix};
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

const RESTARTS: usize = 4;
const MAX_STEPS: usize = 60;
/// EM stops when the mean log-likelihood gains less than this.
const TOLERANCE: f64 = 1e-4;
/// Added to each variance, as a share of the data's, so that no component shrinks to a point.
const VARIANCE_FLOOR: f64 = 1e-4;

#[derive(Debug, Clone)]
struct Component {
    mean: Vec<f64>,
    precision: Matrix,
    /// The log of its share and of its density's constant.
    log_scale: f64,
}

/// A fitted mixture.
#[derive(Debug, Clone)]
pub struct Mixture {
    components: Vec<Component>,
}

impl Mixture {
    /// Fits `clusters` components to the rows of `x` by EM, keeping the best of several starts.
    pub fn fit(x: &Matrix, clusters: usize, random: &mut impl Rng) -> Result<Self, NumericError> {
        NumericError::check_at_least("clusters", 1, clusters)?;
        NumericError::check_at_least("rows for the mixture", clusters, x.nrows())?;
        let ones = vec![1.0; x.nrows()];
        let variance =
            linalg::mean_square(&linalg::centred(x, &ones), &ones).iter().sum::<f64>() / x.ncols() as f64;
        let floor = (VARIANCE_FLOOR * variance).max(1e-12);
        let mut best = Self::from_start(x, seed_clusters(x, clusters, random), floor)?;
        for _ in 1..RESTARTS {
            let candidate = Self::from_start(x, seed_clusters(x, clusters, random), floor)?;
            if candidate.1 > best.1 {
                best = candidate;
            }
        }
        Ok(best.0)
    }

    /// Each row's probability of each cluster, and the mean log-likelihood of the rows.
    pub fn posterior(&self, x: &Matrix) -> (Matrix, f64) {
        let mut logits = Matrix::zeros(x.nrows(), self.components.len());
        for (cluster, component) in self.components.iter().enumerate() {
            let offsets = linalg::minus(x, &component.mean);
            let scaled = linalg::product(offsets.as_ref(), component.precision.as_ref());
            let column = logits.col_as_slice_mut(cluster);
            column.fill(component.log_scale);
            for j in 0..x.ncols() {
                for ((logit, a), b) in
                    column.iter_mut().zip(offsets.col_as_slice(j)).zip(scaled.col_as_slice(j))
                {
                    *logit -= 0.5 * a * b;
                }
            }
        }
        let log_likelihood = linalg::softmax(&mut logits).iter().sum::<f64>() / x.nrows() as f64;
        (logits, log_likelihood)
    }

    fn from_start(x: &Matrix, mut memberships: Matrix, floor: f64) -> Result<(Self, f64), NumericError> {
        let (mut last, mut steps) = (f64::NEG_INFINITY, 0);
        loop {
            let components = (0..memberships.ncols())
                .map(|cluster| Component::fit(x, memberships.col_as_slice(cluster), floor));
            let mixture = Self { components: components.collect::<Result<_, _>>()? };
            let (posterior, log_likelihood) = mixture.posterior(x);
            steps += 1;
            if log_likelihood - last < TOLERANCE || steps == MAX_STEPS {
                return Ok((mixture, log_likelihood));
            }
            (memberships, last) = (posterior, log_likelihood);
        }
    }
}

impl Component {
    fn fit(x: &Matrix, memberships: &[f64], floor: f64) -> Result<Self, NumericError> {
        // A cluster that has lost all its rows still needs a mean.
        let weights: Vec<f64> = memberships.iter().map(|share| share + 1e-12).collect();
        let mean = linalg::mean(x, &weights);
        let offsets = linalg::minus(x, &mean);
        let mut covariance = linalg::cross_moment(&offsets, &offsets, &weights);
        (0..x.ncols()).for_each(|j| covariance[(j, j)] += floor);
        let (precision, log_determinant) = linalg::spd_inverse(&covariance)?;
        let share = weights.iter().sum::<f64>() / x.nrows() as f64;
        let log_scale = share.ln() - 0.5 * (log_determinant + x.ncols() as f64 * std::f64::consts::TAU.ln());
        Ok(Self { mean, precision, log_scale })
    }
}

/// Greedy k-means++: each row's one-hot membership of the nearest of `clusters` well-spread rows.
fn seed_clusters(x: &Matrix, clusters: usize, random: &mut impl Rng) -> Matrix {
    const CANDIDATES: usize = 8;
    let distances_to = |centre: usize| -> Vec<f64> {
        (0..x.nrows()).map(|i| (0..x.ncols()).map(|j| (x[(i, j)] - x[(centre, j)]).powi(2)).sum()).collect()
    };
    let mut nearest = distances_to(random.random_range(0..x.nrows()));
    let mut labels = vec![0; x.nrows()];
    for cluster in 1..clusters {
        // This fails only when every row already is a centre.
        let Ok(far_rows) = WeightedIndex::new(&nearest) else { break };
        let cost = |distances: &[f64]| distances.iter().zip(&nearest).map(|(a, b)| a.min(*b)).sum::<f64>();
        let candidates = (0..CANDIDATES).map(|_| distances_to(random.sample(&far_rows)));
        let best = candidates.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default();
        for (i, distance) in best.into_iter().enumerate() {
            if distance < nearest[i] {
                (nearest[i], labels[i]) = (distance, cluster);
            }
        }
    }
    linalg::one_hot(&labels, clusters)
}
