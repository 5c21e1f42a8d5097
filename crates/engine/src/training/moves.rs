//! Random shifts and mirrorings of images.

use causalrep_data::ImageShape;
use rand::{Rng, RngExt};

/// A shift of an image, and whether it is then mirrored.
#[derive(Clone, Copy)]
pub(super) struct Move {
    offset: (isize, isize),
    mirrored: bool,
}

impl Move {
    /// By up to `shift` pixels each way and, with `flip`, mirrored half of the time.
    pub fn draw(shift: usize, flip: bool, random: &mut impl Rng) -> Self {
        let mut offset = || random.random_range(0..=2 * shift) as isize - shift as isize;
        Self { offset: (offset(), offset()), mirrored: flip && random.random() }
    }

    /// As a GPU's kernel reads it.
    pub fn numbers(self) -> [i32; 3] {
        [self.offset.0 as i32, self.offset.1 as i32, self.mirrored.into()]
    }

    pub fn apply(self, shape: ImageShape, image: &mut [f32]) {
        shape.shift(image, self.offset, self.mirrored);
    }
}
