//! Leading principal directions: probabilistic PCA's maximum-likelihood fit.

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator, product};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// Spare directions and passes of the subspace iteration. They leave the eigenvalues that stand out
/// exact to rounding, and the flat tail within a few percent.
const SPARE_DIRECTIONS: usize = 10;
const PASSES: usize = 4;
/// Eigenvalues are floored at this share of the largest, so that a drop to zero is not a gap.
const GAP_FLOOR: f64 = 0.01;

/// The directions along which rows vary most.
#[derive(Debug, Clone)]
pub struct Principal {
    /// The mean row.
    pub mean: Vec<f64>,
    /// The variance along each direction, largest first.
    pub eigenvalues: Vec<f64>,
    /// The directions, as orthonormal columns.
    pub directions: Matrix,
    /// The variance of all columns together.
    pub total_variance: f64,
}

impl Principal {
    /// Finds up to `count` directions of `x`, in O(rows · columns · count) and with no covariance matrix.
    pub fn fit(x: &impl Operator, count: usize, random: &mut impl Rng) -> Result<Self, NumericError> {
        let [rows, columns] = x.size();
        NumericError::check_at_least("rows for principal directions", 2, rows)?;
        let (weights, [mean, variances]) = (vec![1.0; rows], x.moments());
        // Centring the scores is centring `x`, which may be sparse.
        let project = |basis: &Matrix| linalg::centred(&x.times(basis), &weights);
        let width = (count + SPARE_DIRECTIONS).min(columns);
        let mut basis = Matrix::from_fn(columns, width, |_, _| random.sample(StandardNormal));
        for _ in 0..PASSES {
            basis = x.transposed_times(&project(&basis)).qr().compute_thin_Q();
        }
        let scores = project(&basis);
        let (values, rotation) = linalg::eigen(&linalg::cross_moment(&scores, &scores, &weights))?;
        let count = count.min(width);
        Ok(Self {
            mean,
            eigenvalues: values[..count].iter().map(|value| value.max(0.0)).collect(),
            directions: product(basis.as_ref(), rotation.subcols(0, count)),
            total_variance: variances.iter().sum(),
        })
    }

    /// Where the ratio of successive eigenvalues is largest among the first `most`: the number of
    /// directions before it, and the ratio.
    pub fn largest_gap(&self, most: usize) -> (usize, f64) {
        let floor =
            self.eigenvalues.first().map_or(0.0, |largest| largest * GAP_FLOOR).max(f64::MIN_POSITIVE);
        let ratios = self.eigenvalues.windows(2).take(most).map(|pair| pair[0] / pair[1].max(floor));
        (1..).zip(ratios).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((1, 1.0))
    }

    /// Under PPCA with `count` latents, the largest posterior variance of one: σ² / λ, from 0 to 1.
    pub fn posterior_variance(&self, count: usize) -> f64 {
        let kept = &self.eigenvalues[..count.min(self.eigenvalues.len())];
        let noise = (self.total_variance - kept.iter().sum::<f64>()).max(0.0)
            / (self.mean.len() - kept.len()).max(1) as f64;
        kept.last().filter(|&&weakest| weakest > noise).map_or(1.0, |weakest| noise / weakest)
    }
}
