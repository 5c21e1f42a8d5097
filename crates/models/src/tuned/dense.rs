//! A dense layer's two passes: three matrix products, each shared out by cutting its result.

use faer::{Accum, MatMut, MatRef};

use super::kernels::{
    LayerGradients, MAX_PARTS, MIN_SHARED_VALUES, Saved, activate, add_positions, deactivate_into, multiply,
    view, view_mut, written,
};
use super::skipping;
use crate::layer::Geometry;

/// Fewer multiplications are done before another thread has woken.
const MIN_PART_PRODUCTS: usize = 1 << 21;
/// Each part reads one factor whole, which a narrower part would spend its time on.
const MIN_PART_SIDE: usize = 128;
/// A multiple of every width of vector.
const ALIGNMENT: usize = 16;

pub(super) fn forward(
    layer: &Geometry,
    input: &[f32],
    weight: &[f32],
    bias: &[f32],
    skips: bool,
) -> Vec<f32> {
    let (input, weight, columns) = (view(input, layer.channels), view(weight, layer.outputs), layer.outputs);
    if input.nrows() < columns {
        let mut output = product(input, weight, skips);
        activate(layer, &mut output, bias);
        return output;
    }
    by_rows(input.nrows(), weight.shape(), |first, output| {
        let input = input.subrows(first, output.len() / columns);
        multiply(view_mut(output, columns), Accum::Replace, input, weight, skips);
        activate(layer, output, bias);
    })
}

/// The rows of a product with a right factor of this shape. `write` is given some, and the number of the first.
fn by_rows(
    rows: usize,
    (inner, columns): (usize, usize),
    write: impl Fn(usize, &mut [f32]) + Sync,
) -> Vec<f32> {
    let least = MIN_PART_PRODUCTS.div_ceil(inner * columns).max(MIN_PART_SIDE);
    let part = rows.div_ceil((rows / least).clamp(1, MAX_PARTS)).max(1);
    written(rows * columns, part * columns, |index, values| write(index * part, values))
}

pub(super) fn backward(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let gradient = deactivated(layer, saved.output, output_gradient);
    let of_weight = || {
        let skips = skipping::pays(saved.input, layer.outputs);
        product(view(saved.input, layer.channels).transpose(), view(&gradient, layer.outputs), skips)
    };
    let (weight, rest) = rayon::join(of_weight, || all_but_weight(layer, saved, &gradient, wants_input));
    LayerGradients { weight, ..rest }
}

/// As [`backward`], but for `weight` it gives the gradient before any ReLU: the right factor of that gradient.
pub(super) fn backward_factored(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let gradient = deactivated(layer, saved.output, output_gradient);
    let rest = all_but_weight(layer, saved, &gradient, wants_input);
    LayerGradients { weight: gradient, ..rest }
}

fn all_but_weight(layer: &Geometry, saved: &Saved, gradient: &[f32], wants_input: bool) -> LayerGradients {
    let (weights, mut bias) = (view(saved.weight, layer.outputs), vec![0.0; layer.outputs]);
    add_positions(&mut bias, gradient);
    let skips = skipping::pays(gradient, layer.channels);
    let input = wants_input.then(|| product(view(gradient, layer.outputs), weights.transpose(), skips));
    LayerGradients { input: input.unwrap_or_default(), weight: Vec::new(), bias }
}

fn deactivated(layer: &Geometry, output: &[f32], gradient: &[f32]) -> Vec<f32> {
    written(gradient.len(), MIN_SHARED_VALUES, |part, into| {
        deactivate_into(
            layer,
            &gradient[part * MIN_SHARED_VALUES..],
            &output[part * MIN_SHARED_VALUES..],
            into,
        );
    })
}

/// Row by row. With `skips`, the zeros of `left` cost nothing.
fn product(left: MatRef<f32>, right: MatRef<f32>, skips: bool) -> Vec<f32> {
    let (rows, columns) = (left.nrows(), right.ncols());
    if rows >= columns {
        return by_rows(rows, right.shape(), |first, values| {
            let left = left.subrows(first, values.len() / columns);
            multiply(view_mut(values, columns), Accum::Replace, left, right, skips);
        });
    }
    let mut values = vec![0.0; rows * columns];
    fill(view_mut(&mut values, columns), left, right, MAX_PARTS, skips);
    values
}

fn fill(into: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>, parts: usize, skips: bool) {
    let (rows, columns) = into.shape();
    let half = match skips {
        true if columns > rows => (columns / 2).next_multiple_of(skipping::panel_width()),
        _ => (rows.max(columns) / 2).next_multiple_of(ALIGNMENT),
    };
    if parts == 1 || half < MIN_PART_SIDE || rows * columns * left.ncols() < 2 * MIN_PART_PRODUCTS {
        return multiply(into, Accum::Replace, left, right, skips);
    }
    let ((first, second), lefts, rights) = if rows >= columns {
        (into.split_at_row_mut(half), left.split_at_row(half), (right, right))
    } else {
        (into.split_at_col_mut(half), (left, left), right.split_at_col(half))
    };
    rayon::join(
        || fill(first, lefts.0, rights.0, parts / 2, skips),
        || fill(second, lefts.1, rights.1, parts / 2, skips),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_cut_both_ways_equals_the_sum_of_products() {
        let [rows, inner, columns] = [300, 150, 530];
        // Small whole numbers, so that every sum is exact; many are zeros.
        let values =
            |count: usize| Vec::from_iter((0..count).map(|place| (place * place % 13 % 4) as f32 - 1.0));
        let (left, right) = (values(rows * inner), values(inner * columns));
        let lefts = [view(&left, inner), view(&left, rows).transpose()];
        let rights = [view(&right, columns), view(&right, inner).transpose()];
        for case in 0..8 {
            let (left, right) = (lefts[case % 2], rights[case / 2 % 2]);
            for (place, found) in product(left, right, case < 4).into_iter().enumerate() {
                let term = |k: usize| left[(place / columns, k)] * right[(k, place % columns)];
                assert_eq!(found, (0..inner).map(term).sum::<f32>());
            }
        }
    }
}
