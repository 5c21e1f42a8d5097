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

/// That of the weighted cross-entropy and the penalty, by its definition.
fn gradient(x: &Matrix, one_hot: &Matrix, weights: &[f64], ridges: &[f64], coefficients: &Matrix) -> Matrix {
    let logits = x * coefficients;
    let chance = |i: usize, k: usize| {
        logits[(i, k)].exp() / logits.row(i).iter().map(|logit| logit.exp()).sum::<f64>()
    };
    Matrix::from_fn(x.ncols(), one_hot.ncols(), |j, k| {
        let of_row = |i: usize| weights[i] * x[(i, j)] * (chance(i, k) - one_hot[(i, k)]);
        (0..x.nrows()).map(of_row).sum::<f64>() + ridges[j] * coefficients[(j, k)]
    })
}

fn classes(x: &Matrix, count: usize) -> Vec<usize> {
    let class = |i: usize| (x[(i, 0)] + (i as f64).sin()).max(0.0) * count as f64 / 3.0;
    (0..200).map(|i| (class(i) as usize).min(count - 1)).collect()
}

#[test]
fn logistic_regression_ends_where_the_gradient_vanishes() {
    let (x, weights) = rows();
    let with_ones = linalg::hstack(&x, &Matrix::ones(200, 1));
    for count in [2, 3] {
        let classes = classes(&x, count);
        let one_hot = linalg::one_hot(&classes, count);
        let Affine { weight, bias } =
            &solved(&x, &Targets::Classes(classes, count), &[plain(&weights)], 0.1)[0];
        let found = |j: usize, k: usize| if j < 4 { weight[(j, k)] } else { bias[k] };
        // One column of log-odds is twice either of two opposite columns.
        let (ridge, coefficients) = match count {
            2 => (0.2, Matrix::from_fn(5, 2, |j, k| found(j, 0) * (k as f64 - 0.5))),
            _ => (0.1, Matrix::from_fn(5, 3, found)),
        };
        let ridges = [ridge, ridge, ridge, ridge, 0.0];
        assert!(gradient(&with_ones, &one_hot, &weights, &ridges, &coefficients).norm_max() < 1e-5);
    }
}

#[test]
fn so_it_does_with_a_penalty_for_each_column_a_repeated_column_and_any_start() {
    let (x, weights) = rows();
    let x = linalg::hstack(&x, &Matrix::ones(200, 2));
    let ridges = [0.01, 1.0, 0.1, 0.001, 0.0, 0.0];
    for count in [2, 3, 24] {
        let one_hot = linalg::one_hot(&classes(&x, count), count);
        for size in [0.0, 0.5] {
            let start = Matrix::from_fn(6, count, |j, k| size * ((j * count + k) as f64).cos());
            let found = logistic(&x, &one_hot, &weights, &ridges, &start).unwrap();
            let slope = gradient(&x, &one_hot, &weights, &ridges, &found).norm_max();
            assert!(slope < 1e-5, "{count} classes: {slope}");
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

#[test]
fn offsets_are_fitted_around_and_left_out_of_the_map() {
    let (x, weights) = rows();
    let offsets = Matrix::from_fn(200, 1, |i, _| 3.0 * x[(i, 1)] + (i as f64).cos());
    let targets = Targets::Values((0..200).map(|i| x[(i, 0)] + offsets[(i, 0)]).collect());
    let fits = [plain(&weights), plain(&[0.005; 200])];
    let mut regressions =
        Regressions::new(&x, x.moments()[0].clone(), &targets, &fits).beyond(Some(&offsets));
    regressions.solve(0.0, EXACT);
    for map in regressions.maps() {
        assert!(
            (map.weight - linalg::column(&[1.0, 0.0, 0.0, 0.0])).norm_max() < 1e-5
                && map.bias[0].abs() < 1e-4
        );
    }
}

#[test]
fn a_temperature_gives_the_odds_of_being_right() {
    // Three rows in four are on the right side, so the logit should be ln 3.
    let outputs = Matrix::from_fn(80, 1, |i, _| if i % 2 == 0 { -5.0 } else { 5.0 });
    let targets = Targets::Classes((0..80).map(|i| (i % 2) ^ usize::from(i < 20)).collect(), 2);
    assert!((5.0 * targets.temperature(&outputs, &[1.0; 80]).scale - 3.0_f64.ln()).abs() < 1e-3);
    assert_eq!(targets.scores(&outputs).iter().sum::<f64>(), 60.0);
}
