//! What the commands print.

mod audit;
mod codes;
mod layout;
mod studies;
mod supervised;
mod sweep;

use causalrep_engine::{Backend, DeviceCheck, DeviceInfo, Results};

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

pub(crate) fn devices(devices: &[DeviceInfo], adapters: &[String]) -> String {
    let row = |device: &DeviceInfo| {
        let state = match device {
            DeviceInfo { is_default: true, backend: Backend::Gpu, .. } => {
                "available, tried by auto on large work"
            }
            DeviceInfo { is_default: true, .. } => "available, taken by auto",
            DeviceInfo { available: true, .. } => "available",
            _ => "unavailable",
        };
        vec![device.backend.to_string(), state.to_owned(), device.description.clone()]
    };
    let listed =
        adapters.iter().enumerate().map(|(number, adapter)| format!("\n  --adapter {number}: {adapter}"));
    aligned(&devices.iter().map(row).collect::<Vec<_>>()) + &listed.collect::<String>()
}

pub(crate) fn device_checks(checks: &[DeviceCheck]) -> String {
    let row = |check: &DeviceCheck| {
        vec![
            if check.passes() { "ok" } else { "WRONG" }.into(),
            format!("{:.0e}", check.error),
            check.case.into(),
        ]
    };
    let head = ["", "Error", "Loss and gradients, against the CPU's"].map(String::from).into();
    aligned(&std::iter::once(head).chain(checks.iter().map(row)).collect::<Vec<_>>())
}
