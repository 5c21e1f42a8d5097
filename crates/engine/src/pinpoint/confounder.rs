//! The factors in use, together: what a method trains against.

use causalrep_metrics::{Dependence, Matrix};
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use causalrep_runs::metrics::Treatment;

use super::balance::Balance;
use super::factor::{ConfounderFactor, joint_columns};
use super::policy::{self, Policy};
use crate::error::Error;
use crate::linear::{Erasure, Problem, lead_in_errors};
use crate::rows::{TrainingSet, pick};

pub(crate) struct Confounder {
    /// In the order of their numbers.
    pub factors: Vec<ConfounderFactor>,
    /// The spectrum of the factor model, if there is one.
    pub eigenvalues: Vec<f64>,
    /// Against the factors that are adjusted for.
    balance: Balance,
    /// Its weights, with the user's own and the balance of classes.
    weights: Vec<f64>,
    /// Whether those factors are projected out of the inputs too.
    erases: bool,
    policy: Policy,
    max_weight: f64,
}

pub(crate) struct Adjustment<'a> {
    factors: Vec<&'a ConfounderFactor>,
    /// For every training row.
    pub weights: Vec<f64>,
    /// The inputs to keep from the model.
    pub removed: Vec<usize>,
    erases: bool,
}

impl Adjustment<'_> {
    pub fn none(set: &TrainingSet) -> Self {
        Self::weighing(set.plain_weights())
    }

    pub fn weighing(weights: Vec<f64>) -> Self {
        Self { factors: Vec::new(), weights, removed: Vec::new(), erases: false }
    }

    /// Whether it is against no factor.
    pub fn is_empty(&self) -> bool {
        self.factors.is_empty() && self.removed.is_empty()
    }

    pub fn erasure(&self, set: &TrainingSet) -> Option<Erasure> {
        self.erases.then(|| Erasure::new(set, |rows| self.columns(rows)))
    }

    /// A regression on the rows of `set` under this adjustment.
    pub fn problem<'b>(&'b self, set: &'b TrainingSet) -> Problem<'b> {
        Problem {
            set,
            weights: &self.weights,
            removed: &self.removed,
            erasure: self.erasure(set),
            weighs_terms: true,
        }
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
        factors: Vec<ConfounderFactor>,
        eigenvalues: Vec<f64>,
        policy: Policy,
        max_weight: f64,
    ) -> Result<Self, Error> {
        let balance = Balance::default();
        let mut confounder =
            Self { factors, eigenvalues, balance, weights: Vec::new(), erases: false, policy, max_weight };
        confounder.reweigh(set)?;
        Ok(confounder)
    }

    /// Fits the weights again, to the labels of `set`.
    pub fn reweigh(&mut self, set: &TrainingSet) -> Result<(), Error> {
        self.balance = Balance::of(set, &self.adjusted(), self.max_weight)?;
        self.weights = self.weighed(set, &self.balance);
        Ok(())
    }

    fn weighed(&self, set: &TrainingSet, balance: &Balance) -> Vec<f64> {
        set.weighed(&balance.weights, !self.with(Treatment::in_use).is_empty())
    }

    /// Decides whether the adjusted factors are erased. `wanted` is `objective.erase`.
    pub fn settle_erasure(&mut self, set: &TrainingSet, wanted: Option<bool>) -> Result<(), Error> {
        let columns =
            |factor: &&ConfounderFactor| factor.columns(&[]).ncols() - usize::from(factor.values.is_some());
        let directions: usize = self.adjusted().iter().map(columns).sum();
        let is_suited = || set.is_embedding() && policy::may_erase(directions, set.inputs.width());
        self.erases = directions > 0 && wanted.unwrap_or_else(is_suited);
        if self.erases && wanted.is_none() {
            // The direction of a factor may be that of the cause too, if the factor moves the cause.
            let adjustment = self.adjustment(set, true);
            let erased = adjustment.problem(set).at_usual_penalty()?;
            let whole = Problem { erasure: None, ..adjustment.problem(set) }.at_usual_penalty()?;
            let rows = &whole.folds.rows;
            let lead = lead_in_errors(
                &whole.losses,
                &erased.losses,
                &pick(&self.weights, rows),
                &set.subjects.pick(rows),
            );
            self.erases = policy::is_erasing_harmless(erased.gain / whole.gain, lead);
        }
        Ok(())
    }

    /// For every training row, against the factors that are adjusted for.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Against `factors`, which include the adjusted ones. Usually they are no others, and need no second fit.
    pub fn balance(&self, set: &TrainingSet, factors: &[&ConfounderFactor]) -> Result<Balance, Error> {
        if factors.iter().any(|factor| factor.treatment() != Treatment::Adjusted) {
            return Balance::of(set, factors, self.max_weight);
        }
        Ok(self.balance.clone())
    }

    pub fn with(&self, wanted: impl Fn(Treatment) -> bool) -> Vec<&ConfounderFactor> {
        self.factors.iter().filter(|factor| wanted(factor.treatment())).collect()
    }

    pub fn adjusted(&self) -> Vec<&ConfounderFactor> {
        self.with(|treatment| treatment == Treatment::Adjusted)
    }

    /// The factors in use that the config neither asks for nor confirms.
    pub fn unasked(&self, settings: &Pinpointer) -> Vec<&ConfounderFactor> {
        let mut in_use = self.with(Treatment::in_use);
        in_use.retain(|factor| !factor.is_demanded() && !settings.confirmed);
        in_use
    }

    /// Its columns for `rows`, from every factor in use.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.with(Treatment::in_use), rows)
    }

    /// As [`Self::weights`], but against the removed factors too, which a baseline still sees.
    pub fn weights_against_all(&self, set: &TrainingSet) -> Result<Vec<f64>, Error> {
        Ok(self.weighed(set, &self.balance(set, &self.with(Treatment::in_use))?))
    }

    /// Without `weighted`, it is the paper's: the confounder enters the loss, and nothing else is done.
    pub fn adjustment(&self, set: &TrainingSet, weighted: bool) -> Adjustment<'_> {
        if !weighted {
            return Adjustment { factors: self.with(Treatment::in_use), ..Adjustment::none(set) };
        }
        let weights = self.weights.clone();
        Adjustment { factors: self.adjusted(), weights, removed: self.removed(), erases: self.erases }
    }

    fn removed(&self) -> Vec<usize> {
        let in_use = self.with(|treatment| treatment.in_use() && self.policy.removes_inputs());
        let mut removed: Vec<usize> = in_use.iter().flat_map(|factor| factor.own_inputs()).copied().collect();
        removed.sort_unstable();
        removed.dedup();
        removed
    }

    fn suspect(&self, signal: &Dependence) -> Option<usize> {
        self.policy.suspect(&Vec::from_iter(self.factors.iter().map(ConfounderFactor::evidence)), signal)
    }

    /// Whether [`Self::reconsider`] would take a factor out of use.
    pub fn is_doubted_by(&self, signal: &Dependence) -> bool {
        self.suspect(signal).is_some()
    }

    /// Shows the policy the `signal` of a model that was trained against this. If it takes a factor out of use,
    /// gives that factor's number.
    pub fn reconsider(&mut self, set: &TrainingSet, signal: Dependence) -> Result<Option<usize>, Error> {
        let Some(place) = self.suspect(&signal) else { return Ok(None) };
        self.factors[place].revise(|evidence| evidence.signal = Some(signal));
        self.reweigh(set)?;
        Ok(Some(place + 1))
    }
}
