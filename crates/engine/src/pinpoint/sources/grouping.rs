//! How two groups lie within the classes, whichever source found them.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::span;
use causalrep_models::{TwoGroups, centred_within};

use crate::error::Error;
use crate::pinpoint::evidence::Grouping;
use crate::rows::crossed;

/// A division of some rows.
#[derive(Clone)]
pub struct Division {
    pub codes: Vec<usize>,
    pub grouping: Grouping,
    /// The expected number of rows in the wrong group, as a share of the smaller one.
    pub doubt: f64,
}

impl Division {
    /// `groups` were fitted to the rows of `white`, which is whitened, inside the `known` groups. Each of `classes` is
    /// under `class_count`.
    pub fn of(
        groups: &TwoGroups,
        white: &Matrix,
        known: &[usize],
        classes: &[usize],
        class_count: usize,
    ) -> Result<Self, Error> {
        let count = classes.len() as f64;
        let codes: Vec<usize> = groups.chances.iter().map(|&chance| usize::from(chance > 0.5)).collect();
        let mut cells = [0, 1].map(|_| vec![0; class_count]);
        codes.iter().zip(classes).for_each(|(&code, &class)| cells[code][class] += 1);
        let sizes = cells.each_ref().map(|cells| cells.iter().sum::<usize>());
        let minority = |side: usize| sizes[side] - cells[side].iter().max().unwrap_or(&0);
        // One class that straddles the groups has two kinds of row. A shortcut cuts through several classes.
        let minorities = || cells[0].iter().zip(&cells[1]).map(|(low, high)| *low.min(high));
        let disagreeing = minorities().sum::<usize>() - minorities().max().unwrap_or(0);
        let smaller = sizes[0].min(sizes[1]).max(1) as f64;
        let between = groups.scores.iter().filter(|score| score.abs() < groups.apart / 6.0).count();

        let surprise = centred_within(&Matrix::from_fn(codes.len(), 1, |i, _| codes[i] as f64), classes);
        let variation = (sizes[0] * sizes[1]) as f64 / count;
        let correlation = (1.0 - surprise.squared_norm_l2() / variation.max(0.5)).max(0.0).sqrt();
        let grouping = Grouping {
            apart: groups.apart,
            crowding: between as f64 / smaller,
            correlation,
            correlation_z: correlation * count.sqrt(),
            least: minority(0).min(minority(1)).min(disagreeing),
            other_signal_z: other_signal(white, (classes, class_count), &crossed(known, &codes), &surprise)?,
        };
        let wrong: f64 = groups.chances.iter().map(|chance| chance.min(1.0 - chance)).sum();
        Ok(Self { codes, grouping, doubt: (wrong / smaller).min(1.0) })
    }
}

/// How surely the `classes` still differ inside the groups, along other directions than the one between them:
/// Pillai's trace, in standard deviations of its χ² distribution under no difference.
fn other_signal(
    white: &Matrix,
    (classes, count): (&[usize], usize),
    codes: &[usize],
    surprise: &Matrix,
) -> Result<f64, Error> {
    let shift = span(&white.transposed_times(surprise))?;
    let others = white - linalg::product(white.times(&shift).as_ref(), shift.transpose());
    let others = linalg::whitened(&centred_within(&others, codes))?;
    // What the classes explain, and what the groups then add; alone, the groups explain nothing.
    let groups = linalg::one_hot(codes, codes.iter().max().map_or(0, |last| last + 1));
    let added = others.transposed_times(&linalg::whitened(&centred_within(&groups, classes))?);
    let trace = (&others - centred_within(&others, classes)).squared_norm_l2()
        + added.squared_norm_l2() / codes.len() as f64;
    let freedom = ((white.ncols() - 1) * (count - 1)).max(1) as f64;
    Ok((trace - freedom) / (2.0 * freedom).sqrt())
}
