//! Gaps between groups, against simulations whose truth is known in closed form.
#![cfg(test)]

use causalrep_metrics::audit::{Signal, adjusted_gap};
use causalrep_metrics::{Estimate, Matrix, Subjects, linalg};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const ROWS: usize = 800;
const DRAWS: u64 = 200;

fn normal(random: &mut Pcg64Mcg) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

/// Each row's side, and a covariate that is one deviation higher on the true one.
fn shifted(random: &mut Pcg64Mcg) -> (Vec<bool>, Vec<f64>) {
    (0..ROWS).map(|row| (row % 2 == 0, normal(random) + f64::from(row % 2 == 0))).unzip()
}

#[track_caller]
fn assert_covers(truth: f64, estimate: impl Fn(&mut Pcg64Mcg) -> Estimate) {
    let errors = Vec::from_iter((0..DRAWS).map(|seed| {
        let Estimate { value, error } = estimate(&mut Pcg64Mcg::seed_from_u64(seed));
        (value - truth) / error
    }));
    let [mean, square] =
        [1, 2].map(|power| errors.iter().map(|own| own.powi(power)).sum::<f64>() / DRAWS as f64);
    assert!(mean.abs() < 0.3 && (0.6..1.35).contains(&square), "{mean} {square}");
}

#[test]
fn an_adjusted_gap_is_the_sides_own_though_the_values_bend_with_the_covariate() {
    assert_covers(0.3, |random| {
        let (sides, x) = shifted(random);
        let values =
            Vec::from_iter((0..ROWS).map(|row| f64::from(x[row] > 0.8) + 0.3 * f64::from(sides[row])));
        adjusted_gap(&values, &sides, &linalg::column(&x), &Subjects::separate(ROWS)).unwrap()
    });
    let (sides, x) = shifted(&mut Pcg64Mcg::seed_from_u64(0));
    let copy = Matrix::from_fn(ROWS, 1, |row, _| f64::from(sides[row]));
    assert!(adjusted_gap(&x, &sides, &copy, &Subjects::separate(ROWS)).unwrap().error > 1.0);
}

#[test]
fn a_signal_owes_nothing_to_the_groups_own_rates_of_the_label() {
    // The covariate's slope is 1, so the sides lie 1 apart in log-odds by it, whatever a side adds of its own.
    assert_covers(1.0, |random| {
        let (sides, x) = shifted(random);
        let chance = |row: usize| 1.0 / (1.0 + (1.5 - x[row] - 2.0 * f64::from(sides[row])).exp());
        let labels = Vec::from_iter((0..ROWS).map(|row| f64::from(random.random_bool(chance(row)))));
        let groups = (&Subjects::of(&sides), &sides[..]);
        let signal = Signal::of(&labels, &linalg::column(&x), groups, &Subjects::separate(ROWS)).unwrap();
        Estimate { value: signal.values[0] / x[0], error: signal.error }
    });
}
