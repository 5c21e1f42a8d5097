//! Landmark Isomap (de Silva and Tenenbaum 2003): coordinates that keep the distances along the data.
//!
//! From random weights, a VAE folds or curls its code, and never undoes that. These coordinates start it out flat.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use causalrep_data::{Inputs, Stream};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::seq::IndexedRandom;

use super::neighbours::Neighbours;
use super::objective::Guide;
use crate::error::Error;

const MOST_ROWS: usize = 6000;
const LANDMARKS: usize = 128;
/// A false coordinate costs little, as the KL term can still close its latent. So the bar is set under the noise.
const NOISE_SHARE: f64 = 0.6;

/// At most `most` coordinates, for a sample of `rows`. `None` if too few of those differ.
pub(super) fn guide(
    inputs: &Inputs,
    rows: &[usize],
    most: usize,
    random: &mut Stream,
) -> Result<Option<Guide>, Error> {
    // Each start leaves out other rows, so that their agreement is not owed to one graph.
    let rows: Vec<usize> = rows.sample(random, (rows.len() * 3 / 4).min(MOST_ROWS)).copied().collect();
    let Some(neighbours) = Neighbours::among(inputs, &rows, random)? else { return Ok(None) };
    let edges = neighbours.edges();
    let count = edges.len().min(LANDMARKS);
    let paths: Vec<Vec<f64>> = (0..count).map(|landmark| shortest_paths(&edges, landmark)).collect();
    // Parts that no path joins are as far apart as any.
    let longest = paths.iter().flatten().copied().filter(|length| length.is_finite()).fold(0.0, f64::max);
    let squares =
        Matrix::from_fn(edges.len(), count, |row, landmark| paths[landmark][row].min(longest).powi(2));

    let ones = vec![1.0; count];
    let half_centred = linalg::centred(&squares.subrows(0, count).to_owned(), &ones);
    let (variances, axes) =
        linalg::eigen(&(linalg::centred(&half_centred.transpose().to_owned(), &ones) * -0.5))?;
    // Straight distances would give no negative eigenvalue, so the lowest shows how large the false ones are.
    let noise = (-variances[count - 1]).max(variances[0] * 1e-6) * NOISE_SHARE;
    let kept = variances.iter().take(most).take_while(|&&variance| variance > noise).count();
    Ok((kept > 0).then(|| Guide::new(neighbours.distinct, &squares.times(&axes.subcols(0, kept).to_owned()))))
}

/// Dijkstra's, from the place `first`.
fn shortest_paths(edges: &[Vec<(usize, f64)>], first: usize) -> Vec<f64> {
    let mut lengths = vec![f64::INFINITY; edges.len()];
    // Floats that are not negative are in the order of their bits.
    let mut queue = BinaryHeap::from([Reverse((0_u64, first))]);
    lengths[first] = 0.0;
    while let Some(Reverse((bits, place))) = queue.pop() {
        if bits > lengths[place].to_bits() {
            continue;
        }
        for &(next, step) in &edges[place] {
            if lengths[place] + step < lengths[next] {
                lengths[next] = lengths[place] + step;
                queue.push(Reverse((lengths[next].to_bits(), next)));
            }
        }
    }
    lengths
}

#[cfg(test)]
mod tests {
    use causalrep_data::{Dense, stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_rolled_sheet_is_laid_flat() {
        let mut random = stream(0, "sheet");
        let sheet: Vec<[f32; 2]> = (0..4000).map(|_| random.random()).collect();
        let values =
            sheet.iter().flat_map(|[along, across]| [(5.5 * along).sin(), (5.5 * along).cos(), 2.0 * across]);
        let inputs = Inputs::Dense(Dense::new(3, values.collect()).unwrap());
        let guide = guide(&inputs, &Vec::from_iter(0..4000), 10, &mut random).unwrap().unwrap();
        for j in [0, 1] {
            let products =
                guide.rows.iter().zip(guide.code.col(j).iter()).map(|(&row, z)| f64::from(sheet[row][j]) * z);
            let correlation = products.sum::<f64>() / guide.rows.len() as f64 * 12.0_f64.sqrt();
            assert!(correlation.abs() > 0.97, "{j}: {correlation}");
        }
    }
}
