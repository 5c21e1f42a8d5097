//! The topic model, on documents drawn from known topics.
#![cfg(test)]

use causalrep_metrics::Matrix;
use causalrep_models::Topics;
use rand::{RngExt, SeedableRng};
use rand_distr::weighted::WeightedIndex;
use rand_distr::{Distribution, Gamma};
use rand_pcg::Pcg64Mcg;

const TERMS: usize = 300;
const TOPICS: usize = 5;

type Document = Vec<(u32, f32)>;

fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

/// Documents and their true shares. A term's topic is its remainder, but a fifth of all words are noise.
fn planted(count: usize, length: usize, seed: u64) -> (Vec<Document>, Vec<Vec<f64>>) {
    let (random, gamma) = (&mut random(seed), Gamma::new(1.0 / TOPICS as f64, 1.0).unwrap());
    let documents = (0..count).map(|_| {
        let draws: Vec<f64> = (0..TOPICS).map(|_| gamma.sample(random)).collect();
        let (topics, mut counts) = (WeightedIndex::new(&draws).unwrap(), [0.0; TERMS]);
        for _ in 0..length {
            let topic =
                if random.random_bool(0.2) { random.random_range(0..TOPICS) } else { topics.sample(random) };
            counts[random.random_range(0..TERMS / TOPICS) * TOPICS + topic] += 1.0;
        }
        let document = (0..).zip(counts).filter(|&(_, count)| count > 0.0).collect();
        (document, draws.iter().map(|draw| draw / draws.iter().sum::<f64>()).collect())
    });
    documents.unzip()
}

fn slices(documents: &[Document]) -> Vec<&[(u32, f32)]> {
    documents.iter().map(Vec::as_slice).collect()
}

fn fitted(seed: u64) -> Topics {
    Topics::fit(&slices(&planted(600, 100, seed).0), TERMS, TOPICS, &mut random(seed)).unwrap()
}

#[test]
fn planted_topics_and_the_shares_of_new_documents_are_recovered() {
    let pure = |topic: usize| (topic..TERMS).step_by(TOPICS).map(|term| (term as u32, 1.0)).collect();
    let pure: Vec<Document> = (0..TOPICS).map(pure).collect();
    for seed in 0..5 {
        let model = fitted(seed);
        let (shares, _) = model.posterior(&slices(&pure));
        let found: Vec<usize> =
            (0..TOPICS).filter_map(|k| shares.row(k).iter().position(|&share| share > 0.95)).collect();
        assert!((0..TOPICS).all(|topic| found.contains(&topic)), "seed {seed}: {found:?}");

        let (documents, truth) = planted(200, 200, 100 + seed);
        let (shares, _) = model.posterior(&slices(&documents));
        let errors = Matrix::from_fn(200, TOPICS, |i, k| shares[(i, found[k])] - truth[i][k]);
        let error = errors.norm_l1() / (200 * TOPICS) as f64;
        assert!(error < 0.035, "seed {seed}: {error}");
    }
}

#[test]
fn longer_documents_pinpoint_their_shares_better() {
    let model = fitted(0);
    let [empty, short, long] =
        [0, 5, 500].map(|length| model.posterior(&slices(&planted(200, length, 9).0)).1);
    assert!(empty > 0.999 && (0.1..0.6).contains(&short) && long < 0.01, "{empty}, {short}, {long}");
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fitted(1).posterior(&slices(&planted(50, 30, 2).0)))
    };
    assert_eq!(with_threads(1), with_threads(3));
}

#[test]
fn documents_without_usable_words_get_equal_shares() {
    let unusable: [&[(u32, f32)]; 3] = [&[], &[(0, 0.0), (1, -2.0)], &[(2, f32::NAN)]];
    for model in [fitted(0), Topics::fit(&unusable, 3, TOPICS, &mut random(0)).unwrap()] {
        let (shares, _) = model.posterior(&[&unusable[..], &[&[(u32::MAX, 1.0)]]].concat());
        assert!((shares - Matrix::full(4, TOPICS, 0.2)).norm_max() < 1e-6);
        assert!(model.posterior(&[&[(0, 1e-30)], &[(1, f32::MAX), (2, f32::MAX)]]).0.is_all_finite());
        assert_eq!(model.posterior(&[]).1, 0.0);
    }
}

#[test]
fn impossible_sizes_are_errors() {
    let document: &[(u32, f32)] = &[(3, 1.0)];
    assert!(Topics::fit(&[], 4, 2, &mut random(0)).is_err());
    assert!(Topics::fit(&[document], 3, 2, &mut random(0)).is_err());
    assert!(Topics::fit(&[document], 4, 0, &mut random(0)).is_err());
    assert_eq!(Topics::fit(&[document], 4, 1, &mut random(0)).unwrap().posterior(&[document]).1, 0.0);
}
