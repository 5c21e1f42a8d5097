//! IOSS, against brute force, plain loops and closed forms.
#![cfg(test)]

use std::time::Duration;

use causalrep_metrics::support::{Gap, ioss, probed, shuffled};
use causalrep_metrics::{Matrix, linalg};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Cauchy, StandardNormal};
use rand_pcg::Pcg64Mcg;

const TOLERANCE: f64 = 2e-9;

fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

/// Draws a value, given its column and a uniform number that its row shares.
type Draw = fn(&mut Pcg64Mcg, usize, f64) -> f64;

const UNIFORM: Draw = |random, _, _| random.random();
const DISCRETE: Draw = |random, column, _| random.random_range(0..2 + column % 4) as f64;
const KINDS: [(&str, Draw); 9] = [
    ("uniform", UNIFORM),
    ("discrete", DISCRETE),
    ("gaussian", |random, _, _| random.sample(StandardNormal)),
    ("heavy tails", |random, _, _| random.sample::<f64, _>(Cauchy::new(0.0, 1.0).unwrap()).powi(3)),
    ("correlated", |random, _, shared| shared + 0.2 * random.random::<f64>()),
    ("a line", |_, column, shared| shared * (column as f64 - 0.5)),
    ("a ring", |_, column, shared| (std::f64::consts::TAU * shared + 1.5 * column as f64).sin()),
    ("mixed", |random, column, shared| KINDS[column % 2].1(random, column, shared)),
    ("finer than f32", |random, column, _| DISCRETE(random, column, 0.0) + 1e-7 * random.random::<f64>()),
];

fn sample(rows: usize, columns: usize, draw: Draw, seed: u64) -> Matrix {
    let mut random = random(seed);
    let shared: Vec<f64> = (0..rows).map(|_| random.random()).collect();
    Matrix::from_fn(rows, columns, |i, j| draw(&mut random, j, shared[i]))
}

fn sorted(codes: &Matrix, column: usize) -> Vec<f64> {
    let mut values = codes.col_as_slice(column).to_vec();
    values.sort_by(f64::total_cmp);
    values
}

/// Measures, by plain loops, how far a point in the codes' units is from their nearest row.
fn ruler(codes: &Matrix) -> impl Fn(&[f64]) -> f64 {
    let range = |values: Vec<f64>| (values[values.len() - 1] - values[0]).max(f64::MIN_POSITIVE);
    let ranges: Vec<f64> = (0..codes.ncols()).map(|j| range(sorted(codes, j))).collect();
    move |point| {
        let square = |i| (0..point.len()).map(|j| ((codes[(i, j)] - point[j]) / ranges[j]).powi(2)).sum();
        (0..codes.nrows()).map(square).fold(f64::INFINITY, f64::min).sqrt()
    }
}

/// Every point of the product of `levels`.
fn product(levels: &[Vec<f64>]) -> impl Iterator<Item = Vec<f64>> {
    (0..levels.iter().map(Vec::len).product()).map(move |mut index: usize| {
        let pick = |levels: &Vec<f64>| {
            let level = levels[index % levels.len()];
            index /= levels.len();
            level
        };
        levels.iter().map(pick).collect()
    })
}

fn brute_force(codes: &Matrix) -> f64 {
    let mut levels: Vec<_> = (0..codes.ncols()).map(|j| sorted(codes, j)).collect();
    levels.iter_mut().for_each(Vec::dedup);
    let distance = ruler(codes);
    product(&levels).map(|point| distance(&point)).fold(0.0, f64::max)
}

fn grid(sizes: &[usize]) -> Matrix {
    let levels: Vec<Vec<f64>> = sizes.iter().map(|&size| (0..size).map(|i| i as f64).collect()).collect();
    linalg::from_rows(&product(&levels).flatten().collect::<Vec<_>>(), sizes.len())
}

fn assert_attained(codes: &Matrix, gap: &Gap) {
    assert!(gap.emptiest.iter().enumerate().all(|(j, value)| codes.col_as_slice(j).contains(value)));
    assert!((ruler(codes)(&gap.emptiest) - gap.lower).abs() < TOLERANCE, "{gap:?}");
}

fn exact(codes: &Matrix) -> f64 {
    let gap = ioss(codes, None).unwrap();
    assert_eq!(gap.lower, gap.upper);
    gap.lower
}

fn assert_brute_force(name: &str, codes: &Matrix) {
    let (gap, truth) = (ioss(codes, None).unwrap(), brute_force(codes));
    assert!((gap.lower - truth).abs() < TOLERANCE, "{name} {:?}: {gap:?}, not {truth}", codes.shape());
    assert_eq!(gap.lower, gap.upper);
    assert_attained(codes, &gap);
}

#[test]
fn the_search_equals_brute_force() {
    for (name, draw) in KINDS {
        for (rows, columns) in [(1, 3), (9, 1), (3, 2), (120, 2), (45, 3), (17, 4), (6, 6), (3, 9)] {
            (0..3).for_each(|seed| assert_brute_force(name, &sample(rows, columns, draw, seed)));
        }
    }
}

#[test]
fn the_search_equals_brute_force_on_many_rows_with_ties_and_duplicates() {
    for (rows, columns, levels) in [(5000, 2, 60.0), (5000, 3, 20.0), (900, 5, 6.0), (600, 12, 2.0)] {
        for (name, draw) in [KINDS[0], KINDS[4]] {
            let codes = sample(rows, columns, draw, 0);
            let rounded = |i, j| (codes[(i, j)] * levels).floor().min(levels - 1.0).powf(1.3);
            assert_brute_force(name, &Matrix::from_fn(rows, columns, rounded));
        }
    }
}

#[test]
fn a_full_grid_scores_zero_and_a_hole_in_it_is_found() {
    for sizes in [&[2, 2][..], &[7, 40], &[3, 6, 40], &[3, 4, 5, 6, 7]] {
        let full = grid(sizes);
        let twice: Vec<usize> = (0..full.nrows()).chain(0..3).collect();
        assert_eq!((exact(&full), exact(&linalg::select(&full, &twice))), (0.0, 0.0));

        let hole = full.nrows() / 3;
        let others: Vec<usize> = (0..full.nrows()).filter(|&i| i != hole).collect();
        let gap = ioss(&linalg::select(&full, &others), None).unwrap();
        assert!((gap.lower - 1.0 / (sizes[sizes.len() - 1] - 1) as f64).abs() < TOLERANCE);
        assert!(gap.emptiest.iter().eq(full.row(hole).iter()));
    }
}

#[test]
fn a_constant_column_adds_nothing() {
    // A third column also sends the plane's rows through the general search.
    for (name, draw) in KINDS {
        let codes = sample(3000, 2, draw, 1);
        let padded = linalg::hstack(&codes, &Matrix::full(3000, 1, -7.0));
        assert!((exact(&codes) - exact(&padded)).abs() < TOLERANCE, "{name}");
    }
}

#[test]
fn any_budget_gives_an_interval_that_holds_the_truth() {
    for (name, draw) in KINDS {
        for codes in [sample(3000, 2, draw, 2), sample(3000, 5, draw, 2)] {
            let truth = exact(&codes);
            for budget in [Duration::ZERO, Duration::from_millis(2), Duration::MAX] {
                let gap = ioss(&codes, Some(budget)).unwrap();
                assert!(gap.lower < truth + TOLERANCE && truth < gap.upper + TOLERANCE, "{name}: {gap:?}");
                assert_attained(&codes, &gap);
            }
        }
    }
}

#[test]
fn a_search_too_large_to_finish_stops_with_an_interval() {
    let codes = sample(500, 100, UNIFORM, 3);
    let gap = ioss(&codes, Some(Duration::from_millis(100))).unwrap();
    assert!(0.0 < gap.lower && gap.lower < gap.upper && gap.upper < 10.0, "{gap:?}");
    assert_attained(&codes, &gap);
}

#[test]
fn the_order_of_rows_changes_nothing() {
    for (name, draw) in KINDS {
        for codes in [sample(400, 2, draw, 4), sample(400, 6, draw, 4)] {
            let mut order: Vec<usize> = (0..400).collect();
            order.shuffle(&mut random(0));
            let all = |codes: &Matrix| {
                let estimate = probed(codes, 300, 0.01, &mut random(0)).unwrap();
                (ioss(codes, None).unwrap(), estimate, shuffled(codes, &mut random(0)))
            };
            assert!(all(&codes) == all(&linalg::select(&codes, &order)), "{name}");
        }
    }
}

#[test]
fn reordering_rescaling_and_reflecting_columns_keep_the_score() {
    for (name, draw) in KINDS {
        for columns in [2, 7] {
            let codes = sample(300, columns, draw, 5);
            let scales = [-1.0, 1e-200, 3.0, -1e200, 0.7, 1.0, -40.0];
            let moved =
                Matrix::from_fn(300, columns, |i, j| (codes[(i, (j + 1) % columns)] + 2.0) * scales[j]);
            assert!((exact(&codes) - exact(&moved)).abs() < TOLERANCE, "{name}");
        }
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    for codes in [sample(5000, 6, UNIFORM, 6), sample(300, 8, DISCRETE, 6)] {
        let with = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                (ioss(&codes, None).unwrap(), probed(&codes, 2000, 0.01, &mut random(0)).unwrap())
            })
        };
        assert_eq!(with(1), with(5));
    }
}

#[test]
fn the_estimator_equals_plain_loops() {
    let (rows, columns, probes) = (700, 5, 1000);
    for (name, draw) in KINDS {
        let codes = sample(rows, columns, draw, 7);
        let (distance, mut stream) = (ruler(&codes), random(8));
        let values: Vec<_> = (0..columns).map(|j| sorted(&codes, j)).collect();
        let mut plain = |rows_out: usize, probes_out: usize| {
            let mut within = |values: &Vec<f64>| {
                values[rows_out] + (values[rows - 1 - rows_out] - values[rows_out]) * stream.random::<f64>()
            };
            let probe = |_| distance(&values.iter().map(&mut within).collect::<Vec<_>>());
            let mut distances: Vec<f64> = (0..probes).map(probe).collect();
            distances.sort_by(f64::total_cmp);
            distances[probes - 1 - probes_out]
        };
        let estimate = probed(&codes, probes, 0.02, &mut random(8)).unwrap();
        assert!((estimate.largest - plain(0, 0)).abs() < 1e-12, "{name}");
        assert!((estimate.trimmed - plain(14, 20)).abs() < 1e-12, "{name}");
    }
}

#[test]
fn the_estimator_finds_half_a_diagonal_in_a_full_grid() {
    let diagonal = (0.5_f64.powi(2) + 0.2_f64.powi(2) + 39.0_f64.powi(-2)).sqrt();
    let estimate = probed(&grid(&[3, 6, 40]), 10_000, 0.0, &mut random(9)).unwrap();
    assert!((0.98..=1.0).contains(&(estimate.largest / (diagonal / 2.0))), "{estimate:?}");
}

#[test]
fn shuffling_keeps_each_column_and_breaks_their_dependence() {
    let codes = sample(2000, 3, KINDS[5].1, 10);
    let shuffled = shuffled(&codes, &mut random(0));
    assert!((0..3).all(|j| sorted(&codes, j) == sorted(&shuffled, j)));
    assert!(exact(&codes) > 0.8 && exact(&shuffled) < 0.25);
}

#[test]
fn the_largest_and_smallest_floats_are_scaled() {
    for [low, high] in [[f64::MIN, f64::MAX], [0.0, 5e-324], [-1.0, -0.0]] {
        let gap = ioss(&linalg::from_rows(&[low, low, low, high, high, low], 2), None).unwrap();
        assert_eq!(gap, Gap { lower: 1.0, upper: 1.0, emptiest: vec![high, high] });
    }
}

#[test]
fn bad_input_is_refused() {
    let with = |value| linalg::from_rows(&[0.0, 1.0, value, 2.0], 2);
    for codes in [Matrix::zeros(0, 3), Matrix::zeros(3, 0), with(f64::NAN), with(f64::INFINITY)] {
        assert!(ioss(&codes, None).is_err() && probed(&codes, 10, 0.0, &mut random(0)).is_err());
        assert_eq!(shuffled(&codes, &mut random(0)).shape(), codes.shape());
    }
    assert!(ioss(&Matrix::zeros(2, 1025), None).is_err());
    for (probes, trim) in [(0, 0.0), (10, 0.5), (10, -0.1), (10, f64::NAN)] {
        assert!(probed(&with(1.0), probes, trim, &mut random(0)).is_err());
    }
}
