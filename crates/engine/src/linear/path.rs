//! A regression at each of some falling penalties, in every fold.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::{Affine, Patience, Regressions};

use super::{Folds, Problem, targets};
use crate::error::Error;
use crate::rows::class_totals;

/// Of the rarest class, as the weights leave it in effect.
const ROWS_PER_COEFFICIENT: usize = 500;
const LEAST_OF_A_CLASS: usize = 50_000;
const PATIENCE: Patience = Patience { steps: 100, gain: 3e-5 };

/// The fits at one penalty.
#[derive(Clone)]
pub(super) struct Step {
    pub penalty: f64,
    /// For each of the folds' rows, by the fit that did not see it.
    pub outputs: Matrix,
    /// Without the first fold, and with every fold.
    pub maps: [Affine; 2],
}

impl Problem<'_> {
    /// Each of the `penalties` is a share of the inputs' total variance. It goes on for as long as `visit` says.
    pub(super) fn descend(
        &self,
        folds: &Folds,
        penalties: &mut dyn Iterator<Item = f64>,
        visit: &mut dyn FnMut(Step) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let rows = &folds.rows;
        // The last fit holds out no fold.
        let fits = (0..=folds.count).map(|fold| self.fit(rows, |place| folds.of_place[place] != fold));
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let (operator, targets) = (self.operator(rows), targets(self.set, rows));
        let [means, variances] = operator.moments();
        let variance: f64 =
            variances.iter().zip(&fits[0].scale).map(|(variance, scale)| variance * scale * scale).sum();
        let offsets = self.offsets_of(rows, operator.as_ref());
        let mut regressions =
            Regressions::new(operator.as_ref(), means, &targets, &fits).beyond(offsets.as_ref());
        for penalty in penalties.map(|share| share * variance.max(1e-9)) {
            regressions.solve(penalty, PATIENCE);
            let maps = self.maps(&regressions);
            let each: Vec<Matrix> =
                maps[..folds.count].iter().map(|map| map.apply(operator.as_ref())).collect();
            let outputs =
                Matrix::from_fn(rows.len(), targets.width(), |i, j| each[folds.of_place[i]][(i, j)]);
            if !visit(Step { penalty, outputs, maps: [0, folds.count].map(|fit| maps[fit].clone()) })? {
                break;
            }
        }
        Ok(())
    }

    /// The maps of a step at `penalty` again, on every training row or enough of them, if `folds` have fewer.
    pub(super) fn on_more_rows(&self, folds: &Folds, penalty: f64) -> Result<Option<[Affine; 2]>, Error> {
        let mut rows = Folds::order(self.set);
        rows.truncate(self.enough_rows());
        if rows.len() <= folds.rows.len() {
            return Ok(None);
        }
        let held_out = self.set.rows.validation.len();
        let fits = [self.fit(&rows, |place| place >= held_out)?, self.fit(&rows, |_| true)?];
        let (operator, targets) = (self.operator(&rows), targets(self.set, &rows));
        let [means, _] = self.set.block(&folds.rows).moments();
        let offsets = self.offsets_of(&rows, operator.as_ref());
        let mut regressions =
            Regressions::new(operator.as_ref(), means, &targets, &fits).beyond(offsets.as_ref());
        // The penalty is set against a mean loss, so the same prior weighs less among more rows.
        regressions.solve(penalty * folds.rows.len() as f64 / rows.len() as f64, PATIENCE);
        Ok(self.maps(&regressions).try_into().ok())
    }

    fn offsets_of(&self, rows: &[usize], inputs: &dyn Operator) -> Option<Matrix> {
        let own = self.offsets.map(|offsets| linalg::select(offsets, rows));
        own.into_iter().chain(self.prior.map(|prior| prior.apply(inputs))).reduce(|a, b| a + b)
    }

    fn maps(&self, regressions: &Regressions) -> Vec<Affine> {
        let with_prior = |map: Affine| self.prior.iter().fold(map, |map, prior| map.plus(1.0, prior));
        regressions.maps().into_iter().map(with_prior).collect()
    }

    /// Past this many, more rows change a linear model too little to be worth their passes.
    fn enough_rows(&self) -> usize {
        let (inputs, outcomes) = (self.set.inputs, &self.set.outcomes);
        let squares = Vec::from_iter(self.weights.iter().map(|weight| weight * weight));
        let [sums, squares] =
            [self.weights, &squares].map(|values| class_totals(values, &outcomes.classes, outcomes.count));
        let rarest =
            sums.iter().zip(squares).map(|(sum, squares)| sum * sum / squares).fold(f64::INFINITY, f64::min);
        let wanted = (ROWS_PER_COEFFICIENT * inputs.width()).max(LEAST_OF_A_CLASS) as f64;
        (wanted / rarest * inputs.rows() as f64) as usize
    }
}
