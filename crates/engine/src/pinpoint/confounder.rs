//! The factors in use, together: what a method trains against.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use causalrep_runs::metrics::Treatment;

use super::balance::Balance;
use super::broad::Broad;
use super::factor::{ConfounderFactor, joint_columns};
use super::policy::{self, Policy};
use crate::error::Error;
use crate::linear::{Erasure, Problem};
use crate::rows::{Outcomes, TrainingSet, class_totals, pick};

pub(crate) struct Confounder {
    /// In the order of their numbers.
    pub factors: Vec<ConfounderFactor>,
    /// The spectrum of the factor model, if there is one.
    pub eigenvalues: Vec<f64>,
    /// Against the factors that are adjusted for.
    pub(super) balance: Balance,
    /// If the search held a contest.
    pub(super) broad: Option<Broad>,
    /// Whether the model is one that can be weighted against those.
    takes_clusters: bool,
    /// Its weights, with the user's own and the balance of classes.
    weights: Vec<f64>,
    /// Whether those factors are projected out of the inputs too.
    pub(super) erases: bool,
    /// Whether the config asks for that, so that no contestant may do without it.
    pub(super) must_erase: bool,
    /// Whether it adds to a numeric label, so that no rows are weighted.
    pub is_regressed_out: bool,
    policy: Policy,
    pub(super) max_weight: f64,
}

pub(crate) struct Adjustment<'a> {
    factors: Vec<&'a ConfounderFactor>,
    /// For every training row.
    pub weights: Vec<f64>,
    /// The inputs to keep from the model.
    pub removed: Vec<usize>,
    erases: bool,
    /// `[classes, columns]`: how far the weights leave each class's mean of the confounder from that of all rows.
    leftover: Option<Matrix>,
}

impl Adjustment<'_> {
    pub fn none(set: &TrainingSet) -> Self {
        Self::weighing(set.plain_weights())
    }

    pub fn weighing(weights: Vec<f64>) -> Self {
        Self { factors: Vec::new(), weights, removed: Vec::new(), erases: false, leftover: None }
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
        Problem { removed: &self.removed, erasure: self.erasure(set), ..Problem::new(set, &self.weights) }
    }

    /// The confounder for `rows`.
    pub fn columns(&self, rows: &[usize]) -> Matrix {
        joint_columns(&self.factors, rows)
    }

    /// The same, less what the label says of it under the weights. That is nothing unless some value of it lacks a class.
    /// Then a feature of the label alone goes with the confounder too, and the R² penalty would train it away.
    pub fn beyond_label(&self, set: &TrainingSet, rows: &[usize]) -> Matrix {
        match &self.leftover {
            Some(leftover) => {
                self.columns(rows) - linalg::select(leftover, &pick(&set.outcomes.classes, rows))
            }
            None => self.columns(rows),
        }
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
        (broad, takes_clusters): (Option<Broad>, bool),
        (policy, max_weight): (Policy, f64),
    ) -> Result<Self, Error> {
        let (balance, weights) = (Balance::none(set), Vec::new());
        let mut confounder = Self {
            factors,
            eigenvalues,
            balance,
            broad,
            takes_clusters,
            weights,
            erases: false,
            must_erase: false,
            is_regressed_out: false,
            policy,
            max_weight,
        };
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
        match self.contested().filter(|_| self.is_against_clusters()) {
            Some(broad) => set.tilted(&set.plain_weights(), &broad.balance.weights, 1.0),
            None => set.weighed(&balance.weights, !self.with(Treatment::in_use).is_empty()),
        }
    }

    /// The broad clusters, unless the config or another factor has taken their place.
    pub(super) fn standing_in(&self) -> Option<&Broad> {
        let leaves_them = |factor: &ConfounderFactor| match factor.is_leaning() {
            true => !factor.is_demanded(),
            false => !factor.treatment().in_use(),
        };
        self.broad.as_ref().filter(|_| self.takes_clusters && self.factors.iter().all(leaves_them))
    }

    /// The same, if adjusting for them won its contest.
    pub(super) fn contested(&self) -> Option<&Broad> {
        self.standing_in().filter(|broad| policy::is_won(broad.steadiness))
    }

    /// Whether rows are weighted against broad clusters, with no factor in use.
    pub fn is_against_clusters(&self) -> bool {
        self.contested().is_some() && self.with(Treatment::in_use).is_empty()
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

    /// The [`Self::shortcuts`] that the config neither asks for nor confirms.
    pub fn unasked(&self, settings: &Pinpointer) -> Vec<&ConfounderFactor> {
        let mut shortcuts = self.shortcuts();
        shortcuts.retain(|factor| !factor.is_demanded() && !settings.confirmed);
        shortcuts
    }

    /// The factors in use, or else the one that shows the broad clusters.
    pub fn shortcuts(&self) -> Vec<&ConfounderFactor> {
        let mut in_use = self.with(Treatment::in_use);
        in_use.extend(self.factors.iter().find(|factor| factor.is_leaning() && self.is_against_clusters()));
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
        if !weighted || self.is_regressed_out {
            return Adjustment { factors: self.with(Treatment::in_use), ..Adjustment::none(set) };
        }
        self.under(set, self.weights.clone())
    }

    /// For one linear model in place of a contest's blend, to which broad clusters would contribute too. A row that is rare by
    /// those counts as rare, since the groups that were found may have missed it.
    pub fn adjustment_with_clusters(&self, set: &TrainingSet) -> Option<Adjustment<'_>> {
        let broad = self.contested().filter(|_| !self.is_against_clusters())?;
        let both =
            self.balance.weights.iter().zip(&broad.balance.weights).map(|(own, other)| own.max(*other));
        Some(self.under(set, set.weighed(&Vec::from_iter(both), true)))
    }

    fn under(&self, set: &TrainingSet, weights: Vec<f64>) -> Adjustment<'_> {
        let (factors, rows) = (self.adjusted(), set.all_rows());
        let columns = linalg::centred(&joint_columns(&factors, &rows), &weights);
        let Outcomes { classes, count, .. } = &set.outcomes;
        let (mut leftover, totals) =
            (Matrix::zeros(*count, columns.ncols()), class_totals(&weights, classes, *count));
        for (row, &class) in classes.iter().enumerate() {
            let mut sum = leftover.row_mut(class);
            sum += columns.row(row) * (weights[row] / totals[class]);
        }
        Adjustment {
            factors,
            weights,
            removed: self.removed(),
            erases: self.erases,
            leftover: Some(leftover),
        }
    }

    pub(super) fn removed(&self) -> Vec<usize> {
        let in_use = self.with(|treatment| treatment.in_use() && self.policy.removes_inputs());
        let mut removed: Vec<usize> = in_use.iter().flat_map(|factor| factor.own_inputs()).copied().collect();
        removed.sort_unstable();
        removed.dedup();
        removed
    }
}
