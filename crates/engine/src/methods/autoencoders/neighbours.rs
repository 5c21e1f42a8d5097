//! Each training row's nearest rows, which outline the support of the data.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Principal;
use rand::Rng;
use rayon::prelude::*;

use crate::error::Error;
use crate::rows::Block;

/// Distances are measured along this many principal directions,
const DIRECTIONS: usize = 48;
/// which are fitted on this many rows,
const PRINCIPAL_ROWS: usize = 2048;
/// and to this many rows at most, so that time grows in step with the data.
const REFERENCE_ROWS: usize = 8192;
const NEIGHBOURS: usize = 8;
const CHUNK: usize = 128;

/// The squared distances and places of a row's neighbours, nearest first.
type Nearest = [(f64, usize); NEIGHBOURS];

pub(super) struct Neighbours {
    /// One of each set of equal rows. A place is an index into this.
    pub distinct: Vec<usize>,
    /// For each place.
    nearest: Vec<Nearest>,
}

impl Neighbours {
    /// Among `rows`, which are in random order. `None` if too few of them differ.
    pub fn among(inputs: &Inputs, rows: &[usize], random: &mut impl Rng) -> Result<Option<Self>, Error> {
        let mut seen = HashSet::new();
        let is_new = |&row: &usize| {
            let mut hasher = DefaultHasher::new();
            inputs.batch(&[row]).iter().map(|value| value.to_bits()).collect::<Vec<_>>().hash(&mut hasher);
            seen.insert(hasher.finish())
        };
        let distinct: Vec<usize> = rows.iter().copied().filter(is_new).collect();
        if distinct.len() <= 2 * NEIGHBOURS {
            return Ok(None);
        }
        let sample = Block::new(inputs, &distinct[..distinct.len().min(PRINCIPAL_ROWS)]);
        let directions = Principal::fit(&sample, DIRECTIONS, random)?.directions;
        let nearest = search(&Block::new(inputs, &distinct).times(&directions));
        Ok(Some(Self { distinct, nearest }))
    }

    /// For each distinct row, its neighbours and those whose neighbour it is, with their distances.
    pub fn edges(&self) -> Vec<Vec<(usize, f64)>> {
        let mut edges = vec![Vec::new(); self.nearest.len()];
        for (place, nearest) in self.nearest.iter().enumerate() {
            for &(square, other) in nearest {
                edges[place].push((other, square.max(0.0).sqrt()));
                edges[other].push((place, square.max(0.0).sqrt()));
            }
        }
        edges
    }
}

fn search(points: &Matrix) -> Vec<Nearest> {
    let points = linalg::centred(points, &vec![1.0; points.nrows()]);
    let references = points.subrows(0, points.nrows().min(REFERENCE_ROWS));
    let squares: Vec<f64> = points.row_iter().map(|row| row.squared_norm_l2()).collect();
    let of_chunk = |start: usize| {
        let chunk = points.subrows(start, CHUNK.min(points.nrows() - start));
        let products = linalg::product(references, chunk.transpose());
        let of_row = |place: usize| {
            let row = start + place;
            let mut nearest = [(f64::INFINITY, 0); NEIGHBOURS];
            for (other, (product, square)) in products.col_as_slice(place).iter().zip(&squares).enumerate() {
                let distance = squares[row] + square - 2.0 * product;
                if distance < nearest[NEIGHBOURS - 1].0 && other != row {
                    nearest[NEIGHBOURS - 1] = (distance, other);
                    nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
                }
            }
            nearest
        };
        (0..chunk.nrows()).map(of_row).collect::<Vec<_>>()
    };
    (0..points.nrows()).into_par_iter().step_by(CHUNK).flat_map_iter(of_chunk).collect()
}
