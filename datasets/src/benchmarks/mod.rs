//! Experiments on CelebA, Waterbirds and reviews, made from local copies of the public data.

mod attributes;
mod celeba;
mod corpus;
mod counterfactual;
mod faces;
mod origin;
mod reviews;
mod sample;
mod waterbirds;

pub use celeba::Celeba;
pub use corpus::Corpus;
pub use counterfactual::Counterfactual;
pub use reviews::Reviews;
pub use waterbirds::Waterbirds;

use causalrep_data::{DataError, Observed, ObservedValues};

/// Refuses the config value `key` unless it is a probability.
fn check_share(key: &str, value: f64) -> Result<(), DataError> {
    check((0.0..=1.0).contains(&value), format!("`data.{key}` is {value}; give a number from 0 to 1"))
}

fn check_rows(rows: usize) -> Result<(), DataError> {
    check(rows >= 2, format!("`data.rows` is {rows}; two classes need at least 2"))
}

fn check(holds: bool, problem: impl Into<String>) -> Result<(), DataError> {
    if holds { Ok(()) } else { Err(DataError::Unavailable(problem.into())) }
}

/// The training rows' groups as the observed column `shortcut`, if it is `wanted`.
fn shortcut(wanted: bool, names: &[String], groups: &[usize]) -> Vec<Observed> {
    let codes = groups.iter().copied().map(Some).collect();
    let values = ObservedValues::Categories { names: names.to_vec(), codes };
    wanted.then(|| Observed { name: "shortcut".into(), values }).into_iter().collect()
}

/// A share without the digits that subtraction leaves: 0.1 for 1 − 0.9.
fn rounded(share: f64) -> f64 {
    (share * 1e3).round() / 1e3
}
