//! A convolution or a dense layer, with its bias, ReLU and enlargement: one product forwards, and two backwards.

use burn::prelude::*;

use crate::kernel::Kernel;
use crate::product::{Along, multiply};
use crate::runtime::recorded;

/// The sizes of a layer on images whose channels come last. A dense layer has an image of one pixel.
#[derive(Debug, Clone, Copy)]
pub struct LayerShape {
    /// The height, width and channels of the input.
    pub input: [usize; 3],
    /// Odd; the input is padded with half as many zeros.
    pub kernel: usize,
    /// The step between positions.
    pub stride: usize,
    /// The channels of the output.
    pub outputs: usize,
    /// Whether it ends in a ReLU.
    pub relu: bool,
    /// If set, each output pixel becomes 2 × 2 pixels, and the image is cut to these sides.
    pub enlarged: Option<[usize; 2]>,
}

/// A position is an output pixel of an image of the batch. A place of -1 is outside the image.
const PLACES: &str = "
fn input_place(position: u32, tap: u32) -> i32 {
    let y = position / ACROSS % DOWN * STRIDE + tap / CHANNELS / KERNEL - KERNEL / 2u;
    let x = position % ACROSS * STRIDE + tap / CHANNELS % KERNEL - KERNEL / 2u;
    if y >= HEIGHT || x >= WIDTH { return -1; }
    return i32(((position / (DOWN * ACROSS) * HEIGHT + y) * WIDTH + x) * CHANNELS + tap % CHANNELS);
}
fn output_place(position: u32, channel: u32) -> i32 {
    let depth = OUTPUTS / (BLOCK * BLOCK);
    let y = position / ACROSS % DOWN * BLOCK + channel / depth / BLOCK;
    let x = position % ACROSS * BLOCK + channel / depth % BLOCK;
    if y >= TALL || x >= WIDE { return -1; }
    return i32(((position / (DOWN * ACROSS) * TALL + y) * WIDE + x) * depth + channel % depth);
}";

const FORWARD: &str = "
fn left(position: u32, tap: u32) -> f32 {
    let place = input_place(position, tap);
    if place < 0 { return 0.0; }
    return input[place];
}
fn right(tap: u32, channel: u32) -> f32 { return weight[tap * OUTPUTS + channel]; }
fn store(position: u32, channel: u32, sum: f32) {
    let place = output_place(position, channel);
    let value = sum + bias[channel];
    if place >= 0 { output[place] = select(value, 0.0, RELU == 1u && value < 0.0); }
}";

const BEFORE_RELU: &str = "
fn before_relu(position: u32, channel: u32) -> f32 {
    let place = output_place(position, channel);
    if place < 0 { return 0.0; }
    return select(gradient[place], 0.0, RELU == 1u && output[place] <= 0.0);
}";

/// The bias is the weight of one more tap, which is always 1.
const OF_WEIGHT: &str = "
fn left(tap: u32, position: u32) -> f32 {
    if tap == M - 1u { return 1.0; }
    let place = input_place(position, tap);
    if place < 0 { return 0.0; }
    return input[place];
}
fn right(position: u32, channel: u32) -> f32 { return before_relu(position, channel); }
fn store(tap: u32, channel: u32, sum: f32) {
    if tap == M - 1u { of_bias[channel] = sum; } else { of_weight[tap * OUTPUTS + channel] = sum; }
}";

/// Each input pixel gathers from the positions that saw it; `k` is a pixel of the kernel and an output channel.
const OF_INPUT: &str = "
fn left(pixel: u32, k: u32) -> f32 {
    let y = pixel / WIDTH % HEIGHT + KERNEL / 2u - k / OUTPUTS / KERNEL;
    let x = pixel % WIDTH + KERNEL / 2u - k / OUTPUTS % KERNEL;
    if y % STRIDE != 0u || x % STRIDE != 0u || y / STRIDE >= DOWN || x / STRIDE >= ACROSS { return 0.0; }
    return before_relu((pixel / (HEIGHT * WIDTH) * DOWN + y / STRIDE) * ACROSS + x / STRIDE, k % OUTPUTS);
}
fn right(k: u32, channel: u32) -> f32 { return weight[(k / OUTPUTS * CHANNELS + channel) * OUTPUTS + k % OUTPUTS]; }
fn store(pixel: u32, channel: u32, sum: f32) { of_input[pixel * CHANNELS + channel] = sum; }";

/// `[n, inputs]` through a `[kernel · kernel · channels, outputs]` weight.
pub fn layer(input: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, shape: LayerShape) -> Tensor<2> {
    let LayerShape { input: [height, width, channels], kernel, stride, outputs, relu, enlarged } = shape;
    let (rows, [down, across]) = (input.dims()[0], [height, width].map(|side| side.div_ceil(stride)));
    let (block, [tall, wide]) = enlarged.map_or((1, [down, across]), |sides| (2, sides));
    let (positions, taps) = (rows * down * across, kernel * kernel * channels);
    let base = Kernel::on(&input)
        .sizes([
            ("HEIGHT", height),
            ("WIDTH", width),
            ("CHANNELS", channels),
            ("KERNEL", kernel),
            ("STRIDE", stride),
        ])
        .sizes([("DOWN", down), ("ACROSS", across), ("OUTPUTS", outputs), ("RELU", relu.into())])
        .sizes([("BLOCK", block), ("TALL", tall), ("WIDE", wide)])
        .text(PLACES);

    let forward = base.clone().reads("input", &input).reads("weight", &weight).reads("bias", &bias);
    let (forward, output) = forward.writes("output", [rows, tall * wide * outputs / (block * block)]);
    multiply(forward.text(FORWARD), [positions, taps, outputs], [Along::Inner, Along::Outer]);

    let inputs = [(&input).into(), (&weight).into(), (&bias).into()];
    let [input, weight, saved] = [input, weight, output.clone()].map(Tensor::without_autodiff);
    recorded(inputs, output, move |gradient, [wants_input, wants_weight, wants_bias]| {
        let base = base.clone().reads("gradient", &gradient).reads("output", &saved).text(BEFORE_RELU);
        let of_input = wants_input.then(|| {
            let pixels = rows * height * width;
            let (pass, of_input) =
                base.clone().reads("weight", &weight).writes("of_input", [pixels * channels]);
            multiply(pass.text(OF_INPUT), [pixels, kernel * kernel * outputs, channels], [Along::Inner; 2]);
            of_input
        });
        let (of_weight, of_bias) = (wants_weight || wants_bias)
            .then(|| {
                let (pass, of_weight) = base.reads("input", &input).writes("of_weight", [taps * outputs]);
                let (pass, of_bias) = pass.writes("of_bias", [outputs]);
                multiply(pass.text(OF_WEIGHT), [taps + 1, positions, outputs], [Along::Outer; 2]);
                (of_weight, of_bias)
            })
            .unzip();
        [of_input, of_weight, of_bias]
    })
}
