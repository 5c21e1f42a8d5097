//! The paper's estimator: uniform probes of the unit cube.

use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::scaled::Scaled;
use super::tree::Tree;
use crate::{Matrix, NumericError};

/// The probes drawn and measured together.
const BATCH: usize = 256;

/// The paper's estimates of IOSS. They compare only between codes with equal numbers of rows, columns and probes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Probed {
    /// The largest distance from a probe of the whole cube to its nearest row.
    pub largest: f64,
    /// The quantile form, which outliers sway less.
    pub trimmed: f64,
}

/// Draws `probes` uniform points, a row at a time, for each of the two estimates.
///
/// For the quantile form, the probes' box leaves out the share `trim` of each column's values at either end, and
/// the same share of the distances is left out at the top, each rounded down. `trim` is from 0 to under a half.
pub fn probed(
    codes: &Matrix,
    probes: usize,
    trim: f64,
    random: &mut impl Rng,
) -> Result<Probed, NumericError> {
    NumericError::check_at_least("probes", 1, probes)?;
    NumericError::check_size("trims outside [0, 0.5)", 0, usize::from(!(0.0..0.5).contains(&trim)))?;
    let codes = Scaled::new(codes)?;
    let tree = Tree::new(&codes, codes.distinct_rows(), &|| false);
    let left_out = |count: usize| (count as f64 * trim) as usize;
    let sides = (0..codes.width()).into_par_iter().map(|column| {
        let (sorted, last) = (codes.sorted(column), codes.rows - 1);
        [0, left_out(codes.rows)].map(|skipped| [sorted[skipped], sorted[last - skipped]]).into()
    });
    let (whole, inner): (Vec<_>, Vec<_>) = sides.unzip();
    Ok(Probed {
        largest: ranked_distance(&tree, &whole, probes, 0, random),
        trimmed: ranked_distance(&tree, &inner, probes, left_out(probes), random),
    })
}

/// The largest distance from a probe of a box to its nearest row, once the `skipped` largest are left out.
fn ranked_distance(
    tree: &Tree,
    sides: &[[f64; 2]],
    probes: usize,
    skipped: usize,
    random: &mut impl Rng,
) -> f64 {
    let (mut largest, mut floor) = (Vec::new(), 0.0);
    for start in (0..probes).step_by(BATCH) {
        let values = sides.iter().cycle().take(BATCH.min(probes - start) * sides.len());
        let points: Vec<f64> =
            values.map(|[low, high]| low + (high - low) * random.random::<f64>()).collect();
        // A probe with any row within the floor cannot change the answer, so its search ends there.
        let distances = points.par_chunks(sides.len()).map(|point| tree.nearest(point, floor).distance);
        largest.par_extend(distances.filter(|&distance| distance > floor));
        if largest.len() > skipped {
            floor = *largest.select_nth_unstable_by(skipped, |a, b| b.total_cmp(a)).1;
            largest.truncate(skipped + 1);
        }
    }
    floor.sqrt()
}
