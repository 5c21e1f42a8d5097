//! A wide 3 × 3 convolution of stride 1, such as a decoder's, by Winograd's F(4 × 4, 3 × 3) (Lavin and Gray 2016).
//!
//! A tile of 6 × 6 inputs gives 4 × 4 outputs with 36 products for each pair of channels, in place of 144. Every step is
//! linear, so the backward pass is the same steps transposed.

use std::marker::PhantomData;

use pulp::{Arch, Simd, WithSimd};

use super::convolution::{in_blocks, summed_parts};
use super::kernels::{LayerGradients, Saved, activate};
use super::product::{LANES, Left, Right, Store, multiply, steps, transposed};
use crate::layer::Geometry;
use crate::winograd_matrices::{OF_INPUT, OF_KERNEL, OF_OUTPUT};

const POINTS: usize = 36;
/// The rows of each point's product.
const LEAST_TILES: usize = 24;

pub(super) fn suits(layer: &Geometry) -> bool {
    let is_wide = [layer.channels, layer.outputs].iter().all(|count| count.is_multiple_of(LANES));
    is_wide && (layer.kernel, layer.stride) == (3, 1) && layer.height.min(layer.width) >= 4
}

pub(super) fn least_images(layer: &Geometry) -> usize {
    LEAST_TILES.div_ceil(layer.height.div_ceil(4) * layer.width.div_ceil(4))
}

pub(super) fn forward(layer: &Geometry, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let weight = at_points(weight);
    in_blocks(layer, input, <[Vec<f32>; 2]>::default, |input, output, [given, made]| {
        let tiles = Tiles::of(layer, output.len() / layer.output_values());
        tiles.gather::<6, Input>(input, layer.channels, given);
        tiles.times(given, &weight, [layer.channels, layer.outputs], made);
        tiles.scatter::<4, Output>(made, layer.outputs, output);
        activate(layer, output, bias);
    })
}

pub(super) fn backward(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let Geometry { channels, outputs, .. } = *layer;
    let size = channels * outputs;
    let weight = at_points(&Vec::from_iter(
        saved.weight.chunks(size).flat_map(|tap| transposed(tap, outputs, channels)),
    ));
    let (ones, lines) = (steps(channels, 1), steps(channels, outputs));
    let saved = Saved { weight: &weight, ..*saved };
    let found = summed_parts(
        layer,
        &saved,
        output_gradient,
        wants_input,
        <[Vec<f32>; 2]>::default,
        |block, [given, made]| {
            let tiles = Tiles::of(layer, block.input.len() / layer.input_values());
            tiles.gather::<6, Input>(block.input, channels, given);
            tiles.gather::<4, FromOutput>(block.gradient, outputs, made);
            let [each, of_tiles] = [channels, outputs].map(|step| steps(tiles.count(), step));
            for (point, sums) in block.weight_gradient.chunks_mut(size).enumerate() {
                let left =
                    Left { values: &given[point * tiles.apart(channels)..], rows: &ones, inner: &each };
                let right = Right {
                    values: &made[point * tiles.apart(outputs)..],
                    lines: &of_tiles,
                    columns: outputs,
                };
                multiply(sums, &lines, Store::Add, left, right);
            }
            if wants_input {
                tiles.times(made, &weight, [outputs, channels], given);
                block.input_gradient.fill(0.0);
                tiles.scatter::<6, ToInput>(given, channels, block.input_gradient);
            }
        },
    );
    let mut weight = vec![0.0; 9 * size];
    sandwich::<6, 3, ToWeight>(
        &found.weight,
        |i, j| Some((6 * i + j) * size),
        &mut weight,
        |i, j| Some((3 * i + j) * size),
        size,
        false,
    );
    LayerGradients { weight, ..found }
}

/// From the nine taps to the 36 points.
fn at_points(weight: &[f32]) -> Vec<f32> {
    let size = weight.len() / 9;
    let mut points = vec![0.0; POINTS * size];
    sandwich::<3, 6, Weight>(
        weight,
        |i, j| Some((3 * i + j) * size),
        &mut points,
        |i, j| Some((6 * i + j) * size),
        size,
        false,
    );
    points
}

/// The tiles of some images. At each point, they have a matrix with a row for each.
struct Tiles {
    images: usize,
    sides: [usize; 2],
}

impl Tiles {
    fn of(layer: &Geometry, images: usize) -> Self {
        Self { images, sides: [layer.height, layer.width] }
    }

    fn count(&self) -> usize {
        self.images * self.sides[0].div_ceil(4) * self.sides[1].div_ceil(4)
    }

    /// From one point's matrix to the next. Never a large power of two, or they would evict each other from the cache.
    fn apart(&self, channels: usize) -> usize {
        (self.count() * channels) | LANES
    }

    /// For each tile, where its pixel (i, j) is in the images, if it is. A tile of `side` 6 reaches one pixel outside.
    fn pixels(
        &self,
        side: usize,
        channels: usize,
    ) -> impl Iterator<Item = impl Fn(usize, usize) -> Option<usize>> {
        let ([height, width], reach) = (self.sides, (side - 4) / 2);
        let (down, across) = (height.div_ceil(4), width.div_ceil(4));
        (0..self.count()).map(move |tile| {
            let (image, top, left) = (tile / (down * across), tile / across % down * 4, tile % across * 4);
            move |i: usize, j: usize| {
                let (y, x) = ((top + i).wrapping_sub(reach), (left + j).wrapping_sub(reach));
                (y < height && x < width).then(|| ((image * height + y) * width + x) * channels)
            }
        })
    }

    fn gather<const SIDE: usize, M: Map<SIDE, 6>>(
        &self,
        images: &[f32],
        channels: usize,
        points: &mut Vec<f32>,
    ) {
        let apart = self.apart(channels);
        points.resize(POINTS * apart, 0.0);
        for (tile, pixel) in self.pixels(SIDE, channels).enumerate() {
            sandwich::<SIDE, 6, M>(
                images,
                pixel,
                points,
                |i, j| Some((6 * i + j) * apart + tile * channels),
                channels,
                false,
            );
        }
    }

    /// Tiles of side 6 overlap, and are added to `images`.
    fn scatter<const SIDE: usize, M: Map<6, SIDE>>(
        &self,
        points: &[f32],
        channels: usize,
        images: &mut [f32],
    ) {
        let apart = self.apart(channels);
        for (tile, pixel) in self.pixels(SIDE, channels).enumerate() {
            sandwich::<6, SIDE, M>(
                points,
                |i, j| Some((6 * i + j) * apart + tile * channels),
                images,
                pixel,
                channels,
                SIDE == 6,
            );
        }
    }

    /// Each point's matrix times its own weight.
    fn times(&self, points: &[f32], weights: &[f32], [inner, columns]: [usize; 2], into: &mut Vec<f32>) {
        into.resize(POINTS * self.apart(columns), 0.0);
        let (rows, ones, starts) =
            (steps(self.count(), inner), steps(inner, 1), steps(self.count(), columns));
        let lines = steps(inner, columns);
        let pairs = points.chunks(self.apart(inner)).zip(weights.chunks(inner * columns));
        for ((values, weight), into) in pairs.zip(into.chunks_mut(self.apart(columns))) {
            let right = Right { values: weight, lines: &lines, columns };
            multiply(into, &starts, Store::Replace, Left { values, rows: &rows, inner: &ones }, right);
        }
    }
}

/// A matrix that is known at compile time, so that its zeros and ones cost nothing.
trait Map<const FROM: usize, const TO: usize> {
    const MATRIX: [[f32; FROM]; TO];
}

macro_rules! maps {
    ($($name:ident: $from:literal to $to:literal = $matrix:expr;)*) => {$(
        struct $name;
        impl Map<$from, $to> for $name {
            const MATRIX: [[f32; $from]; $to] = $matrix;
        }
    )*};
}

maps! {
    Input: 6 to 6 = OF_INPUT;
    ToInput: 6 to 6 = transpose(OF_INPUT);
    Weight: 3 to 6 = OF_KERNEL;
    ToWeight: 6 to 3 = transpose(OF_KERNEL);
    Output: 6 to 4 = OF_OUTPUT;
    FromOutput: 4 to 6 = transpose(OF_OUTPUT);
}

const fn transpose<const A: usize, const B: usize>(matrix: [[f32; A]; B]) -> [[f32; B]; A] {
    let (mut turned, mut place) = ([[0.0; B]; A], 0);
    while place < A * B {
        turned[place % A][place / A] = matrix[place / A][place % A];
        place += 1;
    }
    turned
}

/// Runs `$body` for each `$index` under `$count`, at most 6, as straight code. The compiler leaves such loops rolled, and
/// would then test the entries of a [`Map`] one by one.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => { unrolled!($index < $count => $body; 0 1 2 3 4 5) };
    ($index:ident < $count:expr => $body:expr; $($value:literal)*) => {$({
        let $index: usize = $value % $count;
        if $index == $value {
            $body
        }
    })*};
}

/// M X Mᵀ, where each entry of X is a run of `length` values, at the place that `source` gives or else zero.
fn sandwich<const FROM: usize, const TO: usize, M: Map<FROM, TO>>(
    from: &[f32],
    source: impl Fn(usize, usize) -> Option<usize>,
    into: &mut [f32],
    target: impl Fn(usize, usize) -> Option<usize>,
    length: usize,
    adds: bool,
) {
    Arch::new().dispatch(Sandwich::<FROM, TO, M, _, _> {
        from,
        source,
        into,
        target,
        length,
        adds,
        map: PhantomData,
    });
}

struct Sandwich<'a, const FROM: usize, const TO: usize, M, Source, Target> {
    from: &'a [f32],
    source: Source,
    into: &'a mut [f32],
    target: Target,
    length: usize,
    adds: bool,
    map: PhantomData<M>,
}

impl<const FROM: usize, const TO: usize, M, Source, Target> WithSimd
    for Sandwich<'_, FROM, TO, M, Source, Target>
where
    M: Map<FROM, TO>,
    Source: Fn(usize, usize) -> Option<usize>,
    Target: Fn(usize, usize) -> Option<usize>,
{
    type Output = ();

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "`j` is the second index of `half`")]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = simd.splat_f32s(0.0);
        for first in (0..self.length).step_by(S::F32_LANES) {
            let mut half = [[zero; FROM]; TO];
            for j in 0..FROM {
                let mut column = [zero; FROM];
                unrolled!(i < FROM => if let Some(at) = (self.source)(i, j) {
                    column[i] = S::as_simd_f32s(&self.from[at + first..][..S::F32_LANES]).0[0];
                });
                let column = mapped::<S, FROM, TO, M>(simd, column);
                unrolled!(i < TO => half[i][j] = column[i]);
            }
            for (i, row) in half.iter().enumerate() {
                let row = mapped::<S, FROM, TO, M>(simd, *row);
                unrolled!(j < TO => if let Some(at) = (self.target)(i, j) {
                    let place = &mut S::as_mut_simd_f32s(&mut self.into[at + first..][..S::F32_LANES]).0[0];
                    *place = if self.adds { simd.add_f32s(*place, row[j]) } else { row[j] };
                });
            }
        }
    }
}

#[inline(always)]
fn mapped<S: Simd, const FROM: usize, const TO: usize, M: Map<FROM, TO>>(
    simd: S,
    values: [S::f32s; FROM],
) -> [S::f32s; TO] {
    let mut sums = [simd.splat_f32s(0.0); TO];
    unrolled!(i < TO => {
        unrolled!(j < FROM => if M::MATRIX[i][j] != 0.0 {
            sums[i] = simd.mul_add_e_f32s(simd.splat_f32s(M::MATRIX[i][j]), values[j], sums[i]);
        });
    });
    sums
}
