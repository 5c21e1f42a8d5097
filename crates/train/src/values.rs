//! Parsers of the options' values.

use std::time::Duration;

use causalrep_runs::config::{Backend, Method, Precision};
use clap::builder::{PossibleValuesParser, TypedValueParser};

const PRECISIONS: [(&str, Precision); 4] = [
    ("auto", Precision::Auto),
    ("f32", Precision::F32),
    ("bf16", Precision::Bf16),
    ("int8", Precision::Int8),
];
const BACKENDS: [(&str, Backend); 4] =
    [("auto", Backend::Auto), ("cpu", Backend::Cpu), ("ndarray", Backend::Ndarray), ("gpu", Backend::Gpu)];
/// A week.
const MAX_SECONDS: f64 = 604_800.0;

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    number_up_to(MAX_SECONDS, text).map(Duration::from_secs_f64)
}

pub(crate) fn share(text: &str) -> Result<f64, String> {
    number_up_to(1.0, text)
}

fn number_up_to(most: f64, text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| format!("expected a number from 0 to {most}"))
}

pub(crate) fn method(text: &str) -> Result<Method, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "expected a method, such as erm or causal-rep")
}

pub(crate) fn backends() -> impl TypedValueParser<Value = Backend> {
    one_of(&BACKENDS)
}

pub(crate) fn precisions() -> impl TypedValueParser<Value = Precision> {
    one_of(&PRECISIONS)
}

fn one_of<T: Copy + Send + Sync>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    let find = |name: String| {
        choices.iter().find(|(known, _)| *known == name).map(|(_, choice)| *choice).ok_or("unknown choice")
    };
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(find)
}
