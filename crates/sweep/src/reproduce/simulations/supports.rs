//! Figs 8 and 14: the supports of three factors of dSprites and of Cars3D, and of a mix of them.

use causalrep_data::Stream;
use causalrep_metrics::linalg::Operator;
use causalrep_metrics::{Matrix, NumericError, support};
use causalrep_runs::plot::Scatter;
use causalrep_runs::reproduction::{Comparison, Study};
use rand::RngExt;

use super::scores::correlated_factors;
use super::{repeat, spread, strings};

/// Each with its factors, and their levels.
const DATASETS: [(&str, [&str; 3], [usize; 3]); 2] = [
    ("dsprites", ["shape", "scale", "orientation"], [3, 6, 40]),
    ("cars3d", ["elevation", "azimuth", "car"], [4, 24, 183]),
];
const KINDS: [&str; 3] = ["independent", "correlated", "entangled"];
const CORRELATION: f64 = 0.5;
/// Enough for rare combinations of the correlated factors to occur.
const ROWS: usize = 50_000;
const PROBES: usize = 5000;

pub(super) fn run(trials: usize) -> Result<Study, NumericError> {
    let mut study = Study { header: strings(["factors of", "features", "score"]), ..Study::default() };
    let cases =
        DATASETS.into_iter().flat_map(|data| KINDS.into_iter().enumerate().map(move |kind| (data, kind)));
    for ((data, names, levels), (kind, name)) in cases {
        let all = repeat(&format!("supports {name}"), trials, |random| {
            let factors =
                correlated_factors(&levels, if kind == 0 { 0.0 } else { CORRELATION }, ROWS, random);
            let codes = if kind == 2 { cubic_mix(&factors, random) } else { factors };
            let scores =
                [support::probed(&codes, PROBES, 0.0, random)?.largest, support::ioss(&codes, None)?.lower];
            Ok((scores, scatters(&codes, &format!("{data}, {name}"), (kind != 2).then_some(names))))
        })?;
        for (place, score) in ["IOSS estimate", "exact IOSS"].into_iter().enumerate() {
            study.rows.push(Comparison::new(
                strings([data, name, score]),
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

fn scatters(codes: &Matrix, title: &str, names: Option<[&str; 3]>) -> Vec<Scatter> {
    let name = |j: usize| names.map_or(format!("mix {}", j + 1), |names| names[j].to_owned());
    let scatter = |pair: [usize; 2]| {
        Scatter::of(format!("{title}: {}", pair.map(name).join(", ")), pair.map(|j| codes.col_as_slice(j)))
    };
    [[0, 1], [0, 2], [1, 2]].map(scatter).into()
}
