//! Activations, softmax and normalisation, as loops that the compiler vectorises.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::product::PANEL;
use crate::frozen::dense::Activation;
use crate::tuned::{exp, vectorised};

/// Sums are kept apart in this many lanes, whatever the width of a vector.
const LANES: usize = 16;
/// Below this, a power of e counts as e to this: 1e-13.
const LEAST_EXPONENT: f32 = -30.0;

/// `target = activation(target + sums + bias)`. `IS_ROUGH` if the sums are of a narrow product.
#[inline(always)]
pub(super) fn activate<const IS_ROUGH: bool>(
    target: &mut [f32],
    sums: &[f32],
    bias: &[f32],
    activation: Activation,
) {
    // With a length known at compile time, the loop has no remainder to handle.
    match <&mut [f32; PANEL]>::try_from(&mut *target) {
        Ok(whole) => activate_each::<IS_ROUGH>(whole, sums, bias, activation),
        Err(_) => activate_each::<IS_ROUGH>(target, sums, bias, activation),
    }
}

#[inline(always)]
fn activate_each<const IS_ROUGH: bool>(
    target: &mut [f32],
    sums: &[f32],
    bias: &[f32],
    activation: Activation,
) {
    let totals =
        target.iter_mut().zip(sums).zip(bias).map(|((target, sum), bias)| (*target + sum + bias, target));
    match activation {
        Activation::None => apply(totals, |total| total),
        // Not `max`, which would hide a NaN.
        Activation::Relu => apply(totals, |total| if total < 0.0 { 0.0 } else { total }),
        Activation::Gelu if IS_ROUGH => apply(totals, super::rough::gelu),
        Activation::Gelu => apply(totals, gelu),
        Activation::GeluTanh => apply(totals, gelu_tanh),
    }
}

#[inline(always)]
fn apply<'a>(totals: impl Iterator<Item = (f32, &'a mut f32)>, function: impl Fn(f32) -> f32) {
    for (total, target) in totals {
        *target = function(total);
    }
}

/// For x up to 0.
#[inline(always)]
fn small_exp(x: f32) -> f32 {
    exp(if x < LEAST_EXPONENT { LEAST_EXPONENT } else { x })
}

/// The normal tail is Abramowitz and Stegun's 7.1.26, good to 1e-7.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs());
    let series =
        t * (0.254_829_6 + t * (-0.284_496_72 + t * (1.421_413_8 + t * (-1.453_152_1 + t * 1.061_405_4))));
    let tail = 0.5 * series * small_exp(-0.5 * x * x);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

/// (1 + tanh u) / 2 is the logistic function of 2u.
#[inline(always)]
fn gelu_tanh(x: f32) -> f32 {
    let small = small_exp(-2.0 * FRAC_2_PI.sqrt() * (x * (1.0 + 0.044715 * x * x)).abs());
    x * if x < 0.0 { small } else { 1.0 } / (1.0 + small)
}

/// Joins `term` of each of `values`, starting from `start`.
#[inline(always)]
fn reduce(values: &[f32], start: f32, term: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    let (chunks, rest) = values.as_chunks::<LANES>();
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(chunk[lane]));
        }
    }
    let mut total = start;
    for &value in rest {
        total = join(total, term(value));
    }
    // Through memory, so that the loop above is vectorised across the lanes and not along them.
    let lanes = std::hint::black_box(lanes);
    let quarters: [f32; 4] =
        std::array::from_fn(|i| join(join(lanes[i], lanes[i + 4]), join(lanes[i + 8], lanes[i + 12])));
    join(total, join(join(quarters[0], quarters[1]), join(quarters[2], quarters[3])))
}

/// The least and the greatest of `values`.
#[inline(always)]
pub(super) fn range(values: &[f32]) -> [f32; 2] {
    [
        reduce(values, f32::MAX, |value| value, |a, b| if a < b { a } else { b }),
        reduce(values, f32::MIN, |value| value, |a, b| if a > b { a } else { b }),
    ]
}

/// Turns each row of `scores`, of `length`, into shares that sum to 1. `biases` gives what to add to a row after
/// it is multiplied by `scale`, if anything.
pub(super) fn softmax<'a>(
    scores: &mut [f32],
    length: usize,
    scale: f32,
    biases: impl Fn(usize) -> &'a [f32],
) {
    vectorised(
        #[inline(always)]
        || {
            for (place, row) in scores.chunks_exact_mut(length).enumerate() {
                for (score, bias) in row.iter_mut().zip(biases(place)) {
                    *score += bias / scale;
                }
                let largest = reduce(row, f32::MIN, |score| score, |a, b| if a > b { a } else { b });
                for score in row.iter_mut() {
                    *score = small_exp((*score - largest) * scale);
                }
                let share = reduce(row, 0.0, |power| power, |a, b| a + b).recip();
                for score in row.iter_mut() {
                    *score *= share;
                }
            }
        },
    );
}

/// Layer normalisation of each row of `values`.
pub fn normalise(values: &[f32], scale: &[f32], shift: &[f32], epsilon: f32, output: &mut [f32]) {
    let width = scale.len();
    vectorised(
        #[inline(always)]
        || {
            for (row, target) in values.chunks_exact(width).zip(output.chunks_exact_mut(width)) {
                let mean = reduce(row, 0.0, |value| value, |a, b| a + b) / width as f32;
                let variance =
                    reduce(row, 0.0, |value| (value - mean) * (value - mean), |a, b| a + b) / width as f32;
                let factor = (variance + epsilon).sqrt().recip();
                for (((target, value), scale), shift) in target.iter_mut().zip(row).zip(scale).zip(shift) {
                    *target = (value - mean) * factor * scale + shift;
                }
            }
        },
    );
}
