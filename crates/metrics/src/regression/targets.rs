//! What a regression predicts, and its loss.

use crate::elementary::{exp_of_negative, ln_1p_of_share};
use crate::linalg::{self, Matrix};

use super::descent::{Patience, minimise};

/// Keeps the calibration finite where the classes are separable.
const CALIBRATION_RIDGE: f64 = 1e-5;
/// Outputs that predict nothing are shrunk to this spread, which keeps their order.
const LEAST_SPREAD: f64 = 1e-3;

/// The label of each row.
#[derive(Debug, Clone)]
pub enum Targets {
    /// Numbers, for least squares.
    Values(Vec<f64>),
    /// Classes and how many there are, for logistic regression.
    Classes(Vec<usize>, usize),
}

/// One factor for all outputs, and an offset for each.
#[derive(Debug, Clone)]
pub struct Calibration {
    /// Positive.
    pub scale: f64,
    /// Added after it.
    pub offsets: Vec<f64>,
}

impl Calibration {
    /// `outputs`, calibrated.
    pub fn apply(&self, outputs: &Matrix) -> Matrix {
        Matrix::from_fn(outputs.nrows(), outputs.ncols(), |i, j| {
            outputs[(i, j)] * self.scale + self.offsets[j]
        })
    }
}

impl Targets {
    /// The number of outputs. Two classes need one: the log-odds of the second.
    pub fn width(&self) -> usize {
        match *self {
            Self::Classes(_, count) if count > 2 => count,
            _ => 1,
        }
    }

    /// Each row's loss.
    pub fn losses(&self, outputs: &Matrix) -> Vec<f64> {
        let mut row = vec![0.0; self.width()];
        let of_row = |i: usize| {
            row.iter_mut().enumerate().for_each(|(j, output)| *output = outputs[(i, j)]);
            self.loss(i, &mut row)
        };
        (0..outputs.nrows()).map(of_row).collect()
    }

    /// The loss of `row`, whose `outputs` it replaces with their gradient.
    fn loss(&self, row: usize, outputs: &mut [f64]) -> f64 {
        match (self, outputs) {
            (Self::Values(values), outputs) => {
                outputs[0] -= values[row];
                outputs[0].powi(2) / 2.0
            }
            (Self::Classes(classes, _), [logit]) => {
                let sign = if classes[row] == 1 { 1.0 } else { -1.0 };
                let margin = sign * *logit;
                let odds = exp_of_negative(-margin.abs());
                *logit = -sign * if margin > 0.0 { odds } else { 1.0 } / (1.0 + odds);
                ln_1p_of_share(odds) + (-margin).max(0.0)
            }
            (Self::Classes(classes, _), logits) => {
                let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                let own = logits[classes[row]];
                logits.iter_mut().for_each(|logit| *logit = exp_of_negative(*logit - largest));
                let total: f64 = logits.iter().sum();
                logits.iter_mut().for_each(|chance| *chance /= total);
                logits[classes[row]] -= 1.0;
                total.ln() + largest - own
            }
        }
    }

    /// The weighted sum of the losses of the `outputs` from column `first` on, which it replaces with its gradient.
    pub(super) fn total(&self, outputs: &mut Matrix, first: usize, weights: &[f64]) -> f64 {
        let mut row = vec![0.0; self.width()];
        let mut total = 0.0;
        for (i, &weight) in weights.iter().enumerate() {
            if weight > 0.0 {
                row.iter_mut().zip(first..).for_each(|(output, j)| *output = outputs[(i, j)]);
                total += weight * self.loss(i, &mut row);
            }
            row.iter().zip(first..).for_each(|(gradient, j)| outputs[(i, j)] = weight * gradient);
        }
        total
    }

    /// For each row, 1 if its class is the likeliest and else 0, or minus its squared error.
    pub fn scores(&self, outputs: &Matrix) -> Vec<f64> {
        match self {
            Self::Values(_) => self.losses(outputs).iter().map(|loss| -2.0 * loss).collect(),
            Self::Classes(classes, _) => {
                let guesses = match self.width() {
                    1 => outputs.col(0).iter().map(|&logit| usize::from(logit > 0.0)).collect(),
                    _ => linalg::argmax(outputs),
                };
                guesses.iter().zip(classes).map(|(guess, class)| f64::from(guess == class)).collect()
            }
        }
    }

    /// As [`Self::calibration`], with no offsets, so that no row's class changes.
    pub fn temperature(&self, outputs: &Matrix, weights: &[f64]) -> Calibration {
        let sum: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / sum).collect();
        let spread = linalg::mean_square(outputs, weights).iter().sum::<f64>().sqrt().max(1e-9);
        let evaluate = |point: &[f64]| {
            let mut gradient = outputs * (point[0] / spread);
            let loss = self.total(&mut gradient, 0, &shares) + CALIBRATION_RIDGE * point[0].powi(2) / 2.0;
            let along =
                (0..outputs.ncols()).map(|j| gradient.col(j).transpose() * outputs.col(j)).sum::<f64>();
            (loss, vec![along / spread + CALIBRATION_RIDGE * point[0]])
        };
        let mut point = vec![1.0];
        minimise(&mut point, Patience { steps: 100, gain: 1e-9 }, &evaluate);
        Calibration { scale: point[0].max(LEAST_SPREAD) / spread, offsets: vec![0.0; self.width()] }
    }

    /// The calibration under which `outputs` have the least weighted loss.
    pub fn calibration(&self, outputs: &Matrix, weights: &[f64]) -> Calibration {
        let sum: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / sum).collect();
        let means = linalg::mean(outputs, weights);
        let centred = linalg::minus(outputs, &means);
        let spread = linalg::mean_square(&centred, weights).iter().sum::<f64>().sqrt().max(1e-9);
        let unit = centred / spread;
        let of =
            |point: &[f64]| Calibration { scale: point[0].max(LEAST_SPREAD), offsets: point[1..].to_vec() };
        let evaluate = |point: &[f64]| {
            let mut gradient = of(point).apply(&unit);
            let loss = self.total(&mut gradient, 0, &shares) + CALIBRATION_RIDGE * point[0].powi(2) / 2.0;
            let along = (0..unit.ncols()).map(|j| gradient.col(j).transpose() * unit.col(j)).sum::<f64>();
            let of_scale = if point[0] > LEAST_SPREAD { along } else { along.min(0.0) };
            let of_offsets = gradient.col_iter().map(|column| column.sum());
            (loss, [of_scale + CALIBRATION_RIDGE * point[0]].into_iter().chain(of_offsets).collect())
        };
        let mut point = vec![0.0; self.width() + 1];
        point[0] = 1.0;
        minimise(&mut point, Patience { steps: 100, gain: 1e-9 }, &evaluate);
        let Calibration { scale, offsets } = of(&point);
        let scale = scale / spread;
        Calibration {
            scale,
            offsets: offsets.iter().zip(means).map(|(offset, mean)| offset - scale * mean).collect(),
        }
    }
}
