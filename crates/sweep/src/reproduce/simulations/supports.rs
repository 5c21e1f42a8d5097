//! Figs 8 and 14: the supports of dSprites' shape, scale and orientation, and of a mix of them.

use std::collections::BTreeSet;

use causalrep_data::Stream;
use causalrep_metrics::linalg::Operator;
use causalrep_metrics::{Matrix, NumericError, support};
use causalrep_runs::plot::Scatter;
use causalrep_runs::reproduction::{Comparison, Study};
use rand::RngExt;

use super::scores::correlated_factors;
use super::{repeat, spread, strings};

const LEVELS: [usize; 3] = [3, 6, 40];
const NAMES: [&str; 3] = ["shape", "scale", "orientation"];
const KINDS: [&str; 3] = ["independent", "correlated", "entangled"];
const CORRELATION: f64 = 0.5;
/// Enough for rare combinations of the correlated factors to occur.
const ROWS: usize = 50_000;
const PROBES: usize = 5000;

pub(super) fn run(trials: usize) -> Result<Study, NumericError> {
    let mut study = Study { header: strings(["features", "score"]), ..Study::default() };
    for (kind, name) in KINDS.into_iter().enumerate() {
        let all = repeat(&format!("supports {name}"), trials, |random| {
            let factors =
                correlated_factors(&LEVELS, if kind == 0 { 0.0 } else { CORRELATION }, ROWS, random);
            let codes = if kind == 2 { cubic_mix(&factors, random) } else { factors };
            let scores =
                [support::probed(&codes, PROBES, 0.0, random)?.largest, support::ioss(&codes, None)?.lower];
            Ok((scores, scatters(&codes, name, kind == 2)))
        })?;
        for (place, score) in ["IOSS estimate", "exact IOSS"].into_iter().enumerate() {
            study.rows.push(Comparison::new(
                strings([name, score]),
                spread(all.iter().map(|(scores, _)| scores[place])),
            ));
        }
        study.scatters.extend(all.into_iter().next().map(|(_, scatters)| scatters));
    }
    Ok(study)
}

/// Each standardised factor plus a random cubic in all of them.
fn cubic_mix(factors: &Matrix, random: &mut Stream) -> Matrix {
    let ([means, variances], width) = (factors.moments(), factors.ncols());
    let standard = |i, k: usize| (factors[(i, k)] - means[k]) / variances[k].sqrt();
    let powers = Matrix::from_fn(ROWS, 3 * width, |i, term| standard(i, term / 3).powi(term as i32 % 3 + 1));
    powers.times(&Matrix::from_fn(3 * width, width, |term, j| {
        random.random_range(-2.5..2.5) + f64::from(term == 3 * j)
    }))
}

fn scatters(codes: &Matrix, kind: &str, mixed: bool) -> Vec<Scatter> {
    let hundredths = |j: usize| {
        let values = codes.col_as_slice(j);
        let (low, high) =
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        values.iter().map(move |value| (100.0 * (value - low) / (high - low)).round() as u8)
    };
    let name = |j: usize| if mixed { format!("mix {}", j + 1) } else { NAMES[j].to_owned() };
    let scatter = |[a, b]: [usize; 2]| Scatter {
        title: format!("{kind}: {}, {}", name(a), name(b)),
        points: hundredths(a)
            .zip(hundredths(b))
            .map(<[u8; 2]>::from)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
    };
    [[0, 1], [0, 2], [1, 2]].map(scatter).into()
}
