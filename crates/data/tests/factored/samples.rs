//! Short ways to ask for images with known factors, and to look at them.

use std::path::Path;

use causalrep_data::{FactorSet, Factored, Inputs, Sample, Sampling};

/// A few independent images.
pub fn request(set: FactorSet, dir: Option<&Path>, resolution: usize) -> Factored {
    let dir = dir.map(Path::to_owned);
    Factored { set, dir, sampling: Sampling::Independent, rows: 200, test_rows: 100, resolution }
}

pub fn pixels(inputs: &Inputs) -> Vec<std::borrow::Cow<'_, [u8]>> {
    let Inputs::Images(images) = inputs else { panic!("not images") };
    (0..images.count()).map(|row| images.image(row)).collect()
}

/// The levels of each row.
pub fn levels(sample: &Sample) -> Vec<Vec<u8>> {
    let factors = sample.factors.as_ref().unwrap();
    factors
        .values
        .chunks(factors.names.len())
        .map(|row| row.iter().map(|&level| level as u8).collect())
        .collect()
}
