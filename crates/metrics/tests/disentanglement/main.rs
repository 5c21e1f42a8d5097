//! The measures of disentanglement, against `scripts/disentanglement_reference.py` and closed forms.
#![cfg(test)]

use causalrep_metrics::disentanglement::{
    Factor, dci, irs, mig, moments, sap, total_correlation, wasserstein_dependency,
};
use causalrep_metrics::{Matrix, NumericError, linalg};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, from_value};

fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64], tolerance: f64) {
    let close =
        got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "got {got:?}, expected {expected:?}");
}

/// Only the first is unordered.
fn factors(values: &Matrix) -> Vec<Factor> {
    (0..values.ncols()).map(|k| Factor::new(values.col_as_slice(k), k > 0).unwrap()).collect()
}

fn levels(rows: usize, counts: &[u32], random: &mut Pcg64Mcg) -> Matrix {
    Matrix::from_fn(rows, counts.len(), |_, k| random.random_range(0..counts[k]).into())
}

fn noise(rows: usize, width: usize, random: &mut Pcg64Mcg) -> Matrix {
    Matrix::from_fn(rows, width, |_, _| random.random_range(-1.0..1.0))
}

/// MIG, SAP, DCI's three and IRS.
fn supervised(codes: &Matrix, values: &Matrix) -> [f64; 6] {
    let factors = factors(values);
    let forest = dci(codes, &factors, &mut random(0)).unwrap();
    let [mig, sap, irs] =
        [mig(codes, &factors).map(|mig| mig.gap), sap(codes, &factors), irs(codes, &factors)];
    [
        mig.unwrap(),
        sap.unwrap(),
        forest.disentanglement,
        forest.completeness,
        forest.informativeness,
        irs.unwrap(),
    ]
}

struct Reference(Value);

impl Reference {
    fn load() -> (Self, Matrix, Vec<Factor>) {
        let reference = Self(serde_json::from_str(include_str!("reference.json")).unwrap());
        let codes = linalg::from_rows(&reference.numbers("codes"), 4);
        let factors = factors(&linalg::from_rows(&reference.numbers("factors"), 3));
        (reference, codes, factors)
    }

    fn numbers(&self, key: &str) -> Vec<f64> {
        let value = || self.0[key].clone();
        let rows = from_value::<Vec<Vec<f64>>>(value()).map(|rows| rows.concat());
        rows.or_else(|_| from_value(value())).unwrap_or_else(|_| vec![from_value(value()).unwrap()])
    }
}

#[test]
fn the_measures_match_numpy_and_scikit_learn() {
    let (reference, codes, factors) = Reference::load();
    let columns = [0, 1, 2, 3].map(|j| moments(codes.col_as_slice(j)));
    let mig = mig(&codes, &factors).unwrap();
    for (key, got) in [
        ("sd", columns.map(|column| column.sd).to_vec()),
        ("kurtosis", columns.map(|column| column.kurtosis).to_vec()),
        ("total_correlation", vec![total_correlation(&codes).unwrap()]),
        ("wasserstein_dependency", vec![wasserstein_dependency(&codes).unwrap()]),
        ("irs", vec![irs(&codes, &factors).unwrap()]),
        ("information", mig.information.concat()),
        ("mig", vec![mig.gap]),
        ("sap", vec![sap(&codes, &factors).unwrap()]),
    ] {
        assert_close(&got, &reference.numbers(key), 1e-9);
    }
}

#[test]
fn dci_is_near_that_of_scikit_learns_forests() {
    let (reference, codes, factors) = Reference::load();
    let got = dci(&codes, &factors, &mut random(0)).unwrap();
    assert_close(&got.importance.concat(), &reference.numbers("importance"), 0.03);
    assert_close(
        &[got.disentanglement, got.completeness, got.informativeness],
        &reference.numbers("dci"),
        0.03,
    );
    assert_eq!((got.fitted_rows, got.held_out_rows), (480, 120));
}

#[test]
fn two_columns_have_the_closed_forms_of_their_correlation() {
    // Both have variance 1, and their correlation is 0.6.
    let codes = linalg::from_rows(&[1.0, 1.4, 1.0, -0.2, -1.0, 0.2, -1.0, -1.4], 2);
    let got = [total_correlation(&codes).unwrap(), wasserstein_dependency(&codes).unwrap()];
    assert_close(&got, &[-0.5 * 0.64_f64.ln(), 2.0 - 1.6_f64.sqrt() - 0.4_f64.sqrt()], 1e-12);
    assert_close(&[moments(codes.col_as_slice(0)).kurtosis], &[1.0], 1e-12);
}

#[test]
fn a_full_grid_is_perfect_by_every_measure() {
    let grid = Matrix::from_fn(720, 3, |i, k| [i % 3, i / 3 % 6, i / 18 % 20][k] as f64);
    assert_close(&supervised(&grid, &grid), &[1.0; 6], 1e-6);
    assert_close(
        &[total_correlation(&grid).unwrap(), wasserstein_dependency(&grid).unwrap()],
        &[0.0; 2],
        1e-9,
    );
}

#[test]
fn dci_finds_a_perfect_code_of_183_cars_among_columns_of_noise() {
    let mut random = random(1);
    let (values, spare) = (levels(5000, &[183, 4, 24, 1000, 2], &mut random), noise(5000, 10, &mut random));
    // The cars lie along their column in no particular order.
    let code = |i, j| if j == 0 { values[(i, 0)] * 71.0 % 183.0 } else { values[(i, j)] };
    let codes = Matrix::from_fn(5000, 10, |i, j| 0.2 * spare[(i, j)] + if j < 5 { code(i, j) } else { 0.0 });
    assert_close(&supervised(&codes, &values)[2..5], &[1.0; 3], 0.02);
}

#[test]
fn noise_scores_near_nothing() {
    let mut random = random(2);
    let scores = supervised(&noise(3000, 6, &mut random), &levels(3000, &[183, 4, 1000], &mut random));
    assert_close(&scores[..5], &[0.0; 5], 0.03);
}

#[test]
fn a_repeated_column_shares_its_importance_and_closes_the_gaps() {
    let values = levels(400, &[3, 5], &mut random(3));
    let twice = linalg::hstack(&values, &values);
    assert_close(&supervised(&twice, &values), &[0.0, 0.0, 1.0, 0.5, 1.0, 1.0], 1e-9);
    assert!(matches!(total_correlation(&twice), Err(NumericError::Singular)));
}

#[test]
fn the_order_of_rows_and_columns_and_their_scale_do_not_matter() {
    for seed in 0..8 {
        let mut random = random(seed);
        let (rows, width) = (random.random_range(200..500), random.random_range(2..6));
        let values = levels(rows, &[4, 7, 900], &mut random);
        let mixing = Matrix::from_fn(3, width, |k, _| random.random_range(-1.0..1.0) / [1.0, 2.0, 300.0][k]);
        let codes = &values * mixing + noise(rows, width, &mut random);
        let all = |codes: &Matrix, values: &Matrix| {
            let dependence = [wasserstein_dependency(codes).unwrap(), total_correlation(codes).unwrap()];
            [&supervised(codes, values)[..], &dependence].concat()
        };
        let expected = all(&codes, &values);

        let mut order: Vec<usize> = (0..rows).collect();
        order.shuffle(&mut random);
        assert_close(
            &all(&linalg::select(&codes, &order), &linalg::select(&values, &order)),
            &expected,
            1e-9,
        );
        assert_close(&all(&codes.reverse_cols().to_owned(), &values), &expected, 0.01);
        assert_close(&all(&(&codes * 1e300), &(&values * 1e-300)), &expected, 1e-9);
        // IRS and the Wasserstein dependency weigh columns by their width.
        let uneven =
            all(&Matrix::from_fn(rows, width, |i, j| 9.0 + codes[(i, j)] * 7_f64.powi(j as i32)), &values);
        assert_close(&uneven[..5], &expected[..5], 1e-9);
        assert_close(&uneven[7..], &expected[7..], 1e-9);
    }
}

#[test]
fn only_a_continuous_factor_is_binned() {
    let kind = |rows: usize, distinct: usize, ordered| {
        let values: Vec<f64> = (0..rows).map(|row| (row % distinct) as f64).collect();
        let factor = Factor::new(&values, ordered).unwrap();
        (factor.levels(), factor.is_binned())
    };
    assert_eq!([kind(1000, 183, true), kind(300, 300, false)], [(183, false), (300, false)]);
    assert_eq!([kind(100, 100, true), kind(5000, 300, true)], [(20, true); 2]);
    assert_eq!(Factor::new(&[0.0, -0.0], true).unwrap().levels(), 1);
}

#[test]
fn extreme_or_tiny_codes_give_finite_scores() {
    let values = linalg::from_rows(&[0.0, f64::MAX, 1.0, f64::MIN], 2);
    for codes in [[f64::MAX, 0.0, f64::MIN, 5e-324], [1.0; 4]] {
        let codes = linalg::from_rows(&codes, 2);
        let column = moments(codes.col_as_slice(0));
        let others = [column.sd, column.kurtosis, wasserstein_dependency(&codes).unwrap()];
        assert!(supervised(&codes, &values).iter().chain(&others).all(|score| score.is_finite()));
    }
}

#[test]
fn unusable_inputs_are_errors() {
    let (codes, pair) = (linalg::column(&[1.0, 2.0]), vec![Factor::new(&[0.0, 1.0], true).unwrap()]);
    let constant = vec![Factor::new(&[1.0, 1.0], true).unwrap()];
    let [missing, longer] = [&[1.0, f64::NAN][..], &[1.0, 2.0, 3.0]].map(linalg::column);
    let empty = Matrix::zeros(2, 0);
    for (codes, factors) in
        [(&codes, &vec![]), (&codes, &constant), (&missing, &pair), (&longer, &pair), (&empty, &pair)]
    {
        assert!(irs(codes, factors).is_err() && mig(codes, factors).is_err() && sap(codes, factors).is_err());
        assert!(dci(codes, factors, &mut random(0)).is_err());
    }
    assert!(total_correlation(&empty).is_err() && wasserstein_dependency(&missing).is_err());
    assert!(Factor::new(&[], true).is_err() && Factor::new(&[f64::INFINITY], false).is_err());
}
