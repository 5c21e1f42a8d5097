//! Row weights under which the training rows cover their support evenly.
//!
//! Factors with independent support are independent under that distribution, however they go together
//! in the data. So a VAE's factorised prior, which would entangle them, is then right.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Principal;
use rand::Rng;
use rayon::prelude::*;

use crate::Error;
use crate::block::Block;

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

/// A weight for each of `rows`, which are in random order: its density to the power of −`strength`.
///
/// The density is that of a k-nearest-neighbour estimate, in the data's own number of dimensions.
/// Copies of a row share one weight.
pub(super) fn of(
    inputs: &Inputs,
    rows: &[usize],
    strength: f64,
    random: &mut impl Rng,
) -> Result<Vec<f64>, Error> {
    let (mut places, mut distinct, mut copies) = (HashMap::new(), Vec::new(), Vec::new());
    let mut place_of = |&row: &usize| {
        let mut hasher = DefaultHasher::new();
        inputs.batch(&[row]).iter().map(|value| value.to_bits()).collect::<Vec<_>>().hash(&mut hasher);
        let place = *places.entry(hasher.finish()).or_insert_with(|| {
            distinct.push(row);
            copies.push(0.0);
            distinct.len() - 1
        });
        copies[place] += 1.0;
        place
    };
    let owners: Vec<usize> = rows.iter().map(&mut place_of).collect();
    let volumes = if distinct.len() > 2 * NEIGHBOURS {
        let sample = Block::new(inputs, &distinct[..distinct.len().min(PRINCIPAL_ROWS)]);
        volumes(
            &Block::new(inputs, &distinct).times(&Principal::fit(&sample, DIRECTIONS, random)?.directions),
        )
    } else {
        vec![1.0; distinct.len()]
    };
    Ok(owners.into_iter().map(|place| (volumes[place] / copies[place]).powf(strength)).collect())
}

/// The volume of the ball that holds each row's neighbours, as a multiple of the median.
fn volumes(points: &Matrix) -> Vec<f64> {
    let points = linalg::centred(points, &vec![1.0; points.nrows()]);
    let references = points.subrows(0, points.nrows().min(REFERENCE_ROWS));
    let squares: Vec<f64> = points.row_iter().map(|row| row.squared_norm_l2()).collect();
    // For each row: the log of its last neighbour's distance, and the mean by which the others' fall short.
    let of_chunk = |start: usize| {
        let chunk = points.subrows(start, CHUNK.min(points.nrows() - start));
        let products = linalg::product(references, chunk.transpose());
        let of_row = |place: usize| {
            let (row, mut nearest) = (start + place, [f64::INFINITY; NEIGHBOURS]);
            for (other, (product, square)) in products.col_as_slice(place).iter().zip(&squares).enumerate() {
                let distance = squares[row] + square - 2.0 * product;
                if distance < nearest[NEIGHBOURS - 1] && other != row {
                    nearest[NEIGHBOURS - 1] = distance;
                    nearest.sort_by(f64::total_cmp);
                }
            }
            let logs = nearest.map(|distance| 0.5 * distance.max(1e-12).ln());
            let radius = logs[NEIGHBOURS - 1];
            (radius, radius - logs[..NEIGHBOURS - 1].iter().sum::<f64>() / (NEIGHBOURS - 1) as f64)
        };
        (0..chunk.nrows()).map(of_row).collect::<Vec<_>>()
    };
    let (radii, shortfalls): (Vec<f64>, Vec<f64>) =
        (0..points.nrows()).into_par_iter().step_by(CHUNK).flat_map_iter(of_chunk).unzip();
    // Levina and Bickel's estimate.
    let dimensions = (shortfalls.len() as f64 / shortfalls.iter().sum::<f64>()).min(points.ncols() as f64);
    let median = *radii.clone().select_nth_unstable_by(radii.len() / 2, f64::total_cmp).1;
    radii.iter().map(|radius| (dimensions * (radius - median)).exp().clamp(1e-6, MOST_WEIGHT)).collect()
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
            let ([a, b], side): ([f32; 2], bool) = (random.random(), random.random());
            match row % 6 {
                0 | 1 => [1.0, 1.0],
                2 => [a, b],
                _ => [a, b].map(|value| (value + f32::from(side)) / 2.0),
            }
        };
        let values: Vec<f32> = (0..6000).flat_map(draw).collect();
        let (factors, rows) = (linalg::from_rows(&values, 2), (0..6000).collect::<Vec<_>>());
        let inputs = Inputs::Dense(Dense::new(2, values).unwrap());
        let correlation = |strength| {
            let weights = of(&inputs, &rows, strength, &mut stream(0, "directions")).unwrap();
            let centred = linalg::centred(&factors, &weights);
            let moments = linalg::cross_moment(&centred, &centred, &weights);
            moments[(0, 1)] / (moments[(0, 0)] * moments[(1, 1)]).sqrt()
        };
        assert!(correlation(0.0) > 0.7 && correlation(1.0).abs() < 0.1, "{}", correlation(1.0));
    }
}
