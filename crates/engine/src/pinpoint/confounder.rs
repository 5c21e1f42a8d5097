//! The factors in use, together: what a method trains against.

use causalrep_metrics::{Matrix, effective_share};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::{ConfounderSummary, FactorSummary, Treatment};

use super::balance::Balance;
use super::factor::{Factor, joint_columns};
use crate::Error;
use crate::exhibits::factor_terms;
use crate::job::Job;

pub(crate) struct Confounder {
    /// In the order of their numbers.
    pub factors: Vec<Factor>,
    eigenvalues: Vec<f64>,
    /// For every training row, against the factors that are adjusted for.
    pub weights: Vec<f64>,
    share_without_overlap: f64,
}

pub(crate) struct Adjustment<'a> {
    factors: Vec<&'a Factor>,
    /// For every training row.
    pub weights: Vec<f64>,
    /// The inputs to keep out of f.
    pub removed: Vec<usize>,
}

impl Adjustment<'_> {
    pub fn none(job: &Job) -> Self {
        Self::weighing(job.equal_weights())
    }

    pub fn weighing(weights: Vec<f64>) -> Self {
        Self { factors: Vec::new(), weights, removed: Vec::new() }
    }

    /// C for `rows`.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.factors, rows)
    }

    /// The part of C that was observed, if any, for `rows`.
    pub fn observed_columns(&self, rows: &[usize]) -> Option<Matrix> {
        let mut observed = self.factors.clone();
        observed.retain(|factor| factor.source == PinpointerKind::Observed);
        (!observed.is_empty()).then(|| joint_columns(&observed, rows))
    }
}

impl Confounder {
    pub(super) fn new(job: &Job, factors: Vec<Factor>, eigenvalues: Vec<f64>) -> Result<Self, Error> {
        let mut confounder = Self { factors, eigenvalues, weights: Vec::new(), share_without_overlap: 0.0 };
        confounder.reweigh(job)?;
        Ok(confounder)
    }

    pub fn reweigh(&mut self, job: &Job) -> Result<(), Error> {
        let balance = Balance::of(job, &self.with(|treatment| treatment == Treatment::Adjusted))?;
        (self.weights, self.share_without_overlap) = (balance.weights, balance.share_without_overlap);
        Ok(())
    }

    /// Against `factors`, which include the adjusted ones. Usually they are no others, and need no second fit.
    fn balance(&self, job: &Job, factors: &[&Factor]) -> Result<Balance, Error> {
        if factors.iter().any(|factor| factor.treatment != Treatment::Adjusted) {
            return Balance::of(job, factors);
        }
        Ok(Balance { weights: self.weights.clone(), share_without_overlap: self.share_without_overlap })
    }

    pub fn with(&self, wanted: impl Fn(Treatment) -> bool) -> Vec<&Factor> {
        self.factors.iter().filter(|factor| wanted(factor.treatment)).collect()
    }

    /// C for `rows`, from every factor in use.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.with(Treatment::in_use), rows)
    }

    /// As `weights`, but against the removed factors too, which a baseline still sees.
    pub fn weights_against_all(&self, job: &Job) -> Result<Vec<f64>, Error> {
        Ok(self.balance(job, &self.with(Treatment::in_use))?.weights)
    }

    /// Without `weighted`, it is the paper's: C enters the loss, and nothing else is done.
    pub fn adjustment(&self, job: &Job, weighted: bool) -> Adjustment<'_> {
        if !weighted {
            return Adjustment { factors: self.with(Treatment::in_use), ..Adjustment::none(job) };
        }
        let factors = self.with(|treatment| treatment == Treatment::Adjusted);
        Adjustment { factors, weights: self.weights.clone(), removed: self.removed(job) }
    }

    fn removed(&self, job: &Job) -> Vec<usize> {
        let in_use = self.with(|treatment| treatment.in_use() && job.config.objective.remove);
        let mut removed: Vec<usize> =
            in_use.iter().flat_map(|factor| factor.footprint.inputs.iter().copied()).collect();
        removed.sort_unstable();
        removed.dedup();
        removed
    }

    /// Takes the last discovered factor out of use, and gives its number.
    pub fn release_one(&mut self, job: &Job) -> Result<Option<usize>, Error> {
        let last =
            |wanted| self.factors.iter().rposition(|factor| factor.treatment == wanted && !factor.demanded);
        let Some(place) = last(Treatment::Adjusted).or(last(Treatment::Removed)) else { return Ok(None) };
        self.factors[place].treatment = Treatment::HoldsSignal;
        self.reweigh(job)?;
        Ok(Some(place + 1))
    }

    pub fn summary(&self, job: &Job) -> Result<ConfounderSummary, Error> {
        let in_use = self.with(Treatment::in_use);
        let judged = if in_use.is_empty() {
            self.with(|treatment| treatment == Treatment::DecidesLabel)
        } else {
            in_use.clone()
        };
        let balance = self.balance(job, &judged)?;
        let describe = |(number, factor): (usize, &Factor)| {
            Ok(FactorSummary {
                number,
                source: factor.source,
                description: factor.description.clone(),
                values: factor.values.as_ref().map(|values| values.names.len()),
                link: factor.link(job)?,
                uncertainty: factor.uncertainty,
                treatment: factor.treatment,
                top_inputs: factor_terms(job, factor),
            })
        };
        let removed = self.adjustment(job, job.config.objective.is_weighted()).removed;
        Ok(ConfounderSummary {
            eigenvalues: self.eigenvalues.clone(),
            factors: (1..).zip(&self.factors).map(describe).collect::<Result<_, Error>>()?,
            adjusted: !in_use.is_empty(),
            removed_inputs: removed.into_iter().map(|input| job.names[input].clone()).collect(),
            share_without_overlap: balance.share_without_overlap,
            effective_share: effective_share(&balance.weights),
        })
    }
}
