//! The frozen layers on the `cpu` backend. Each runs on the calling thread, since an encoder gives every thread
//! a batch of its own.
//!
//! [`Packed`] holds a matrix in the order that the `product` reads it, and [`Rows`] says where its left factor
//! lies. Every sum is taken in one fixed order, so a row's result does not depend on the rows beside it.

mod attention;
mod images;
mod narrow;
mod narrow_attention;
mod pointwise;
mod product;
mod rough;
mod square;
mod tiles;
mod winograd;

use burn::prelude::*;

pub(super) use attention::{attend, biases_of};
pub(super) use images::{largest, padded};
pub(super) use narrow::{Kernel, Narrow, round_inputs, round_weights};
pub(super) use narrow_attention::attend_narrowly;
pub(super) use pointwise::normalise;
pub(super) use product::{Packed, Rows, affine};
pub(super) use winograd::Winograd;

/// The values of a tensor of `f32`, the only type here.
pub(super) fn floats(data: &TensorData) -> &[f32] {
    data.as_slice().unwrap_or_default()
}

/// Has `kernel` read `input` and fill an output of this `shape`, which starts as `start` or as zeros.
pub(super) fn map<const D: usize>(
    input: Tensor<D>,
    start: Option<Tensor<D>>,
    shape: [usize; D],
    kernel: impl FnOnce(&[f32], &mut [f32]),
) -> Tensor<D> {
    let device = input.device();
    let zeros = || TensorData::new(vec![0.0_f32; shape.iter().product()], shape);
    let mut output = start.map_or_else(zeros, Tensor::into_data);
    kernel(floats(&input.into_data()), output.as_mut_slice().unwrap_or_default());
    Tensor::from_data(output, &device)
}
