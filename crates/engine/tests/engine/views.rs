//! The losses on views, against a regression for each subject and a sum over each pair of rows.

use burn::prelude::*;
use causalrep_objectives::{UnsupervisedCausalRep, ViewForm, info_nce};

use crate::penalties::{WIDTH, check, code, column};

const SUBJECTS: usize = 7;
const VIEWS: usize = 3;
const ROWS: usize = SUBJECTS * VIEWS;
const RIDGE: f64 = 0.3;
const POSITIVITY: f64 = 0.7;

type Square = [[f64; WIDTH]; WIDTH];

/// C: whether a row is of one of the first three subjects.
fn side(row: usize) -> bool {
    row / VIEWS < 3
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn moment(a: &[f64], b: &[f64]) -> f64 {
    mean(a.iter().zip(b).map(|(a, b)| a * b))
}

fn given_c(values: &[f64]) -> Vec<f64> {
    let of_side = |row| mean((0..ROWS).filter(|&other| side(other) == side(row)).map(|other| values[other]));
    (0..ROWS).map(|row| values[row] - of_side(row)).collect()
}

fn determinant(m: Square) -> f64 {
    (0..3)
        .map(|j| m[0][j] * (m[1][(j + 1) % 3] * m[2][(j + 2) % 3] - m[1][(j + 2) % 3] * m[2][(j + 1) % 3]))
        .sum()
}

fn residuals(code: &[f64]) -> [Vec<f64>; WIDTH] {
    [0, 1, 2].map(|j| {
        let values = column(code, j);
        let sd = (moment(&values, &values) - mean(values.iter().copied()).powi(2)).sqrt();
        given_c(&values.iter().map(|value| value / sd).collect::<Vec<_>>())
    })
}

/// Algorithm 4 as it is written: a ridge regression on f and C of each subject's indicator.
fn one_hot(code: &[f64], form: ViewForm) -> f64 {
    let features = residuals(code);
    let gram: Square =
        [0, 1, 2].map(|i| [0, 1, 2].map(|j| moment(&features[i], &features[j]) + RIDGE * f64::from(i == j)));
    let of_subject = |subject: usize| {
        let indicator: Vec<f64> = (0..ROWS).map(|row| f64::from(row / VIEWS == subject)).collect();
        let covariance = features.each_ref().map(|feature| moment(feature, &given_c(&indicator)));
        // Cramer's rule, by rows since the matrix is symmetric.
        let beta = [0, 1, 2].map(|j| {
            determinant([0, 1, 2].map(|i| if i == j { covariance } else { gram[i] })) / determinant(gram)
        });
        let share = 1.0 / SUBJECTS as f64;
        match form {
            ViewForm::Joint => moment(&beta, &covariance) * (1.0 + RIDGE) / share,
            _ => moment(&beta, &beta) / (2.0 * share * (1.0 - share)),
        }
    };
    let unexplained = mean(features.iter().map(|feature| (moment(feature, feature) + 1e-4).ln()));
    -(0..SUBJECTS).map(of_subject).sum::<f64>() - POSITIVITY * unexplained
}

/// A row of the other side has its logit lowered by `apart`.
fn pairwise(code: &[f64], temperature: f64, apart: f64) -> f64 {
    let rows: Vec<&[f64]> = code.chunks(WIDTH).collect();
    let affinity = |i: usize, j: usize| {
        let (a, b) = (rows[i], rows[j]);
        (moment(a, b) / (moment(a, a) * moment(b, b)).sqrt() / temperature
            - apart * f64::from(side(i) != side(j)))
        .exp()
    };
    let others = |i: usize| (0..ROWS).filter(move |&j| j != i);
    let pairs =
        (0..ROWS).flat_map(|i| others(i).filter(move |j| j / VIEWS == i / VIEWS).map(move |j| (i, j)));
    mean(pairs.map(|(i, j)| -(affinity(i, j) / others(i).map(|k| affinity(i, k)).sum::<f64>()).ln()))
}

pub fn match_plain_loops_and_finite_differences(device: &Device) {
    let sides: Vec<f32> = (0..ROWS).flat_map(|row| [side(row), !side(row)].map(f32::from)).collect();
    let (code, confounders) = (code(ROWS, 0), Tensor::from_data(TensorData::new(sides, [ROWS, 2]), device));
    for form in [ViewForm::Joint, ViewForm::Eq36] {
        let objective = UnsupervisedCausalRep::new(form, RIDGE, POSITIVITY);
        let loss = |features| objective.loss(features, &confounders, VIEWS).unwrap().total();
        check(&format!("{form:?}"), &code, device, loss, |code| one_hot(code, form));
    }
    check(
        "InfoNCE",
        &code,
        device,
        |features| info_nce(features, VIEWS, 0.2).unwrap(),
        |code| pairwise(code, 0.2, 0.0),
    );
    let softmax = UnsupervisedCausalRep::new(ViewForm::Softmax { temperature: 0.2 }, RIDGE, 0.0);
    check(
        "softmax",
        &code,
        device,
        |features| softmax.loss(features, &confounders, VIEWS).unwrap().total(),
        |code| {
            let features = residuals(code);
            // The sides are 1 / (3/7 · 4/7) apart in squared whitened distance.
            pairwise(
                &Vec::from_iter((0..ROWS * WIDTH).map(|at| features[at % WIDTH][at / WIDTH])),
                0.2,
                2.5 * 49.0 / 12.0,
            )
        },
    );
}

#[test]
fn rows_that_are_not_whole_subjects_are_an_error() {
    let rows = |count| Tensor::<2>::ones([count, WIDTH], &Device::flex());
    for (count, views) in [(7, 2), (2, 2), (4, 1), (4, 0)] {
        assert!(info_nce(rows(count), views, 0.2).is_err());
        assert!(
            UnsupervisedCausalRep::new(ViewForm::Joint, 1.0, 1.0)
                .loss(rows(count), &rows(count), views)
                .is_err()
        );
    }
}
