//! A candidate, and what the policy makes of it.

use std::ops::Deref;

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::metrics::Treatment;

use super::SAMPLE;
use super::candidate::Candidate;
use super::evidence::{Evidence, Finding};
use super::loadings;
use super::names::Name;
use super::policy::{self, Decision, Policy};
use super::proxies::Proxies;
use crate::error::Error;
use crate::rows::TrainingSet;

/// Its decision cannot be set: it always follows from its evidence.
pub(crate) struct ConfounderFactor {
    candidate: Candidate,
    evidence: Evidence,
    policy: Policy,
    decision: Decision,
}

impl Deref for ConfounderFactor {
    type Target = Candidate;

    fn deref(&self) -> &Candidate {
        &self.candidate
    }
}

impl ConfounderFactor {
    pub(super) fn new(candidate: Candidate, policy: Policy) -> Self {
        let evidence = Evidence::of(candidate.finding);
        Self { decision: policy.decide(&evidence), candidate, evidence, policy }
    }

    /// Adds to the evidence, and decides again.
    pub(super) fn revise(&mut self, add: impl FnOnce(&mut Evidence)) {
        add(&mut self.evidence);
        self.decision = self.policy.decide(&self.evidence);
    }

    pub(super) fn decide_for_audit(&mut self) {
        self.policy = self.policy.for_audit();
        self.revise(|_| ());
    }

    /// For one that was found among inputs that come after `first` others.
    pub(super) fn shifted(mut self, first: usize) -> Self {
        let Proxies { showing, repeating, .. } = &mut self.candidate.proxies;
        showing.iter_mut().chain(repeating).for_each(|input| *input += first);
        self
    }

    pub(super) fn rename(&mut self, name: Name) {
        self.candidate.name = name;
    }

    /// Measures whether it goes with the label at all, and decides again.
    pub(super) fn measure_link(&mut self, set: &TrainingSet) -> Result<(), Error> {
        let rows = set.rows.sample(SAMPLE).len();
        let is_unlinked = set.has_labels && policy::is_unlinked(self.link(set)?, rows, set.outcomes.count);
        self.revise(|evidence| evidence.is_unlinked = is_unlinked);
        Ok(())
    }

    /// Measures which words or columns it rests on, and decides again.
    pub(super) fn find_loadings(&mut self, set: &TrainingSet) -> Result<(), Error> {
        let Candidate { values: Some(values), proxies, finding, .. } = &mut self.candidate else {
            return Ok(());
        };
        if set.form() == Form::Text && matches!(finding, Finding::TwoValued(..)) {
            proxies.narrow(set, &values.codes);
        }
        let loadings = loadings::measure(set, values)?;
        self.revise(|evidence| evidence.loadings = loadings);
        Ok(())
    }

    /// Whether it is in use unasked, though it is one column that may as well be the cause.
    pub fn may_be_cause(&self) -> bool {
        self.policy.is_doubtful(&self.evidence)
    }

    /// Whether it looks like a shortcut, and is left to the user because it may well be a cause.
    pub fn is_held_back(&self) -> bool {
        self.policy.holds_back(&self.evidence)
    }

    /// Whether it shows what the plain model leans on among broad clusters.
    pub fn is_leaning(&self) -> bool {
        self.evidence.contest.is_some()
    }

    /// Whether the config names its source, which `auto` would not have used so.
    pub(super) fn is_asked_for(&self) -> bool {
        self.policy.is_asked_for(&self.evidence)
    }

    pub fn steadiness(&self) -> Option<f64> {
        self.evidence.steadiness().filter(|_| !self.is_demanded())
    }

    /// Whether training would adjust for it, were it to go with the label.
    pub fn may_be_shortcut(&self) -> bool {
        self.policy.may_be_shortcut(&self.evidence)
    }

    /// Whether its values were given or read off, and not found by a search.
    pub fn is_given(&self) -> bool {
        matches!(self.finding, Finding::Observed | Finding::Column | Finding::Described { .. })
    }

    pub(super) fn evidence(&self) -> Evidence {
        self.evidence
    }

    pub fn is_demanded(&self) -> bool {
        self.policy.is_demanded(&self.evidence)
    }

    pub fn treatment(&self) -> Treatment {
        self.decision.treatment
    }

    pub fn reason(&self) -> &str {
        &self.decision.reason
    }

    /// The inputs to keep from a model while it is in use.
    pub fn own_inputs(&self) -> &[usize] {
        if policy::is_removable(&self.finding) { &self.proxies.showing } else { &self.proxies.repeating }
    }
}

/// The columns of all `factors` for `rows`: a constant if there are none.
pub(super) fn joint_columns(factors: &[&ConfounderFactor], rows: &[usize]) -> Matrix {
    let parts = factors.iter().map(|factor| factor.columns(rows));
    parts.reduce(|left, right| linalg::hstack(&left, &right)).unwrap_or_else(|| Matrix::zeros(rows.len(), 1))
}
