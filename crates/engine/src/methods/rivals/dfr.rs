//! Deep feature reweighting: the plain network's last layer, fitted again on group-balanced held-out rows.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::Readout;
use causalrep_runs::config::Method;

use super::groups::{Groups, balancing};
use crate::Error;
use crate::batches::Feed;
use crate::job::{Job, Rows};
use crate::methods::erm::{self, Plain};
use crate::model::Model;
use crate::outcomes::pick;
use crate::pinpoint::Adjustment;
use crate::trainer::Schedule;

pub(super) fn train(job: &Job, groups: &Groups, erm: Option<&Model>) -> Result<Model, Error> {
    if job.config.representation.is_one_layer() {
        return refit_whole(job, groups);
    }
    let fresh =
        || Plain::new(job, Method::Erm, &Adjustment::none(job)).fit("dfr features", &Schedule::of(job));
    let base = erm.cloned().map_or_else(fresh, Ok)?;
    let (Some(hidden), rows) = (base.network.without_last_layer(), &job.rows.validation) else {
        return refit_whole(job, groups);
    };
    let features = Feed::new(job, base.scale.as_deref()).map(rows, |input| hidden.forward(input))?;
    let weights = balancing(&pick(&groups.of_row, rows));
    let last = Readout::logistic(&features, &job.outcomes.of(rows), &weights, job.config.rivals.dfr_ridge)?;

    // The standardiser is folded in, so that this is a plain network again.
    let [width, classes] = [features.ncols(), job.outcomes.count];
    let weight = Matrix::from_fn(width, classes, |j, class| {
        last.coefficients[(j, class)] / last.standardiser.scale[j]
    });
    let bias = last.apply(&Matrix::zeros(1, width));
    let network =
        hidden.with_last_layer(linalg::gather(&weight, 0..width), linalg::gather(&bias, 0..1), job.device);
    Ok(Model { network, ..base })
}

/// A linear model is all last layer. A quarter of the held-out rows stop its training.
fn refit_whole(job: &Job, groups: &Groups) -> Result<Model, Error> {
    let (validation, fit) = job.rows.validation.split_at(job.rows.validation.len() / 4);
    let held_out = Job { rows: Rows { fit: fit.to_vec(), validation: validation.to_vec() }, ..job.clone() };
    erm::train(&held_out, Method::Dfr, &Adjustment::weighing(balancing(&groups.of_row)))
}
