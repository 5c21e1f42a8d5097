//! Penalties on dependent support. Each finds its gaps without gradients, and differentiates only those.

use burn::prelude::*;
use causalrep_gpu as gpu;
use causalrep_metrics::NumericError;

use crate::solve::read;
use crate::{ObjectiveError, gaps};

/// Keeps a collapsed latent from dividing by zero, and a closed gap from an infinite derivative.
const EPSILON: f64 = 1e-12;

/// The paper's penalty (Eq 44, as its code has it), for the `[n, d]` posterior means.
///
/// The latents are scaled to the batch's range. `probes` holds rows of d uniform draws, which are
/// placed in the box that leaves out the `trim` share of each latent at either end. The penalty is the
/// distance to the nearest row that a `trim` share of the probes exceed. Outliers lower it.
pub fn ioss_penalty(means: Tensor<2>, probes: &[f32], trim: f64) -> Result<Tensor<1>, ObjectiveError> {
    let [rows, width] = means.dims();
    NumericError::check_at_least("rows of a code", 1, rows)?;
    NumericError::check_at_least("latents of a code", 1, width)?;
    NumericError::check_at_least("values of probes", width, probes.len())?;
    let (count, trim) = (probes.len() / width, trim.clamp(0.0, 0.49));
    let (edge, skipped) =
        (((trim * rows as f64).ceil() as usize).min((rows - 1) / 2), (trim * count as f64) as usize);
    let (picked, draws) = if gpu::serves(&means) && gpu::can_search(rows * width, count) {
        let (picks, draws) = gpu::emptiest_probe(&means, &probes[..count * width], edge, skipped);
        (means.gather(0, picks).flatten(0, 1), draws)
    } else {
        emptiest_probe(means, &probes[..count * width], edge, skipped)?
    };
    let [least, most, low, high, nearest] = parts(picked);
    let gap = (low.clone() + (high - low) * draws - nearest) / (most - least + EPSILON);
    Ok((gap.square().sum() + EPSILON).sqrt())
}

/// On the host: the values of `means` that the penalty is made of, and the draws of its probe.
fn emptiest_probe(
    means: Tensor<2>,
    probes: &[f32],
    edge: usize,
    skipped: usize,
) -> Result<(Tensor<1>, Tensor<1>), ObjectiveError> {
    let ([rows, width], mut columns) = (means.dims(), columns(&means, 1)?);
    let mut picks = vec![0; 5 * width];
    let mut placed = probes.to_vec();
    for (j, column) in columns.iter_mut().enumerate() {
        let order = gaps::order(column);
        let marks = [0, rows - 1, edge, rows - 1 - edge].map(|place| order[place]);
        (0..4).for_each(|mark| picks[mark * width + j] = marks[mark] * width + j);
        let range = column[marks[1]] - column[marks[0]] + EPSILON as f32;
        column.iter_mut().for_each(|value| *value /= range);
        let (low, high) = (column[marks[2]], column[marks[3]]);
        placed[j..].iter_mut().step_by(width).for_each(|draw| *draw = low + *draw * (high - low));
    }
    let columns: Vec<&[f32]> = columns.iter().map(Vec::as_slice).collect();
    let (probe, nearest) = gaps::ranked_probe(&columns, &placed, skipped);
    (0..width).for_each(|j| picks[4 * width + j] = nearest * width + j);

    let draws = TensorData::new(probes[probe * width..][..width].to_vec(), [width]);
    let draws = Tensor::<1>::from_data(draws, (&means.device(), means.dtype()));
    Ok((entries(means, &picks), draws))
}

/// HFS (Roth et al. 2023): over all pairs of the `[n, d]` latents, the sum of the Hausdorff distances
/// between the pair's rows and the product of its two columns. Shrinking the code lowers it.
pub fn hausdorff_penalty(means: Tensor<2>) -> Result<Tensor<1>, ObjectiveError> {
    let width = means.dims()[1];
    let columns = columns(&means, 2)?;
    let orders: Vec<Vec<usize>> = columns.iter().map(|column| gaps::order(column)).collect();
    // For each pair: the gap's two values, then those of its nearest row.
    let mut picks = [const { Vec::new() }; 4];
    for [i, j] in (0..width).flat_map(|j| (0..j).map(move |i| [i, j])) {
        let [a, b, nearest] = gaps::emptiest_pair([&columns[i], &columns[j]], [&orders[i], &orders[j]]);
        for (picks, (row, column)) in picks.iter_mut().zip([(a, i), (b, j), (nearest, i), (nearest, j)]) {
            picks.push(row * width + column);
        }
    }
    let [x, y, nearest_x, nearest_y] = parts(entries(means, &picks.concat()));
    Ok(((x - nearest_x).square() + (y - nearest_y).square() + EPSILON).sqrt().sum())
}

/// The columns of `means` on the host, of which there must be `least`.
fn columns(means: &Tensor<2>, least: usize) -> Result<Vec<Vec<f32>>, ObjectiveError> {
    let [rows, width] = means.dims();
    NumericError::check_at_least("rows of a code", 1, rows)?;
    NumericError::check_at_least("latents of a code", least, width)?;
    let values = read(means)?;
    Ok((0..width).map(|j| values[j..].iter().step_by(width).map(|&value| value as f32).collect()).collect())
}

fn indices(places: &[usize], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(
        TensorData::new(places.iter().map(|&place| place as i32).collect(), [places.len()]),
        device,
    )
}

/// The values at `places`, counted row by row.
fn entries(values: Tensor<2>, places: &[usize]) -> Tensor<1> {
    let places = indices(places, &values.device());
    values.flatten::<1>(0, 1).select(0, places)
}

fn parts<const N: usize>(values: Tensor<1>) -> [Tensor<1>; N] {
    let size = values.dims()[0] / N;
    std::array::from_fn(|part| values.clone().narrow(0, part * size, size))
}
