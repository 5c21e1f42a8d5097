//! A column's mean and standard deviation.

use serde::{Deserialize, Serialize};

/// A running mean and variance, by Welford's method.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: usize,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn standard(&self) -> Standard {
        Standard { mean: self.mean, sd: (self.squares / self.count.max(1) as f64).sqrt() }
    }
}

/// One column's centre and scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Standard {
    /// The centre.
    pub mean: f64,
    /// The scale.
    pub sd: f64,
}

impl Standard {
    /// An encoder's embeddings, and the columns of a sparse matrix, are clipped this many scales from the centre.
    pub const CLIP: f64 = 10.0;
    /// No training value lies this many scales from the centre. The bound only keeps the input of a new row finite.
    pub const REACH: f64 = 1e12;

    /// Zero for a column that was constant in training, as nothing was learnt about it.
    #[inline]
    pub fn within(&self, reach: f64, value: f64) -> f32 {
        if self.sd > 0.0 { ((value - self.mean) / self.sd).max(-reach).min(reach) as f32 } else { 0.0 }
    }
}
