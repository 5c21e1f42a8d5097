//! The leading directions of the inputs, under PPCA or the VAE.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Principal, Standardiser};

use crate::error::Error;
use crate::model::VaeCode;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::Basis;
use crate::rows::TrainingSet;

/// The length of the spectrum that is searched for a gap and shown.
const SPECTRUM: usize = 16;
/// A large confounder would explain the true cause away as well.
const MOST_DIRECTIONS: usize = 8;
/// On the standardised code: enough to keep near-copies among the latents from cancelling.
const DECODING_RIDGE: f64 = 1e-4;

pub struct Directions {
    /// The leading variances, in the inputs' squared units.
    pub eigenvalues: Vec<f64>,
    /// The largest ratio of successive eigenvalues.
    pub gap: f64,
    /// Every training row's place along each direction before that gap.
    pub scores: Matrix,
    /// The largest posterior variance of one of them, as a share of its whole variance.
    pub posterior_variance: f64,
}

/// `fixed` is how many to keep, if the config says.
pub fn of_inputs(set: &TrainingSet, basis: &Basis, fixed: Option<usize>) -> Directions {
    let (count, gap) = kept(fixed, &basis.principal, MOST_DIRECTIONS);
    Directions {
        eigenvalues: basis.principal.eigenvalues.iter().take(SPECTRUM.max(count + 1)).copied().collect(),
        gap,
        scores: basis.project(set, &set.all_rows(), count),
        posterior_variance: basis.principal.posterior_variance(count),
    }
}

/// The prior gives every active latent the same variance, whatever it does to the row. So the
/// code's directions are ranked by the input variance that they explain.
pub fn of_code(set: &TrainingSet, vae: VaeCode, fixed: Option<usize>) -> Result<Directions, Error> {
    let sample = set.rows.sample(SAMPLE);
    let means = vae.means(sample)?;
    let ones = vec![1.0; sample.len()];
    let standardiser = Standardiser::fit(&means, &ones);
    let code = standardiser.apply(&means);
    let gram = linalg::cross_moment(&code, &code, &ones)
        + Matrix::identity(code.ncols(), code.ncols()) * DECODING_RIDGE;
    let shared = set.block(sample).transposed_times(&code) / sample.len() as f64;
    let decoding = linalg::product(linalg::spd_inverse(&gram)?.0.as_ref(), shared.transpose());
    // Only lengths matter from here on, so a square root of D Dᵀ stands in for the wide decoding D.
    let (squares, axes) = linalg::eigen(&linalg::product(decoding.as_ref(), decoding.transpose()))?;
    let decoding =
        Matrix::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] * squares[j].max(0.0).sqrt());

    let spectrum = SPECTRUM.max(fixed.map_or(0, |count| count + 1));
    let principal =
        Principal::fit(&code.times(&decoding), spectrum, &mut set.random("principal directions"))?;
    // The spectrum ends with the latents, and that cliff is no gap.
    let (count, gap) = kept(fixed, &principal, MOST_DIRECTIONS.min(code.ncols() / 2));
    let projection = linalg::product(decoding.as_ref(), principal.directions.subcols(0, count));
    let scores = set.for_all_rows(|rows| Ok(standardiser.apply(&vae.means(rows)?).times(&projection)))?;

    // A draw from the posterior is the mean plus noise. What such draws cannot recover of a
    // direction is the doubt about it.
    let noise = linalg::mean(&vae.variances(sample)?, &ones);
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
fn kept(fixed: Option<usize>, principal: &Principal, most: usize) -> (usize, f64) {
    let (before_gap, gap) = principal.largest_gap(most);
    (fixed.unwrap_or(before_gap), gap)
}

pub fn describe(directions: usize) -> String {
    if directions == 1 {
        "the leading direction".into()
    } else {
        format!("the {directions} leading directions")
    }
}
