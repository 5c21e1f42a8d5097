//! Figures against scikit-learn and SciPy, and how often each 95% interval covers the truth on generated rows.
//! `--nocapture` prints those shares.
#![cfg(test)]

use std::collections::BTreeMap;

use causalrep_metrics::disentanglement::{Comparison, Factor};
use causalrep_metrics::evaluation::{Classified, Figures, Regressed};
use causalrep_metrics::{Between, Matrix, Subjects, audit, falls_short, linalg};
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
    let found =
        Classified::new(&linalg::argmax(&probabilities), &labels, &[0; 60], Subjects::separate(60)).unwrap();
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
    let found =
        Classified::new(&[0, 0, 1, 0, 1, 0], &[0, 0, 0, 0, 1, 1], &[0, 0, 0, 1, 1, 1], Subjects::separate(6))
            .unwrap();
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
    let found =
        Regressed::new(&[2.0, 3.0, 3.0], &[1.0, 3.0, 5.0], &[4, 4, 0], Subjects::separate(3)).unwrap();
    let figures = found.figures(random).unwrap();
    assert!(
        (figures["r2"].value - 0.375).abs() + (figures["rmse"].value - (5.0_f64 / 3.0).sqrt()).abs() < 1e-12
    );
    assert_eq!(found.groups(), [(0, 1, 2.0), (4, 2, 0.5_f64.sqrt())]);
    assert!(
        !Regressed::new(&[0.0; 3], &[0.1; 3], &[0; 3], Subjects::separate(3))
            .unwrap()
            .figures(random)
            .unwrap()
            .contains_key("r2")
    );
    assert!(
        Classified::new(&[], &[], &[], Subjects::separate(0)).is_err()
            && Classified::new(&[0], &[0, 1], &[0, 0], Subjects::separate(2)).is_err()
    );
}

/// The truth is each figure's value on `many` subjects.
fn assert_coverage(
    trials: usize,
    [few, many]: [usize; 2],
    figures: impl Fn(usize, &mut Pcg64Mcg) -> Figures,
) {
    let random = &mut Pcg64Mcg::seed_from_u64(1);
    let truth = figures(many, random);
    let mut hits: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (key, interval) in (0..trials).flat_map(|_| figures(few, random)) {
        assert!(interval.low <= interval.value && interval.value <= interval.high, "{key}");
        // A figure that is truly 0 is not quite so on any sample.
        let truth = if key.contains("true 0") { 0.0 } else { truth[&key].value };
        hits.entry(key).or_default().push(f64::from((interval.low..=interval.high).contains(&truth)));
    }
    // A few subjects may all be of one class, and then have no AUROC.
    assert!(hits.values().all(|own| 20 * own.len() >= 19 * trials));
    let covered =
        BTreeMap::from_iter(hits.iter().map(|(key, own)| (key, own.iter().sum::<f64>() / own.len() as f64)));
    println!("{few} subjects: {covered:.3?}");
    assert!(covered.len() == truth.len() && covered.values().all(|&share| share >= 0.9), "{covered:?}");
}

fn renamed(figures: Figures, suffix: &str) -> impl Iterator<Item = (String, causalrep_metrics::Interval)> {
    figures.into_iter().map(move |(key, interval)| (format!("{key}, {suffix}"), interval))
}

#[test]
fn intervals_of_a_classifier_cover_the_truth() {
    assert_coverage(300, [300, 100_000], |rows, random| classifier(&Subjects::separate(rows), random));
}

#[test]
fn intervals_cover_the_truth_when_subjects_have_2_to_50_rows() {
    for figures in [classifier, regression] {
        for count in SUBJECTS {
            assert_coverage(200, [count, 8000], |count, random| figures(&visits(count, random), random));
        }
    }
}

const SUBJECTS: [usize; 3] = [12, 30, 80];

fn visits(count: usize, random: &mut Pcg64Mcg) -> Subjects {
    Subjects::of((0..count).flat_map(|subject| std::iter::repeat_n(subject, random.random_range(2..=50))))
}

/// A standard normal value for each row, of which 80% is its subject's.
fn alike(subjects: &Subjects, random: &mut Pcg64Mcg) -> Vec<f64> {
    let own = subjects.each(|_| normal(random));
    if subjects.are_rows() {
        own
    } else {
        own.iter().map(|own| (2.0 * own + normal(random)) / 5.0_f64.sqrt()).collect()
    }
}

fn classifier(subjects: &Subjects, random: &mut Pcg64Mcg) -> Figures {
    let rows = subjects.rows();
    let labels = subjects.each(|_| usize::from(random.random_bool(0.3)));
    let groups = subjects.each(|row| labels[row] ^ usize::from(random.random_bool(0.2)));
    let causes = Vec::from_iter(
        labels.iter().zip(alike(subjects, random)).map(|(&label, own)| 2.0 * label as f64 - 1.0 + own),
    );
    let [own, twin, plain] = [0.0, 0.0, 2.0].map(|reliance| {
        let noise = alike(subjects, random);
        let logit = |row: usize| 2.0 * causes[row] + reliance * (groups[row] as f64 - 0.5) + noise[row];
        let logits = Vec::from_iter((0..rows).map(logit));
        let mut probabilities = Matrix::from_fn(rows, 2, |row, class| logits[row] * class as f64);
        linalg::softmax(&mut probabilities);
        let found =
            Classified::new(&linalg::argmax(&probabilities), &labels, &groups, subjects.clone()).unwrap();
        found
            .with_probabilities(&probabilities)
            .unwrap()
            .with_training_sizes(|label, group| 1 + 8 * usize::from(label == group))
    });
    let leads = [(&plain, "lead"), (&twin, "lead of a true 0")]
        .map(|(other, name)| renamed(own.lead_over(other, random).unwrap(), name));
    own.figures(random).unwrap().into_iter().chain(leads.into_iter().flatten()).collect()
}

#[test]
fn intervals_of_a_regression_and_of_an_audit_cover_the_truth() {
    assert_coverage(200, [300, 100_000], |rows, random| regression(&Subjects::separate(rows), random));
}

fn regression(subjects: &Subjects, random: &mut Pcg64Mcg) -> Figures {
    let (rows, columns) = (subjects.rows(), [(); 4].map(|()| alike(subjects, random)));
    let noise = Matrix::from_fn(rows, 4, |i, j| columns[j][i]);
    let features = Matrix::from_fn(rows, 2, |i, j| noise[(i, 0)] + noise[(i, j + 1)]);
    let outcome = Matrix::from_fn(rows, 1, |i, _| features[(i, 0)] + noise[(i, 0)] + noise[(i, 3)]);
    let [own, other] = [0, 1].map(|j| {
        Regressed::new(features.col_as_slice(j), outcome.col_as_slice(0), &vec![0; rows], subjects.clone())
            .unwrap()
    });
    let scores =
        audit::pns_scores(&features, &noise.subcols(0, 1).to_owned(), &outcome, subjects, 200, random)
            .unwrap();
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
        let values = Vec::from_iter((0..2000).map(value));
        let differs = Between::differ((&values, &strata, &groups), &Subjects::separate(2000), 0.05, random);
        (Between::new(&values, &strata, &groups).unwrap().gap(), differs.unwrap())
    };
    let (gap, is_real) = between(0.4);
    assert!((gap - 0.4).abs() < 0.05 && is_real, "{gap}");
    let alarms = (0..200).filter(|_| between(0.0).1).count();
    assert!((3..=20).contains(&alarms), "{alarms} of 200");
}

#[test]
fn a_difference_between_groups_is_judged_by_whole_subjects() {
    let random = &mut Pcg64Mcg::seed_from_u64(3);
    // A subject is all in one group, as by sex, or has rows in both, as by ward.
    for strays in [0.0, 0.1] {
        let mut found = |gap: f64| {
            let subjects = visits(40, random);
            let own = subjects.each(|_| random.random_range(0..2));
            let groups = Vec::from_iter(own.iter().map(|own| own ^ usize::from(random.random_bool(strays))));
            let strata = subjects.each(|_| random.random_range(0..2));
            let values = Vec::from_iter(
                alike(&subjects, random).iter().zip(&groups).map(|(own, &group)| own + gap * group as f64),
            );
            [subjects.clone(), Subjects::separate(subjects.rows())].map(|subjects| {
                Between::differ((&values, &strata, &groups), &subjects, 0.05, random).unwrap()
            })
        };
        let (none, real) =
            (Vec::from_iter((0..400).map(|_| found(0.0))), Vec::from_iter((0..20).map(|_| found(1.5))));
        let count = |all: &[[bool; 2]], by: usize| all.iter().filter(|found| found[by]).count();
        let counts = [count(&none, 0), count(&none, 1), count(&real, 0)];
        assert!(counts[0] <= 30 && counts[1] >= 200 && counts[2] >= 18, "{counts:?}");
    }
}

#[test]
fn subjects_are_joined_divided_and_dealt_whole() {
    let subjects = Subjects::of("aabbcdde".chars()).joined(&Subjects::of("12345657".chars()));
    assert_eq!(Vec::from_iter((0..8).map(|row| subjects.code(row))), [0, 0, 1, 1, 2, 2, 2, 3]);
    let rows = [6, 0, 7, 2, 1, 3, 4, 5];
    assert_eq!(subjects.divide(&rows, 4), [vec![6, 0, 1, 4, 5], vec![7, 2, 3]]);
    assert_eq!(subjects.divide(&rows, 8)[1], [2, 3]);
    assert_eq!(subjects.deal(&rows, 3), [0, 1, 2, 0, 1, 0, 0, 0]);
    assert_eq!(subjects.touching(|row| row == 3), [false, false, true, true, false, false, false, false]);
}

#[test]
fn a_handful_of_misses_falls_short_only_if_few_groups_were_looked_at() {
    // Three misses in three have a chance of 0.001.
    assert!(
        falls_short(0.0, 3.0, 0.9, 49) && !falls_short(0.0, 3.0, 0.9, 51) && !falls_short(1.0, 99.0, 0.5, 1)
    );
}
