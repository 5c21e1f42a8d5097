//! Table 3, and Figs 10 and 15 to 17: how often each score tells correlated factors from an entangled mix of them.

use causalrep_data::Stream;
use causalrep_datasets::paper_levels;
use causalrep_metrics::disentanglement::{Factor, irs, total_correlation, wasserstein_dependency};
use causalrep_metrics::linalg::Operator;
use causalrep_metrics::{Matrix, NumericError, support};
use causalrep_runs::plot::{Panel, Plot};
use causalrep_runs::reproduction::{Comparison, Study};
use causalrep_runs::summary::Spread;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{repeat, spread, strings};

const DATASETS: [(&str, &[usize]); 4] = [
    ("mpi3d", &[4, 4, 2, 3, 3, 40, 40]),
    ("smallnorb", &[5, 9, 18, 6]),
    ("dsprites", &[3, 6, 40, 32, 32]),
    ("cars3d", &[4, 24, 183]),
];
/// Lower is better in each.
const SCORES: [&str; 5] =
    ["IOSS estimate", "exact IOSS", "total correlation", "Wasserstein dependency", "1 − IRS (oracle)"];
const SIDES: [&str; 2] = ["true factors", "entangled"];
const ROWS: usize = 1000;
const CORRELATION: f64 = 0.9;
const PROBES: usize = 10_000;
const BINS: usize = 15;

/// The `SCORES` of each of `SIDES`.
type Pair = [[f64; 5]; 2];

pub(super) fn run(trials: usize) -> Result<Study, NumericError> {
    let mut study = Study { header: strings(["factors of", "score", "figure"]), ..Study::default() };
    for (name, levels) in DATASETS {
        let pairs = repeat(name, trials, |random| pair(levels, random))?;
        for (k, score) in SCORES.into_iter().enumerate() {
            let right = spread(pairs.iter().map(|[factors, mixed]| f64::from(mixed[k] > factors[k])));
            study.rows.push(Comparison::new(strings([name, score, "accuracy"]), right));
            for (side, kind) in SIDES.into_iter().enumerate() {
                study.rows.push(Comparison::new(
                    strings([name, score, kind]),
                    spread(pairs.iter().map(|pair| pair[side][k])),
                ));
            }
        }
        let plots = [0, 2, 3].map(|score| histogram(&pairs, score)).into();
        study.panels.push(Panel { title: name.into(), series: strings(SIDES), plots });
    }
    Ok(study)
}

pub(super) fn correlated_factors(
    levels: &[usize],
    correlation: f64,
    rows: usize,
    random: &mut Stream,
) -> Matrix {
    let drawn = paper_levels(levels, correlation, rows, random);
    Matrix::from_fn(rows, levels.len(), |i, j| drawn[i * levels.len() + j] as f64)
}

fn pair(levels: &[usize], random: &mut Stream) -> Result<Pair, NumericError> {
    let factors = correlated_factors(levels, CORRELATION, ROWS, random);
    let mixed = entangled(&factors, random);
    let truth: Vec<Factor> =
        (0..levels.len()).map(|j| Factor::new(factors.col_as_slice(j), true)).collect::<Result<_, _>>()?;
    let mut scores = |codes: &Matrix| -> Result<_, NumericError> {
        Ok([
            support::probed(codes, PROBES, 0.0, random)?.largest,
            support::ioss(codes, None)?.lower,
            total_correlation(codes)?,
            wasserstein_dependency(codes)?,
            1.0 - irs(codes, &truth)?,
        ])
    };
    Ok([scores(&factors)?, scores(&mixed)?])
}

/// The map behind the published table. Its powers fall on the standard deviations alone, so it is linear plus noise.
fn entangled(factors: &Matrix, random: &mut Stream) -> Matrix {
    let ([_, variance], width) = (factors.moments(), factors.ncols());
    let weights = Matrix::from_fn(width, width, |k, _| {
        (1..=3).map(|power| random.random_range(-2.5..2.5) / variance[k].sqrt().powi(power)).sum()
    });
    factors.times(&weights) + Matrix::from_fn(factors.nrows(), width, |_, _| random.sample(StandardNormal))
}

fn histogram(pairs: &[Pair], score: usize) -> Plot {
    let values = || pairs.iter().flatten().map(|scores| scores[score]);
    let low = values().fold(f64::MAX, f64::min);
    let width = (values().fold(f64::MIN, f64::max) - low) / BINS as f64;
    let shares = |side: usize| {
        let mut shares = [0.0; BINS];
        pairs.iter().for_each(|pair| {
            shares[(((pair[side][score] - low) / width) as usize).min(BINS - 1)] += 1.0 / pairs.len() as f64
        });
        shares.map(|share| Spread::of(&[share])).into()
    };
    Plot {
        title: "share of the trials".into(),
        across: SCORES[score].into(),
        labels: (0..BINS).map(|bin| format!("{:.2}", low + (bin as f64 + 0.5) * width)).collect(),
        values: vec![shares(0), shares(1)],
        reach: vec![0.0],
    }
}
