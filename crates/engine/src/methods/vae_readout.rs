//! The VAE baseline: logistic regression on the posterior means.

use causalrep_data::Images;
use causalrep_metrics::linalg;
use causalrep_models::Readout;

use super::Classifier;
use crate::Error;
use crate::job::Job;
use crate::pinpoint::TrainedVae;

/// Light, since a code has many weak directions that the label may need.
const RIDGE: f64 = 1e-3;

pub(super) fn train(job: &Job, vae: &TrainedVae) -> Result<Box<dyn Classifier>, Error> {
    let rows = &job.rows.fit;
    let readout = Readout::logistic(
        &vae.means(&job.train.images, rows)?,
        &job.outcomes_of(rows),
        &vec![1.0; rows.len()],
        RIDGE,
    )?;
    Ok(Box::new(VaeReadout { vae: vae.clone(), readout }))
}

struct VaeReadout {
    vae: TrainedVae,
    readout: Readout,
}

impl Classifier for VaeReadout {
    fn classify(&self, images: &Images) -> Result<Vec<usize>, Error> {
        let rows: Vec<usize> = (0..images.count()).collect();
        Ok(linalg::argmax(&self.readout.apply(&self.vae.means(images, &rows)?)))
    }
}
