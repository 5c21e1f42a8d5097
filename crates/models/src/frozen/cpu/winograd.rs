//! A 3 × 3 convolution in a quarter of the multiplications: Lavin and Gray's (2016) F(4 × 4, 3 × 3).
//!
//! Each 6 × 6 tile of the input is transformed, each of its 36 places is multiplied by a matrix of its own, and
//! the products are transformed back into a 4 × 4 tile of the output.

use std::array;

use pulp::{Arch, Simd, WithSimd};

use super::pointwise::activate;
use super::product::{Packed, Rows, affine};
use crate::frozen::dense::Activation;
use crate::winograd_matrices::{OF_INPUT, OF_KERNEL, OF_OUTPUT};

/// The lanes of the widest vector.
const LANES: usize = 16;
/// Its weights take four times the room, and a wider layer has too few pixels to pay for reading them.
const MOST_CHANNELS: usize = 256;

/// A convolution with a stride of 1 and a padding of 1.
#[derive(Debug)]
pub struct Winograd {
    /// For each place of a tile.
    matrices: Vec<Packed>,
    /// As it was given, for an export.
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub activation: Activation,
}

impl Winograd {
    pub fn suits(channels: usize, outputs: usize) -> bool {
        [channels, outputs].iter().all(|count| count.is_multiple_of(LANES) && *count <= MOST_CHANNELS)
    }

    /// `weight` is `[outputs, channels, 3, 3]`.
    pub fn new(weight: &[f32], bias: Vec<f32>, activation: Activation) -> Self {
        let matrix = |place: usize| {
            let factors: [f32; 9] =
                array::from_fn(|tap| OF_KERNEL[place / 6][tap / 3] * OF_KERNEL[place % 6][tap % 3]);
            let entry =
                |kernel: &[f32; 9]| kernel.iter().zip(factors).map(|(value, factor)| value * factor).sum();
            Packed::of_layer(&Vec::from_iter(weight.as_chunks().0.iter().map(entry)), &vec![0.0; bias.len()])
        };
        Self { matrices: (0..36).map(matrix).collect(), weight: weight.to_vec(), bias, activation }
    }

    /// `output = activation(output + convolution + bias)`, for images of this `shape`.
    pub fn convolve(&self, images: &[f32], shape: [usize; 4], output: &mut [f32]) {
        Arch::new().dispatch(Pass { layer: self, images, shape, output });
    }
}

struct Pass<'a> {
    layer: &'a Winograd,
    images: &'a [f32],
    shape: [usize; 4],
    output: &'a mut [f32],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { layer, images, shape: [count, height, width, channels], output } = self;
        let outputs = layer.bias.len();
        let across = width.div_ceil(4);
        let per_image = height.div_ceil(4) * across;
        // The pixel at `y` and `x` of a tile of the input, if it is not padding.
        let pixel = |tile: usize, y: usize, x: usize| {
            let y = (tile % per_image / across * 4 + y).checked_sub(1).filter(|&y| y < height)?;
            let x = (tile % across * 4 + x).checked_sub(1).filter(|&x| x < width)?;
            Some((tile / per_image * height + y) * width + x)
        };
        // More tiles at once where the matrices take longer to read. The gaps keep places from sharing cache lines.
        let band = channels * 3 / 8;
        let [input_step, product_step] = [channels, outputs].map(|columns| band * columns + LANES);
        let mut inputs = vec![0.0; 36 * input_step];
        let mut products = vec![0.0; 36 * product_step];
        let mut sums = vec![0.0; 16 * outputs];
        let padding = vec![0.0; channels];
        let starts = Vec::from_iter((0..band).map(|tile| tile * channels));
        for first in (0..count * per_image).step_by(band) {
            let tiles = band.min(count * per_image - first);
            for tile in 0..tiles {
                let pixels = array::from_fn(|place| match pixel(first + tile, place / 6, place % 6) {
                    Some(pixel) => &images[pixel * channels..][..channels],
                    None => &padding,
                });
                transform(simd, &OF_INPUT, pixels, &mut inputs[tile * channels..], input_step);
            }
            for (place, matrix) in layer.matrices.iter().enumerate() {
                let rows = Rows {
                    values: &inputs[place * input_step..],
                    starts: &starts[..tiles],
                    runs: &[0],
                    run: channels,
                };
                let target = &mut products[place * product_step..][..tiles * outputs];
                target.fill(0.0);
                affine(&rows, matrix, Activation::None, target);
            }
            for tile in 0..tiles {
                let places =
                    array::from_fn(|place| &products[place * product_step + tile * outputs..][..outputs]);
                transform(simd, &OF_OUTPUT, places, &mut sums, outputs);
                for (place, sums) in sums.chunks_exact(outputs).enumerate() {
                    if let Some(pixel) = pixel(first + tile, place / 4 + 1, place % 4 + 1) {
                        activate::<false>(
                            &mut output[pixel * outputs..][..outputs],
                            sums,
                            &layer.bias,
                            layer.activation,
                        );
                    }
                }
            }
        }
    }
}

/// `matrix · tile · matrixᵀ` for each channel. The places of the result start `step` apart in `into`.
#[inline(always)]
fn transform<S: Simd, const SIDE: usize>(
    simd: S,
    matrix: &[[f32; 6]; SIDE],
    tile: [&[f32]; 36],
    into: &mut [f32],
    step: usize,
) {
    let zero = simd.splat_f32s(0.0);
    for channel in (0..tile[0].len()).step_by(S::F32_LANES) {
        let mut columns = [[zero; SIDE]; 6];
        for (x, column) in columns.iter_mut().enumerate() {
            let mut values = [zero; 6];
            for (y, value) in values.iter_mut().enumerate() {
                *value = S::as_simd_f32s(&tile[6 * y + x][channel..][..S::F32_LANES]).0[0];
            }
            *column = times(simd, matrix, values);
        }
        for y in 0..SIDE {
            let line =
                [columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]];
            for (x, value) in times(simd, matrix, line).into_iter().enumerate() {
                S::as_mut_simd_f32s(&mut into[(SIDE * y + x) * step + channel..][..S::F32_LANES]).0[0] =
                    value;
            }
        }
    }
}

/// The compiler unrolls this, and drops the zeros of the constant `matrix`.
#[inline(always)]
fn times<S: Simd, const SIDE: usize>(
    simd: S,
    matrix: &[[f32; 6]; SIDE],
    values: [S::f32s; 6],
) -> [S::f32s; SIDE] {
    let mut sums = [simd.splat_f32s(0.0); SIDE];
    for row in 0..SIDE {
        for column in 0..6 {
            if matrix[row][column] != 0.0 {
                sums[row] =
                    simd.mul_add_e_f32s(simd.splat_f32s(matrix[row][column]), values[column], sums[row]);
            }
        }
    }
    sums
}
