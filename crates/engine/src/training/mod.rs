//! The one gradient loop, and what feeds it.
//!
//! A method implements [`Stage`], a loss and a validation score, and hands it to [`Trainer::fit`] with a
//! [`Schedule`]. The loop takes the steps, logs them, and saves and resumes checkpoints. A stage draws its rows
//! from a [`Sampler`], and puts them on the device through a [`Feed`] or, as random views, a [`Viewer`].

mod batches;
mod costs;
mod fitting;
mod helpers;
mod moves;
mod optimiser;
mod resident;
mod saving;
mod schedule;
mod stage;
mod terms;
mod transfer;
mod views;

use burn::prelude::*;
use causalrep_data::Inputs;
use causalrep_runs::config::Backend;

pub(crate) use batches::{Feed, Sampler};
pub(crate) use optimiser::{parameters, with_parameters};
pub(crate) use schedule::Schedule;
pub(crate) use stage::Stage;
pub(crate) use transfer::{download, download_matrix, noise, upload, upload_matrix, upload_weights};
pub(crate) use views::{Viewer, repeated};

use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::TrainingSet;
use fitting::Fitting;
use helpers::Helpers;
use resident::Resident;
use saving::Saver;

/// Where the networks of one run train, and whom they report to.
pub(crate) struct Trainer<'a> {
    pub compute: &'a Compute,
    pub monitor: &'a Monitor,
    inputs: &'a Inputs,
    resident: Option<Resident>,
    widest: usize,
    seed: u64,
}

impl<'a> Trainer<'a> {
    /// For the rows of `set`, to which no network gives more than `widest` values.
    pub fn new(set: &TrainingSet<'a>, widest: usize, compute: &'a Compute, monitor: &'a Monitor) -> Self {
        let resident = Resident::of(set.inputs, compute.device());
        Self { compute, monitor, inputs: set.inputs, resident, widest, seed: set.seed }
    }

    /// Without autodiff.
    pub fn device(&self) -> &'a Device {
        self.compute.device()
    }

    pub fn backend(&self) -> Backend {
        self.compute.backend
    }

    /// The training rows, with each column multiplied by its `scale`.
    pub fn feed<'b>(&'b self, scale: Option<&'b [f32]>) -> Feed<'b> {
        Feed {
            resident: self.resident.as_ref(),
            ..Feed::new(self.inputs, scale, self.device()).widened(self.widest)
        }
    }

    /// Trains `model`, from its checkpoint if it has one. Gives the averaged weights that validated best,
    /// outside autodiff.
    pub fn fit<M: Module>(
        &self,
        name: &str,
        stage: &mut dyn Stage<Model = M>,
        model: M,
        schedule: &Schedule,
    ) -> Result<M, Error> {
        let monitor = self.monitor;
        let mut fitting = Fitting::new(name, stage, model, schedule.averaging);
        let mut saver = Saver::new(monitor.directory());
        saver.restore(&mut fitting)?;
        fitting.model = fitting.model.train();
        let (first_step, helpers) = (fitting.state.step, Helpers::new());
        while !schedule.is_over(&fitting.state) {
            // Saving reads from the device, which a GPU does only at a check.
            let may_read = self.backend() != Backend::Gpu || fitting.state.checked_step == fitting.state.step;
            if monitor.is_stopped() || (may_read && saver.is_due()) {
                saver.save(&mut fitting, false)?;
                if monitor.is_stopped() {
                    return Err(Error::Stopped { dir: monitor.directory().map(|run| run.path().to_owned()) });
                }
            }
            helpers.call();
            fitting = fitting.step(self.seed, schedule)?;
            let step = fitting.state.step;
            monitor.show(name, [step, schedule.steps], None);
            if schedule.checks_at(step) {
                monitor.log(fitting.check(schedule)?)?;
            }
        }
        if fitting.state.step > first_step {
            saver.save(&mut fitting, true)?;
        }
        let Fitting { state, model, best, .. } = fitting;
        monitor.show(name, [state.step, schedule.steps], Some(state.best.map_or(0, |(step, _)| step)));
        Ok(best.unwrap_or_else(|| model.valid()))
    }
}
