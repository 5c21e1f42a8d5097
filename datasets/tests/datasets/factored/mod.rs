//! Images with known factors.

#[path = "../../../src/factored/geometry.rs"]
mod geometry;
mod readers;
mod rendering;
mod sampling;

use std::path::Path;

use causalrep_datasets::{FactorSet, Factored, Sampling};

/// A few independent images.
fn request(set: FactorSet, dir: Option<&Path>, resolution: usize) -> Factored {
    let dir = dir.map(Path::to_owned);
    Factored { set, dir, sampling: Sampling::Independent, rows: 200, test_rows: 100, resolution }
}
