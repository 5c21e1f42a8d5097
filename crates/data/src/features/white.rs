//! Whether an array's pixels run from 0 to 1 or from 0 to 255, and new rows that are on the other scale.

use serde::{Deserialize, Serialize};

/// A row from 0 to 1 that overshoots stays far below this, and few images of bytes do.
const BRIGHT: f32 = 16.0;

/// The value of white.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum White {
    One,
    Byte,
}

impl White {
    /// The scale that one row is plainly on, if either.
    pub fn of_row(values: &[f32]) -> Option<Self> {
        let (low, high, has_fractions) =
            values.iter().fold((0.0_f32, 0.0_f32, false), |(low, high, fractions), &value| {
                (low.min(value), high.max(value), fractions | (value != f32::from(value as u8)))
            });
        match high {
            _ if low < 0.0 => None,
            ..=1.0 if has_fractions && high > 0.0 => Some(Self::One),
            BRIGHT..=255.0 => Some(Self::Byte),
            _ => None,
        }
    }

    /// Of training rows whose values lie from `low` to `high`, and of which some are on the scale of 1 if
    /// `has_unit_rows`.
    pub fn of_training([low, high]: [f32; 2], has_unit_rows: bool) -> Option<Self> {
        match high {
            _ if low < 0.0 => None,
            ..=1.0 => Some(Self::One),
            128.0..=255.0 if !has_unit_rows => Some(Self::Byte),
            _ => None,
        }
    }

    pub fn value(self) -> f32 {
        if self == Self::One { 1.0 } else { 255.0 }
    }

    /// What takes a new row to this scale. `stated` is `data.white`. The error is what the row has.
    pub fn factor(self, values: &[f32], stated: Option<u8>) -> Result<f32, String> {
        match stated {
            Some(white) => Ok(self.value() / f32::from(white)),
            None => match Self::of_row(values).filter(|&own| own != self) {
                None => Ok(1.0),
                Some(other) => Err(format!(
                    "values on a scale of 0 to {}, where training had 0 to {}; rescale the array, or say which value is white in it with `data.white`",
                    other.value(),
                    self.value()
                )),
            },
        }
    }
}
