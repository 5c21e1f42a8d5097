//! The runtime of a build without wgpu. It serves no tensor, so no kernel is ever launched.

use burn::prelude::*;

use crate::Adapter;

/// Never.
pub fn serves<const D: usize>(_: &Tensor<D>) -> bool {
    false
}

/// No device is a GPU.
pub fn largest_buffer(_: &Device) -> Option<usize> {
    None
}

/// There are none.
pub fn adapters() -> Vec<Adapter> {
    Vec::new()
}

/// Fails.
pub fn open(_: &[Adapter], _: usize) -> Result<Device, String> {
    Err("this build has no GPU support".into())
}

#[derive(Clone)]
pub(crate) enum Buffer {}

impl Buffer {
    pub fn of<const D: usize>(_: &Tensor<D>) -> Option<Self> {
        None
    }

    pub fn of_whole_numbers(_: Vec<i32>, _: &Device) -> Option<Self> {
        None
    }
}

pub(crate) fn unshared(tensor: Tensor<1>) -> Tensor<1> {
    tensor
}

pub(crate) fn launch(_: String, _: [usize; 2], _: usize, _: Vec<Buffer>) {}

pub(crate) struct Input;

impl<const D: usize> From<&Tensor<D>> for Input {
    fn from(_: &Tensor<D>) -> Self {
        Self
    }
}

pub(crate) fn recorded<const N: usize, const D: usize>(
    _: [Input; N],
    output: Tensor<D>,
    _: impl Fn(Tensor<1>, [bool; N]) -> [Option<Tensor<1>>; N],
) -> Tensor<D> {
    output
}
