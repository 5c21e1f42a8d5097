//! Each training row's nearest rows, which outline the support of the data.

use std::collections::HashMap;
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
/// Times the median's. A corrupt row is far from everything, and must not take over.
const MOST_WEIGHT: f64 = 30.0;
const CHUNK: usize = 128;

/// The squared distances and places of a row's neighbours, nearest first.
type Nearest = [(f64, usize); NEIGHBOURS];

pub(super) struct Neighbours {
    /// One of each set of equal rows. A place is an index into this.
    pub distinct: Vec<usize>,
    /// The place of each row that was given.
    places: Vec<usize>,
    /// For each place.
    nearest: Vec<Nearest>,
}

impl Neighbours {
    /// Among `rows`, which are in random order. `None` if too few of them differ.
    pub fn among(inputs: &Inputs, rows: &[usize], random: &mut impl Rng) -> Result<Option<Self>, Error> {
        let mut seen = HashMap::new();
        let mut distinct = Vec::new();
        let place_of = |&row: &usize| {
            let mut hasher = DefaultHasher::new();
            inputs.batch(&[row]).iter().map(|value| value.to_bits()).collect::<Vec<_>>().hash(&mut hasher);
            *seen.entry(hasher.finish()).or_insert_with(|| {
                distinct.push(row);
                distinct.len() - 1
            })
        };
        let places = rows.iter().map(place_of).collect();
        if distinct.len() <= 2 * NEIGHBOURS {
            return Ok(None);
        }
        let sample = Block::new(inputs, &distinct[..distinct.len().min(PRINCIPAL_ROWS)]);
        let directions = Principal::fit(&sample, DIRECTIONS, random)?.directions;
        let nearest = search(&Block::new(inputs, &distinct).times(&directions));
        Ok(Some(Self { distinct, places, nearest }))
    }

    /// For each distinct row, the place of the one nearest to it.
    pub fn partners(&self) -> Vec<usize> {
        self.nearest.iter().map(|nearest| nearest[0].1).collect()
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

    /// A weight for each row that was given: its density to the power of −`strength`.
    ///
    /// At 1 the rows cover their support evenly. Factors with independent support are then independent,
    /// however they go together in the data, so a factorised prior no longer entangles them.
    pub fn even_weights(&self, strength: f64) -> Vec<f64> {
        let volumes = self.volumes();
        let mut copies = vec![0.0; self.distinct.len()];
        self.places.iter().for_each(|&place| copies[place] += 1.0);
        self.places.iter().map(|&place| (volumes[place] / copies[place]).powf(strength)).collect()
    }

    /// The volume of the ball that holds each row's neighbours, as a multiple of the median.
    fn volumes(&self) -> Vec<f64> {
        let of_row = |nearest: &Nearest| {
            let [inner @ .., radius] = nearest.map(|(square, _)| 0.5 * square.max(1e-12).ln());
            (radius, radius - inner.iter().sum::<f64>() / inner.len() as f64)
        };
        let (radii, shortfalls): (Vec<f64>, Vec<f64>) = self.nearest.iter().map(of_row).unzip();
        // Levina and Bickel's estimate of the data's own number of dimensions.
        let dimensions = (radii.len() as f64 / shortfalls.iter().sum::<f64>()).min(DIRECTIONS as f64);
        let median = *radii.clone().select_nth_unstable_by(radii.len() / 2, f64::total_cmp).1;
        radii.iter().map(|radius| (dimensions * (radius - median)).exp().clamp(1e-6, MOST_WEIGHT)).collect()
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

#[cfg(test)]
mod tests {
    use causalrep_data::{Dense, stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn correlated_factors_that_fill_a_square_become_uncorrelated() {
        // Half of the rows crowd two opposite quarters, and a third of all are one repeated corner.
        let mut random = stream(0, "square");
        let draw = |row: usize| {
            let [a, b]: [f32; 2] = random.random();
            let side: bool = random.random();
            match row % 6 {
                0 | 1 => [1.0, 1.0],
                2 => [a, b],
                _ => [a, b].map(|value| (value + f32::from(side)) / 2.0),
            }
        };
        let values: Vec<f32> = (0..6000).flat_map(draw).collect();
        let factors = linalg::from_rows(&values, 2);
        let rows = (0..6000).collect::<Vec<_>>();
        let inputs = Inputs::Dense(Dense::new(2, values).unwrap());
        let neighbours = Neighbours::among(&inputs, &rows, &mut stream(0, "directions")).unwrap().unwrap();
        let correlation = |strength| {
            let weights = neighbours.even_weights(strength);
            let centred = linalg::centred(&factors, &weights);
            let moments = linalg::cross_moment(&centred, &centred, &weights);
            moments[(0, 1)] / (moments[(0, 0)] * moments[(1, 1)]).sqrt()
        };
        assert!(correlation(0.0) > 0.7 && correlation(1.0).abs() < 0.1, "{}", correlation(1.0));
    }
}
