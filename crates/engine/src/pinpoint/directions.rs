//! The leading directions of the images, under PPCA or the VAE.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::{Principal, Standardiser};

use super::TrainedVae;
use crate::Error;
use crate::job::Job;

/// The length of the spectrum that is searched for a gap and shown.
const SPECTRUM: usize = 16;
/// A large C would explain the true cause away as well.
const MOST_DIRECTIONS: usize = 8;
/// On the standardised code: enough to keep near-copies among the latents from cancelling.
const DECODING_RIDGE: f64 = 1e-4;
/// Rows whose pixels are held as floats at once.
const CHUNK: usize = 1024;

pub(crate) struct Directions {
    /// The leading variances, in squared pixel values.
    pub eigenvalues: Vec<f64>,
    /// The largest ratio of successive eigenvalues.
    pub gap: f64,
    /// Every training row's place along each direction before that gap.
    pub scores: Matrix,
    /// The largest posterior variance of one of them, as a share of its whole variance.
    pub posterior_variance: f64,
}

/// `sample` is the rows that the directions are fitted on.
pub(super) fn of_pixels(job: &Job, sample: &[usize]) -> Result<Directions, Error> {
    let (principal, count, gap) = leading(job, &pixels(job, sample), MOST_DIRECTIONS)?;
    let mut scores = Matrix::zeros(job.train.labels.len(), count);
    for rows in job.all_rows().chunks(CHUNK) {
        let centred = linalg::minus(&pixels(job, rows), &principal.mean);
        scores
            .subrows_mut(rows[0], rows.len())
            .copy_from(linalg::product(centred.as_ref(), principal.directions.subcols(0, count)));
    }
    Ok(Directions {
        posterior_variance: principal.posterior_variance(count),
        eigenvalues: principal.eigenvalues,
        gap,
        scores,
    })
}

/// The prior gives every active latent the same variance, whatever it does to the image. So the
/// code's directions are ranked by the pixel variance that they explain.
pub(super) fn of_code(job: &Job, sample: &[usize], vae: &TrainedVae) -> Result<Directions, Error> {
    let (images, ones) = (&job.train.images, vec![1.0; sample.len()]);
    let means = vae.means(images, sample)?;
    let standardiser = Standardiser::fit(&means, &ones);
    let code = standardiser.apply(&means);
    let decoding = linalg::regress(&code, &pixels(job, sample), &ones, DECODING_RIDGE)?;
    // The spectrum ends with the latents, and that cliff is no gap.
    let most = MOST_DIRECTIONS.min(code.ncols() / 2);
    let (principal, count, gap) = leading(job, &linalg::product(code.as_ref(), decoding.as_ref()), most)?;

    let projection = linalg::product(decoding.as_ref(), principal.directions.subcols(0, count));
    let mut scores = Matrix::zeros(job.train.labels.len(), count);
    for rows in job.all_rows().chunks(CHUNK) {
        let code = standardiser.apply(&vae.means(images, rows)?);
        scores
            .subrows_mut(rows[0], rows.len())
            .copy_from(linalg::product(code.as_ref(), projection.as_ref()));
    }

    // A draw from the posterior is the mean plus noise. What such draws cannot recover of a
    // direction is the doubt about it.
    let noise = linalg::mean(&vae.variances(images, sample)?, &ones);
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

fn pixels(job: &Job, rows: &[usize]) -> Matrix {
    linalg::from_rows(&job.train.images.batch(rows), job.train.images.shape().values())
}

/// The principal directions of `x`, how many of them to keep, and the largest gap.
fn leading(job: &Job, x: &Matrix, most: usize) -> Result<(Principal, usize, f64), Error> {
    let pinpointer = &job.config.pinpointer;
    let spectrum = SPECTRUM.max(pinpointer.directions.0.map_or(0, |count| count + 1));
    let principal = Principal::fit(x, spectrum, &mut job.random("principal directions"))?;
    let (before_gap, gap) = principal.largest_gap(most);
    let count = pinpointer.directions.0.unwrap_or(before_gap);
    Ok((principal, count, gap))
}
