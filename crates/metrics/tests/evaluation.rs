//! Figures against scikit-learn and SciPy, and how often each 95% interval covers the truth on generated rows.
//! `--nocapture` prints those shares.
#![cfg(test)]

use std::collections::BTreeMap;

use causalrep_metrics::disentanglement::{Comparison, Factor};
use causalrep_metrics::evaluation::{Classified, Figures, Regressed};
use causalrep_metrics::{Between, Matrix, audit, falls_short, linalg};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, from_value};

fn normal(random: &mut Pcg64Mcg) -> f64 {
    random.sample(StandardNormal)
}

#[test]
fn figures_match_scikit_learn_and_scipy() {
    let all: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    let expected = &all["evaluation"];
    let labels: Vec<usize> = from_value(expected["labels"].clone()).unwrap();
    let rows: Vec<Vec<f64>> = from_value(expected["probabilities"].clone()).unwrap();
    let probabilities = linalg::from_rows(&rows.concat(), 3);
    let found = Classified::new(&linalg::argmax(&probabilities), &labels, &[0; 60]).unwrap();
    let figures =
        found.with_probabilities(&probabilities).unwrap().figures(&mut Pcg64Mcg::seed_from_u64(0)).unwrap();
    for key in ["balanced_accuracy", "auroc", "calibration_error"] {
        assert!((figures[key].value - expected[key].as_f64().unwrap()).abs() < 1e-6, "{key}");
    }
    let accuracy = figures["accuracy"];
    for (place, found) in [accuracy.value, accuracy.low, accuracy.high].into_iter().enumerate() {
        assert!((found - expected["accuracy"][place].as_f64().unwrap()).abs() < 1e-4);
    }
}

#[test]
fn groups_and_their_means_match_a_count_by_hand() {
    let random = &mut Pcg64Mcg::seed_from_u64(0);
    let found = Classified::new(&[0, 0, 1, 0, 1, 0], &[0, 0, 0, 0, 1, 1], &[0, 0, 0, 1, 1, 1]).unwrap();
    let groups =
        Vec::from_iter(found.groups().iter().map(|g| (g.label, g.attribute, g.rows, g.accuracy.value)));
    assert_eq!(groups, [(0, 0, 3, 2.0 / 3.0), (0, 1, 1, 1.0), (1, 1, 2, 0.5)]);
    assert!(!found.figures(random).unwrap().contains_key("training_weighted_accuracy"));
    let figures = found
        .with_training_sizes(|label, attribute| [[3, 1], [9, 4]][label][attribute])
        .figures(random)
        .unwrap();
    let values = ["accuracy", "balanced_accuracy", "worst_group_accuracy", "training_weighted_accuracy"];
    assert_eq!(values.map(|key| figures[key].value), [4.0 / 6.0, 0.625, 0.5, 5.0 / 8.0]);

    // The errors are 1, 0 and 2, and the labels' squares about their mean sum to 8.
    let found = Regressed::new(&[2.0, 3.0, 3.0], &[1.0, 3.0, 5.0], &[4, 4, 0]).unwrap();
    let figures = found.figures(random).unwrap();
    assert!(
        (figures["r2"].value - 0.375).abs() + (figures["rmse"].value - (5.0_f64 / 3.0).sqrt()).abs() < 1e-12
    );
    assert_eq!(found.groups(), [(0, 1, 2.0), (4, 2, 0.5_f64.sqrt())]);
    assert!(
        !Regressed::new(&[0.0; 3], &[0.1; 3], &[0; 3]).unwrap().figures(random).unwrap().contains_key("r2")
    );
    assert!(Classified::new(&[], &[], &[]).is_err() && Classified::new(&[0], &[0, 1], &[0, 0]).is_err());
}

/// The truth is each figure's value on `many` rows.
fn assert_coverage(
    trials: usize,
    [few, many]: [usize; 2],
    figures: impl Fn(usize, &mut Pcg64Mcg) -> Figures,
) {
    let random = &mut Pcg64Mcg::seed_from_u64(1);
    let truth = figures(many, random);
    let mut covered: BTreeMap<String, f64> = BTreeMap::new();
    for (key, interval) in (0..trials).flat_map(|_| figures(few, random)) {
        assert!(interval.low <= interval.value && interval.value <= interval.high, "{key}");
        // A figure that is truly 0 is not quite so on any sample.
        let truth = if key.contains("true 0") { 0.0 } else { truth[&key].value };
        *covered.entry(key).or_default() +=
            f64::from((interval.low..=interval.high).contains(&truth)) / trials as f64;
    }
    println!("{few} rows: {covered:.3?}");
    assert!(covered.len() == truth.len() && covered.values().all(|&share| share >= 0.9), "{covered:?}");
}

fn renamed(figures: Figures, suffix: &str) -> impl Iterator<Item = (String, causalrep_metrics::Interval)> {
    figures.into_iter().map(move |(key, interval)| (format!("{key}, {suffix}"), interval))
}

#[test]
fn intervals_of_a_classifier_cover_the_truth() {
    assert_coverage(300, [300, 100_000], |rows, random| {
        let labels = Vec::from_iter((0..rows).map(|_| usize::from(random.random_bool(0.3))));
        let groups = Vec::from_iter(labels.iter().map(|&label| label ^ usize::from(random.random_bool(0.2))));
        let causes = Vec::from_iter(labels.iter().map(|&label| 2.0 * label as f64 - 1.0 + normal(random)));
        let [own, twin, plain] = [0.0, 0.0, 2.0].map(|reliance| {
            let logit =
                |row: usize| 2.0 * causes[row] + reliance * (groups[row] as f64 - 0.5) + normal(random);
            let logits = Vec::from_iter((0..rows).map(logit));
            let mut probabilities = Matrix::from_fn(rows, 2, |row, class| logits[row] * class as f64);
            linalg::softmax(&mut probabilities);
            let found = Classified::new(&linalg::argmax(&probabilities), &labels, &groups).unwrap();
            found
                .with_probabilities(&probabilities)
                .unwrap()
                .with_training_sizes(|label, group| 1 + 8 * usize::from(label == group))
        });
        let leads = [(&plain, "lead"), (&twin, "lead of a true 0")]
            .map(|(other, name)| renamed(own.lead_over(other, random).unwrap(), name));
        own.figures(random).unwrap().into_iter().chain(leads.into_iter().flatten()).collect()
    });
}

#[test]
fn intervals_of_a_regression_and_of_an_audit_cover_the_truth() {
    assert_coverage(200, [300, 100_000], |rows, random| {
        let noise = Matrix::from_fn(rows, 4, |_, _| normal(random));
        let features = Matrix::from_fn(rows, 2, |i, j| noise[(i, 0)] + noise[(i, j + 1)]);
        let outcome = Matrix::from_fn(rows, 1, |i, _| features[(i, 0)] + noise[(i, 0)] + noise[(i, 3)]);
        let [own, other] = [0, 1].map(|j| {
            Regressed::new(features.col_as_slice(j), outcome.col_as_slice(0), &vec![0; rows]).unwrap()
        });
        let scores =
            audit::pns_scores(&features, &noise.subcols(0, 1).to_owned(), &outcome, 200, random).unwrap();
        let audited = [
            ("Eq 21", scores.conditional[0]),
            ("Eq 21, a true 0", scores.conditional[1]),
            ("Eq 22", scores.joint),
            ("partial R²", scores.partial_r2[0]),
            ("partial R², a true 0", scores.partial_r2[1]),
        ];
        let lead = renamed(own.lead_over(&other, random).unwrap(), "lead");
        own.figures(random)
            .unwrap()
            .into_iter()
            .chain(lead)
            .chain(audited.map(|(key, score)| (key.into(), score)))
            .collect()
    });
}

#[test]
fn intervals_of_mig_and_dci_cover_their_values_on_many_rows() {
    assert_coverage(50, [500, 15_000], |rows, random| {
        let truth = Matrix::from_fn(rows, 2, |_, _| f64::from(random.random_range(0..5)));
        let codes =
            Matrix::from_fn(rows, 2, |i, j| truth[(i, j)] + 0.3 * truth[(i, 1 - j)] + 0.5 * normal(random));
        let factors = [0, 1].map(|k| Factor::new(truth.col_as_slice(k), true).unwrap());
        Comparison::new(&codes, &factors, random).scores(Vec::new()).unwrap().intervals
    });
}

#[test]
fn a_gap_within_strata_is_measured_and_one_between_them_is_not() {
    let random = &mut Pcg64Mcg::seed_from_u64(2);
    let strata = Vec::from_iter((0..2000).map(|row| row % 2));
    let groups = Vec::from_iter(strata.iter().map(|&stratum| stratum ^ usize::from(random.random_bool(0.1))));
    let mut between = |gap: f64| {
        let value = |row: usize| 3.0 * strata[row] as f64 + gap * groups[row] as f64 + 0.3 * normal(random);
        let between = Between::new(&Vec::from_iter((0..2000).map(value)), &strata, &groups).unwrap();
        (between.gap(), between.is_beyond_chance(0.05, random))
    };
    let (gap, is_real) = between(0.4);
    assert!((gap - 0.4).abs() < 0.05 && is_real, "{gap}");
    let alarms = (0..200).filter(|_| between(0.0).1).count();
    assert!((3..=20).contains(&alarms), "{alarms} of 200");
}

#[test]
fn a_handful_of_misses_falls_short_only_if_few_groups_were_looked_at() {
    // Three misses in three have a chance of 0.001.
    assert!(
        falls_short(0.0, 3.0, 0.9, 49) && !falls_short(0.0, 3.0, 0.9, 51) && !falls_short(1.0, 99.0, 0.5, 1)
    );
}
