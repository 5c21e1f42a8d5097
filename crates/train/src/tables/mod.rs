//! What the commands print.

mod audit;
mod codes;
mod layout;
mod studies;
mod supervised;
mod sweep;

use causalrep_engine::{DeviceInfo, Results};

pub use audit::audit;
use codes::disentanglement;
pub use codes::score;
use layout::aligned;
pub(crate) use layout::printable;
pub(crate) use studies::{studies, study_names};
pub(crate) use sweep::sweep;

/// What a run measured.
pub fn results(results: &Results) -> String {
    match results {
        Results::Supervised(metrics) => supervised::run(metrics),
        Results::Disentangled(results) => disentanglement(results),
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
