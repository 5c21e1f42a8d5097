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

    pub fn all(shift: usize) -> Vec<Self> {
        let offsets = || -(shift as isize)..=shift as isize;
        let offsets = offsets().flat_map(|down| offsets().map(move |right| (down, right)));
        offsets.flat_map(|offset| [false, true].map(|mirrored| Self { offset, mirrored })).collect()
    }

    /// Where it is in [`Self::all`].
    pub fn place(self, shift: usize) -> usize {
        let [down, right] = [self.offset.0, self.offset.1].map(|offset| shift.saturating_add_signed(offset));
        2 * (down * (2 * shift + 1) + right) + usize::from(self.mirrored)
    }

    pub fn apply(self, shape: ImageShape, image: &mut [f32]) {
        shape.shift(image, self.offset, self.mirrored);
    }
}
