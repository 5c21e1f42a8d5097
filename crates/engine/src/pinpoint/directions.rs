//! The leading directions of the inputs, under PPCA or the VAE.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Principal, Standardiser};

use super::basis::Basis;
use super::{SAMPLE, TrainedVae};
use crate::Error;
use crate::job::Job;

/// The length of the spectrum that is searched for a gap and shown.
const SPECTRUM: usize = 16;
/// A large C would explain the true cause away as well.
const MOST_DIRECTIONS: usize = 8;
/// On the standardised code: enough to keep near-copies among the latents from cancelling.
const DECODING_RIDGE: f64 = 1e-4;

pub(crate) struct Directions {
    /// The leading variances, in the inputs' squared units.
    pub eigenvalues: Vec<f64>,
    /// The largest ratio of successive eigenvalues.
    pub gap: f64,
    /// Every training row's place along each direction before that gap.
    pub scores: Matrix,
    /// The largest posterior variance of one of them, as a share of its whole variance.
    pub posterior_variance: f64,
}

pub(super) fn of_inputs(job: &Job, basis: &Basis) -> Directions {
    let (count, gap) = kept(job, &basis.principal, MOST_DIRECTIONS);
    Directions {
        eigenvalues: basis.principal.eigenvalues.iter().take(SPECTRUM.max(count + 1)).copied().collect(),
        gap,
        scores: basis.project(job, &job.all_rows(), count),
        posterior_variance: basis.principal.posterior_variance(count),
    }
}

/// The prior gives every active latent the same variance, whatever it does to the row. So the
/// code's directions are ranked by the input variance that they explain.
pub(super) fn of_code(job: &Job, vae: &TrainedVae) -> Result<Directions, Error> {
    let sample = job.rows.sample(SAMPLE);
    let (means, ones) = (vae.means(job, sample)?, vec![1.0; sample.len()]);
    let standardiser = Standardiser::fit(&means, &ones);
    let code = standardiser.apply(&means);
    let gram = linalg::cross_moment(&code, &code, &ones)
        + Matrix::identity(code.ncols(), code.ncols()) * DECODING_RIDGE;
    let shared = job.block(sample).transposed_times(&code) / sample.len() as f64;
    let decoding = linalg::product(linalg::spd_inverse(&gram)?.0.as_ref(), shared.transpose());
    // Only lengths matter from here on, so a square root of D Dᵀ stands in for the wide decoding D.
    let (squares, axes) = linalg::eigen(&linalg::product(decoding.as_ref(), decoding.transpose()))?;
    let decoding =
        Matrix::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] * squares[j].max(0.0).sqrt());

    let spectrum = SPECTRUM.max(job.config.pinpointer.directions.0.map_or(0, |count| count + 1));
    let principal =
        Principal::fit(&code.times(&decoding), spectrum, &mut job.random("principal directions"))?;
    // The spectrum ends with the latents, and that cliff is no gap.
    let (count, gap) = kept(job, &principal, MOST_DIRECTIONS.min(code.ncols() / 2));
    let projection = linalg::product(decoding.as_ref(), principal.directions.subcols(0, count));
    let scores =
        job.for_all_rows(|rows| Ok(standardiser.apply(&vae.means(job, rows)?).times(&projection)))?;

    // A draw from the posterior is the mean plus noise. What such draws cannot recover of a
    // direction is the doubt about it.
    let noise = linalg::mean(&vae.variances(job, sample)?, &ones);
    let mut draws = linalg::cross_moment(&code, &code, &ones);
    let shared = linalg::product(draws.as_ref(), projection.as_ref());
    (0..noise.len()).for_each(|j| draws[(j, j)] += noise[j] / standardiser.scale[j].powi(2));
    let recovery = linalg::product(linalg::spd_inverse(&draws)?.0.as_ref(), shared.as_ref());
    let doubt = |j: usize| {
        1.0 - shared.col(j).transpose() * recovery.col(j) / principal.eigenvalues[j].max(f64::MIN_POSITIVE)
    };
    let posterior_variance = (0..count).map(doubt).fold(0.0, f64::max);
    Ok(Directions { eigenvalues: principal.eigenvalues, gap, scores, posterior_variance })
}

/// How many directions to keep, and the largest gap among the first `most`.
fn kept(job: &Job, principal: &Principal, most: usize) -> (usize, f64) {
    let (before_gap, gap) = principal.largest_gap(most);
    (job.config.pinpointer.directions.0.unwrap_or(before_gap), gap)
}
