//! What the commands print.

mod audit;
mod codes;
mod layout;
mod studies;
mod supervised;
mod sweep;

use causalrep_engine::{DeviceInfo, Results, Run};

pub(crate) use audit::audit;
use codes::disentanglement;
pub(crate) use codes::score;
use layout::aligned;
pub(crate) use layout::printable;
pub(crate) use studies::{studies, study_names};
pub(crate) use sweep::sweep;

pub(crate) fn run(run: &Run) -> String {
    match &run.metrics {
        Results::Supervised(metrics) => supervised::run(metrics, &run.report),
        Results::Disentangled(results) => disentanglement(results, &run.report),
    }
}

pub(crate) fn devices(devices: &[DeviceInfo]) -> String {
    let row = |device: &DeviceInfo| {
        let state = match device {
            DeviceInfo { is_default: true, .. } => "available, taken by auto",
            DeviceInfo { available: true, .. } => "available",
            _ => "unavailable",
        };
        vec![device.backend.to_string(), state.to_owned(), device.description.clone()]
    };
    aligned(&devices.iter().map(row).collect::<Vec<_>>())
}
