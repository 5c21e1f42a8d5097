//! Factors that go round, such as a hue. A VAE gives each two latents, which lie on a ring.

use std::f64::consts::TAU;

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

const STARTS: usize = 24;
const STEPS: usize = 200;
const SEARCHED_ROWS: usize = 1024;
/// The standard deviation of a ring's radius, as a share of the mean. A filled disc has 0.35, and a hexagon 0.05.
const MOST_THICKNESS: f64 = 0.22;
/// In turns. The four corners that two yes-or-no factors make are no ring.
const WIDEST_GAP: f64 = 0.16;
/// Two planes share a direction if its cosine is above this.
const SAME_DIRECTION: f64 = 0.9;

/// `code` with the two latents of each ring replaced by its angle, and the same for its posterior `variances`.
/// `None` if there is no ring. The rows are in random order.
pub fn unrolled(
    code: &Matrix,
    variances: &Matrix,
    random: &mut impl Rng,
) -> Result<Option<[Matrix; 2]>, NumericError> {
    let (width, ones) = (code.ncols(), vec![1.0; code.nrows()]);
    if width < 2 {
        return Ok(None);
    }
    let centred = linalg::centred(code, &ones);
    let whitening = linalg::whitening(&linalg::cross_moment(&centred, &centred, &ones), 1e-6)?;
    let white = centred.times(&whitening);
    let sample = white.subrows(0, white.nrows().min(SEARCHED_ROWS)).to_owned();
    // The sample is only nearly white.
    let (own, few) = (linalg::centred(&sample, &ones[..sample.nrows()]), &ones[..sample.nrows()]);
    let gram = linalg::cross_moment(&own, &own, few) + Matrix::identity(width, width) * 1e-6;
    let regressing = own.times(&linalg::spd_inverse(&gram)?.0);
    let mut found: Vec<Ring> = (0..STARTS).map(|_| Ring::search(&sample, &regressing, random)).collect();
    found.retain(|ring| ring.thickness < MOST_THICKNESS);
    found.sort_by(|a, b| a.thickness.total_cmp(&b.thickness));

    let spread =
        |map: &Matrix| variances.times(&Matrix::from_fn(width, map.ncols(), |i, j| map[(i, j)].powi(2)));
    let (mut planes, mut new_code, mut new_variances) =
        (Matrix::zeros(width, 0), Matrix::zeros(code.nrows(), 0), Matrix::zeros(code.nrows(), 0));
    for ring in found {
        let is_new = planes.transposed_times(&ring.plane).norm_l2() < SAME_DIRECTION;
        let points = linalg::minus(&white.times(&ring.plane), &ring.centre);
        let Some(angles) = angles(&points).filter(|_| is_new && planes.ncols() + 2 <= width) else {
            continue;
        };
        // A whitened ring has the squared radius 2.
        let along = spread(&whitening.times(&ring.plane));
        let of_angles = Matrix::from_fn(code.nrows(), 1, |i, _| (along[(i, 0)] + along[(i, 1)]) / 4.0);
        planes = linalg::hstack(&planes, &ring.plane);
        new_code = linalg::hstack(&new_code, &linalg::column(&angles));
        new_variances = linalg::hstack(&new_variances, &of_angles);
    }
    if planes.ncols() == 0 {
        return Ok(None);
    }
    let rest = planes.qr().compute_Q().subcols(planes.ncols(), width - planes.ncols()).to_owned();
    let rest = whitening.times(&rest);
    Ok(Some([
        linalg::hstack(&new_code, &centred.times(&rest)),
        linalg::hstack(&new_variances, &spread(&rest)),
    ]))
}

struct Ring {
    /// Two orthonormal columns.
    plane: Matrix,
    centre: [f64; 2],
    thickness: f64,
}

impl Ring {
    /// From a random plane, in turn: move each point onto the circle, and fit the plane and centre to that.
    /// The moments of anything with `regressing` are its coefficients on `white`.
    fn search(white: &Matrix, regressing: &Matrix, random: &mut impl Rng) -> Self {
        let (rows, ones) = (white.nrows(), vec![1.0; white.nrows()]);
        let start = Matrix::from_fn(white.ncols(), 2, |_, _| random.sample(StandardNormal));
        let mut ring = Self { plane: start.qr().compute_thin_Q(), centre: [0.0; 2], thickness: f64::NAN };
        for _ in 0..STEPS {
            let points = linalg::minus(&white.times(&ring.plane), &ring.centre);
            let radii: Vec<f64> = (0..rows)
                .map(|i| (points[(i, 0)].powi(2) + points[(i, 1)].powi(2)).sqrt().max(1e-9))
                .collect();
            let [mean, variance] = linalg::column(&radii).moments().map(|moment| moment[0]);
            let on_circle = Matrix::from_fn(rows, 2, |i, j| points[(i, j)] * mean / radii[i]);
            let middle = linalg::mean(&on_circle, &ones);
            ring = Self {
                plane: linalg::cross_moment(regressing, &on_circle, &ones).qr().compute_thin_Q(),
                // Halved, or a far centre would make any cloud a thin arc.
                centre: [-0.5 * middle[0], -0.5 * middle[1]],
                thickness: variance.sqrt() / mean,
            };
        }
        ring
    }
}

/// Counted from the middle of the widest gap between the `points`; `None` if that is too wide.
fn angles(points: &Matrix) -> Option<Vec<f64>> {
    let angles: Vec<f64> = points.row_iter().map(|point| point[1].atan2(point[0])).collect();
    let mut sorted = angles.clone();
    sorted.sort_by(f64::total_cmp);
    // A gap may hold a few outliers.
    let (count, outliers) = (sorted.len(), sorted.len() / 200 + 1);
    let gap = |place: usize| (sorted[(place + outliers) % count] - sorted[place]).rem_euclid(TAU);
    let widest = (0..count).max_by(|&a, &b| gap(a).total_cmp(&gap(b)))?;
    let cut = sorted[widest] + gap(widest) / 2.0;
    (gap(widest) < WIDEST_GAP * TAU)
        .then(|| angles.iter().map(|angle| (angle - cut).rem_euclid(TAU)).collect())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    /// Rows of `factor` and two uniform latents, mixed.
    fn unroll(factor: impl Fn(usize, [f64; 2]) -> [f64; 2]) -> Option<[Matrix; 2]> {
        let random = &mut rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let values: Vec<f64> =
            (0..2000).flat_map(|row| [factor(row, random.random()), random.random()]).flatten().collect();
        let mixing = Matrix::from_fn(4, 4, |_, _| random.sample(StandardNormal));
        unrolled(&linalg::from_rows(&values, 4).times(&mixing), &Matrix::ones(2000, 4), random).unwrap()
    }

    #[test]
    fn ten_hues_become_one_latent_with_even_steps() {
        let [code, variances] = unroll(|row, _| (TAU * row as f64 / 10.0).sin_cos().into()).unwrap();
        assert_eq!([code.ncols(), variances.ncols()], [3, 3]);
        for row in 0..100 {
            let step = (code[(row + 1, 0)] - code[(row, 0)]).abs() / TAU;
            assert!((step - 0.1).abs() < 0.01 || (step - 0.9).abs() < 0.01, "{step}");
        }
    }

    #[test]
    fn a_square_and_its_four_corners_are_no_rings() {
        assert!(unroll(|_, square| square).is_none());
        assert!(unroll(|_, square| square.map(f64::round)).is_none());
    }
}
