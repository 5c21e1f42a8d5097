use std::collections::HashSet;

use causalrep_data::stream;
use causalrep_datasets::{FactorSet, Factored, Sampling, paper_levels};

use super::request;
use crate::support::assert_refused;
use crate::support::{levels, pixels};

fn sprites(sampling: Sampling, rows: usize, test_rows: usize) -> Factored {
    Factored { sampling, rows, test_rows, ..request(FactorSet::Dsprites, None, 32) }
}

fn pair(first: &str, second: &str, spread: f64) -> Sampling {
    Sampling::Pairs { pairs: vec![[first.into(), second.into()]], spread }
}

fn correlation(rows: &[Vec<u8>], a: usize, b: usize) -> f64 {
    let mean = |term: &dyn Fn(&Vec<u8>) -> f64| rows.iter().map(term).sum::<f64>() / rows.len() as f64;
    let covariance = |a: usize, b: usize| {
        mean(&|row| f64::from(row[a]) * f64::from(row[b]))
            - mean(&|row| row[a].into()) * mean(&|row| row[b].into())
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

fn mean_correlation(rows: &[Vec<u8>]) -> f64 {
    let pairs = (0..rows[0].len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.clone().map(|(a, b)| correlation(rows, a, b)).sum::<f64>() / pairs.count() as f64
}

#[test]
fn the_papers_levels_have_its_correlation_and_its_heavy_ends() {
    for counts in [&[4, 4, 2, 3, 3, 40, 40][..], &[5, 9, 18, 6], &[3, 6, 40, 32, 32], &[4, 24, 183]] {
        let drawn: Vec<u8> =
            paper_levels(counts, 0.9, 20_000, &mut stream(0, "")).iter().map(|&l| l as u8).collect();
        let rows: Vec<_> = drawn.chunks(counts.len()).map(<[u8]>::to_vec).collect();
        let mean = mean_correlation(&rows);
        assert!((0.80..0.88).contains(&mean), "{counts:?}: {mean}");
        assert!(
            rows.iter().all(|row| row.iter().zip(counts).all(|(&level, &count)| usize::from(level) < count))
        );
    }
    // Four levels cut a Gaussian at 0 and ±1.2816 / 2, and Φ(−0.6408) = 0.2608.
    let drawn = paper_levels(&[4], 0.0, 40_000, &mut stream(0, ""));
    for (level, share) in [0.2608, 0.2392, 0.2392, 0.2608].into_iter().enumerate() {
        assert!((drawn.iter().filter(|&&other| other == level).count() as f64 / 4e4 - share).abs() < 0.008);
    }
    for (counts, rows) in [(&[][..], 3), (&[3], 0), (&[0, 5], 1)] {
        assert_eq!(paper_levels(counts, f64::NAN, rows, &mut stream(0, "")).len(), counts.len() * rows);
    }
}

#[test]
fn training_and_test_keep_the_papers_correlation_and_the_other_split_has_none() {
    let data = sprites(Sampling::Paper { correlation: 0.9 }, 4_000, 4_000).load(1).unwrap();
    let stated: f64 = data.description.rsplit(' ').next().unwrap().parse().unwrap();
    let [test, independent] = [0, 1].map(|split| mean_correlation(&levels(&data.splits[split])));
    assert!((0.81..=0.87).contains(&stated) && (test - stated).abs() < 0.02, "{stated}, {test}");
    assert!(independent.abs() < 0.02, "{independent}");
    let factors = data.splits[0].factors.as_ref().unwrap();
    assert_eq!(factors.names, ["shape", "scale", "orientation", "x", "y"]);
    assert_eq!(factors.ordered, [false, true, true, true, true]);
}

#[test]
fn a_pair_follows_its_density_and_leaves_the_other_factors_free() {
    let rows = levels(&sprites(pair("Shape", " SCALE", 0.3), 50, 10_000).load(0).unwrap().splits[0]);
    let weight = |cell: u8| (-(f64::from(cell / 6) / 2.0 - f64::from(cell % 6) / 5.0).powi(2) / 0.18).exp();
    let total: f64 = (0..18).map(weight).sum();
    for cell in 0..18 {
        let share = rows.iter().filter(|row| row[..2] == [cell / 6, cell % 6]).count() as f64 / 1e4;
        assert!((share - weight(cell) / total).abs() < 0.012, "cell {cell}: {share}");
    }
    assert!(correlation(&rows, 3, 4).abs() < 0.04 && correlation(&rows, 0, 2).abs() < 0.04);
    let tight = levels(&sprites(pair("x", "y", 0.01), 50, 1_000).load(0).unwrap().splits[0]);
    assert!(tight.iter().filter(|row| row[3] == row[4]).count() > 970);
}

#[test]
fn given_the_confounder_the_other_factors_are_independent() {
    let sampling = Sampling::Confounder { factor: "shape".into(), spread: 0.2 };
    let mut rows = levels(&sprites(sampling, 50, 5_000).load(0).unwrap().splits[0]);
    assert!((1..5).all(|other| correlation(&rows, 0, other) > 0.6));
    rows.retain(|row| row[0] == 1);
    assert!(correlation(&rows, 3, 4).abs() < 0.06);
}

#[test]
fn no_evaluation_image_is_a_training_image_even_at_the_extremes() {
    let confounder = |spread| Sampling::Confounder { factor: "scale".into(), spread };
    let paper = |correlation| Sampling::Paper { correlation };
    for sampling in [paper(0.0), paper(0.999), confounder(0.01), confounder(100.0), Sampling::Independent] {
        let data = sprites(sampling, 3_000, 500).load(2).unwrap();
        let seen: HashSet<_> = pixels(&data.train).into_iter().collect();
        for split in &data.splits {
            assert!(split.inputs.rows() == 500 || data.notes.len() == 1, "{}", data.description);
            assert!(!pixels(&split.inputs).iter().any(|image| seen.contains(image)), "{}", data.description);
        }
    }
    let dots = Factored { resolution: 1, ..sprites(Sampling::Independent, 3_000, 500) };
    assert_refused(dots.load(0), &["data.resolution"]);
}

#[test]
fn the_seed_alone_decides_the_sample() {
    let train = |seed| sprites(Sampling::Paper { correlation: 0.5 }, 100, 10).load(seed).unwrap().train;
    assert!(train(0) == train(0) && train(0) != train(1));
}

#[test]
fn bad_settings_are_refused_by_their_keys() {
    let refused = |sampling, rows, parts: &[&str]| assert_refused(sprites(sampling, rows, 10).load(0), parts);
    refused(pair("x", "orientaton", 0.1), 10, &["data.pairs", "did you mean `orientation`"]);
    refused(pair("x", "X", 0.1), 10, &["itself"]);
    refused(pair("x", "y", f64::NAN), 10, &["data.spread"]);
    refused(Sampling::Pairs { pairs: Vec::new(), spread: 0.1 }, 10, &["data.pairs", "`scale`"]);
    refused(Sampling::Confounder { factor: "colour".into(), spread: 0.1 }, 10, &["data.confounder"]);
    refused(Sampling::Paper { correlation: 1.0 }, 10, &["data.correlation", "0.999"]);
    refused(Sampling::Independent, 0, &["data.rows"]);
    refused(Sampling::Independent, usize::MAX, &["data.rows"]);
}
