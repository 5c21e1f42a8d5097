//! The penalty on large weights.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;

use crate::tuned;

/// ‖W‖² of Eq 30: the sum of the squares of a module's weights. Biases, having one axis, are free.
pub fn l2_penalty(module: &impl Module, device: &Device) -> Tensor<1> {
    struct Squares(Option<Tensor<1>>);
    impl ModuleVisitor for Squares {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            if D > 1 {
                let weights = param.val();
                let sum = if tuned::serves(&weights) {
                    tuned::sum_of_squares(weights)
                } else if causalrep_gpu::serves(&weights) {
                    causalrep_gpu::sum_of_squares(&weights)
                } else {
                    weights.square().sum()
                };
                self.0 = Some(self.0.take().into_iter().fold(sum, |sum, earlier| earlier + sum));
            }
        }
    }
    let mut squares = Squares(None);
    module.visit(&mut squares);
    squares.0.unwrap_or_else(|| Tensor::zeros([1], device))
}
