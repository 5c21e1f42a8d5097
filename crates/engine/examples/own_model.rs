//! Trains a Burn model of your own with the CAUSAL-REP loss and the IOSS penalty.
//!
//! `cargo run --release --example own_model`
//!
//! The rows are generated. Two inputs cause the label, and the third shows a site that agrees with it 90%
//! of the time in training, and half of the time in the test.

use burn::module::{ModuleMapper, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Gradients;
use burn::tensor::activation::relu;
use causalrep_engine::losses::{Batch, CausalRep, Form, ObjectiveError, ioss_penalty};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const FEATURES: usize = 2;
const STEPS: usize = 400;

#[derive(Module, Debug)]
struct Encoder {
    hidden: Linear,
    output: Linear,
}

impl Encoder {
    fn forward(&self, inputs: Tensor<2>) -> Tensor<2> {
        self.output.forward(relu(self.hidden.forward(inputs)))
    }
}

/// Inputs, and what their features are scored against.
fn draw(rows: usize, agreement: f32, random: &mut Pcg64Mcg, device: &Device) -> (Tensor<2>, Batch) {
    let mut values = Vec::new();
    for _ in 0..rows {
        let [a, b, noise]: [f32; 3] = [(); 3].map(|()| random.random_range(-1.0..1.0));
        let label = a + b + 0.8 * noise > 0.0;
        let agrees = random.random::<f32>() < agreement;
        // P(y) / P(y | site) makes the label independent of the site.
        let weight = 0.5 / if agrees { agreement } else { 1.0 - agreement };
        values.extend([a, b, f32::from(label == agrees), f32::from(label), weight]);
    }
    let table = Tensor::<2>::from_data(TensorData::new(values, [rows, 5]), device);
    let [confounders, outcomes, weights] = [2, 3, 4].map(|column| table.clone().narrow(1, column, 1));
    (table.narrow(1, 0, 3), Batch { confounders, outcomes, weights })
}

/// The mean squared correlation of the features with a column.
fn r_squared(features: Tensor<2>, column: Tensor<2>) -> f32 {
    let standardised = |x: Tensor<2>| (x.clone() - x.clone().mean_dim(0)) / x.var_bias(0).sqrt();
    (standardised(features) * standardised(column)).mean_dim(0).square().mean().into_scalar()
}

/// Plain gradient descent; any of Burn's optimisers would do.
struct Descent(Gradients);

impl ModuleMapper for Descent {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|weights| match weights.grad(&self.0) {
            Some(gradient) => Tensor::from_inner(weights.without_autodiff() - gradient * 0.1).require_grad(),
            None => weights,
        })
    }
}

/// The features' R² with the label and with the site, where the two are independent.
fn train(mut report: impl FnMut(usize, &[(&str, f64)])) -> Result<[f32; 2], ObjectiveError> {
    let device = Device::flex().autodiff();
    let mut random = Pcg64Mcg::seed_from_u64(0);
    device.seed(0);
    let mut encoder = Encoder {
        hidden: LinearConfig::new(3, 32).init(&device),
        output: LinearConfig::new(32, FEATURES).init(&device),
    };
    let mut objective = CausalRep::new(Form::PartialR2, 1.0, 1.0);
    for step in 1..=STEPS {
        let (inputs, batch) = draw(512, 0.9, &mut random, &device);
        let features = encoder.forward(inputs);
        let probes: Vec<f32> = (0..1000 * FEATURES).map(|_| random.random()).collect();
        let support = ioss_penalty(features.clone(), &probes, 0.01)?;
        let loss = objective.loss(features, &batch)?.plus("ioss", support * 0.1);
        if step.is_multiple_of(100) {
            report(step, &loss.values()?);
        }
        encoder = encoder.map(&mut Descent(loss.total().backward()));
    }
    let (inputs, test) = draw(5000, 0.5, &mut random, &device);
    Ok([test.outcomes, test.confounders].map(|column| r_squared(encoder.forward(inputs.clone()), column)))
}

fn main() -> Result<(), ObjectiveError> {
    let [label, site] = train(|step, terms| println!("step {step}: {terms:.3?}"))?;
    println!("On fresh rows, the features have R² {label:.3} with the label and {site:.3} with the site.");
    Ok(())
}

#[test]
fn the_features_follow_the_label_and_not_the_site() {
    let [label, site] = train(|_, _| ()).unwrap();
    assert!(label > 0.3 && site < 0.02, "{label} {site}");
}
