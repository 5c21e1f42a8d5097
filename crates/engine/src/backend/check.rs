//! A device's losses and gradients against the CPU's, on small random cases that reach every kernel of a GPU.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients as Whole;
use causalrep_data::{Stream, stream};
use causalrep_models::{
    AdamRates, AdamState, Architecture, Gradients, Input, Likelihood, Network, Vae, l2_penalty,
};
use causalrep_objectives::{
    Batch, BoxPrior, CausalRep, Form, ObjectiveError, cross_entropy, ioss_penalty, kl_divergence,
};
use rand::RngExt;

use super::Compute;
use crate::error::Error;

const ROWS: usize = 37;

/// How one case came out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DeviceCheck {
    /// What was computed.
    pub case: &'static str,
    /// The largest difference from the CPU in its loss or in a gradient, as a share of that one's largest value.
    pub error: f64,
}

impl DeviceCheck {
    /// Whether the difference is only one of rounding.
    pub fn passes(&self) -> bool {
        self.error < 1e-3
    }
}

type Case = fn(&mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError>;

/// Runs each case on the device of `compute`, and on the CPU.
pub fn check_device(compute: &Compute) -> Result<Vec<DeviceCheck>, Error> {
    let cases: [(&str, Case); 9] = [
        ("convolutions under CAUSAL-REP", |draws| causal_rep(draws, Form::PartialR2)),
        ("the same under Eq 21", |draws| causal_rep(draws, Form::Eq21)),
        ("a wide layer under cross-entropy", wide_layer),
        ("products of many rows", many_rows),
        ("sparse rows", sparse_rows),
        ("a convolutional VAE with the IOSS penalty", |draws| vae(draws, Likelihood::Bernoulli)),
        ("a Gaussian VAE with it", |draws| vae(draws, Likelihood::Gaussian { variance: 0.3 })),
        ("the box prior", box_prior),
        ("Adam", adam),
    ];
    let check = |(case, run): (&'static str, Case)| {
        let [found, expected] = [compute.device().clone(), Device::flex()].map(|device| {
            let read = |tensor: Tensor<1>| {
                tensor.try_into_vec_as::<f64>().map_err(|error| ObjectiveError::Device(error.to_string()))
            };
            run(&mut Draws { random: stream(0, case), device: device.autodiff() })?
                .into_iter()
                .map(read)
                .collect::<Result<Vec<_>, _>>()
        });
        // Written so that a NaN wins.
        let largest = |most: f64, value: f64| if value <= most || most.is_nan() { most } else { value };
        let of_part = |(found, expected): (Vec<f64>, Vec<f64>)| {
            let gaps = found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
            gaps.fold(0.0, largest) / expected.iter().map(|value| value.abs()).fold(1e-3, largest)
        };
        Ok(DeviceCheck { case, error: found?.into_iter().zip(expected?).map(of_part).fold(0.0, largest) })
    };
    cases.into_iter().map(check).collect()
}

struct Draws {
    random: Stream,
    device: Device,
}

impl Draws {
    /// From 0 to 1.
    fn rows(&mut self, rows: usize, columns: usize) -> Tensor<2> {
        let values: Vec<f32> = (0..rows * columns).map(|_| self.random.random()).collect();
        Tensor::from_data(TensorData::new(values, [rows, columns]), &self.device)
    }

    fn one_hot(&mut self, classes: usize) -> Tensor<2> {
        let labels: Vec<usize> = (0..ROWS).map(|_| self.random.random_range(0..classes)).collect();
        let values: Vec<f32> =
            (0..ROWS * classes).map(|place| f32::from(labels[place / classes] == place % classes)).collect();
        Tensor::from_data(TensorData::new(values, [ROWS, classes]), &self.device)
    }

    fn network(&mut self, layers: &Architecture) -> Network {
        layers.init(&mut self.random, &self.device)
    }
}

/// `loss`, then its gradient in each parameter of `model`.
fn with_gradients(loss: Tensor<1>, model: &impl Module) -> Vec<Tensor<1>> {
    struct Collect(Whole, Vec<Tensor<1>>);
    impl ModuleVisitor for Collect {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.1.push(
                param
                    .grad(&self.0)
                    .unwrap_or_else(|| param.val().without_autodiff().zeros_like())
                    .reshape([-1]),
            );
        }
    }
    let mut collect = Collect(loss.backward(), vec![loss]);
    model.visit(&mut collect);
    collect.1
}

fn causal_rep(draws: &mut Draws, form: Form) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let network = draws.network(&Architecture::new([9, 7, 2], &[5, 19], &[70], 6));
    let features = network.forward(draws.rows(ROWS, 9 * 7 * 2) * 20.0 - 10.0);
    let batch = Batch {
        confounders: draws.one_hot(3),
        outcomes: draws.one_hot(2),
        weights: draws.rows(ROWS, 1) + 0.1,
    };
    let loss = CausalRep::new(form, 0.5, 2.0).loss(features.clone(), &batch)?;
    // Standardising hides the last bias from the loss, so the features are also used as they are.
    let loss = loss.total() * 3.0 + l2_penalty(&network, &draws.device) * 0.01 + features.square().mean();
    Ok(with_gradients(loss, &network))
}

fn wide_layer(draws: &mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let network = draws.network(&Architecture::new([1, 1, 9000], &[], &[9], 5));
    let loss = cross_entropy(network.forward(draws.rows(ROWS, 9000)), draws.one_hot(5), draws.rows(ROWS, 1));
    Ok(with_gradients(loss + l2_penalty(&network, &draws.device), &network))
}

/// Some drivers have given wrong products, with no error, only from about 500 rows on.
fn many_rows(draws: &mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let network = draws.network(&Architecture::new([1, 1, 130], &[], &[70], 33));
    Ok(with_gradients(network.forward(draws.rows(700, 130)).square().mean(), &network))
}

/// One row, and so the batch, has more entries than a software adapter lets a loop go round.
fn sparse_rows(draws: &mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let network = draws.network(&Architecture::new([1, 1, 70_000], &[], &[], 2));
    let entries = (0..70_000).map(|column| (2, column)).chain((0..5000).map(|entry| (entry % 2, entry * 13)));
    let entries = entries.map(|(row, column)| (row, column, draws.random.random())).collect();
    Ok(with_gradients(network.forward(Input::sparse(4, entries, &draws.device)).square().sum(), &network))
}

fn vae(draws: &mut Draws, likelihood: Likelihood) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let vae = Vae::new(&Vae::architectures([11, 10, 3], &[6, 8], &[12], 3), &mut draws.random, &draws.device);
    let images = draws.rows(ROWS, 11 * 10 * 3);
    let posterior = vae.encode(images.clone() * 20.0 - 10.0);
    let misfit = likelihood.misfit(vae.decoder.forward(posterior.draw(draws.rows(ROWS, 3) * 9.0)), images);
    let probes: Vec<f32> = (0..600).map(|_| draws.random.random()).collect();
    let penalty = ioss_penalty(posterior.mean.clone(), &probes, 0.05)?;
    Ok(with_gradients(misfit + penalty + kl_divergence(posterior.mean, posterior.log_variance).sum(), &vae))
}

fn box_prior(draws: &mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let prior = BoxPrior::tilted(draws.rows(3, 3), draws.rows(3, 1));
    Ok(with_gradients(prior.loss(draws.rows(ROWS, 3) * 4.0 - 2.0, 0)?, &prior))
}

/// The average after the first step is kept aside, and later steps must leave it as it was.
fn adam(draws: &mut Draws) -> Result<Vec<Tensor<1>>, ObjectiveError> {
    let mut weights = draws.rows(1, 300).reshape([300]).without_autodiff();
    let (mut state, mut found) = (AdamState::new(&weights, true), Vec::new());
    for step in 1..=3 {
        let tracked = Tensor::from_inner(weights.clone()).require_grad();
        let loss = (tracked.clone() * draws.rows(1, 300).reshape([300])).square().sum();
        if let Some(gradient) = Gradients::of(&loss).take(&tracked) {
            (state, weights) = state.update(weights, gradient, AdamRates::new(0.1, step), 0.3);
        }
        found.extend(state.average.clone());
    }
    Ok([found, vec![weights]].concat())
}
