use rayon::prelude::*;

use super::column::{Centred, mean};
use super::factor::{self, Factor};
use crate::{Matrix, NumericError};

/// The quantile that stands for the largest deviation within a level.
const QUANTILE: f64 = 0.99;

/// The interventional robustness score (Suter et al. 2019): how little each column moves while the factor
/// that suits it best is held. Columns are weighted by their largest deviation, so outliers raise it.
pub fn irs(codes: &Matrix, factors: &[Factor]) -> Result<f64, NumericError> {
    factor::check(codes, factors)?;
    let columns = (0..codes.ncols()).into_par_iter().map(|j| {
        let Centred { values, half_range } = Centred::new(codes.col_as_slice(j));
        let overall = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let held = |factor: &Factor| mean(factor.members.iter().map(|rows| deviation(&values, rows)));
        [half_range, overall, factors.iter().map(held).fold(f64::INFINITY, f64::min)]
    });
    let columns: Vec<[f64; 3]> = columns.collect();
    let widest = columns.iter().fold(0.0, |widest, column| column[0].max(widest));
    let total = |place: usize| columns.iter().map(|column| column[0] / widest * column[place]).sum::<f64>();
    Ok(if widest > 0.0 { 1.0 - total(2) / total(1) } else { 0.0 })
}

/// How far the `values` of `rows` stray from their mean. The quantile is interpolated, as NumPy's is.
fn deviation(values: &[f64], rows: &[usize]) -> f64 {
    let centre = mean(rows.iter().map(|&row| values[row]));
    let mut distances: Vec<f64> = rows.iter().map(|&row| (values[row] - centre).abs()).collect();
    let place = QUANTILE * (rows.len() - 1) as f64;
    let (_, &mut below, rest) = distances.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * place.fract()
}
