//! The affine map under which a code is likeliest as a soft box times a Gaussian tilt.
//!
//! The code is whitened to u, and y = uW + b. The tilt, q(u) = h·u − ½|uL|², is held in u, where it is well conditioned.

mod batch;

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::tuned::exp;
use batch::{Batch, ROWS};

/// The likelihood has many peaks, and only some starts climb the highest.
const STARTS: usize = 48;
const STEPS: usize = 250;
const RATE: f64 = 0.03;
/// The batches of draws from the box. The starts are compared on all of them, and on as many batches of rows.
const BATCHES: usize = 32;
/// Soft edges find wide basins, but only sharp ones see the two corners of a narrow band. The starts take turns.
const FIRST_EDGES: [f64; 2] = [0.2, 0.05];
const LAST_EDGE: f64 = 0.03;
/// The standard deviation of rows in their box, which is 0.58 if it is flat, and the weight of a shortfall.
const LEAST_SPREAD: f64 = 0.5;
const NARROWING: f64 = 20.0;
/// Keeps the whitening finite where two latents are copies, as a share of the largest variance.
const LEAST_VARIANCE: f64 = 1e-6;

/// A code's box: `code · weight + bias` lies within ±1.
#[derive(Debug, Clone)]
pub struct BoxFit {
    /// `[d, d]`
    pub weight: Matrix,
    /// `[1, d]`
    pub bias: Matrix,
    /// L of the tilt `y·h − ½|yL|²` in the box's own coordinates, `[d, d]`.
    pub root: Matrix,
    /// Its h, `[1, d]`.
    pub shift: Matrix,
}

impl BoxFit {
    /// For the rows of `code`, which are in random order.
    ///
    /// `precisions` are those of each row's diagonal posterior. With them, axes also pay for what the ELBO would lose
    /// if the posterior had to be diagonal along them.
    pub fn of(
        code: &Matrix,
        precisions: Option<&Matrix>,
        random: &mut impl Rng,
    ) -> Result<Self, NumericError> {
        let (width, ones) = (code.ncols(), vec![1.0; code.nrows()]);
        let (mean, centred) = (linalg::mean(code, &ones), linalg::centred(code, &ones));
        let (variances, axes) = linalg::eigen(&linalg::cross_moment(&centred, &centred, &ones))?;
        let floor = (variances[0] * LEAST_VARIANCE).max(1e-12);
        let whitening = Matrix::from_fn(width, width, |i, j| axes[(i, j)] / variances[j].max(floor).sqrt());
        let logit = |share: f64| (share / (1.0 - share)).ln();
        let mut draws = |draw: &dyn Fn(f64) -> f64| {
            Batch::cut(&Matrix::from_fn(BATCHES * ROWS, width, |_, _| {
                draw(random.random_range(1e-6..1.0 - 1e-6))
            }))
        };
        let problem = Problem {
            rows: Batch::cut(&centred.times(&whitening)),
            precisions: precisions.map(Batch::cut),
            back: linalg::inverse(&whitening),
            uniform: draws(&|share| 2.0 * share - 1.0),
            logistic: draws(&logit),
        };

        let seeds: Vec<u64> = random.random_iter().take(STARTS).collect();
        let climb = |(start, &seed): (usize, &u64)| {
            let random = &mut Pcg64Mcg::seed_from_u64(seed);
            // The first starts keep the axes that the code has.
            let axes = match start < FIRST_EDGES.len() {
                true => {
                    Matrix::from_fn(width, width, |i, j| problem.back[(i, j)] / problem.back.col(j).norm_l2())
                }
                false => Matrix::from_fn(width, width, |_, _| random.sample(StandardNormal)).qr().compute_Q(),
            };
            let found = problem.descend(axes * 0.5, FIRST_EDGES[start % FIRST_EDGES.len()], random);
            // Few draws from a wide box fall among the rows, and it must not win by their luck.
            let [loss, error] = problem.loss(&found, LAST_EDGE);
            (loss + 2.0 * error, found)
        };
        let ends: Vec<(f64, Unknowns)> = seeds.par_iter().enumerate().map(climb).collect();
        let best = ends.into_iter().filter(|(loss, _)| loss.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, [weight, bias, root, shift]) = best.ok_or(NumericError::Singular)?;

        let back = linalg::inverse(&weight);
        let (weight, root) = (whitening.times(&weight), back.times(&root));
        Ok(Self {
            shift: &shift * back.transpose() + &bias * &root * root.transpose(),
            bias: bias - linalg::row_major(&mean, width) * &weight,
            weight,
            root,
        })
    }

    /// The rows of `code` in the box's coordinates.
    pub fn apply(&self, code: &Matrix) -> Matrix {
        code.times(&self.weight) + Matrix::ones(code.nrows(), 1).times(&self.bias)
    }
}

/// W, b, L and h; b and h are rows.
type Unknowns = [Matrix; 4];

struct Problem {
    /// Whitened.
    rows: Vec<Batch>,
    precisions: Option<Vec<Batch>>,
    /// From whitened rows to the code.
    back: Matrix,
    /// The two parts of a draw from the soft box.
    uniform: Vec<Batch>,
    logistic: Vec<Batch>,
}

impl Problem {
    /// Adam, while the edges sharpen. It does not share the networks' update: the descent is chaotic, so any other
    /// rounding finds another box, and a run that is resumed must find the box that its checkpoints were trained in.
    fn descend(&self, weight: Matrix, first_edge: f64, random: &mut impl Rng) -> Unknowns {
        let width = weight.ncols();
        let mut at =
            [weight, Matrix::zeros(1, width), Matrix::identity(width, width) * 0.5, Matrix::zeros(1, width)];
        let mut moments = at.each_ref().map(|part| [part * 0.0, part * 0.0]);
        for step in 1..=STEPS {
            let done = step as f64 / STEPS as f64;
            let edge = first_edge * (LAST_EDGE / first_edge).powf((done / 0.7).min(1.0));
            // Columns from any batches: a wide box would learn to dodge a fixed set of draws.
            let draws = self.draws(|_| random.random_range(0..self.uniform.len()), edge);
            let mut gradients = self.gradients(&at, random.random_range(0..self.rows.len()), &draws, edge);
            // A box far wider than the rows, or off their middle, is only a Gaussian, whatever its axes.
            for (column, gradient) in at[0].col_iter().zip(gradients[0].col_iter_mut()) {
                let shortfall = (LEAST_SPREAD / column.norm_l2() - 1.0).max(0.0);
                faer::zip!(gradient, column)
                    .for_each(|faer::unzip!(gradient, weight)| *gradient -= NARROWING * shortfall * weight);
            }
            gradients[1] += &at[1];
            let unbias = (1.0 - 0.99_f64.powi(step as i32)).sqrt() / (1.0 - 0.9_f64.powi(step as i32));
            let rate = RATE * (2.0 * (1.0 - done)).min(1.0) * unbias;
            for ((part, [first, second]), gradient) in at.iter_mut().zip(&mut moments).zip(&gradients) {
                faer::zip!(part, first, second, gradient).for_each(
                    |faer::unzip!(value, first, second, gradient)| {
                        *first = 0.9 * *first + 0.1 * gradient;
                        *second = 0.99 * *second + 0.01 * gradient * gradient;
                        *value -= rate * *first / (second.sqrt() + 1e-8);
                    },
                );
            }
        }
        at
    }

    /// The negative log-likelihood of a row, but for a constant, and the standard error of its normaliser.
    fn loss(&self, at: &Unknowns, edge: f64) -> [f64; 2] {
        let ([weight, bias, root, _], count) = (at, self.rows.len().min(BATCHES));
        let inverse = linalg::inverse(weight);
        let softplus = |x: f32| if x < -15.0 { 0.0 } else { x.max(0.0) + (-x.abs()).exp().ln_1p() };
        let outside = |y: f32| softplus((y - 1.0) / edge as f32) + softplus((-y - 1.0) / edge as f32);
        let of_batch = |batch: usize| {
            let volume = match &self.precisions {
                Some(precisions) => {
                    let along = precisions[batch].times(&squared_transpose(&inverse.times(&self.back)), None);
                    0.5 * along.map(f32::ln).sums().sum() / ROWS as f64
                }
                None => -weight.determinant().abs().ln(),
            };
            self.rows[batch].times(weight, Some(bias)).map(outside).sums().sum() / ROWS as f64 + volume
        };
        let tilts = (0..self.uniform.len())
            .flat_map(|batch| tilted(at, &inverse, &self.draws(|_| batch, edge)).1.0[0]);
        let odds: Vec<f64> = tilts.map(|tilt| (f64::from(tilt) - of_rows(root)).exp()).collect();
        let total = 1.0 + odds.iter().sum::<f64>();
        let error = (1.0 + odds.iter().map(|odds| odds * odds).sum::<f64>()).sqrt() / total;
        [(0..count).map(of_batch).sum::<f64>() / count as f64 + total.ln(), error]
    }

    /// Those of [`Self::loss`], on a batch of rows and one of draws.
    fn gradients(&self, at: &Unknowns, batch: usize, draws: &Batch, edge: f64) -> Unknowns {
        let [weight, bias, root, shift] = at;
        let sharpness = 1.0 / edge as f32;
        let sigmoid = |x: f32| {
            let small = exp(-x.abs().min(30.0));
            (if x > 0.0 { 1.0 } else { small }) / (1.0 + small)
        };
        let pull = |y: f32| {
            (sigmoid((y - 1.0) * sharpness) - sigmoid((-y - 1.0) * sharpness)) * sharpness / ROWS as f32
        };
        let pulls = self.rows[batch].times(weight, Some(bias)).map(pull);
        let inverse = linalg::inverse(weight);
        let transposed = inverse.transpose().to_owned();
        let of_volume = match &self.precisions {
            Some(precisions) => {
                let to_code = inverse.times(&self.back);
                let along = precisions[batch].times(&squared_transpose(&to_code), None);
                let mut of_map =
                    along.map(|precision| 1.0 / (precision * ROWS as f32)).cross(&precisions[batch]);
                faer::zip!(&mut of_map, &to_code)
                    .for_each(|faer::unzip!(gradient, entry)| *gradient *= entry);
                &transposed * of_map * to_code.transpose()
            }
            None => transposed.clone(),
        };

        // The rows count as one more draw in the normaliser, or the fit would run away.
        let (points, tilts) = tilted(at, &inverse, draws);
        let top = tilts.0[0].iter().fold(of_rows(root) as f32, |top, &tilt| top.max(tilt));
        let odds = tilts.map(|tilt| exp((tilt - top).max(-30.0)));
        let drawn = odds.sums()[(0, 0)];
        let total = drawn + (of_rows(root) - f64::from(top)).exp();
        let weighted = points.clone().join(&odds, |point, odds| point * odds / total as f32);
        let (second, first, drawn) = (weighted.cross(&points), weighted.sums(), drawn / total);
        let curvature = root * root.transpose();
        [
            self.rows[batch].cross(&pulls)
                - of_volume
                - (first.transpose() * shift - &second * &curvature) * &transposed,
            pulls.sums() - (shift * drawn - &first * &curvature) * &transposed,
            root * drawn - second * root,
            first,
        ]
    }

    /// From the soft box, with each column from the `batch` that is named for it.
    fn draws(&self, batch: impl FnMut(usize) -> usize, edge: f64) -> Batch {
        let batches: Vec<usize> = (0..self.back.nrows()).map(batch).collect();
        let [flat, noise] = [&self.uniform, &self.logistic]
            .map(|part| Batch(batches.iter().enumerate().map(|(j, &batch)| part[batch].0[j]).collect()));
        flat.join(&noise, |flat, noise| flat + noise * edge as f32)
    }
}

/// The `draws` mapped back to whitened rows, and the tilt at each.
fn tilted([_, bias, root, shift]: &Unknowns, inverse: &Matrix, draws: &Batch) -> (Batch, Batch) {
    let points = draws.times(inverse, Some(&-bias.times(inverse)));
    let squares = points.times(root, None).map(|x| x * x).times(&Matrix::ones(root.ncols(), 1), None);
    let tilts = points
        .times(&shift.transpose().to_owned(), None)
        .join(&squares, |slope, square| slope - 0.5 * square);
    (points, tilts)
}

/// The mean tilt of whitened rows, whose mean is 0 and whose covariance is the identity.
fn of_rows(root: &Matrix) -> f64 {
    -0.5 * root.squared_norm_l2()
}

fn squared_transpose(map: &Matrix) -> Matrix {
    Matrix::from_fn(map.ncols(), map.nrows(), |i, j| map[(j, i)].powi(2))
}

/// Each row's posterior precision along new axes, each of which moves the code by a row of `to_code`.
pub fn along_axes(precisions: &Matrix, to_code: &Matrix) -> Matrix {
    precisions.times(&squared_transpose(to_code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradients_equal_finite_differences() {
        let random = &mut Pcg64Mcg::seed_from_u64(0);
        let mut draw = |rows, low| Matrix::from_fn(rows, 3, |_, _| random.random_range(low..1.0));
        let (precisions, rows, back) = (draw(40, 0.1), draw(40, -1.0) * 2.0, draw(3, -1.0));
        let at = [draw(3, -1.0) + Matrix::identity(3, 3), draw(1, -1.0) * 0.2, draw(3, -1.0), draw(1, -1.0)];
        let draws = [draw(30, -1.0), draw(30, -1.0)];
        for precisions in [None, Some(Batch::cut(&precisions))] {
            let [uniform, logistic] = draws.each_ref().map(Batch::cut);
            let problem =
                Problem { rows: Batch::cut(&rows), precisions, back: back.clone(), uniform, logistic };
            for (part, gradient) in
                problem.gradients(&at, 0, &problem.draws(|_| 0, 0.3), 0.3).iter().enumerate()
            {
                for (i, j) in (0..gradient.nrows()).flat_map(|i| (0..3).map(move |j| (i, j))) {
                    let [up, down] = [2e-3, -2e-3].map(|step| {
                        let mut moved = at.clone();
                        moved[part][(i, j)] += step;
                        problem.loss(&moved, 0.3)[0]
                    });
                    assert!(((up - down) / 4e-3 - gradient[(i, j)]).abs() < 2e-3, "{part} {i} {j}");
                }
            }
        }
    }

    #[test]
    fn correlated_sources_are_unmixed_and_their_tilt_is_found() {
        let random = &mut Pcg64Mcg::seed_from_u64(1);
        let mut values = Vec::new();
        while values.len() < 3 * 6000 {
            let row: [f64; 3] = random.random();
            if random.random_bool((-(row[0] - row[1]).powi(2) / 0.08).exp()) {
                values.extend(row.map(|value| 2.0 * value - 1.0));
            }
        }
        let mixing = linalg::from_rows(&[2.0, 1.0, -1.0, -1.0, 4.0, 1.0, 1.0, -2.0, 3.0], 3);
        let fit = BoxFit::of(&linalg::from_rows(&values, 3).times(&mixing), None, random).unwrap();
        let undone = mixing.times(&fit.weight);
        for column in undone.col_iter() {
            assert!(column.norm_max() > 0.99 * column.norm_l2() && column.norm_max() > 0.9, "{undone:?}");
        }
        // At a spread of 0.2 of the range, the log density has the term (a − b)² / (2 · 0.4²).
        let curvature = &undone * &fit.root * (&undone * &fit.root).transpose();
        assert!((curvature[(0, 1)] + 6.25).abs() < 1.0 && curvature[(0, 2)].abs() < 0.5, "{curvature:?}");
    }
}
