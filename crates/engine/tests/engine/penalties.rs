//! The penalties on a code, against their definitions written as plain loops.

use burn::prelude::*;
use causalrep_data::stream;
use causalrep_objectives::{BoxPrior, hausdorff_penalty, ioss_penalty, total_correlation};
use rand::RngExt;

use crate::losses::values;
use crate::reference::{REFERENCE, assert_close, numbers};

pub const WIDTH: usize = 3;
const STEP: f64 = 1e-6;

/// Rows whose columns differ in spread and lean on the first.
pub fn code(rows: usize, seed: u64) -> Vec<f64> {
    let mut random = stream(seed, "code");
    let row = |_| {
        let [a, b, c]: [f32; WIDTH] = random.random();
        [a, 2.0 * (a + b), 0.5 * (c - a)].map(f64::from)
    };
    (0..rows).flat_map(row).collect()
}

fn tensor(code: &[f64], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(code.to_vec(), [code.len() / WIDTH, WIDTH]), device)
}

pub fn column(code: &[f64], j: usize) -> Vec<f64> {
    code.chunks(WIDTH).map(|row| row[j]).collect()
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

fn paper(code: &[f64], probes: &[f32], trim: f64) -> f64 {
    let (rows, columns) = (code.len() / WIDTH, [0, 1, 2].map(|j| sorted(column(code, j))));
    let edge = (trim * rows as f64).ceil() as usize;
    let gap = |probe: &[f32]| {
        let part = |row: &[f64], j: usize| {
            let (low, high) = (columns[j][edge], columns[j][rows - 1 - edge]);
            ((low + f64::from(probe[j]) * (high - low) - row[j]) / (columns[j][rows - 1] - columns[j][0]))
                .powi(2)
        };
        sorted(code.chunks(WIDTH).map(|row| (0..WIDTH).map(|j| part(row, j)).sum()).collect())[0].sqrt()
    };
    let gaps = sorted(probes.chunks(WIDTH).map(gap).collect());
    gaps[gaps.len() - 1 - (trim * gaps.len() as f64) as usize]
}

fn hausdorff(code: &[f64]) -> f64 {
    let pair = |[xs, ys]: [Vec<f64>; 2]| {
        let gap =
            |x: f64, y: f64| xs.iter().zip(&ys).map(|(a, b)| (a - x).hypot(b - y)).fold(f64::MAX, f64::min);
        xs.iter().flat_map(|&x| ys.iter().map(move |&y| gap(x, y))).fold(0.0, f64::max)
    };
    [[0, 1], [0, 2], [1, 2]].map(|columns| pair(columns.map(|j| column(code, j)))).iter().sum()
}

/// With the draws at the means plus 0.1, and a log variance of the mean less 2.
fn batch_total_correlation(code: &[f64]) -> f64 {
    let density = |z: f64, mean: f64| (-0.5 * ((z - mean).powi(2) / (mean - 2.0).exp() + mean - 2.0)).exp();
    let rows = (code.len() / WIDTH) as f64;
    let log_mixture = |at: &[f64], latents: &[usize]| {
        let of_row = |row: &[f64]| latents.iter().map(|&j| density(at[j] + 0.1, row[j])).product::<f64>();
        (code.chunks(WIDTH).map(of_row).sum::<f64>() / rows).ln()
    };
    let of_draw = |at| log_mixture(at, &[0, 1, 2]) - (0..WIDTH).map(|j| log_mixture(at, &[j])).sum::<f64>();
    code.chunks(WIDTH).map(of_draw).sum::<f64>() / rows
}

pub fn check(
    what: &str,
    code: &[f64],
    device: &Device,
    penalty: impl Fn(Tensor<2>) -> Tensor<1>,
    reference: impl Fn(&[f64]) -> f64,
) {
    let means = tensor(code, device).require_grad();
    let found = penalty(means.clone());
    assert_close(what, &values(found.clone()), &[reference(code)], 1e-4);
    let derivative = |place: usize| {
        let [up, down] = [STEP, -STEP].map(|step| {
            let mut moved = code.to_vec();
            moved[place] += step;
            reference(&moved)
        });
        (up - down) / (2.0 * STEP)
    };
    let gradient: Vec<f64> = (0..code.len()).map(derivative).collect();
    assert_close(what, &values(means.grad(&found.backward()).unwrap()), &gradient, 1e-3);
}

fn probes(count: usize) -> Vec<f32> {
    stream(0, "probes").random_iter().take(count * WIDTH).collect()
}

pub fn match_plain_loops_and_finite_differences(device: &Device) {
    let (code, probes) = (code(21, 0), probes(150));
    for trim in [0.0, 0.05] {
        let penalty = |means| ioss_penalty(means, &probes, trim).unwrap();
        check("IOSS", &code, device, penalty, |code| paper(code, &probes, trim));
    }
    check("Hausdorff", &code, device, |means| hausdorff_penalty(means).unwrap(), hausdorff);
    let penalty = |means: Tensor<2>| total_correlation(means.clone() + 0.1, means.clone(), means - 2.0);
    check("total correlation", &code, device, penalty, batch_total_correlation);
}

fn pairwise(code: &[f64]) -> f64 {
    values(hausdorff_penalty(tensor(code, &Device::flex())).unwrap())[0]
}

#[test]
fn the_search_for_a_pairs_gap_equals_brute_force_with_ties_too() {
    for seed in 0..40 {
        let levels = [3.0, 1e4][seed % 2];
        let code: Vec<f64> =
            code(2 + 2 * seed, seed as u64).iter().map(|value| (value * levels).round()).collect();
        let (found, expected) = (pairwise(&code), hausdorff(&code));
        assert!(
            (found - expected).abs() < 1e-5 * (1.0 + expected),
            "seed {seed}: {found}, expected {expected}"
        );
    }
}

#[test]
fn outliers_game_the_papers_penalty_and_shrinking_games_hfs() {
    let (code, probes) = (code(100, 1), probes(1000));
    let mut stretched = code.clone();
    for j in 0..WIDTH {
        let top = (0..100).max_by(|&a, &b| code[a * WIDTH + j].total_cmp(&code[b * WIDTH + j])).unwrap();
        stretched[top * WIDTH + j] *= 100.0;
    }
    let shrunk: Vec<f64> = code.iter().map(|value| value / 100.0).collect();
    let published = |code| values(ioss_penalty(tensor(code, &Device::flex()), &probes, 0.01).unwrap())[0];
    assert!(published(&stretched) < 0.1 * published(&code));
    assert!(pairwise(&shrunk) < 0.1 * pairwise(&code));
}

#[test]
fn a_collapsed_or_broken_code_gives_no_panic() {
    let device = Device::flex().autodiff();
    let means = Tensor::<2>::ones([9, WIDTH], &device).require_grad();
    let penalties = |means: Tensor<2>| {
        ioss_penalty(means.clone(), &probes(10), 0.01).unwrap() + hausdorff_penalty(means).unwrap()
    };
    let gradient = values(means.grad(&penalties(means.clone()).backward()).unwrap());
    assert!(gradient.iter().all(|derivative| derivative.is_finite()));
    assert!(values(penalties(means * f32::NAN))[0].is_nan());
    assert!(hausdorff_penalty(Tensor::ones([9, 1], &device)).is_err());
    assert!(ioss_penalty(Tensor::ones([9, 2], &device), &[0.5], 0.0).is_err());
}

/// `causalrep.torch` is held to the same values.
#[test]
fn the_ioss_penalty_and_its_gradient_match_the_reference() {
    let case = &REFERENCE["ioss"];
    let code = TensorData::new(numbers(&REFERENCE["features"]), [23, 4]);
    let code = Tensor::<2>::from_data(code, &Device::flex().autodiff()).require_grad();
    let probes = Vec::from_iter(numbers(&case["probes"]).into_iter().map(|draw| draw as f32));
    let penalty = ioss_penalty(code.clone(), &probes, numbers(&case["trim"])[0]).unwrap();
    assert_close(
        "gradient",
        &values(code.grad(&penalty.clone().backward()).unwrap()),
        &numbers(&case["gradient"]),
        1e-4,
    );
    assert_close("penalty", &values(penalty), &numbers(&case["penalty"]), 1e-5);
}

#[test]
fn the_box_prior_is_the_density_that_a_grid_gives() {
    let device = Device::flex();
    let (root, shift) = ([[1.5, 0.2], [-1.0, 0.4]], [0.5, -0.3]);
    let density = |z: [f64; 2]| {
        let y = z.map(|value| value / 3.0_f64.sqrt());
        let side = |y: f64| 1.0 / (1.0 + ((y - 1.0) / 0.04).exp()) / (1.0 + ((-y - 1.0) / 0.04).exp());
        let squares: f64 = (0..2).map(|j| (y[0] * root[0][j] + y[1] * root[1][j]).powi(2)).sum();
        side(y[0]) * side(y[1]) * (y[0] * shift[0] + y[1] * shift[1] - squares / 2.0).exp()
    };
    let marks = || (-250..250).map(|mark| f64::from(mark) / 100.0);
    let total: f64 = marks().flat_map(|a| marks().map(move |b| density([a, b]) / 1e4)).sum();
    let rows = [[0.3, 0.1], [-1.7, -1.2], [1.0, 1.8]];
    let expected = rows.iter().map(|&z| (total / density(z)).ln()).sum::<f64>() / 3.0;

    let prior = BoxPrior::tilted(
        Tensor::from_floats(root, &device),
        Tensor::from_floats(shift.map(|h| [h]), &device),
    );
    let loss = |seed| prior.loss(Tensor::from_floats(rows, &device), seed).unwrap().into_scalar::<f64>();
    let found = (0..200).map(loss).sum::<f64>() / 200.0;
    assert!((found - expected).abs() < 0.01, "{found} against {expected}");
    assert!(prior.loss(Tensor::zeros([4, 3], &device), 0).is_err());
}
