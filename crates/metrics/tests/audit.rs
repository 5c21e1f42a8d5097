//! The audit's measurements, against `scripts/reference_values.py`, closed forms and counted counterfactuals.
#![cfg(test)]

use causalrep_metrics::audit::{self, Causation, PnsScores};
use causalrep_metrics::{Interval, Matrix, NumericError, Subjects, conditional_pns, linalg};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

fn pns_scores(
    f: &Matrix,
    c: &Matrix,
    y: &Matrix,
    resamples: usize,
    random: &mut Pcg64Mcg,
) -> Result<PnsScores, NumericError> {
    audit::pns_scores(f, c, y, &Subjects::separate(f.nrows()), resamples, random)
}

fn causation(
    feature: &[bool],
    outcome: &[bool],
    strata: &[usize],
    resamples: usize,
    random: &mut Pcg64Mcg,
) -> Result<Option<Causation>, NumericError> {
    audit::causation(feature, outcome, strata, &Subjects::separate(feature.len()), resamples, random)
}

fn reference() -> Value {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn vector(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

fn matrix(value: &Value) -> Matrix {
    let rows: Vec<Vec<f64>> = serde_json::from_value(value.clone()).unwrap();
    Matrix::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j])
}

fn values(intervals: &[Interval]) -> Vec<f64> {
    intervals.iter().map(|interval| interval.value).collect()
}

fn every_number(scores: &PnsScores) -> Vec<f64> {
    let all = scores
        .conditional
        .iter()
        .chain(&scores.unconditional)
        .chain(&scores.partial_r2)
        .chain([&scores.joint]);
    all.flat_map(|interval| [interval.value, interval.low, interval.high]).collect()
}

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64], tolerance: f64) {
    let close =
        got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "got {got:?}, expected {expected:?}");
}

/// Features `c + u` and `v`, and the outcome `f₁ + c + e`, with `c`, `u`, `v` and `e` of equal variance.
fn linear_model(rows: usize, random: &mut Pcg64Mcg) -> [Matrix; 3] {
    let noise = Matrix::from_fn(rows, 4, |_, _| random.random_range(-1.0..1.0));
    let features =
        Matrix::from_fn(rows, 2, |i, j| noise[(i, j + 1)] + if j == 0 { noise[(i, 0)] } else { 0.0 });
    let outcome = Matrix::from_fn(rows, 1, |i, _| features[(i, 0)] + noise[(i, 0)] + noise[(i, 3)]);
    [features, noise.get(.., ..1).to_owned(), outcome]
}

#[test]
fn scores_and_redundancy_match_scikit_learn() {
    let reference = reference();
    let features = matrix(&reference["features"]);
    for case in reference["cases"].as_array().unwrap() {
        let (confounders, outcomes) = (matrix(&case["confounders"]), matrix(&case["outcomes"]));
        let scores = pns_scores(&features, &confounders, &outcomes, 1, &mut random(0)).unwrap();
        assert_close(&values(&scores.conditional), &vector(&case["conditional"]), 1e-5);
        assert_close(&values(&scores.unconditional), &vector(&case["unconditional"]), 1e-5);
        let Interval { value, low, high } = scores.joint;
        assert_close(&[value, low, high], &vector(&case["joint"]).repeat(3), 1e-5);
        assert_close(&values(&scores.partial_r2), &vector(&case["partial_r2"]), 1e-5);
        let in_sample = conditional_pns(&features, &confounders, &outcomes).unwrap();
        assert_close(&in_sample, &vector(&case["in_sample"]), 1e-5);
        assert_close(
            &audit::redundancy(&features, &confounders).unwrap(),
            &vector(&case["redundancy"]),
            1e-6,
        );
    }
}

#[test]
fn scores_do_not_depend_on_units_or_threads() {
    let data = linear_model(1200, &mut random(1));
    let scores = |[f, c, y]: &[Matrix; 3], threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        every_number(&pool.install(|| pns_scores(f, c, y, 20, &mut random(2))).unwrap())
    };
    assert_eq!(scores(&data, 1), scores(&data, 3));
    for scale in [1e-170, 1e-9, 1e170] {
        let rescale = |x: &Matrix| {
            Matrix::from_fn(1200, x.ncols(), |i, j| (x[(i, j)] + 1e3) * scale * 1e3f64.powi(j as i32))
        };
        assert_close(&scores(&data.each_ref().map(rescale), 1), &scores(&data, 1), 1e-8);
    }
}

#[test]
fn constants_and_copies_score_finitely_and_show_as_redundant() {
    let [f, c, y] = linear_model(300, &mut random(3));
    let groups: Vec<usize> = c.col(0).iter().map(|&value| usize::from(value > 0.0)).collect();
    let c = linalg::one_hot(&groups, 3);
    // A feature, its copy, a constant, C itself, one that most resamples see as constant, and noise.
    let column = |i: usize| [f[(i, 0)], -3.0 * f[(i, 0)], 0.1, c[(i, 0)], f64::from(i == 7), f[(i, 1)]];
    let features = Matrix::from_fn(300, 6, |i, j| column(i)[j]);
    for outcomes in [&y, &c, &f, &Matrix::ones(300, 1)] {
        let scores = pns_scores(&features, &c, outcomes, 50, &mut random(4)).unwrap();
        assert!(every_number(&scores).iter().all(|number| number.is_finite()), "{scores:?}");
        assert_eq!(scores.conditional[2], Interval { value: 0.0, low: 0.0, high: 0.0 });
    }
    let shares = audit::redundancy(&features, &c).unwrap();
    assert_close(&shares[..4], &[1.0, 1.0, 0.0, 1.0], 1e-6);
    assert!(shares[5] < 0.05, "{shares:?}");
}

#[test]
fn score_intervals_cover_the_true_score_about_95_times_in_100() {
    let random = &mut random(5);
    let covers = |_: &usize| {
        let [f, c, y] = linear_model(400, random);
        let Interval { low, high, .. } = pns_scores(&f, &c, &y, 200, random).unwrap().conditional[0];
        // β = γ = 1, so Eq 21 is (Var f₁ + 2 Cov(f₁, c)) / 2σ² = (2 + 2) / 2.
        (low..high).contains(&2.0)
    };
    let covered = (0..200).filter(covers).count();
    assert!((178..=198).contains(&covered), "{covered} of 200");
}

#[test]
fn noise_scores_nothing_however_wide_and_a_cause_that_works_against_c_still_ranks_first() {
    let random = &mut random(9);
    let [f, c, y] = linear_model(500, random);
    let noise = Matrix::from_fn(500, 200, |_, _| random.random());
    let Interval { value, low, high } = pns_scores(&noise, &c, &y, 20, random).unwrap().joint;
    // In sample it would be over 200 / (2 × 300).
    assert!(value.abs() < 0.12 && low < 0.0 && high > 0.0, "{value} [{low}, {high}]");

    let against = Matrix::from_fn(500, 1, |i, _| y[(i, 0)] - 4.0 * c[(i, 0)]);
    let scores = pns_scores(&f, &c, &against, 20, random).unwrap();
    assert!(scores.conditional[0].high < scores.conditional[1].low);
    // Given C, the cause is half of the outcome's variance.
    assert_close(&values(&scores.partial_r2), &[0.5, 0.0], 0.06);
}

#[test]
fn held_out_likelihood_matches_scikit_learn() {
    let reference = reference();
    let scores = ["fitted_scores", "held_out_scores"].map(|name| matrix(&reference[name]));
    let expected = vector(&reference["held_out_likelihood"]);
    for kept in 0..=4 {
        let [fitted, held_out] = scores.each_ref().map(|x| x.get(.., ..kept).to_owned());
        let rest = scores.each_ref().map(|x| x.get(.., kept..).squared_norm_l2() / x.nrows() as f64);
        let got = audit::held_out_likelihood(&fitted, &held_out, rest, 4).unwrap();
        assert_close(&got, &expected[..=kept.min(3)], 1e-5);
    }
    let flat = Matrix::zeros(5, 2);
    let got = audit::held_out_likelihood(&flat, &flat, [0.0, 1.0], 3).unwrap();
    assert!(got.iter().all(|value| value.is_finite()), "{got:?}");
}

/// Bounds from rows given as (stratum, feature, outcome, how many).
fn bounds_of(cells: &[(usize, bool, bool, usize)]) -> Option<Causation> {
    let rows = cells.iter().flat_map(|&(stratum, z, y, count)| vec![(stratum, z, y); count]);
    let (strata, feature, outcome): (Vec<_>, Vec<_>, Vec<_>) = rows.collect();
    causation(&feature, &outcome, &strata, 30, &mut random(0)).unwrap()
}

fn lower_bounds(bounds: &Causation) -> Vec<f64> {
    values(&[bounds.pns.lower, bounds.pn.lower, bounds.ps.lower])
}

#[test]
fn unconfounded_bounds_match_the_papers_binary_study() {
    // PNS, PN and PS of Z1 for Y1, Z2 for Y1, Z1 for Y2 and Z2 for Y2, from the authors' released results.
    // One is by hand, as the tabulated 0.686 breaks PN = PNS / P(y | z): at p = 0.1 that is 0.514 / 0.714.
    let released = [
        (0.1, [[0.6, 0.75, 0.75], [0.473, 0.662, 0.623], [0.540, 0.730, 0.674], [0.514, 0.720, 0.643]]),
        (0.5, [[0.6, 0.75, 0.75], [0.004, 0.009, 0.007], [0.300, 0.600, 0.374], [0.240, 0.546, 0.300]]),
        (0.9, [[0.6, 0.75, 0.75], [0.0, 0.0, 0.0], [0.060, 0.231, 0.075], [0.042, 0.172, 0.052]]),
    ];
    for (p, expected) in released {
        let chance = |happens: bool, share: f64| if happens { share } else { 1.0 - share };
        for (pair, expected) in expected.iter().enumerate() {
            let cells = (0..8).map(|bits| {
                let [z1, differs, flipped] = [1, 2, 4].map(|bit| bits & bit != 0);
                let count = 1000.0 * chance(z1, 0.4) * chance(differs, p) * chance(flipped, 0.2);
                let z2 = z1 ^ differs;
                (0, [z1, z2][pair % 2], [z1, z1 && z2][pair / 2] ^ flipped, count.round() as usize)
            });
            assert_close(&lower_bounds(&bounds_of(&cells.collect::<Vec<_>>()).unwrap()), expected, 0.01);
        }
    }
}

#[test]
fn adjusted_bounds_contain_the_counted_probabilities_and_meet_them_without_prevention() {
    let random = &mut random(6);
    for preventable in [0.0, 0.15] {
        // C raises both the feature and the outcome. Each row has its outcome with and without the feature.
        let rows = (0..100_000).map(|_| {
            let (c, kind) = (random.random_bool(0.4), random.random::<f64>());
            let always = kind > if c { 0.5 } else { 0.9 };
            let (caused, prevented) = (kind < 0.3, (0.3..0.3 + preventable).contains(&kind));
            (c, random.random_bool(if c { 0.8 } else { 0.3 }), always || caused, always || prevented)
        });
        let rows: Vec<(bool, bool, bool, bool)> = rows.collect();
        let caused_among = |within: fn(bool, bool) -> bool| {
            let rows = rows.iter().filter(|&&(_, z, on, off)| within(z, if z { on } else { off }));
            rows.clone().filter(|&&(.., on, off)| on && !off).count() as f64 / rows.count() as f64
        };
        let counted = [caused_among(|_, _| true), caused_among(|z, y| z && y), caused_among(|z, y| !z && !y)];
        let observed = |stratify: usize| {
            let cells = rows
                .iter()
                .map(|&(c, z, on, off)| (stratify * usize::from(c), z, if z { on } else { off }, 1));
            bounds_of(&cells.collect::<Vec<_>>()).unwrap()
        };
        let bounds = observed(usize::MAX);
        assert_close(&[bounds.effect], &[0.3 - preventable], 0.01);
        for (bound, truth) in [bounds.pns, bounds.pn, bounds.ps].iter().zip(counted) {
            assert!(bound.lower.value < truth + 0.01 && truth < bound.upper, "{truth} against {bound:?}");
        }
        if preventable == 0.0 {
            assert_close(&lower_bounds(&bounds), &counted, 0.01);
            assert!(observed(0).pns.lower.low > counted[0] + 0.1, "the unadjusted bound should mislead");
        }
    }
}

#[test]
fn upper_bounds_and_a_negative_effect_match_a_hand_calculation() {
    // P(y | z) = 0.2 and P(y | ¬z) = 0.9: PNS ≤ min(0.2, 0.1), PN ≤ 0.1 / 0.2, PS ≤ min(1, 0.2 / 0.1).
    let got =
        bounds_of(&[(0, true, true, 4), (0, true, false, 16), (0, false, true, 9), (0, false, false, 1)])
            .unwrap();
    assert_close(&[got.effect, got.pns.upper, got.pn.upper, got.ps.upper], &[-0.7, 0.1, 0.5, 1.0], 1e-12);
    assert_eq!(lower_bounds(&got), [0.0; 3]);
}

#[test]
fn bound_intervals_cover_the_true_bound_about_95_times_in_100() {
    let random = &mut random(7);
    let covers = |_: &usize| {
        let feature: Vec<bool> = (0..400).map(|_| random.random_bool(0.4)).collect();
        let outcome: Vec<bool> = feature.iter().map(|z| z ^ random.random_bool(0.2)).collect();
        let pns = causation(&feature, &outcome, &[0; 400], 200, random).unwrap().unwrap().pns.lower;
        (pns.low..pns.high).contains(&0.6)
    };
    let covered = (0..200).filter(covers).count();
    assert!((178..=198).contains(&covered), "{covered} of 200");
}

#[test]
fn bounds_are_withheld_without_overlap_or_a_denominator() {
    let with_stranded = |rows| {
        let mixed = [(0, true, true, 40), (0, true, false, 10), (0, false, true, 9), (0, false, false, 36)];
        bounds_of(&[&mixed[..], &[(1, true, false, rows)]].concat())
    };
    assert_close(&lower_bounds(&with_stranded(5).unwrap()), &[0.6, 0.75, 0.75], 1e-12);
    assert_eq!(with_stranded(6), None);
    assert_eq!(bounds_of(&[(0, true, false, 5), (0, false, true, 5), (0, false, false, 5)]), None);
    assert_eq!(bounds_of(&[(0, true, true, 5), (0, false, true, 5)]), None);
}

#[test]
fn mismatched_empty_or_infinite_input_is_an_error() {
    let [f, c, y] = linear_model(10, &mut random(8));
    let (empty, infinite) = (Matrix::zeros(0, 2), Matrix::full(10, 2, f64::INFINITY));
    assert!(pns_scores(&f, &c, &empty, 5, &mut random(0)).is_err());
    assert!(pns_scores(&infinite, &c, &y, 5, &mut random(0)).is_err());
    assert!(audit::redundancy(&empty, &empty).is_err());
    assert!(causation(&[true], &[], &[0], 5, &mut random(0)).is_err());
    for (held_out, width) in [(&f, 1), (&c, 5), (&empty, 5), (&infinite, 5)] {
        assert!(audit::held_out_likelihood(&f, held_out, [0.0; 2], width).is_err());
    }
    let none = pns_scores(&Matrix::zeros(10, 0), &c, &y, 5, &mut random(0)).unwrap();
    assert_eq!(every_number(&none), [0.0; 3]);
}
