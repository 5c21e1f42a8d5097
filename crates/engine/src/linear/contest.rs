//! Linear models compete on held-out rows, under the weights of a referee that leave a shortcut no use.
//!
//! Each recipe enters at several penalties. A contestant's share is that of the resamples in which its accuracy, or its
//! squared error, is the best; the first of equals wins. The model is the sum of the contestants by their shares.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::{Affine, Calibration, Targets};
use causalrep_runs::metrics::Standing;
use rand::RngExt;
use rand_distr::Exp1;
use rayon::prelude::*;

use super::path::Step;
use super::tuned::LEAST_GAIN;
use super::{Folds, Recipe, Role, Validated, lead_in_errors, targets};
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::{TrainingSet, class_totals, pick, share_out};

/// A lead of fewer standard errors is a tie.
pub(crate) const SURE: f64 = 2.0;
const DRAWS: usize = 200;
/// As shares of the inputs' total variance. The penalty falls tenfold from the first, for as long as the loss does.
const FIRST_PENALTY: f64 = 1e-3;
const FIRST_WITH_PRIOR: f64 = 0.1;
const MOST_PENALTIES: usize = 7;
/// Near the best for most data, and the only one of a duel.
const USUAL_PENALTY: f64 = 1e-4;

#[derive(Clone)]
pub(crate) struct Contest {
    /// For every training row.
    referee: Vec<f64>,
    folds: Folds,
    recipes: Vec<Recipe>,
    contestants: Vec<Contestant>,
}

#[derive(Clone)]
struct Contestant {
    recipe: usize,
    step: Step,
    /// What puts its outputs on the scale of the others'.
    calibration: Calibration,
}

/// The sum of some contestants.
pub(crate) struct Blend {
    pub validated: Validated,
    /// What each contestant, once calibrated, is multiplied by.
    shares: Vec<f64>,
    calibration: Calibration,
}

/// How one model did against another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Duel {
    /// In standard errors.
    pub lead: f64,
    /// The share of resamples in which it won.
    pub steadiness: f64,
}

impl Duel {
    /// `scores` are those of each model on `rows`, and the `referee` has a weight for every training row.
    pub fn of(set: &TrainingSet, rows: &[usize], scores: [Vec<f64>; 2], referee: &[f64]) -> Self {
        let [own, other] = scores;
        let weights = pick(referee, rows);
        let lead = lead_in_errors(&other, &own, &weights, &set.subjects.pick(rows));
        Self { lead, steadiness: shares(set, rows, &[other, own], &weights)[1] }
    }
}

/// For each model's `scores`, the share of Bayesian bootstrap resamples of the subjects in which it is the best.
fn shares(set: &TrainingSet, rows: &[usize], scores: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    let (subjects, mut random) = (set.subjects.pick(rows), set.random("resamples of a contest"));
    let mut wins = vec![0.0; scores.len()];
    for _ in 0..DRAWS {
        let drawn = subjects.each(|_| random.sample::<f64, _>(Exp1));
        let total =
            |own: &Vec<f64>| own.iter().zip(weights).zip(&drawn).map(|((a, b), c)| a * b * c).sum::<f64>();
        // Of equals the last is the greatest, so they are reversed.
        let best = scores.iter().map(total).enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1));
        best.into_iter().for_each(|(place, _)| wins[place] += 1.0);
    }
    wins.iter().map(|wins| wins / DRAWS as f64).collect()
}

impl Contest {
    pub fn new(set: &TrainingSet, referee: Vec<f64>) -> Self {
        Self { folds: Folds::new(set, &referee), referee, recipes: Vec::new(), contestants: Vec::new() }
    }

    pub fn referee(&self) -> &[f64] {
        &self.referee
    }

    /// The rows that are held out in turn.
    pub fn rows(&self) -> &[usize] {
        &self.folds.rows
    }

    /// Fits each of the `recipes` in every fold, at falling penalties.
    pub fn enter(&mut self, set: &TrainingSet, recipes: Vec<Recipe>, monitor: &Monitor) -> Result<(), Error> {
        let fit = |(recipe, own): (usize, &Recipe)| {
            let first = if own.prior.is_some() { FIRST_WITH_PRIOR } else { FIRST_PENALTY };
            let falling = std::iter::successors(Some(first), |penalty| Some(penalty / 10.0));
            let penalties = &mut falling.take(MOST_PENALTIES);
            self.fitted(set, (self.recipes.len() + recipe, own), penalties, monitor)
        };
        let fitted = recipes.par_iter().enumerate().map(fit).collect::<Result<Vec<_>, _>>()?;
        self.contestants.extend(fitted.into_iter().flatten());
        self.recipes.extend(recipes);
        Ok(())
    }

    /// The held-out outputs of a recipe at one penalty, for a quick comparison. It is not entered.
    pub fn tried(&self, set: &TrainingSet, recipe: &Recipe, monitor: &Monitor) -> Result<Matrix, Error> {
        let mut fitted = self.fitted(set, (0, recipe), &mut [USUAL_PENALTY].into_iter(), monitor)?;
        let only = fitted.pop().ok_or_else(|| Error::System("no penalty was tried".into()))?;
        Ok(only.outputs())
    }

    /// The first recipe against the second, at one penalty.
    pub fn duel(
        &self,
        set: &TrainingSet,
        [own, other]: [&Recipe; 2],
        monitor: &Monitor,
    ) -> Result<Duel, Error> {
        let (own, other) = rayon::join(|| self.tried(set, own, monitor), || self.tried(set, other, monitor));
        let scores = [own?, other?].map(|outputs| targets(set, self.rows()).scores(&outputs));
        Ok(Duel::of(set, self.rows(), scores, &self.referee))
    }

    fn fitted(
        &self,
        set: &TrainingSet,
        (recipe, own): (usize, &Recipe),
        penalties: &mut dyn Iterator<Item = f64>,
        monitor: &Monitor,
    ) -> Result<Vec<Contestant>, Error> {
        let (targets, weights) = (targets(set, self.rows()), pick(&self.referee, self.rows()));
        let contestant = |step: Step| {
            let calibration = targets.calibration(&step.outputs, &weights);
            Contestant { recipe, step, calibration }
        };
        if let Some(prior) = own.prior.as_ref().filter(|_| own.role == Role::Prior) {
            let outputs = prior.apply(&set.block(self.rows()));
            return Ok(vec![contestant(Step {
                penalty: 0.0,
                outputs,
                maps: [prior.clone(), prior.clone()],
            })]);
        }
        let (mut fitted, mut best) = (Vec::new(), f64::INFINITY);
        own.problem(set).descend(&self.folds, penalties, &mut |step| {
            // A duel is over too soon to be worth showing.
            if !fitted.is_empty() {
                monitor.show("contest", [fitted.len() + 1, MOST_PENALTIES], None);
            }
            monitor.check_stop()?;
            // Near its prior a model hardly changes, which is no sign that it has stopped improving.
            let is_near_prior = own.prior.is_some() && fitted.len() < 2;
            let next = contestant(step);
            let loss = linalg::mean(&linalg::column(&targets.losses(&next.outputs())), &weights)[0];
            fitted.push(next);
            Ok(loss < (1.0 - LEAST_GAIN) * std::mem::replace(&mut best, loss) || is_near_prior)
        })?;
        Ok(fitted)
    }

    /// Of every contestant, among those whose role is `wanted`.
    fn shares(&self, set: &TrainingSet, wanted: &dyn Fn(Role) -> bool) -> Vec<f64> {
        let targets = targets(set, self.rows());
        let is_wanted = |&place: &usize| wanted(self.recipes[self.contestants[place].recipe].role);
        let places = Vec::from_iter((0..self.contestants.len()).filter(is_wanted));
        let scores =
            Vec::from_iter(places.iter().map(|&place| targets.scores(&self.contestants[place].outputs())));
        let mut all = vec![0.0; self.contestants.len()];
        let won = shares(set, self.rows(), &scores, &pick(&self.referee, self.rows()));
        places.iter().zip(won).for_each(|(&place, share)| all[place] = share);
        all
    }

    fn summed(&self, shares: &[f64]) -> Matrix {
        let parts =
            self.contestants.iter().zip(shares).map(|(contestant, &share)| contestant.outputs() * share);
        parts.reduce(|a, b| a + b).unwrap_or_else(|| Matrix::zeros(self.rows().len(), 0))
    }

    /// The held-out outputs of the best contestants in this `role`.
    pub fn best_of(&self, set: &TrainingSet, role: Role) -> Matrix {
        self.summed(&self.shares(set, &|own| own == role))
    }

    /// Each recipe's share of the resamples, and its best score.
    pub fn standings(&self, set: &TrainingSet) -> Vec<Standing> {
        let (targets, weights) = (targets(set, self.rows()), pick(&self.referee, self.rows()));
        let standing = |recipe: &Recipe| Standing { name: recipe.name.clone(), share: 0.0, score: f64::MIN };
        let mut standings = Vec::from_iter(self.recipes.iter().map(standing));
        for (contestant, share) in self.contestants.iter().zip(self.shares(set, &|_| true)) {
            let score = linalg::mean(&linalg::column(&targets.scores(&contestant.outputs())), &weights)[0];
            let standing = &mut standings[contestant.recipe];
            standing.share += share;
            // The label of a regression is standardised, so this is about its R².
            standing.score = standing.score.max(score + f64::from(set.outcomes.values.is_some()));
        }
        standings
    }

    /// The share of the resamples that no plain model wins.
    pub fn steadiness(&self, set: &TrainingSet) -> f64 {
        let shares = self.contestants.iter().zip(self.shares(set, &|_| true));
        1.0 - shares
            .filter(|(own, _)| self.recipes[own.recipe].role == Role::Plain)
            .map(|(_, share)| share)
            .sum::<f64>()
    }

    /// Calibrated for rows with the weights `expected`, of which there is one for every training row.
    pub fn blend(&self, set: &TrainingSet, expected: &[f64]) -> Blend {
        let (rows, outcomes) = (self.rows(), &set.outcomes);
        let (targets, shares) = (targets(set, rows), self.shares(set, &|_| true));
        let outputs = self.summed(&shares);
        let calibration = if let Targets::Classes(classes, count) = &targets {
            // The contest has set the thresholds between classes of the referee's sizes. Bayes' rule moves them.
            let [judged, wanted] = [&self.referee[..], expected]
                .map(|weights| class_totals(&pick(weights, rows), classes, *count));
            let mut weights = pick(expected, rows);
            share_out(&mut weights, classes, &judged);
            let ratio = |class: usize| (wanted[class] / judged[class]).ln();
            let ratios = Matrix::from_fn(1, *count, |_, class| {
                Some(ratio(class)).filter(|own| own.is_finite()).unwrap_or(0.0)
            });
            let [offsets, _] = outcomes.outputs(&ratios).moments();
            Calibration { offsets, ..targets.temperature(&outputs, &weights) }
        } else {
            targets.calibration(&outputs, &pick(expected, rows))
        };
        let validated = Validated { folds: self.folds.clone(), outputs: calibration.apply(&outputs) };
        Blend { validated, shares, calibration }
    }

    /// The `blend` without the held-out rows, then that of every training row, or of enough of them.
    pub fn refit(&self, set: &TrainingSet, blend: &Blend) -> Result<[Affine; 2], Error> {
        let width = blend.validated.outputs.ncols();
        let mut sums = [(); 2]
            .map(|()| Affine { weight: Matrix::zeros(set.inputs.width(), width), bias: vec![0.0; width] });
        for (own, &share) in self.contestants.iter().zip(&blend.shares).filter(|(_, share)| **share > 0.0) {
            let recipe = &self.recipes[own.recipe];
            let again = (recipe.role != Role::Prior)
                .then(|| recipe.problem(set).on_more_rows(&self.folds, own.step.penalty));
            let maps = again.transpose()?.flatten();
            for (sum, map) in sums.iter_mut().zip(maps.as_ref().unwrap_or(&own.step.maps)) {
                *sum = sum.plus(share, &map.calibrated(&own.calibration));
            }
        }
        Ok(sums.map(|sum| sum.calibrated(&blend.calibration)))
    }

    /// The same contestants before another referee.
    pub fn judged_by(self, referee: Vec<f64>) -> Self {
        Self { referee, ..self }
    }
}

impl Contestant {
    fn outputs(&self) -> Matrix {
        self.calibration.apply(&self.step.outputs)
    }
}
