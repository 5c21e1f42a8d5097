use causalrep_metrics::logistic;
use rand::{RngExt, SeedableRng};

use super::*;

const EXACT: Patience = Patience { steps: 500, gain: 1e-14 };

fn rows() -> (Matrix, Vec<f64>) {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let x = Matrix::from_fn(200, 4, |_, j| random.random::<f64>() * 3.0 + j as f64);
    let weights: Vec<f64> = (0..200).map(|row| f64::from(row % 5) / 400.0).collect();
    (x, weights)
}

fn plain(weights: &[f64]) -> Fit {
    Fit { weights: weights.to_vec(), scale: vec![1.0; 4], erased: Matrix::zeros(4, 0) }
}

fn solved(x: &Matrix, targets: &Targets, fits: &[Fit], penalty: f64) -> Vec<Affine> {
    let mut regressions = Regressions::new(x, x.moments()[0].clone(), targets, fits);
    regressions.solve(penalty, EXACT);
    regressions.maps()
}

#[test]
fn least_squares_has_its_closed_form_in_each_fit() {
    let (x, weights) = rows();
    let y: Vec<f64> = (0..200).map(|i| x[(i, 0)] - 2.0 * x[(i, 2)] + (i as f64).sin()).collect();
    let fits = [plain(&weights), plain(&[0.005; 200])];
    for (map, fit) in solved(&x, &Targets::Values(y.clone()), &fits, 0.3).iter().zip(&fits) {
        let centred = linalg::centred(&x, &fit.weights);
        let expected = linalg::regress(&centred, &linalg::column(&y), &fit.weights, 0.3).unwrap();
        assert!((&map.weight - expected).norm_max() < 1e-6);
        let errors = map.apply(&x) - linalg::column(&y);
        assert!(linalg::mean(&errors, &fit.weights)[0].abs() < 1e-6);
    }
}

#[test]
fn logistic_regression_agrees_with_another_solver() {
    let (x, weights) = rows();
    let with_ones = linalg::hstack(&x, &Matrix::ones(200, 1));
    for count in [2, 3] {
        let classes: Vec<usize> =
            (0..200).map(|i| ((x[(i, 0)] + (i as f64).sin()).max(0.0) as usize).min(count - 1)).collect();
        let one_hot = linalg::one_hot(&classes, count);
        // One column of log-odds is twice either of two opposite columns.
        let ridge = if count == 2 { 0.2 } else { 0.1 };
        let ridges = [ridge, ridge, ridge, ridge, 0.0];
        let expected =
            logistic::fit(&with_ones, &one_hot, &weights, &ridges, Matrix::zeros(5, count), 5000).unwrap();
        let found = &solved(&x, &Targets::Classes(classes, count), &[plain(&weights)], 0.1)[0].weight;
        for input in 0..4 {
            let expected = expected[(input, count - 1)] * if count == 2 { 2.0 } else { 1.0 };
            assert!((found[(input, found.ncols() - 1)] - expected).abs() < 1e-3, "{count} classes");
        }
    }
}

#[test]
fn a_removed_input_and_an_erased_direction_change_no_output() {
    let (x, weights) = rows();
    let y = Targets::Values((0..200).map(|i| x.row(i).sum() + x[(i, 0)]).collect());
    let erased = span(&linalg::from_rows(&[1.0, 2.0, 1.0, 2.0, 0.0, 0.0, 0.0, 0.0], 2)).unwrap();
    assert_eq!(erased.ncols(), 1);
    let fit = Fit { scale: vec![1.0, 1.0, 1.0, 0.0], erased, ..plain(&weights) };
    let weight = &solved(&x, &y, &[fit], 0.01)[0].weight;
    assert!((weight[(0, 0)] + weight[(1, 0)]).abs() < 1e-12 && weight[(0, 0)] > 0.2);
    assert!(weight[(3, 0)] == 0.0 && weight[(2, 0)] > 0.5);
}

#[test]
fn calibration_finds_the_scale_and_the_offset_of_a_line() {
    let outputs = Matrix::from_fn(50, 1, |i, _| i as f64);
    let line = |slope: f64| Targets::Values((0..50).map(|i| slope * f64::from(i) - 1.0).collect());
    let found = line(0.1).calibration(&outputs, &[1.0; 50]);
    assert!((found.scale - 0.1).abs() < 1e-4 && (found.offsets[0] + 1.0).abs() < 1e-3, "{found:?}");
    let reversed = line(-0.1).calibration(&outputs, &[1.0; 50]);
    assert!(reversed.scale > 0.0 && reversed.scale < 1e-3, "{reversed:?}");
}
