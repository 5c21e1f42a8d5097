//! A dense layer's two passes: three matrix products, each shared out by cutting its result.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::kernels::{
    MAX_PARTS, MIN_SHARED_VALUES, Saved, Slopes, activate, add_positions, deactivate, view, view_mut, zeros,
};
use crate::layer::Geometry;

/// Fewer multiplications are done before another thread has woken.
const MIN_PART_PRODUCTS: usize = 1 << 21;
/// Each part reads one factor whole, which a narrower part would spend its time on.
const MIN_PART_SIDE: usize = 128;
/// A multiple of every width of vector.
const ALIGNMENT: usize = 16;

pub(super) fn forward(layer: &Geometry, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let mut output = product(view(input, layer.channels), view(weight, layer.outputs));
    output
        .par_chunks_mut(MIN_SHARED_VALUES.next_multiple_of(layer.outputs))
        .for_each(|part| activate(layer, part, bias));
    output
}

pub(super) fn backward(layer: &Geometry, saved: &Saved, output_slopes: &[f32], wants_input: bool) -> Slopes {
    let pairs = output_slopes.par_iter().zip(saved.output).with_min_len(MIN_SHARED_VALUES);
    let (slopes, mut bias): (Vec<f32>, _) =
        (pairs.map(deactivate(layer)).collect(), vec![0.0; layer.outputs]);
    add_positions(&mut bias, &slopes);
    let slopes = view(&slopes, layer.outputs);
    let weight = product(view(saved.input, layer.channels).transpose(), slopes);
    let input = wants_input.then(|| product(slopes, view(saved.weight, layer.outputs).transpose()));
    Slopes { input: input.unwrap_or_default(), weight, bias }
}

/// Row by row.
fn product(left: MatRef<f32>, right: MatRef<f32>) -> Vec<f32> {
    let mut values = zeros(left.nrows() * right.ncols());
    fill(view_mut(&mut values, right.ncols()), left, right, MAX_PARTS);
    values
}

fn fill(into: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>, parts: usize) {
    let (rows, columns) = into.shape();
    let half = (rows.max(columns) / 2).next_multiple_of(ALIGNMENT);
    if parts == 1 || half < MIN_PART_SIDE || rows * columns * left.ncols() < 2 * MIN_PART_PRODUCTS {
        return matmul(into, Accum::Replace, left, right, 1.0, Par::Seq);
    }
    let ((first, second), lefts, rights) = if rows >= columns {
        (into.split_at_row_mut(half), left.split_at_row(half), (right, right))
    } else {
        (into.split_at_col_mut(half), (left, left), right.split_at_col(half))
    };
    rayon::join(|| fill(first, lefts.0, rights.0, parts / 2), || fill(second, lefts.1, rights.1, parts / 2));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_cut_both_ways_equals_the_sum_of_products() {
        let [rows, inner, columns] = [300, 150, 530];
        // Small whole numbers, so that every sum is exact.
        let values = |count: usize| Vec::from_iter((0..count).map(|place| (place * place % 13) as f32 - 6.0));
        let (left, right) = (values(rows * inner), values(inner * columns));
        for (place, found) in product(view(&left, inner), view(&right, columns)).into_iter().enumerate() {
            let term = |k: usize| left[place / columns * inner + k] * right[k * columns + place % columns];
            assert_eq!(found, (0..inner).map(term).sum::<f32>());
        }
    }
}
