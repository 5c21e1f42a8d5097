//! The paper's Table 3: how often each score tells correlated factors from an entangled mix of them.
//!
//! `cargo run --release --example table3 [SEED]`

use std::error::Error;

use causalrep_data::{Stream, paper_levels, stream};
use causalrep_metrics::disentanglement::{total_correlation, wasserstein_dependency};
use causalrep_metrics::linalg::{self, Operator};
use causalrep_metrics::{Matrix, NumericError, support};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

const DATASETS: [(&str, &[usize]); 4] = [
    ("mpi3d", &[4, 4, 2, 3, 3, 40, 40]),
    ("smallnorb", &[5, 9, 18, 6]),
    ("dsprites", &[3, 6, 40, 32, 32]),
    ("cars3d", &[4, 24, 183]),
];
const SCORES: [&str; 4] =
    ["IOSS, paper's estimator", "IOSS, exact", "Total correlation", "Wasserstein dependency"];
const PAIRS: usize = 500;
const ROWS: usize = 1000;
const CORRELATION: f64 = 0.9;
const PROBES: usize = 10_000;

/// The `SCORES` of the true factors, and of their mix.
type Pair = [[f64; 4]; 2];

fn main() -> Result<(), Box<dyn Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(0), |seed| seed.parse())?;
    println!("{PAIRS} pairs of {ROWS} rows, seed {seed}\n");
    println!("| Dataset | Score | Accuracy | True factors | Entangled |\n|---|---|---|---|---|");
    for (name, levels) in DATASETS {
        let pairs =
            (0..PAIRS).into_par_iter().map(|i| pair(levels, &mut stream(seed, &format!("{name} {i}"))));
        let pairs: Vec<Pair> = pairs.collect::<Result<_, _>>()?;
        for (k, score) in SCORES.iter().enumerate() {
            let right = pairs.iter().filter(|[factors, mixed]| mixed[k] > factors[k]).count();
            let [mean, variance] = Matrix::from_fn(PAIRS, 2, |i, side| pairs[i][side][k]).moments();
            let [factors, mixed] =
                [0, 1].map(|side| format!("{:.3} ± {:.3}", mean[side], variance[side].sqrt()));
            println!("| {name} | {score} | {:.3} | {factors} | {mixed} |", right as f64 / PAIRS as f64);
        }
    }
    Ok(())
}

fn pair(levels: &[usize], random: &mut Stream) -> Result<Pair, NumericError> {
    let drawn = paper_levels(levels, CORRELATION, ROWS, random);
    let factors = Matrix::from_fn(ROWS, levels.len(), |i, j| drawn[i * levels.len() + j] as f64);
    let mixed = entangled(&factors, random);
    Ok([scores(&factors, random)?, scores(&mixed, random)?])
}

/// The map behind the published table. Its powers fall on the standard deviations alone, so it is linear plus noise.
fn entangled(factors: &Matrix, random: &mut Stream) -> Matrix {
    let ([_, variance], width) = (factors.moments(), factors.ncols());
    let weights = Matrix::from_fn(width, width, |k, _| {
        (1..=3).map(|power| random.random_range(-2.5..2.5) / variance[k].sqrt().powi(power)).sum()
    });
    let noise = Matrix::from_fn(factors.nrows(), width, |_, _| random.sample(StandardNormal));
    linalg::product(factors.as_ref(), weights.as_ref()) + noise
}

fn scores(codes: &Matrix, random: &mut Stream) -> Result<[f64; 4], NumericError> {
    let estimate = support::probed(codes, PROBES, 0.0, random)?.largest;
    Ok([
        estimate,
        support::ioss(codes, None)?.lower,
        total_correlation(codes)?,
        wasserstein_dependency(codes)?,
    ])
}
