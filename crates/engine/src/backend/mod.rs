//! Choosing where tensors live.

mod check;
mod trial;
mod work;

use std::path::Path;
use std::sync::OnceLock;

use burn::prelude::*;
use causalrep_gpu::{Adapter, Choice};
use causalrep_runs::config::{Backend, Precision};
use causalrep_runs::{Config, ModelFile};

pub use check::{DeviceCheck, check_device};

use crate::error::Error;
use work::Work;

/// An opened backend.
#[derive(Debug, Clone)]
pub struct Compute {
    pub(crate) backend: Backend,
    pub(crate) description: String,
    device: Device,
}

impl Compute {
    /// The environment variable that chooses a GPU: by its number in [`devices`], by part of its name, or as `hardware`
    /// for any real one. With it, `auto` takes that GPU or fails.
    pub const ADAPTER: &str = "CAUSALREP_ADAPTER";

    /// Opens `backend`, for work that is large enough to gain from a GPU. Only `auto` and `gpu` touch a graphics driver.
    pub fn open(backend: Backend) -> Result<Self, Error> {
        Self::for_encoder(backend, None)
    }

    /// As [`Self::open`], for an encoder. `auto` leaves one of a narrow `precision` on the CPU, which alone has it.
    pub fn for_encoder(backend: Backend, precision: Option<Precision>) -> Result<Self, Error> {
        Self::for_work(backend, || Work::of_encoder(precision))
    }

    /// As [`Self::open`], but `auto` leaves a small job on the CPU.
    pub fn for_config(config: &Config) -> Result<Self, Error> {
        Self::for_work(config.backend, || Work::of_config(config, rayon::current_num_threads()))
    }

    /// As [`Self::open`], to apply the model in the folder `run`. `auto` takes a GPU only for a pretrained encoder.
    pub fn for_run(backend: Backend, run: &Path) -> Result<Self, Error> {
        Self::for_work(backend, || {
            Work::of_encoder(Some(ModelFile::read(run).ok()?.encoder?.preparation.precision))
        })
    }

    /// Whether [`Self::for_config`] would try a GPU, in a process with so many `threads`. It opens none.
    pub fn would_take_gpu(config: &Config, threads: usize) -> bool {
        match config.backend {
            Backend::Auto => matches!(
                automatic(|| Work::of_config(config, threads)),
                Automatic::Named | Automatic::Trial(_)
            ),
            backend => backend == Backend::Gpu,
        }
    }

    fn for_work(backend: Backend, work: impl FnOnce() -> Option<Work>) -> Result<Self, Error> {
        match backend {
            Backend::Auto => match automatic(work) {
                Automatic::Named => gpu(),
                Automatic::Trial(work) => {
                    let tried = gpu()
                        .map_err(|error| error.to_string())
                        .and_then(|gpu| trial::objection(&gpu, &work).map_or(Ok(gpu), Err));
                    Ok(tried.unwrap_or_else(|objection| cpu(&format!("; {objection}"))))
                }
                Automatic::Unsuited => Ok(cpu("; auto keeps this work off a GPU")),
                Automatic::NoGpu => Ok(cpu("")),
            },
            Backend::Cpu => Ok(cpu("")),
            Backend::Ndarray => ndarray(),
            Backend::Gpu => gpu(),
        }
    }

    /// Burn's device, without autodiff.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn label(&self) -> String {
        format!("{} ({})", self.backend, self.description)
    }
}

/// A line of `causalrep devices`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What to pass to `--backend`.
    pub backend: Backend,
    /// The device, or why there is none.
    pub description: String,
    /// Whether it can be used.
    pub available: bool,
    /// Whether `auto` takes it for large work.
    pub is_default: bool,
}

/// Every backend, and the device that it would use.
pub fn devices() -> Vec<DeviceInfo> {
    // Whether a GPU then wins its trial depends on the work.
    let default = match automatic(|| Work::of_encoder(Some(Precision::Auto))) {
        Automatic::Named | Automatic::Trial(_) => Backend::Gpu,
        Automatic::Unsuited | Automatic::NoGpu => Backend::Cpu,
    };
    let describe = |backend| {
        let opened = Compute::open(backend);
        DeviceInfo {
            backend,
            available: opened.is_ok(),
            description: opened.map_or_else(|error| error.to_string(), |compute| compute.description),
            is_default: default == backend,
        }
    };
    [Backend::Cpu, Backend::Ndarray, Backend::Gpu].map(describe).into()
}

/// Every adapter that `gpu` can use, in the order of their numbers.
pub fn adapter_names() -> Vec<String> {
    adapters().iter().map(Adapter::to_string).collect()
}

fn adapters() -> &'static [Adapter] {
    static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
    ADAPTERS.get_or_init(causalrep_gpu::adapters)
}

fn choice() -> Choice {
    let wanted = std::env::var(Compute::ADAPTER).ok().filter(|wanted| !wanted.trim().is_empty());
    Choice { wanted, visible: std::env::var("CUDA_VISIBLE_DEVICES").ok() }
}

/// What `auto` does, and why.
enum Automatic {
    Named,
    Trial(Work),
    Unsuited,
    NoGpu,
}

/// The cheapest questions come first, since listing the adapters loads their drivers.
fn automatic(work: impl FnOnce() -> Option<Work>) -> Automatic {
    if choice().wanted.is_some() {
        return Automatic::Named;
    } else if !may_have_gpu() {
        return Automatic::NoGpu;
    }
    match work() {
        None => Automatic::Unsuited,
        Some(work) if choice().among(adapters()).is_ok_and(|place| adapters()[place].is_hardware()) => {
            Automatic::Trial(work)
        }
        Some(_) => Automatic::NoGpu,
    }
}

/// On Linux every real GPU has a device node: Mesa's, NVIDIA's or WSL's. Without one, opening wgpu
/// would only load a software renderer, at a cost in time and memory.
fn may_have_gpu() -> bool {
    let has_node = || ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    cfg!(feature = "gpu") && (!cfg!(target_os = "linux") || has_node())
}

fn cpu(remark: &str) -> Compute {
    let threads = rayon::current_num_threads();
    let description = format!("burn-flex, {threads} thread{}{remark}", if threads == 1 { "" } else { "s" });
    Compute { backend: Backend::Cpu, description, device: Device::flex() }
}

fn not_built(backend: Backend) -> Error {
    Error::Unsuitable(format!(
        "this build has no `{backend}` backend; use `--backend cpu`, or build with `--features {backend}`"
    ))
}

fn ndarray() -> Result<Compute, Error> {
    #[cfg(not(feature = "ndarray"))]
    return Err(not_built(Backend::Ndarray));
    #[cfg(feature = "ndarray")]
    #[expect(deprecated, reason = "kept as a second opinion on the CPU")]
    Ok(Compute { backend: Backend::Ndarray, description: "burn-ndarray".into(), device: Device::ndarray() })
}

fn gpu() -> Result<Compute, Error> {
    if !cfg!(feature = "gpu") {
        return Err(not_built(Backend::Gpu));
    }
    // wgpu can be set up only once in a process.
    static GPU: OnceLock<Result<Compute, String>> = OnceLock::new();
    let open = || {
        let place = choice().among(adapters())?;
        let description = format!("burn-wgpu on {}", adapters()[place]);
        Ok(Compute { backend: Backend::Gpu, description, device: causalrep_gpu::open(adapters(), place)? })
    };
    GPU.get_or_init(open).clone().map_err(|cause| {
        Error::Unsuitable(format!("no GPU adapter was found ({cause}); install a Vulkan, Metal or DirectX 12 driver, or use `--backend cpu`"))
    })
}
