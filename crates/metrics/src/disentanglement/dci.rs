//! Disentanglement, completeness and informativeness (Eastwood and Williams 2018), from random forests.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use super::column::{entropy, mean};
use super::factor::{self, Factor};
use super::order::drawn_order;
use super::tree::{Sample, Tree};
use crate::{Matrix, NumericError};

const MAX_ROWS: usize = 15_000;
/// Fewer rows are used if rows × columns × factors would pass this, but never under `LEAST_ROWS`.
const MAX_WORK: usize = 10_000_000;
const LEAST_ROWS: usize = 1_000;
/// One row in this many is held out.
const HELD_OUT: usize = 5;

/// The three scores, each from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Dci {
    /// How far each column serves one factor. With one factor, any column that is used does.
    pub disentanglement: f64,
    /// How far each factor lies in one column.
    pub completeness: f64,
    /// The mean over factors of the share of a constant guess's error that is avoided on held-out rows:
    /// the squared error for an ordered factor, else the number of mistakes.
    pub informativeness: f64,
    /// For each column and factor: the column's share of the impurity that the factor's forest removes.
    pub importance: Vec<Vec<f64>>,
    /// The number of rows that the forests were fitted to.
    pub fitted_rows: usize,
    /// The number held out.
    pub held_out_rows: usize,
}

impl Dci {
    /// The number of trees in each factor's forest.
    pub const TREES: usize = 16;
}

/// Fits a forest to each factor, with every column considered at every split.
pub fn dci(codes: &Matrix, factors: &[Factor], random: &mut impl Rng) -> Result<Dci, NumericError> {
    factor::check(codes, factors)?;
    let labels: Vec<&[f64]> = factors.iter().map(|factor| &factor.values[..]).collect();
    let mut rows = drawn_order(codes, &labels, random);
    rows.truncate((MAX_WORK / (codes.ncols() * factors.len())).clamp(LEAST_ROWS, MAX_ROWS));
    let held_out_rows = rows.len().div_ceil(HELD_OUT);
    let fitted_rows = rows.len() - held_out_rows;
    let sample = Sample::new(codes, &rows, fitted_rows);
    // A seed for each tree makes the result the same for any number of threads or order of factors.
    let seeds: Vec<u64> = (0..Dci::TREES).map(|_| random.random()).collect();
    let forests = factors.iter().map(|factor| {
        let targets: Vec<f64> = rows.iter().map(|&row| factor.values[row]).collect();
        let classes = (!factor.is_ordered).then(|| factor.levels());
        let grow =
            |&seed| Tree::grow(&sample, &targets, classes, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let trees: Vec<Tree> = seeds.par_iter().map(grow).collect();
        (shares(&trees, codes.ncols()), informativeness(&trees, targets.split_at(fitted_rows), classes))
    });
    let (by_factor, informativeness): (Vec<Vec<f64>>, Vec<f64>) = forests.unzip();
    let importance: Vec<Vec<f64>> =
        (0..codes.ncols()).map(|j| by_factor.iter().map(|shares| shares[j]).collect()).collect();
    Ok(Dci {
        disentanglement: concentration(&importance),
        completeness: concentration(&by_factor),
        informativeness: mean(informativeness.into_iter()),
        importance,
        fitted_rows,
        held_out_rows,
    })
}

fn shares(trees: &[Tree], columns: usize) -> Vec<f64> {
    let gains: Vec<f64> = (0..columns).map(|j| trees.iter().map(|tree| tree.gains[j]).sum()).collect();
    let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    gains.into_iter().map(|gain| gain / total).collect()
}

fn informativeness(trees: &[Tree], (fitted, held_out): (&[f64], &[f64]), classes: Option<usize>) -> f64 {
    let error = |guess: f64, truth: f64| match classes {
        Some(_) => f64::from(guess != truth),
        None => (guess - truth).powi(2),
    };
    let forest = |row: usize| Tree::guess(trees.iter().map(|tree| tree.predictions[row]).collect(), classes);
    let constant = Tree::guess(fitted.to_vec(), classes);
    let made: f64 = held_out.iter().enumerate().map(|(row, &truth)| error(forest(row), truth)).sum();
    let usual: f64 = held_out.iter().map(|&truth| error(constant, truth)).sum();
    if usual > 0.0 { (1.0 - made / usual).max(0.0) } else { 0.0 }
}

/// One less each list's entropy as a share of the most it could be, weighted by the list's sum.
fn concentration(lists: &[Vec<f64>]) -> f64 {
    let (mut weighted, mut total) = (0.0, 0.0);
    for list in lists {
        let weight: f64 = list.iter().sum();
        weighted += weight * (1.0 - entropy(list) / (list.len().max(2) as f64).ln());
        total += weight;
    }
    if total > 0.0 { (weighted / total).clamp(0.0, 1.0) } else { 0.0 }
}
