//! Gradients for Adam. That of a large dense weight stays as its two small factors, and is multiplied out a
//! band at a time as Adam comes to it, so it never has to go to memory and back.

use std::cell::RefCell;
use std::ops::Range;

use burn::backend::autodiff::NodeId;
use burn::backend::{Autodiff, Flex};
use burn::prelude::*;
use faer::Accum;

use super::kernels::{multiply, view, view_mut};
use super::operation::Values;
use super::skipping;
use crate::layer::Geometry;

/// A smaller gradient stays in cache anyway.
const LEAST_WEIGHTS: usize = 1 << 18;
/// The rows of a band: each band reads the whole gradient, which fewer would spend their time on.
const BAND: usize = 64;

thread_local! {
    /// The weights' factors, while [`Gradients::of`] runs. Burn goes backwards on the calling thread.
    static HELD: RefCell<Option<Vec<(NodeId, Factors)>>> = const { RefCell::new(None) };
}

/// Whether the gradient of this layer's weight, on so many `rows`, should be given to [`hold`].
pub(super) fn wants_factors(layer: &Geometry, rows: usize) -> bool {
    let (weights, factors) = (layer.channels * layer.outputs, rows * (layer.channels + layer.outputs));
    layer.is_dense() && weights >= LEAST_WEIGHTS.max(2 * factors) && HELD.with_borrow(Option::is_some)
}

/// Keeps `inputsᵀ · gradient` as part of the gradient of `weight`, which must be a parameter itself.
pub(super) fn hold(weight: NodeId, layer: Geometry, inputs: Values, gradient: Vec<f32>) {
    let skips = skipping::pays(inputs.slice(), layer.outputs);
    HELD.with_borrow_mut(|held| {
        held.get_or_insert_default().push((weight, Factors { layer, inputs, gradient, skips }))
    });
}

/// The gradients of a loss.
pub struct Gradients {
    whole: burn::tensor::Gradients,
    factored: Vec<(NodeId, Factors)>,
}

impl Gradients {
    /// Runs the backward pass of `loss`.
    pub fn of(loss: &Tensor<1>) -> Self {
        let outer = HELD.replace(Some(Vec::new()));
        let whole = loss.backward();
        Self { whole, factored: HELD.replace(outer).unwrap_or_default() }
    }

    /// Takes out the gradient of `parameter`, if the loss depends on it.
    pub fn take<const D: usize>(&mut self, parameter: &Tensor<D>) -> Option<Gradient> {
        let whole = parameter.grad_remove(&mut self.whole).map(|whole| whole.reshape([-1]));
        let id = parameter.clone().try_into_primitive::<Autodiff<Flex>>().ok().map(|tensor| tensor.id());
        let own = self.factored.extract_if(.., |(weight, _)| Some(*weight) == id);
        let products = Products(own.map(|(_, factors)| factors).collect());
        (whole.is_some() || !products.0.is_empty()).then_some(Gradient { whole, products })
    }
}

/// The gradient of one parameter: the sum of these parts.
pub struct Gradient {
    /// Flat.
    pub(super) whole: Option<Tensor<1>>,
    pub(super) products: Products,
}

struct Factors {
    layer: Geometry,
    inputs: Values,
    gradient: Vec<f32>,
    skips: bool,
}

/// One for each time that a layer was used.
#[derive(Default)]
pub(super) struct Products(Vec<Factors>);

impl Products {
    /// The number of values in a band, unless there are no products.
    pub fn band(&self) -> Option<usize> {
        self.0.first().map(|factors| BAND * factors.layer.outputs)
    }

    /// Writes the values `span` of the sum, which are whole rows, to `into`.
    pub fn write(&self, span: Range<usize>, into: &mut [f32]) {
        for (place, Factors { layer, inputs, gradient, skips }) in self.0.iter().enumerate() {
            let (inputs, columns) = (view(inputs.slice(), layer.channels).transpose(), layer.outputs);
            multiply(
                view_mut(into, columns),
                if place == 0 { Accum::Replace } else { Accum::Add },
                inputs.subrows(span.start / columns, span.len() / columns),
                view(gradient, columns),
                *skips,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::layer::Layer;
    use crate::{AdamRates, AdamState};

    #[test]
    fn factors_give_adam_the_plain_gradient_alone_and_beside_other_terms() {
        let (device, mut random) = (Device::flex().autodiff(), rand_pcg::Pcg64Mcg::seed_from_u64(0));
        let layer = Layer::new(Geometry::dense(9 * BAND + 7, 470, false), &mut random, &device);
        // Zeros are skipped in the first batch only.
        let batches = [0.3, 1.0].map(|filled| {
            let draw = |_| random.random_range(-1.0..1.0) * f32::from(random.random_bool(filled));
            let values: Vec<f32> = (0..20 * layer.geometry.channels).map(draw).collect();
            Tensor::<2>::from_data(TensorData::new(values, [20, layer.geometry.channels]), &device)
        });
        for (uses, is_penalised) in [(1, false), (2, false), (2, true)] {
            let loss = |forward: fn(&Layer, Tensor<2>) -> Tensor<2>| {
                let misfits =
                    batches[..uses].iter().map(|batch| forward(&layer, batch.clone()).square().sum());
                let penalty = is_penalised.then(|| layer.weight.val().square().sum());
                misfits.chain(penalty).reduce(|sum, term| sum + term).unwrap()
            };
            let expected = layer.weight.grad(&loss(Layer::forward_plain).backward()).unwrap().reshape([-1]);
            let gradient = Gradients::of(&loss(Layer::forward)).take(&layer.weight.val()).unwrap();
            assert_eq!((gradient.products.0.len(), gradient.whole.is_some()), (uses, is_penalised));

            let zeros = expected.zeros_like();
            let (state, _) =
                AdamState::new(&zeros, false).update(zeros, gradient, AdamRates::new(0.1, 1), 1.0);
            // After one step the first moment is a tenth of the gradient.
            let found = (state.moments[0].clone() * 10.0).into_data();
            found.assert_approx_eq::<f32>(&expected.into_data(), Tolerance::rel_abs(1e-4, 1e-4));
        }
    }
}
