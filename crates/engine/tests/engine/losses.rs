//! Losses and networks, on every backend.

use std::io::Write;

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients;
use causalrep_data::stream;
use causalrep_engine::Compute;
use causalrep_models::{Architecture, Likelihood, l2_penalty};
use causalrep_objectives::{Batch, CausalRep, Form, critic_loss, cross_entropy, kl_divergence};
use causalrep_runs::config::Backend;
use rand::RngExt;

use crate::reference::{REFERENCE, assert_close, matrix, number, numbers};

fn tensor(name: &str, device: &Device) -> Tensor<2> {
    let shape = matrix(name).shape();
    Tensor::from_data(TensorData::new(numbers(&REFERENCE[name]), [shape.0, shape.1]), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.try_into_vec_as().unwrap()
}

fn batch(confounders: &str, outcomes: &str, device: &Device) -> Batch {
    Batch {
        confounders: tensor(confounders, device),
        outcomes: tensor(outcomes, device),
        weights: tensor("weights", device),
    }
}

fn causal_rep_matches_numpy_and_finite_differences(device: &Device) {
    for case in REFERENCE["losses"].as_array().unwrap() {
        let [form, confounders, outcomes] =
            ["form", "confounders", "outcomes"].map(|key| case[key].as_str().unwrap());
        let what = format!("{form}, {confounders}, {outcomes}");
        let forms = [
            ("partial-r2", Form::PartialR2),
            ("eq67", Form::Eq67),
            ("eq21", Form::Eq21),
            ("softmax", Form::Softmax),
        ];
        let form = forms.iter().find(|(name, _)| *name == form).unwrap().1;
        let mut objective = CausalRep::new(form, number("ridge"), number("positivity"));
        let features = tensor("features", device).require_grad();
        let loss = objective.loss(features.clone(), &batch(confounders, outcomes, device)).unwrap();
        for (term, value) in loss.values().unwrap() {
            assert_close(&format!("{what}: {term}"), &[value], &numbers(&case[term]), 2e-4);
        }
        let gradient = values(features.grad(&loss.total().backward()).unwrap());
        assert_close(&format!("{what}: gradient"), &gradient, &numbers(&case["gradient"]), 2e-4);
    }
}

fn degenerate_batches_give_finite_losses_and_gradients(device: &Device) {
    let varied = tensor("features", device);
    let copies_of_c = tensor("classes", device).repeat_dim(1, 2);
    for form in [Form::PartialR2, Form::Eq67, Form::Eq21, Form::Softmax] {
        for features in [varied.clone(), varied.zeros_like(), copies_of_c.clone()] {
            // C is the outcome itself.
            let features = features.detach().require_grad();
            let loss = CausalRep::new(form, 1.0, 1.0)
                .loss(features.clone(), &batch("classes", "classes", device))
                .unwrap();
            let gradient = values(features.grad(&loss.total().backward()).unwrap());
            assert!(loss.values().unwrap().iter().all(|(_, value)| value.is_finite()), "{form:?}");
            assert!(gradient.iter().all(|value| value.is_finite()), "{form:?}");
        }
    }
}

fn likelihoods_match_their_closed_forms(device: &Device) {
    let of = |rows: [[f64; 2]; 2]| Tensor::<2>::from_data(rows, device);
    let weights = Tensor::from_data([[3.0], [1.0]], device);
    let surprise =
        cross_entropy(of([[0.0, 3_f64.ln()], [500.0, 500.0]]), of([[0.0, 1.0], [1.0, 0.0]]), weights);
    assert_close("cross-entropy", &values(surprise), &[-(3.0 * 0.75_f64.ln() + 0.5_f64.ln()) / 4.0], 1e-5);

    // KL(N(2, 1) ‖ N(0, 1)) = 2 and KL(N(0, 4) ‖ N(0, 1)) = 1.5 − ln 2.
    let divergence = kl_divergence(of([[2.0, 0.0], [0.0, 0.0]]), of([[0.0, 0.0], [4_f64.ln(), 0.0]]));
    assert_close("KL", &values(divergence), &[2.0, 0.0, 1.5 - 2_f64.ln(), 0.0], 1e-5);
    let (outputs, inputs) = (of([[0.0, 3_f64.ln()], [200.0, -200.0]]), of([[0.5, 1.0], [1.0, 0.0]]));
    let misfit = Likelihood::Bernoulli.misfit(outputs, inputs.clone());
    assert_close("Bernoulli", &values(misfit), &[-(0.5_f64.ln() + 0.75_f64.ln()) / 2.0], 1e-5);
    let misfit = Likelihood::Gaussian { variance: 0.5 }.misfit(of([[1.5, 3.0], [1.0, -1.0]]), inputs);
    assert_close("Gaussian", &values(misfit), &[3.0], 1e-5);
    let critic = critic_loss(of([[0.0; 2]; 2]), of([[3_f64.ln(); 2]; 2]));
    assert_close("critic", &values(critic), &[-(0.5_f64.ln() + 0.25_f64.ln()) / 2.0], 1e-5);
}

/// The gradient of every parameter of a small convolutional network under the whole loss.
fn network_gradients(device: &Device) -> Vec<Vec<f64>> {
    struct Collect(Gradients, Vec<Vec<f64>>);
    impl ModuleVisitor for Collect {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.1.push(values(param.grad(&self.0).unwrap()));
        }
    }
    let mut random = stream(0, "network");
    let network = Architecture::new([7, 6, 2], &[5, 3], &[9], 4).init(&mut random, device);
    let pixels: Vec<f32> = (0..23 * 84).map(|_| random.random_range(-3.0..3.0)).collect();
    let features = network.forward(Tensor::from_data(TensorData::new(pixels, [23, 84]), device));

    let weights = network.tensors().into_iter().filter(|(name, _)| name.ends_with("weight"));
    let squares: f64 = weights.map(|(_, data)| data.iter::<f64>().map(|x| x * x).sum::<f64>()).sum();
    assert_close("L2", &values(l2_penalty(&network, device)), &[squares], 1e-5);

    let loss = CausalRep::new(Form::PartialR2, 1.0, 1.0)
        .loss(features.clone(), &batch("discrete_c", "classes", device))
        .unwrap();
    // Standardising hides the last bias from the loss, so the features are also used as they are.
    let loss = loss.plus("l2", l2_penalty(&network, device) * 0.01).plus("size", features.square().mean());
    let mut collect = Collect(loss.total().backward(), Vec::new());
    network.visit(&mut collect);
    collect.1
}

fn check_backend(compute: &Compute) {
    let device = compute.device().clone().autodiff();
    causal_rep_matches_numpy_and_finite_differences(&device);
    degenerate_batches_give_finite_losses_and_gradients(&device);
    likelihoods_match_their_closed_forms(&device);
    crate::penalties::match_plain_loops_and_finite_differences(&device);
    crate::views::match_plain_loops_and_finite_differences(&device);
}

fn check_against_cpu(compute: &Compute) {
    check_backend(compute);
    let expected = network_gradients(&Device::flex().autodiff());
    for (found, expected) in network_gradients(&compute.device().clone().autodiff()).iter().zip(&expected) {
        assert_close("network gradient", found, expected, 1e-3);
    }
}

#[test]
fn losses_are_right_on_the_cpu() {
    check_backend(&Compute::open(Backend::Cpu).unwrap());
}

#[test]
#[cfg_attr(not(feature = "ndarray"), ignore = "built without ndarray")]
fn losses_and_networks_are_right_on_ndarray() {
    check_against_cpu(&Compute::open(Backend::Ndarray).unwrap());
}

#[test]
fn losses_and_networks_are_right_on_wgpu() {
    match Compute::open(Backend::Gpu) {
        Ok(compute) => check_against_cpu(&compute),
        Err(error) if std::env::var_os("CAUSALREP_REQUIRE_GPU").is_some() => panic!("{error}"),
        // Written past the harness, which would hide a passing test's output.
        Err(error) => writeln!(std::io::stderr(), "SKIPPED losses on wgpu: {error}").unwrap(),
    }
}

#[test]
fn a_batch_that_does_not_line_up_is_an_error() {
    let device = Device::flex();
    let short = Tensor::zeros([5, 4], &device);
    let error = CausalRep::new(Form::Eq67, 1.0, 1.0)
        .loss(short, &batch("discrete_c", "binary", &device))
        .unwrap_err();
    assert_eq!(error.to_string(), "rows in the batch: expected 5, got 23");
    let one_column = batch("discrete_c", "binary", &device);
    assert!(CausalRep::new(Form::Softmax, 1.0, 1.0).loss(tensor("features", &device), &one_column).is_err());
}
