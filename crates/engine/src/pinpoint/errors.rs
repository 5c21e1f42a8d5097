//! C as a simple model's cross-fitted prediction. Such a model leans on what is easiest, so the rows
//! that it gets wrong, which the weights then favour, tend to be those where the shortcut misleads.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::Readout;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::basis::Basis;
use super::factor::{Factor, Values};
use crate::Error;
use crate::job::Job;
use crate::outcomes::pick;

const FOLDS: usize = 4;
/// Strong, which keeps the model to the plainest differences between the classes.
const RIDGE: f64 = 0.1;

pub(super) fn factor(job: &Job, basis: &Basis) -> Result<Factor, Error> {
    let (sample, classes) = (job.rows.sample(SAMPLE), &job.outcomes.classes);
    let white = basis.scores(job, sample);
    // Classes count equally, or a rare one would never be predicted.
    let sizes = linalg::mean(&job.outcomes.one_hot(sample), &vec![1.0; sample.len()]);
    let fit = |fold: usize| {
        let places: Vec<usize> = (0..sample.len()).filter(|&place| place % FOLDS != fold).collect();
        let rows = pick(sample, &places);
        let weights: Vec<f64> = rows.iter().map(|&row| sizes[classes[row]].recip()).collect();
        Readout::logistic(&linalg::select(&white, &places), &job.outcomes.one_hot(&rows), &weights, RIDGE)
    };
    let models = (0..FOLDS).map(fit).collect::<Result<Vec<_>, _>>()?;
    let mut folds = vec![0; job.inputs.rows()];
    sample.iter().enumerate().for_each(|(place, &row)| folds[row] = place % FOLDS);

    let predicted = job.for_all_rows(|rows| {
        let white = basis.scores(job, rows);
        let by_fold: Vec<_> = models.iter().map(|model| linalg::argmax(&model.apply(&white))).collect();
        Ok(Matrix::from_fn(rows.len(), 1, |i, _| by_fold[folds[rows[i]]][i] as f64))
    })?;
    let predicted: Vec<usize> = predicted.col_as_slice(0).iter().map(|&class| class as usize).collect();
    let wrong = predicted.iter().zip(classes).filter(|(a, b)| a != b).count() as f64 / classes.len() as f64;
    let description = format!("a linear model's cross-fitted prediction ({:.1}% wrong)", 100.0 * wrong);
    let values = Values::new(&predicted, |class| format!("predicted class {}", class + 1));
    let mut factor = Factor::discrete(PinpointerKind::Errors, description, values);
    factor.adopt(job);
    Ok(factor)
}
