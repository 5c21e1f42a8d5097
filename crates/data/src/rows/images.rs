use std::borrow::Cow;

use crate::error::DataError;
use crate::store::Store;

/// The size of an image. Pixels are stored row by row, with their channels together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImageShape {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
    /// 1 for grey, 2 for red and green, 3 for RGB, and 4 for an array's four bands.
    pub channels: usize,
}

impl ImageShape {
    /// The number of values in one image.
    pub fn values(&self) -> usize {
        self.height * self.width * self.channels
    }

    /// Moves `image` by `offset` pixels (down, right) over black, then perhaps mirrors it left to right.
    pub fn shift(&self, image: &mut [f32], (down, right): (isize, isize), mirrored: bool) {
        let Self { height, width, channels } = *self;
        let (from_y, to_y, lines) = overlap(down, height);
        let (from_x, to_x, pixels) = overlap(right, width);
        if lines * pixels == 0 {
            return image.fill(0.0);
        }
        // One move of the whole, and then zeros over what wrapped around.
        let place = |y: usize, x: usize| (y * width + x) * channels;
        let (from, to, count) = (place(from_y, from_x), place(to_y, to_x), place(lines - 1, pixels));
        image.copy_within(from..from + count, to);
        image[..to].fill(0.0);
        image[to + count..].fill(0.0);
        for line in (1..lines).filter(|_| pixels < width) {
            image[to + place(line - 1, pixels)..to + place(line, 0)].fill(0.0);
        }
        for line in image.chunks_exact_mut(width * channels).filter(|_| mirrored) {
            line.reverse();
            line.chunks_exact_mut(channels).for_each(<[f32]>::reverse);
        }
    }

    /// Enlarges to the whole `image` a window with `share` of each side. `place` puts it from the top
    /// left, (0, 0), to the bottom right, (1, 1).
    pub fn zoom(&self, image: &mut [f32], share: f32, place: (f32, f32)) {
        let Self { height, width, channels } = *self;
        // The two source pixels on either side of a pixel's centre, and the second one's weight.
        let between = |pixel: usize, size: usize, place: f32| {
            let centre = place * (1.0 - share) * size as f32 + (pixel as f32 + 0.5) * share - 0.5;
            let centre = centre.clamp(0.0, (size - 1) as f32);
            (centre as usize, (centre as usize + 1).min(size - 1), centre.fract())
        };
        let source = image.to_vec();
        for (y, line) in image.chunks_exact_mut(width * channels).enumerate() {
            let (above, below, down) = between(y, height, place.0);
            for (x, pixel) in line.chunks_exact_mut(channels).enumerate() {
                let (left, right, across) = between(x, width, place.1);
                for (channel, value) in pixel.iter_mut().enumerate() {
                    let at = |y: usize, x: usize| source[(y * width + x) * channels + channel];
                    let along = |y| at(y, left) + (at(y, right) - at(y, left)) * across;
                    *value = along(above) + (along(below) - along(above)) * down;
                }
            }
        }
    }
}

/// Images of one shape, kept as bytes until they are batched unless that would round them.
#[derive(Debug, Clone, PartialEq)]
pub struct Images {
    shape: ImageShape,
    pub(crate) pixels: Pixels,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Pixels {
    Bytes(Store<u8>),
    /// White is 1.
    Floats(Store<f32>),
}

impl Pixels {
    fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }
}

impl Images {
    /// Wraps `bytes`, which must hold a whole number of images.
    pub fn new(shape: ImageShape, bytes: Vec<u8>) -> Result<Self, DataError> {
        Self::stored(shape, Pixels::Bytes(Store::Memory(bytes)))
    }

    pub(crate) fn stored(shape: ImageShape, pixels: Pixels) -> Result<Self, DataError> {
        if shape.values() == 0 || !pixels.len().is_multiple_of(shape.values()) {
            let count = pixels.len();
            return Err(DataError::Unavailable(format!("{count} values are not whole images of {shape:?}")));
        }
        Ok(Self { shape, pixels })
    }

    /// The shape of every image.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The number of images.
    pub fn count(&self) -> usize {
        self.pixels.len() / self.shape.values()
    }

    /// The bytes of image `row`, which must be under [`Self::count`].
    pub fn image(&self, row: usize) -> Cow<'_, [u8]> {
        match &self.pixels {
            Pixels::Bytes(bytes) => bytes.row(row, self.shape.values()),
            Pixels::Floats(floats) => {
                floats.row(row, self.shape.values()).iter().map(|value| (255.0 * value + 0.5) as u8).collect()
            }
        }
    }
}

/// Where a line of `size` pixels moved by `offset` is read, where it is written, and how much is left.
fn overlap(offset: isize, size: usize) -> (usize, usize, usize) {
    let lost = offset.unsigned_abs().min(size);
    if offset < 0 { (lost, 0, size - lost) } else { (0, lost, size - lost) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_into_a_ramp_gives_the_part_of_the_ramp_under_the_window() {
        let ramp: Vec<f32> = (0..32).map(|pixel| (10 * (pixel / 8) + pixel % 8) as f32).collect();
        let (shape, mut image) = (ImageShape { height: 4, width: 8, channels: 1 }, ramp.clone());
        shape.zoom(&mut image, 1.0, (0.3, 0.9));
        assert_eq!(image, ramp);
        // The window starts at line 1 and column 1, and a new pixel is half as wide as an old one.
        shape.zoom(&mut image, 0.5, (0.5, 0.25));
        assert_eq!((image[0], image[1], image[8]), (8.25, 8.75, 13.25));
    }

    #[test]
    fn a_shift_moves_the_image_over_black_and_a_mirror_keeps_the_channels() {
        let moved = |[height, width, channels]: [usize; 3], offset, mirrored| {
            let mut image = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
            ImageShape { height, width, channels }.shift(&mut image, offset, mirrored);
            image.map(|value| value as u8)
        };
        assert_eq!(moved([2, 3, 1], (1, -1), false), [0, 0, 0, 2, 3, 0]);
        assert_eq!(moved([2, 3, 1], (-1, 2), false), [0, 0, 4, 0, 0, 0]);
        assert_eq!(moved([2, 3, 1], (0, -9), false), [0; 6]);
        assert_eq!(moved([1, 3, 2], (0, 0), true), [5, 6, 3, 4, 1, 2]);
    }
}
