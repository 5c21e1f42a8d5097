use std::sync::LazyLock;

use causalrep_metrics::{Matrix, linalg};
use serde_json::Value;

pub static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("reference.json")).unwrap());

/// Every number in `value`, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().unwrap()],
    }
}

pub fn number(name: &str) -> f64 {
    REFERENCE[name].as_f64().unwrap()
}

pub fn matrix(name: &str) -> Matrix {
    linalg::from_rows(&numbers(&REFERENCE[name]), REFERENCE[name][0].as_array().unwrap().len())
}

/// `tolerance` is relative to the largest expected value.
#[track_caller]
pub fn assert_close(what: &str, found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance * scale, "{what}[{i}] is {found}, expected {expected}");
    }
}
