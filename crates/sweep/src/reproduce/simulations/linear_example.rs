//! Section 2.2.3: Algorithm 1 on five correlated pixels, for f = (X2, 0.5 X1 + X4).

use causalrep_data::Stream;
use causalrep_metrics::NumericError;
use causalrep_metrics::Subjects;
use causalrep_metrics::audit::pns_scores;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_runs::plot::{Panel, Plot};
use causalrep_runs::reproduction::{Comparison, Study};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{repeat, spread, strings};

const ROWS: usize = 1000;
const PIXELS: usize = 5;
/// The paper says only that it is above 0.8. Its posterior variance under 0.01 needs 0.952.
const CORRELATION: f64 = 0.96;
const NOISE: f64 = 0.1;
const FIGURES: [&str; 7] = [
    "posterior variance of C",
    "coefficient of X2",
    "coefficient of 0.5 X1 + X4",
    "coefficient of C",
    "conditional PNS score of X2",
    "conditional PNS score of 0.5 X1 + X4",
    "PNS score of both",
];

pub(super) fn run(trials: usize) -> Result<Study, NumericError> {
    let all = repeat("linear example", trials, trial)?;
    let figure = |place: usize| spread(all.iter().map(|trial| trial[place]));
    let plot = Plot {
        title: "Eqs 21 and 22, for each row".into(),
        across: "feature".into(),
        labels: strings(["X2", "0.5 X1 + X4", "both"]),
        values: vec![(4..7).map(figure).collect()],
        reach: vec![0.0],
    };
    Ok(Study {
        header: strings(["figure"]),
        rows: FIGURES
            .iter()
            .enumerate()
            .map(|(place, name)| Comparison::new(strings([name]), figure(place)))
            .collect(),
        panels: vec![Panel { title: String::new(), series: strings(["PNS score"]), plots: vec![plot] }],
        ..Study::default()
    })
}

fn trial(random: &mut Stream) -> Result<[f64; 7], NumericError> {
    let (mut normal, ones) = (|| random.sample::<f64, _>(StandardNormal), vec![1.0; ROWS]);
    let shared: Vec<f64> = (0..ROWS).map(|_| CORRELATION.sqrt() * normal()).collect();
    let x = Matrix::from_fn(ROWS, PIXELS, |i, _| shared[i] + (1.0 - CORRELATION).sqrt() * normal());
    let y = linalg::centred(
        &Matrix::from_fn(ROWS, 1, |i, _| 0.5 * x[(i, 0)] + x[(i, 1)] + NOISE * normal()),
        &ones,
    );
    let x = linalg::centred(&x, &ones);
    let features =
        Matrix::from_fn(ROWS, 2, |i, j| if j == 0 { x[(i, 1)] } else { 0.5 * x[(i, 0)] + x[(i, 3)] });

    // PPCA with one latent, in closed form (Tipping and Bishop 1999).
    let (variances, axes) = linalg::eigen(&linalg::cross_moment(&x, &x, &ones))?;
    let (first, rest) = (variances[0], variances[1..].iter().sum::<f64>() / (PIXELS - 1) as f64);
    let loading = (first - rest).sqrt() * axes[(0, 0)].signum();
    let cause = x.times(&axes.subcols(0, 1).to_owned()) * (loading / first);

    let fitted = linalg::regress(&linalg::hstack(&features, &cause), &y, &ones, 0.0)?;
    let scores = pns_scores(&features, &cause, &y, &Subjects::separate(y.nrows()), 1, random)?;
    let [first_score, second_score] = [0, 1].map(|j| scores.conditional[j].value);
    Ok([
        rest / first,
        fitted[(0, 0)],
        fitted[(1, 0)],
        fitted[(2, 0)],
        first_score,
        second_score,
        scores.joint.value,
    ])
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fit_has_the_population_values() {
        let means: Vec<f64> =
            super::run(20).unwrap().rows.into_iter().map(|row| row.spread.unwrap().mean).collect();
        // Given C, X is white noise in the plane where it sums to 0. There y = (0.5, 1, 0, 0, 0) projects on the
        // features by [[0.8, -0.3], [-0.3, 0.8]] b = (0.7, -0.2), so b = (10/11, 1/11).
        for (found, expected, tolerance) in
            [(means[0], 0.04 / 4.84, 3e-4), (means[1], 10.0 / 11.0, 0.02), (means[2], 1.0 / 11.0, 0.02)]
        {
            assert!((found - expected).abs() < tolerance, "{found} against {expected}");
        }
        assert!(means[4] > means[5]);
    }
}
