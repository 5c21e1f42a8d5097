//! `[views]`: the changes to a row that leave it the same subject.

use super::check::{Checked, MAX_SIDE, share, within};
use super::section;

section! {
    /// `[views]`. A change that is left out takes its default for the kind of input.
    Views {
        /// Views of each row in a step.
        count: usize = 2,
        /// Images: the largest shift, in pixels.
        shift: Option<usize> = None,
        /// Images: the least share of each side that a random crop keeps.
        crop: Option<f64> = None,
        /// Images: whether half of the views are mirrored.
        flip: Option<bool> = None,
        /// Images, tables and arrays: the standard deviation of added noise.
        noise: Option<f64> = None,
        /// Tables and arrays: the chance that a column is blanked.
        mask: Option<f64> = None,
        /// Text: the chance that a word is left out.
        word_dropout: Option<f64> = None,
        /// What InfoNCE divides the similarity of two views by.
        temperature: f64 = 0.5,
    }
}

impl Views {
    pub(super) fn check(&self) -> Checked {
        within("views.count", self.count, 2..=64)?;
        within("views.shift", self.shift.unwrap_or(0), 0..=MAX_SIDE / 2)?;
        share("views.crop", self.crop.unwrap_or(1.0), 0.1..=1.0)?;
        within("views.noise", self.noise.unwrap_or(0.0), 0.0..=10.0)?;
        share("views.mask", self.mask.unwrap_or(0.0), 0.0..=0.95)?;
        share("views.word_dropout", self.word_dropout.unwrap_or(0.0), 0.0..=0.95)?;
        within("views.temperature", self.temperature, 0.01..=100.0)
    }
}
