//! Cropping, resizing and changing the channels of pixels.

use super::decode::over_white;
use crate::rows::ImageShape;

/// For each pixel along an axis, the source pixels that make it and their shares of it.
type Taps = Vec<Vec<(usize, f32)>>;

/// Centre-crops an image to the aspect of `to`, resizes it and converts its channels.
///
/// Shrinking averages the covered area; enlarging is bilinear. Two channels are red and green, and
/// four are RGBA. The result is empty unless `pixels` holds a whole image of the shape `from`.
pub fn reshape(pixels: &[u8], from: ImageShape, to: ImageShape) -> Vec<u8> {
    if from == to {
        return pixels.to_vec();
    }
    if from.values() == 0 || to.values() == 0 {
        return Vec::new();
    }
    if from.channels == 4 && to.channels < 4 {
        let rgb: Vec<u8> = pixels.as_chunks().0.iter().flat_map(|&pixel| over_white(pixel)).collect();
        return reshape(&rgb, ImageShape { channels: 3, ..from }, to);
    }
    if from == (ImageShape { height: 2 * to.height, width: 2 * to.width, ..to }) {
        match to.channels {
            1 => return halved::<1>(pixels, from),
            3 => return halved::<3>(pixels, from),
            _ => {}
        }
    }
    let kept = |side: usize, wanted: usize, other: usize, other_wanted: usize| {
        ((other * wanted + other_wanted / 2) / other_wanted).clamp(1, side)
    };
    let height = kept(from.height, to.height, from.width, to.width);
    let width = kept(from.width, to.width, from.height, to.height);
    let taps = |side: usize, kept: usize, wanted: usize| {
        let mut taps = if wanted > kept { bilinear(kept, wanted) } else { by_area(kept, wanted) };
        taps.iter_mut().flatten().for_each(|(source, _)| *source += (side - kept) / 2);
        taps
    };
    resample(pixels, from, to, taps(from.height, height, to.height), taps(from.width, width, to.width))
}

/// Resizes the whole of each image in `pixels`, so that a pixel is the mean of the area that it covers.
pub fn resize_by_area(pixels: &[u8], from: ImageShape, to: ImageShape) -> Vec<u8> {
    if from.values() == 0 || to.values() == 0 {
        return Vec::new();
    }
    resample(pixels, from, to, by_area(from.height, to.height), by_area(from.width, to.width))
}

fn resample(pixels: &[u8], from: ImageShape, to: ImageShape, lines: Taps, columns: Taps) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(pixels.len() / from.values() * to.values());
    let (mut line, mut pixel) = (vec![0.0; from.width * from.channels], vec![0.0; from.channels]);
    for image in pixels.chunks_exact(from.values()) {
        for covered_lines in &lines {
            line.fill(0.0);
            for &(y, share) in covered_lines {
                let source = &image[y * from.width * from.channels..];
                line.iter_mut().zip(source).for_each(|(sum, &byte)| *sum += share * f32::from(byte));
            }
            for covered in &columns {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    *value =
                        covered.iter().map(|&(x, share)| share * line[x * from.channels + channel]).sum();
                }
                bytes.extend(
                    (0..to.channels).map(|channel| (convert(&pixel, channel, to.channels) + 0.5) as u8),
                );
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
        _ if channel >= pixel.len().max(3) => 255.0,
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
