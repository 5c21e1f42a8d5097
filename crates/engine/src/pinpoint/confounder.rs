//! The factors in use, together: what a method trains against.

use causalrep_metrics::{Dependence, Matrix};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::Treatment;

use super::balance::Balance;
use super::factor::{Factor, joint_columns};
use super::policy::Policy;
use crate::error::Error;
use crate::rows::TrainingSet;

pub(crate) struct Confounder {
    /// In the order of their numbers.
    pub factors: Vec<Factor>,
    /// The spectrum of the factor model, if there is one.
    pub eigenvalues: Vec<f64>,
    /// Against the factors that are adjusted for.
    balance: Balance,
    policy: Policy,
    max_weight: f64,
}

pub(crate) struct Adjustment<'a> {
    factors: Vec<&'a Factor>,
    /// For every training row.
    pub weights: Vec<f64>,
    /// The inputs to keep from the model.
    pub removed: Vec<usize>,
}

impl Adjustment<'_> {
    pub fn none(set: &TrainingSet) -> Self {
        Self::weighing(set.equal_weights())
    }

    pub fn weighing(weights: Vec<f64>) -> Self {
        Self { factors: Vec::new(), weights, removed: Vec::new() }
    }

    /// The confounder for `rows`.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.factors, rows)
    }

    /// The part that was observed, if any, for `rows`.
    pub fn observed_columns(&self, rows: &[usize]) -> Option<Matrix> {
        let mut observed = self.factors.clone();
        observed.retain(|factor| factor.source == PinpointerKind::Observed);
        (!observed.is_empty()).then(|| joint_columns(&observed, rows))
    }
}

impl Confounder {
    pub(super) fn new(
        set: &TrainingSet,
        factors: Vec<Factor>,
        eigenvalues: Vec<f64>,
        policy: Policy,
        max_weight: f64,
    ) -> Result<Self, Error> {
        let mut confounder = Self { factors, eigenvalues, balance: Balance::default(), policy, max_weight };
        confounder.reweigh(set)?;
        Ok(confounder)
    }

    /// Fits the weights again, to the labels of `set`.
    pub fn reweigh(&mut self, set: &TrainingSet) -> Result<(), Error> {
        self.balance = Balance::of(set, &self.adjusted(), self.max_weight)?;
        Ok(())
    }

    /// For every training row, against the factors that are adjusted for.
    pub fn weights(&self) -> &[f64] {
        &self.balance.weights
    }

    /// Against `factors`, which include the adjusted ones. Usually they are no others, and need no second fit.
    pub fn balance(&self, set: &TrainingSet, factors: &[&Factor]) -> Result<Balance, Error> {
        if factors.iter().any(|factor| factor.treatment() != Treatment::Adjusted) {
            return Balance::of(set, factors, self.max_weight);
        }
        Ok(self.balance.clone())
    }

    pub fn with(&self, wanted: impl Fn(Treatment) -> bool) -> Vec<&Factor> {
        self.factors.iter().filter(|factor| wanted(factor.treatment())).collect()
    }

    pub fn adjusted(&self) -> Vec<&Factor> {
        self.with(|treatment| treatment == Treatment::Adjusted)
    }

    /// Its columns for `rows`, from every factor in use.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.with(Treatment::in_use), rows)
    }

    /// As [`Self::weights`], but against the removed factors too, which a baseline still sees.
    pub fn weights_against_all(&self, set: &TrainingSet) -> Result<Vec<f64>, Error> {
        Ok(self.balance(set, &self.with(Treatment::in_use))?.weights)
    }

    /// Without `weighted`, it is the paper's: the confounder enters the loss, and nothing else is done.
    pub fn adjustment(&self, set: &TrainingSet, weighted: bool) -> Adjustment<'_> {
        if !weighted {
            return Adjustment { factors: self.with(Treatment::in_use), ..Adjustment::none(set) };
        }
        Adjustment { factors: self.adjusted(), weights: self.weights().to_vec(), removed: self.removed() }
    }

    fn removed(&self) -> Vec<usize> {
        let in_use = self.with(|treatment| treatment.in_use() && self.policy.removes_inputs());
        let mut removed: Vec<usize> = in_use.iter().flat_map(|factor| factor.own_inputs()).copied().collect();
        removed.sort_unstable();
        removed.dedup();
        removed
    }

    /// Shows the policy the `signal` of a model that was trained against this. If it takes a factor out of use,
    /// gives that factor's number.
    pub fn reconsider(&mut self, set: &TrainingSet, signal: Dependence) -> Result<Option<usize>, Error> {
        let evidence: Vec<_> = self.factors.iter().map(Factor::evidence).collect();
        let Some(place) = self.policy.suspect(&evidence, &signal) else { return Ok(None) };
        self.factors[place].revise(|evidence| evidence.signal = Some(signal));
        self.reweigh(set)?;
        Ok(Some(place + 1))
    }
}
