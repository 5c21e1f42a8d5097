//! MIG and SAP: how much better a factor's best column is than its second best.

use rayon::prelude::*;

use super::column::{BINS, Centred, binned, entropy, mean};
use super::factor::{self, Factor};
use crate::{Matrix, NumericError};

/// The mutual information gap (Chen et al. 2018).
#[derive(Debug, Clone, PartialEq)]
pub struct Mig {
    /// The mean over factors.
    pub gap: f64,
    /// For each column and factor: their mutual information, as a share of the factor's entropy.
    pub information: Vec<Vec<f64>>,
}

/// The mutual information gap, with each column cut into [`BINS`] bins of equal width.
pub fn mig(codes: &Matrix, factors: &[Factor]) -> Result<Mig, NumericError> {
    let information = table(codes, factors, binned, |bins, factor| information(bins, factor))?;
    Ok(Mig { gap: mean_gap(&information, factors.len()), information })
}

/// Separated attribute predictability (Kumar et al. 2018). A column predicts an ordered factor by a line,
/// scored by R², and any other by the nearest class mean, scored by balanced accuracy above chance.
pub fn sap(codes: &Matrix, factors: &[Factor]) -> Result<f64, NumericError> {
    let scores = table(codes, factors, Centred::new, |column, factor| {
        if factor.is_ordered { linear_fit(column, factor) } else { nearest_mean(&column.values, factor) }
    })?;
    Ok(mean_gap(&scores, factors.len()))
}

/// The `score` of each prepared column with each factor.
fn table<Column>(
    codes: &Matrix,
    factors: &[Factor],
    prepare: fn(&[f64]) -> Column,
    score: fn(&Column, &Factor) -> f64,
) -> Result<Vec<Vec<f64>>, NumericError> {
    factor::check(codes, factors)?;
    let scores = (0..codes.ncols()).into_par_iter().map(|j| {
        let column = prepare(codes.col_as_slice(j));
        factors.iter().map(|factor| score(&column, factor).clamp(0.0, 1.0)).collect()
    });
    Ok(scores.collect())
}

fn mean_gap(scores: &[Vec<f64>], factors: usize) -> f64 {
    mean((0..factors).map(|k| {
        let keep = |[best, second]: [f64; 2], score: f64| [best.max(score), second.max(best.min(score))];
        let [best, second] = scores.iter().map(|column| column[k]).fold([0.0; 2], keep);
        best - second
    }))
}

fn information(bins: &[usize], factor: &Factor) -> f64 {
    let (mut overall, mut within) = ([0.0; BINS], 0.0);
    for rows in &factor.members {
        let mut counts = [0.0; BINS];
        rows.iter().for_each(|&row| counts[bins[row]] += 1.0);
        overall.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        within += entropy(&counts) * rows.len() as f64 / bins.len() as f64;
    }
    let sizes: Vec<f64> = factor.members.iter().map(|rows| rows.len() as f64).collect();
    (entropy(&overall) - within) / entropy(&sizes)
}

fn linear_fit(column: &Centred, factor: &Factor) -> f64 {
    let factor = Centred::new(&factor.values);
    let covariance = mean(column.values.iter().zip(&factor.values).map(|(a, b)| a * b));
    let variances = column.moment(2) * factor.moment(2);
    if variances > 0.0 { covariance.powi(2) / variances } else { 0.0 }
}

fn nearest_mean(values: &[f64], factor: &Factor) -> f64 {
    let centre = |rows: &[usize]| mean(rows.iter().map(|&row| values[row]));
    let mut classes: Vec<(f64, &[usize])> =
        factor.members.iter().map(|rows| (centre(rows), &rows[..])).collect();
    classes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let border = |place: usize| match place {
        0 => f64::NEG_INFINITY,
        _ => classes.get(place).map_or(f64::INFINITY, |above| classes[place - 1].0.midpoint(above.0)),
    };
    let recalls = classes.iter().enumerate().map(|(place, (_, rows))| {
        let nearest = border(place)..border(place + 1);
        mean(rows.iter().map(|&row| f64::from(nearest.contains(&values[row]))))
    });
    let chance = (classes.len() as f64).recip();
    (mean(recalls) - chance) / (1.0 - chance)
}
