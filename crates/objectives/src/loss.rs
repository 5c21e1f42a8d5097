use burn::prelude::*;
use causalrep_metrics::NumericError;

/// Why a loss could not be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ObjectiveError {
    /// The inputs do not line up, or the inner fit has no solution.
    #[error(transparent)]
    Numeric(#[from] NumericError),
    /// The device did not return a tensor's values.
    #[error("could not read from the device: {0}")]
    Device(String),
}

/// A loss to minimise, as named scalar terms so that each can be logged.
#[derive(Debug, Clone)]
pub struct Loss {
    names: Vec<&'static str>,
    terms: Vec<Tensor<1>>,
}

impl Loss {
    /// A loss of one term.
    pub fn new(name: &'static str, term: Tensor<1>) -> Self {
        Self { names: vec![name], terms: vec![term] }
    }

    /// This loss with one more term.
    #[must_use]
    pub fn plus(mut self, name: &'static str, term: Tensor<1>) -> Self {
        self.names.push(name);
        self.terms.push(term);
        self
    }

    /// The sum of the terms.
    pub fn total(&self) -> Tensor<1> {
        self.terms[1..].iter().fold(self.terms[0].clone(), |sum, term| sum + term.clone())
    }

    /// The names of the terms, and their values outside autodiff but still on the device.
    pub fn terms(&self) -> (&[&'static str], Tensor<1>) {
        (&self.names, Tensor::cat(self.terms.iter().map(|term| term.clone().without_autodiff()).collect(), 0))
    }

    /// The value of [`Self::total`].
    pub fn sum(&self) -> Result<f64, ObjectiveError> {
        Ok(self.values()?.iter().map(|(_, value)| value).sum())
    }

    /// Each term's name and value, in one read from the device.
    pub fn values(&self) -> Result<Vec<(&'static str, f64)>, ObjectiveError> {
        let (names, values) = self.terms();
        Ok(names.iter().copied().zip(crate::solve::read(&values)?).collect())
    }
}
