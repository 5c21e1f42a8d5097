//! Each fused layer against its twin in Burn's own operations.

use burn::prelude::*;
use burn::tensor::Tolerance;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::ConvOptions;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::convolution::Method;
use super::*;

const ACTIVATIONS: [Activation; 4] =
    [Activation::None, Activation::Relu, Activation::Gelu, Activation::GeluTanh];

fn values(count: usize, random: &mut Pcg64Mcg) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn tensor<const D: usize>(shape: [usize; D], random: &mut Pcg64Mcg) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values(shape.iter().product(), random), shape), &Device::flex())
}

#[track_caller]
fn assert_close<const D: usize>(found: Tensor<D>, expected: Tensor<D>) {
    found.into_data().assert_approx_eq::<f32>(&expected.into_data(), Tolerance::absolute(1e-4));
}

#[test]
fn a_dense_layer_equals_burns_whatever_is_left_over_of_a_tile() {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let device = Device::flex();
    let shapes = [[1, 1, 1], [3, 5, 17], [6, 64, 64], [11, 1601, 65], [200, 770, 130], [8, 33, 200]];
    for [rows, inputs, outputs] in shapes {
        for activation in ACTIVATIONS {
            let weight = values(inputs * outputs, &mut random);
            let bias = values(outputs, &mut random);
            let input = tensor([rows, inputs], &mut random);
            let residual = random.random_bool(0.5).then(|| tensor([rows, outputs], &mut random));
            let layers =
                [Dense::new, Dense::plain].map(|new| new(weight.clone(), bias.clone(), activation, &device));
            let [found, expected] = layers.map(|layer| layer.forward(input.clone(), residual.clone()));
            assert_close(found, expected);
        }
    }
}

#[test]
fn a_row_comes_out_the_same_whatever_stands_beside_it() {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let layer =
        Dense::new(values(900 * 70, &mut random), values(70, &mut random), Activation::Gelu, &Device::flex());
    let input = tensor([9, 900], &mut random);
    let alone = (0..9).map(|row| layer.forward(input.clone().narrow(0, row, 1), None));
    assert_eq!(Tensor::cat(alone.collect(), 0).into_data(), layer.forward(input, None).into_data());
}

#[test]
fn every_way_to_convolve_equals_burns_conv2d() {
    let mut random = Pcg64Mcg::seed_from_u64(2);
    let device = Device::flex();
    for [kernel, stride, padding, channels] in
        [[7, 2, 3, 3], [3, 1, 1, 300], [3, 1, 1, 16], [3, 2, 1, 5], [1, 2, 0, 4], [4, 4, 0, 3]]
    {
        let window = Window { kernel, stride, padding };
        let images = tensor([2, 9, 11, channels], &mut random);
        let weight = tensor([80, channels, kernel, kernel], &mut random);
        let bias = tensor([80], &mut random);
        let options = ConvOptions::new([stride; 2], [padding; 2], [1; 2], 1);
        let expected =
            conv2d(images.clone().permute([0, 3, 1, 2]), weight.clone(), Some(bias.clone()), options);
        let residual = tensor(expected.dims(), &mut random).permute([0, 2, 3, 1]);
        let expected = (expected.permute([0, 2, 3, 1]) + residual.clone()).clamp_min(0.0);

        let bias: Vec<f32> = bias.try_into_vec_as().unwrap();
        let channels_first: Vec<f32> = weight.clone().try_into_vec_as().unwrap();
        let channels_last = weight.permute([0, 2, 3, 1]).try_into_vec_as().unwrap();
        let fused = Convolution::new(&channels_first, bias.clone(), window, Activation::Relu, &device);
        let plain =
            Convolution(Method::Direct(window, Dense::plain(channels_last, bias, Activation::Relu, &device)));
        for layer in [fused, plain] {
            assert_close(layer.forward(images.clone(), Some(residual.clone())), expected.clone());
        }
    }
}

#[test]
fn both_poolings_equal_burns() {
    let images = tensor([2, 7, 10, 19], &mut Pcg64Mcg::seed_from_u64(3)).clamp_min(0.0);
    let window = Window { kernel: 3, stride: 2, padding: 1 };
    let options = burn::tensor::ops::MaxPoolOptions::new([3; 2]).with_stride([2; 2]).with_padding([1; 2]);
    let expected = max_pool2d(images.clone().permute([0, 3, 1, 2]), options);
    assert_close(window.max_pool(images.clone()), expected.clone().permute([0, 2, 3, 1]));
    assert_close(window.plain_max_pool(images), expected.permute([0, 2, 3, 1]));
}

#[test]
fn normalisation_equals_its_twin() {
    let mut random = Pcg64Mcg::seed_from_u64(4);
    for width in [3, 16, 50] {
        let norm = Norm::new(values(width, &mut random), values(width, &mut random), 1e-3, &Device::flex());
        let input = tensor([5, width], &mut random) + 7.0;
        assert_close(norm.forward(input.clone()), norm.plain(input));
    }
}

#[test]
fn attention_equals_its_twin_on_sequences_of_any_lengths() {
    let mut random = Pcg64Mcg::seed_from_u64(5);
    let lengths = [1, 7, 7, 70, 25];
    for (heads, size, has_biases) in [(1, 2, false), (3, 32, true), (2, 72, false)] {
        let biases = (0..heads).filter(|_| has_biases).map(|_| values(141, &mut random)).collect();
        let attention = Attention { heads, biases, is_narrow: false };
        let projected = tensor([110, 3 * heads * size], &mut random) * 3.0;
        assert_close(attention.forward(projected.clone(), &lengths), attention.plain(projected, &lengths));
    }
}

#[test]
fn attention_in_bf16_is_near_its_twin_and_keeps_each_sequence_to_itself() {
    let mut random = Pcg64Mcg::seed_from_u64(6);
    let lengths = [70, 1, 7, 7, 40, 25];
    for (heads, size, has_biases) in [(1, 3, false), (3, 32, true), (2, 72, false)] {
        let biases = (0..heads).filter(|_| has_biases).map(|_| values(141, &mut random)).collect();
        let attention = Attention { heads, biases, is_narrow: true };
        let projected = tensor([150, 3 * heads * size], &mut random) * 2.0;
        let found = attention.forward(projected.clone(), &lengths);
        let alone = attention.forward(projected.clone().narrow(0, 125, 25), &[25]);
        assert_eq!(found.clone().narrow(0, 125, 25).into_data(), alone.into_data());
        let expected = attention.plain(projected, &lengths).into_data();
        found.into_data().assert_approx_eq::<f32>(&expected, Tolerance::absolute(0.03));
    }
}
