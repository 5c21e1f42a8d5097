//! Adam over a module's parameters, and a running average of them.
//!
//! State is kept in the order in which the module visits its parameters, not by Burn's random ids.

use burn::module::{ModuleMapper, Param};
use burn::prelude::*;
use burn::tensor::Gradients;
use causalrep_models::{AdamRates, adam_update};

struct Slot {
    moments: Option<[Tensor<1>; 2]>,
    /// Absent without averaging: a second owner of the weights would make each step copy them.
    average: Option<Tensor<1>>,
}

pub(crate) struct Optimiser {
    averaging: f64,
    slots: Vec<Slot>,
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
        learning_rate: f64,
    ) -> M {
        let rates = AdamRates::new(learning_rate, step);
        // Early on the average is short, so that it forgets the random start.
        let fresh = (1.0 - self.averaging).max(4.0 / (step as f64 + 3.0));
        model.map(&mut Flat::new(
            Some(&mut gradients),
            |index, weights: Tensor<1>, gradient: Option<Tensor<1>>| {
                if index == self.slots.len() {
                    self.slots.push(Slot { moments: None, average: None });
                }
                let slot = &mut self.slots[index];
                let Some(gradient) = gradient else { return weights };
                let [first, second] =
                    slot.moments.take().unwrap_or_else(|| [weights.zeros_like(), weights.zeros_like()]);
                let [weights, first, second] = adam_update([weights, first, second], gradient, rates);
                slot.moments = Some([first, second]);
                slot.average = match slot.average.take() {
                    Some(average) => Some(average * (1.0 - fresh) + weights.clone() * fresh),
                    None => (self.averaging > 0.0).then(|| weights.clone()),
                };
                weights
            },
        ))
    }

    /// `model` with the averaged weights, outside autodiff.
    pub fn averaged<M: Module>(&self, model: &M) -> M {
        let average = |index: usize, weights, _| {
            self.slots.get(index).and_then(|slot| slot.average.clone()).unwrap_or(weights)
        };
        model.valid().map(&mut Flat::new(None, average))
    }
}

/// Replaces each parameter by `replace(index, values, gradient)`, all flat and outside autodiff.
struct Flat<'a, F> {
    gradients: Option<&'a mut Gradients>,
    replace: F,
    index: usize,
}

impl<'a, F: FnMut(usize, Tensor<1>, Option<Tensor<1>>) -> Tensor<1>> Flat<'a, F> {
    fn new(gradients: Option<&'a mut Gradients>, replace: F) -> Self {
        Self { gradients, replace, index: 0 }
    }
}

impl<F: FnMut(usize, Tensor<1>, Option<Tensor<1>>) -> Tensor<1>> ModuleMapper for Flat<'_, F> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|tensor| {
            let shape = tensor.shape();
            let flat = |tensor: Tensor<D>| tensor.reshape([shape.num_elements()]);
            let gradient = self.gradients.as_mut().and_then(|gradients| tensor.grad_remove(gradients));
            let replaced = (self.replace)(self.index, flat(tensor.without_autodiff()), gradient.map(flat))
                .reshape(shape);
            self.index += 1;
            if self.gradients.is_some() { Tensor::from_inner(replaced).require_grad() } else { replaced }
        })
    }
}
