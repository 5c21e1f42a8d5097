//! The statistics and models that are fitted on the host.

use causalrep_data::stream;
use causalrep_metrics::{Matrix, conditional_pns, dependence, effective_rank, linalg, r_squared};
use causalrep_models::{Mixture, Principal, Readout};
use rand::RngExt;

use crate::reference::{REFERENCE, assert_close, matrix, number, numbers};

#[track_caller]
fn assert_matches(name: &str, found: &[f64], tolerance: f64) {
    assert_close(name, found, &numbers(&REFERENCE[name]), tolerance);
}

fn flat(x: &Matrix) -> Vec<f64> {
    x.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn weights() -> Vec<f64> {
    numbers(&REFERENCE["weights"])
}

#[test]
fn pns_scores_and_partial_correlation_match_numpy() {
    let (features, confounders) = (matrix("features"), matrix("continuous_c"));
    assert_matches(
        "conditional_pns",
        &conditional_pns(&features, &confounders, &matrix("classes")).unwrap(),
        1e-5,
    );
    assert_matches("r_squared", &r_squared(&features, &confounders, &weights()).unwrap(), 1e-6);
    let [prediction, outcome] = [features, matrix("continuous")].map(|x| x.subcols(0, 1).to_owned());
    let found = dependence(
        &prediction,
        &confounders,
        &outcome,
        &weights(),
        &causalrep_metrics::Subjects::separate(outcome.nrows()),
    )
    .unwrap();
    assert_matches("partial_correlation", &[found.correlation], 1e-6);
}

#[test]
fn z_is_standard_normal_when_predictions_follow_only_c() {
    let mut random = stream(0, "null");
    let scores: Vec<f64> = (0..300)
        .map(|_| {
            let c = Matrix::from_fn(200, 1, |_, _| random.random());
            let [prediction, outcome] =
                [(); 2].map(|()| Matrix::from_fn(200, 1, |i, _| 3.0 * c[(i, 0)] + random.random::<f64>()));
            let weights: Vec<f64> = (0..200).map(|i| if i % 5 == 0 { 5.0 } else { 0.5 }).collect();
            dependence(
                &prediction,
                &c,
                &outcome,
                &weights,
                &causalrep_metrics::Subjects::separate(outcome.nrows()),
            )
            .unwrap()
            .z
        })
        .collect();
    let moment = |power| scores.iter().map(|z| z.powi(power)).sum::<f64>() / 300.0;
    assert!(moment(1).abs() < 0.2 && (moment(2) - 1.0).abs() < 0.25, "{} and {}", moment(1), moment(2));
}

#[test]
fn readouts_match_scikit_learn() {
    let (features, ridge) = (matrix("features"), number("ridge"));
    let linear = Readout::linear(&features, &matrix("continuous"), &weights(), ridge).unwrap();
    assert_matches("linear", &flat(&linear.apply(&features)), 1e-6);
    let mut probabilities =
        Readout::logistic(&features, &matrix("classes"), &weights(), ridge).unwrap().apply(&features);
    linalg::softmax(&mut probabilities);
    assert_matches("logistic", &flat(&probabilities), 1e-5);
}

#[test]
fn repeated_and_constant_features_do_not_break_a_readout() {
    let features =
        linalg::hstack(&linalg::hstack(&matrix("features"), &matrix("features")), &Matrix::ones(23, 1));
    // A feature given twice shares its coefficient, which halves the penalty.
    let readout =
        Readout::linear(&features, &matrix("continuous"), &weights(), 2.0 * number("ridge")).unwrap();
    assert_matches("linear", &flat(&readout.apply(&features)), 1e-6);
}

#[test]
fn ppca_matches_scikit_learn() {
    let principal = Principal::fit(&matrix("features"), 2, &mut stream(0, "test")).unwrap();
    assert_matches("eigenvalues", &principal.eigenvalues, 1e-6);
    assert_matches(
        "directions",
        &flat(&principal.directions).iter().map(|x| x.abs()).collect::<Vec<_>>(),
        1e-6,
    );
    assert_matches("posterior_variance", &[principal.posterior_variance(2)], 1e-6);
    assert_matches("effective_rank", &[effective_rank(&principal.eigenvalues)], 1e-6);
}

#[test]
fn subspace_iteration_finds_the_gap_of_a_wide_matrix() {
    let mut random = stream(0, "wide");
    let x = Matrix::from_fn(300, 90, |_, j| random.random::<f64>() * if j % 40 == 7 { 6.0 } else { 1.0 });
    let principal = Principal::fit(&x, 8, &mut random).unwrap();
    let (ones, centred) = ([1.0; 300], linalg::centred(&x, &[1.0; 300]));
    let (exact, _) = linalg::eigen(&linalg::cross_moment(&centred, &centred, &ones)).unwrap();
    assert_close("eigenvalues", &principal.eigenvalues[..3], &exact[..3], 1e-8);
    assert_eq!(principal.largest_gap(7).0, 3);
}

#[test]
fn the_mixture_matches_scikit_learn() {
    let points = matrix("points");
    let (posterior, log_likelihood) =
        Mixture::fit(&points, 3, &mut stream(0, "test")).unwrap().posterior(&points);
    assert_matches("mixture_log_likelihood", &[log_likelihood], 1e-3);
    let confidence: Vec<f64> =
        linalg::argmax(&posterior).iter().enumerate().map(|(i, &j)| posterior[(i, j)]).collect();
    assert_matches("mixture_confidence", &confidence, 1e-2);
}
