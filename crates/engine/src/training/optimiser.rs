//! Adam over a module's parameters, and a running average of them.
//!
//! State is kept in the order in which the module visits its parameters, not by Burn's random ids.

use burn::module::{ModuleMapper, Param};
use burn::prelude::*;
use causalrep_models::{AdamRates, AdamState, Gradient, Gradients};

pub(super) struct Optimiser {
    averaging: f64,
    /// None for a parameter that has had no gradient yet.
    pub slots: Vec<Option<AdamState>>,
}

impl Optimiser {
    pub fn new(averaging: f64) -> Self {
        Self { averaging, slots: Vec::new() }
    }

    /// Takes step number `step`, counted from 1.
    pub fn step<M: Module>(
        &mut self,
        model: M,
        mut gradients: Gradients,
        step: usize,
        rates: AdamRates,
    ) -> M {
        // Early on the average is short, so that it forgets the random start.
        let fresh = (1.0 - self.averaging).max(4.0 / (step as f64 + 3.0)) as f32;
        let update = |index: usize, weights: Tensor<1>, gradient: Option<Gradient>| {
            if index == self.slots.len() {
                self.slots.push(None);
            }
            let Some(gradient) = gradient else { return weights };
            let (state, fresh) = match self.slots[index].take() {
                Some(state) => (state, fresh),
                None => (AdamState::new(&weights, self.averaging > 0.0), 1.0),
            };
            let (state, weights) = state.update(weights, gradient, rates, fresh);
            self.slots[index] = Some(state);
            weights
        };
        model.map(&mut Flat::new(Some(&mut gradients), update))
    }

    /// `model` with the averaged weights, outside autodiff.
    pub fn averaged<M: Module>(&self, model: &M) -> M {
        with_parameters(model, |index, weights| {
            self.slots.get(index).and_then(|slot| slot.as_ref()?.average.clone()).unwrap_or(weights)
        })
    }
}

/// `model` outside autodiff, with each parameter replaced by `replace(index, flat values)`.
pub(crate) fn with_parameters<M: Module>(
    model: &M,
    mut replace: impl FnMut(usize, Tensor<1>) -> Tensor<1>,
) -> M {
    model.valid().map(&mut Flat::new(None, |index, weights, _| replace(index, weights)))
}

/// Flat, and outside autodiff.
pub(crate) fn parameters(model: &impl Module) -> Vec<Tensor<1>> {
    let mut found = Vec::new();
    with_parameters(model, |_, weights| {
        found.push(weights.clone());
        weights
    });
    found
}

/// Replaces each parameter by `replace(index, values, gradient)`, all flat and outside autodiff.
struct Flat<'a, F> {
    gradients: Option<&'a mut Gradients>,
    replace: F,
    index: usize,
}

impl<'a, F: FnMut(usize, Tensor<1>, Option<Gradient>) -> Tensor<1>> Flat<'a, F> {
    fn new(gradients: Option<&'a mut Gradients>, replace: F) -> Self {
        Self { gradients, replace, index: 0 }
    }
}

impl<F: FnMut(usize, Tensor<1>, Option<Gradient>) -> Tensor<1>> ModuleMapper for Flat<'_, F> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|tensor| {
            let (shape, is_trained) = (tensor.shape(), tensor.is_require_grad());
            let gradient = self.gradients.as_mut().and_then(|gradients| gradients.take(&tensor));
            let flat = tensor.without_autodiff().reshape([shape.num_elements()]);
            let replaced = (self.replace)(self.index, flat, gradient).reshape(shape);
            self.index += 1;
            if self.gradients.is_some() {
                Tensor::from_inner(replaced).set_require_grad(is_trained)
            } else {
                replaced
            }
        })
    }
}
