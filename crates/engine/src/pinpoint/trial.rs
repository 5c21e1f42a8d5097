//! Whether adjusting for some factors pays: the adjusted model against the plain one and against chance, on held-out
//! rows under weights that leave the factors no use.

use causalrep_metrics::Matrix;

use super::evidence::Trial;
use super::policy;
use crate::error::Error;
use crate::linear::{Contest, Duel, Recipe, targets};
use crate::model::HeldOut;
use crate::monitor::Monitor;
use crate::rows::{Holdout, TrainingSet};

/// Of each part of the rows, for a first look. Most shortcuts are plain to see in so few.
const GLANCED: usize = 1024;

pub(super) struct Accused {
    /// A linear model against the factors, with classes that count equally.
    pub recipe: Recipe,
    /// Against the removed factors too, which the plain model still sees.
    pub referee: Vec<f64>,
    /// The model without them.
    pub rival: Recipe,
    pub is_favoured: bool,
}

impl Accused {
    /// Of the linear model: on a few rows, and on all if those leave it open.
    pub fn tried(&self, set: &TrainingSet, monitor: &Monitor) -> Result<Trial, Error> {
        let on = |set: &TrainingSet| {
            let contest = Contest::new(set, self.referee.clone());
            let tried = |recipe| contest.tried(set, recipe, monitor);
            let (own, rival) = rayon::join(|| tried(&self.recipe), || tried(&self.rival));
            Ok::<_, Error>(self.judged(set, contest.rows(), [&own?, &rival?]))
        };
        let first = |rows: &[usize]| rows[..rows.len().min(GLANCED)].to_vec();
        let rows = Holdout { fit: first(&set.rows.fit), validation: first(&set.rows.validation) };
        let glanced = on(&TrainingSet { rows, ..set.clone() })?;
        if policy::passes(&glanced) || set.rows.fit.len() <= GLANCED { Ok(glanced) } else { on(set) }
    }

    /// Of a model that was `trained` as the config says, which may find a cause that a linear one cannot.
    pub fn retried(&self, set: &TrainingSet, trained: &HeldOut, monitor: &Monitor) -> Result<Trial, Error> {
        let contest = Contest::new(set, self.referee.clone());
        let rival = HeldOut {
            predictions: contest.tried(set, &self.rival, monitor)?,
            rows: contest.rows().to_vec(),
            ..*trained
        };
        let [own, rival] =
            HeldOut::in_common(trained, &rival).ok_or_else(|| Error::System("no row was held out".into()))?;
        let outputs = if set.outcomes.values.is_some() {
            own.predictions
        } else {
            set.outcomes.outputs(&own.predictions)
        };
        Ok(self.judged(set, &own.rows, [&outputs, &rival.predictions]))
    }

    fn judged(&self, set: &TrainingSet, rows: &[usize], outputs: [&Matrix; 2]) -> Trial {
        let targets = targets(set, rows);
        let [own, plain] = outputs.map(|outputs| targets.scores(outputs));
        let chance = match set.outcomes.values {
            Some(_) => targets.scores(&Matrix::zeros(rows.len(), 1)),
            None => vec![(set.outcomes.count as f64).recip(); rows.len()],
        };
        Trial {
            // The model cannot see a removed factor, so weights against that would only cost rows.
            over_chance: Duel::of(set, rows, [own.clone(), chance], &self.recipe.weights).lead,
            against_plain: Duel::of(set, rows, [own, plain], &self.referee),
            is_favoured: self.is_favoured,
        }
    }
}
