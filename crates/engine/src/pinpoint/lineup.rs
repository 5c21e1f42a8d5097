//! What competes on a confounder's account, and what is decided by that.

use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::Treatment;

use super::broad;
use super::confounder::Confounder;
use super::evidence::Finding;
use super::factor::{ConfounderFactor, joint_columns};
use super::policy;
use super::treatments::{SHORTCUT, of_descriptions};
use super::trial::Accused;
use crate::error::Error;
use crate::linear::{Contest, Duel, Erasure, Recipe, Role, SURE, targets};
use crate::model::HeldOut;
use crate::monitor::Monitor;
use crate::rows::TrainingSet;

impl Confounder {
    /// Decides whether the adjusted factors are erased. `wanted` is `objective.erase`.
    pub fn settle_erasure(
        &mut self,
        set: &TrainingSet,
        wanted: Option<bool>,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let is_treated = !self.adjusted().is_empty() && !self.is_regressed_out;
        self.erases = is_treated && wanted.unwrap_or_else(|| set.is_embedding());
        self.must_erase = self.erases && wanted.is_some();
        if self.erases && !self.must_erase {
            // The direction of a factor may be that of the cause too, if the factor moves the cause.
            let erased = self.balance.weighted(set, &self.usual(set, set.balanced_weights()));
            let whole = Recipe { erasure: None, role: Role::Plain, ..erased.clone() };
            // Erasing changes which penalty is best, so each has its own.
            let mut contest = Contest::new(set, whole.weights.clone());
            contest.enter(set, vec![whole, erased], monitor)?;
            let scores = [Role::Plain, Role::Adjusted]
                .map(|role| targets(set, contest.rows()).scores(&contest.best_of(set, role)));
            self.erases = Duel::of(set, contest.rows(), scores, contest.referee()).lead < SURE;
        }
        Ok(())
    }

    /// With these `weights`, and without what is removed or erased.
    fn usual(&self, set: &TrainingSet, weights: Vec<f64>) -> Recipe {
        let erasure = self.erases.then(|| Erasure::new(set, |rows| joint_columns(&self.adjusted(), rows)));
        Recipe { removed: self.removed(), erasure, ..Recipe::plain(weights) }
    }

    /// The places of the factors that are in use unasked and have not been tried, and the case against them together.
    fn accused(&self, set: &TrainingSet) -> Result<Option<(Vec<usize>, Accused)>, Error> {
        let is_open = |factor: &ConfounderFactor| {
            factor.treatment().in_use() && !factor.is_demanded() && factor.evidence().trial.is_none()
        };
        let places = Vec::from_iter((0..self.factors.len()).filter(|&place| is_open(&self.factors[place])));
        if places.is_empty() || !set.has_labels {
            return Ok(None);
        }
        let usual = self.usual(set, set.balanced_weights());
        let referee = self.balance(set, &self.with(Treatment::in_use))?.weighted(set, &usual).weights;
        let is_evident = |factor: &ConfounderFactor| {
            factor.is_asked_for() || matches!(factor.finding, Finding::Leading { clusters: Some(_), .. })
        };
        let is_favoured =
            !usual.removed.is_empty() || places.iter().all(|&place| is_evident(&self.factors[place]));
        let (recipe, rival) = (self.balance.weighted(set, &usual), Recipe::plain(usual.weights));
        Ok(Some((places, Accused { recipe, referee, rival, is_favoured })))
    }

    /// Whether some factor has lost its first trial, so that only a trained model can keep it in use.
    pub fn awaits_retrial(&self, set: &TrainingSet) -> Result<bool, Error> {
        Ok(self.accused(set)?.is_some())
    }

    /// Tries those by a linear model. If they lose, they stay in use until [`Self::retry`].
    pub(super) fn try_unasked(&mut self, set: &TrainingSet, monitor: &Monitor) -> Result<(), Error> {
        let Some((places, accused)) = self.accused(set)? else { return Ok(()) };
        let trial = Some(accused.tried(set, monitor)?).filter(policy::passes);
        places.iter().for_each(|&place| self.factors[place].revise(|evidence| evidence.trial = trial));
        Ok(())
    }

    /// Tries any that have lost again, by a model that was `trained` against them. If that takes one out of use, gives
    /// its number.
    pub fn retry(
        &mut self,
        set: &TrainingSet,
        trained: &HeldOut,
        monitor: &Monitor,
    ) -> Result<Option<usize>, Error> {
        let Some((mut places, accused)) = self.accused(set)? else { return Ok(None) };
        let trial = accused.retried(set, trained, monitor)?;
        // Marks and boilerplate are seldom causes, nor is the strongest variation. Of equals, the weakest is blamed.
        let guilt = |&place: &usize| {
            let factor = &self.factors[place];
            (factor.treatment() == Treatment::Adjusted, factor.source == PinpointerKind::TwoValued)
        };
        let suspect = places.iter().copied().max_by_key(guilt).filter(|_| !policy::passes(&trial));
        places.retain(|&place| suspect.is_none_or(|suspect| place == suspect));
        places.iter().for_each(|&place| self.factors[place].revise(|evidence| evidence.trial = Some(trial)));
        if suspect.is_some() {
            self.erases = false;
            self.reweigh(set)?;
            self.try_unasked(set, monitor)?;
        }
        Ok(suspect.map(|place| place + 1))
    }

    /// The contest that gives the linear model, and the weights of the rows that it is calibrated for. `None` if there
    /// is nothing to choose between.
    pub fn contest(
        &self,
        set: &TrainingSet,
        monitor: &Monitor,
    ) -> Result<Option<(Contest, Vec<f64>)>, Error> {
        let (in_use, adjusted) = (self.with(Treatment::in_use), self.adjusted());
        let expected = set.weighed(&set.equal_weights(), !in_use.is_empty());
        let broad = if set.descriptions.is_some() { self.standing_in() } else { self.contested() };
        let broad = broad.filter(|_| !self.must_erase);
        let usual = self.usual(set, if broad.is_some() { set.balanced_weights() } else { expected.clone() });
        let mut recipes =
            if adjusted.is_empty() { Vec::new() } else { self.balance.recipes(set, &usual, SHORTCUT) };
        let referee = match broad.filter(|_| adjusted.is_empty()) {
            Some(broad) => broad.contest.referee().to_vec(),
            None => set.tilted(&usual.weights, &self.balance.weights, 1.0),
        };
        // Under the whole of the clusters' weights, it would be too unsure of rows like the training rows.
        let tilt = Vec::from_iter(referee.iter().zip(&usual.weights).map(|(weight, usual)| weight / usual));
        let expected = set.tilted(&expected, &tilt, if broad.is_some() { 0.5 } else { 1.0 });

        let mut contest = match broad.filter(|_| set.descriptions.is_none()) {
            Some(broad) => broad.contest.clone().judged_by(referee),
            None => Contest::new(set, referee),
        };
        let plain = Recipe { erasure: usual.erasure.filter(|_| self.must_erase), ..usual };
        if let Some(prior) = of_descriptions(set, contest.rows(), contest.referee()) {
            recipes
                .extend(broad.into_iter().flat_map(|broad| broad.balance.recipes(set, &plain, broad::NAME)));
            if recipes.is_empty() {
                recipes.push(plain.clone());
            }
            recipes.insert(0, Recipe { name: "the descriptions alone".into(), role: Role::Prior, ..plain });
            recipes.iter_mut().for_each(|recipe| recipe.prior = Some(prior.clone()));
        } else if broad.is_none() && adjusted.is_empty() {
            return Ok(None);
        } else if adjusted.iter().all(|factor| factor.is_given() && factor.evidence().instruction.is_none())
            && broad.is_none()
        {
            // Any other factor has won its trial, or the user has confirmed it.
            recipes.insert(0, plain);
        }
        contest.enter(set, recipes, monitor)?;
        Ok(Some((contest, expected)))
    }
}
