//! Cropping, resizing and changing the channels of pixels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rows::ImageShape;

/// For each pixel along an axis, the source pixels that make it and their shares of it.
type Taps = Vec<Vec<(usize, f32)>>;

/// How much of an image, or of a long text, a model sees. The default is an encoder's own way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// All of it: an image is stretched to the model's shape, and a text is read in windows.
    Whole,
    /// The centre of an image, and the start of a text.
    #[default]
    Crop,
}

/// Resizes an image and converts its channels.
///
/// Shrinking averages the covered area; enlarging is bilinear. Two channels are red and green. The result is empty
/// unless `pixels` holds a whole image of the shape `from`.
pub fn reshape(pixels: &[u8], from: ImageShape, to: ImageShape, fit: Fit) -> Vec<u8> {
    let is_double =
        from.values() > 0 && from == (ImageShape { height: 2 * to.height, width: 2 * to.width, ..to });
    match to.channels {
        _ if from == to => pixels.to_vec(),
        1 if is_double => halved::<1>(pixels, from),
        3 if is_double => halved::<3>(pixels, from),
        _ => fitted(pixels, from, to, fit, rounded),
    }
}

/// The same, with no rounding.
pub(crate) fn reshape_floats(pixels: &[f32], from: ImageShape, to: ImageShape, fit: Fit) -> Vec<f32> {
    if from == to { pixels.to_vec() } else { fitted(pixels, from, to, fit, |value| value) }
}

fn rounded(value: f32) -> u8 {
    (value + 0.5) as u8
}

fn fitted<T: Copy + Into<f32>>(
    pixels: &[T],
    from: ImageShape,
    to: ImageShape,
    fit: Fit,
    level: impl Fn(f32) -> T,
) -> Vec<T> {
    if from.values() == 0 || to.values() == 0 {
        return Vec::new();
    }
    let taps = |side: usize, wanted: usize, other: usize, other_wanted: usize| {
        let kept = match fit {
            Fit::Whole => side,
            Fit::Crop => ((other * wanted + other_wanted / 2) / other_wanted).clamp(1, side),
        };
        let mut taps = if wanted > kept { bilinear(kept, wanted) } else { by_area(kept, wanted) };
        taps.iter_mut().flatten().for_each(|(source, _)| *source += (side - kept) / 2);
        taps
    };
    let lines = taps(from.height, to.height, from.width, to.width);
    resample(pixels, from, to, [lines, taps(from.width, to.width, from.height, to.height)], level)
}

/// Resizes the whole of each image in `pixels`, so that a pixel is the mean of the area that it covers.
pub fn resize_by_area(pixels: &[u8], from: ImageShape, to: ImageShape) -> Vec<u8> {
    if from.values() == 0 || to.values() == 0 {
        return Vec::new();
    }
    resample(pixels, from, to, [by_area(from.height, to.height), by_area(from.width, to.width)], rounded)
}

fn resample<T: Copy + Into<f32>>(
    pixels: &[T],
    from: ImageShape,
    to: ImageShape,
    [lines, columns]: [Taps; 2],
    level: impl Fn(f32) -> T,
) -> Vec<T> {
    let mut bytes = Vec::with_capacity(pixels.len() / from.values() * to.values());
    let (mut line, mut pixel) = (vec![0.0; from.width * from.channels], vec![0.0; from.channels]);
    for image in pixels.chunks_exact(from.values()) {
        for covered_lines in &lines {
            line.fill(0.0);
            for &(y, share) in covered_lines {
                let source = &image[y * from.width * from.channels..];
                line.iter_mut().zip(source).for_each(|(sum, &value)| *sum += share * value.into());
            }
            for covered in &columns {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    *value =
                        covered.iter().map(|&(x, share)| share * line[x * from.channels + channel]).sum();
                }
                bytes.extend((0..to.channels).map(|channel| level(convert(&pixel, channel, to.channels))));
            }
        }
    }
    bytes
}

/// The same pixels as the general way gives, in loops that vectorise.
fn halved<const CHANNELS: usize>(pixels: &[u8], from: ImageShape) -> Vec<u8> {
    let line = from.width * CHANNELS;
    let mut bytes = vec![0; pixels.len() / from.values() * from.values() / 4];
    for (target, lines) in bytes.chunks_exact_mut(line / 2).zip(pixels.chunks_exact(2 * line)) {
        let [upper, lower] =
            [&lines[..line], &lines[line..]].map(|line| line.as_chunks::<CHANNELS>().0.as_chunks::<2>().0);
        for (pixel, ([a, b], [c, d])) in
            target.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(upper.iter().zip(lower))
        {
            for (channel, mean) in pixel.iter_mut().enumerate() {
                let sum = u16::from(a[channel])
                    + u16::from(b[channel])
                    + u16::from(c[channel])
                    + u16::from(d[channel]);
                *mean = ((sum + 2) / 4) as u8;
            }
        }
    }
    bytes
}

/// Channel `channel` of `pixel`, were it to have `channels`.
fn convert(pixel: &[f32], channel: usize, channels: usize) -> f32 {
    // ITU-R 601, as in Pillow.
    const LUMA: [f32; 3] = [0.299, 0.587, 0.114];
    match (pixel, channels) {
        (&[grey], _) => grey,
        (_, 1) => pixel.iter().zip(LUMA).map(|(value, weight)| value * weight).sum(),
        _ => pixel.get(channel).copied().unwrap_or(0.0),
    }
}

fn bilinear(from: usize, to: usize) -> Taps {
    let interpolated = |pixel: usize| {
        let centre = ((pixel as f32 + 0.5) * from as f32 / to as f32 - 0.5).clamp(0.0, (from - 1) as f32);
        vec![(centre as usize, 1.0 - centre.fract()), (centre.ceil() as usize, centre.fract())]
    };
    (0..to).map(interpolated).collect()
}

fn by_area(from: usize, to: usize) -> Taps {
    // In units of 1 / (from · to) of the line, every edge is a whole number.
    let covered = |pixel: usize| {
        let (start, end) = (pixel * from, (pixel + 1) * from);
        let shared = |source: usize| end.min((source + 1) * to) - start.max(source * to);
        (start / to..end.div_ceil(to)).map(|source| (source, shared(source) as f32 / from as f32)).collect()
    };
    (0..to).map(covered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resizing_averages_the_covered_area() {
        let grey = |height, width| ImageShape { height, width, channels: 1 };
        // By hand: the left half covers column 0 and half of column 1, so (0 + 15) / 1.5 = 10.
        let image = [0, 30, 90, 60, 60, 240];
        assert_eq!(resize_by_area(&image, grey(2, 3), grey(2, 2)), [10, 70, 60, 180]);
        assert_eq!(resize_by_area(&image, grey(2, 3), grey(1, 1)), [80]);
    }
}
