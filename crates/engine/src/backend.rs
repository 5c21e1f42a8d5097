//! Choosing where tensors live.

use burn::prelude::*;
use causalrep_runs::config::Backend;

use crate::error::Error;

/// An opened backend.
#[derive(Debug, Clone)]
pub struct Compute {
    pub(crate) backend: Backend,
    pub(crate) description: String,
    device: Device,
    software: bool,
}

impl Compute {
    /// Opens `backend`. Only `auto` and `gpu` touch a graphics driver.
    pub fn open(backend: Backend) -> Result<Self, Error> {
        match backend {
            Backend::Auto if may_have_gpu() => Ok(gpu().ok().filter(|gpu| !gpu.software).unwrap_or_else(cpu)),
            Backend::Auto | Backend::Cpu => Ok(cpu()),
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
    /// Whether `auto` takes it.
    pub is_default: bool,
}

/// Every backend, and the device that it would use.
pub fn devices() -> Vec<DeviceInfo> {
    let default = Compute::open(Backend::Auto).map(|compute| compute.backend).ok();
    let describe = |backend| {
        let opened = Compute::open(backend);
        DeviceInfo {
            backend,
            available: opened.is_ok(),
            description: opened.map_or_else(|error| error.to_string(), |compute| compute.description),
            is_default: default == Some(backend),
        }
    };
    [Backend::Cpu, Backend::Ndarray, Backend::Gpu].map(describe).into()
}

/// On Linux every real GPU has a device node: Mesa's, NVIDIA's or WSL's. Without one, opening wgpu
/// would only load a software renderer, at a cost in time and memory.
fn may_have_gpu() -> bool {
    !cfg!(target_os = "linux")
        || ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|node| std::path::Path::new(node).exists())
}

fn cpu() -> Compute {
    let threads = rayon::current_num_threads();
    let description = format!("burn-flex, {threads} thread{}", if threads == 1 { "" } else { "s" });
    Compute { backend: Backend::Cpu, description, device: Device::flex(), software: false }
}

#[cfg(not(all(feature = "gpu", feature = "ndarray")))]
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
    Ok(Compute {
        backend: Backend::Ndarray,
        description: "burn-ndarray".into(),
        device: Device::ndarray(),
        software: false,
    })
}

#[cfg(not(feature = "gpu"))]
fn gpu() -> Result<Compute, Error> {
    Err(not_built(Backend::Gpu))
}

#[cfg(feature = "gpu")]
fn gpu() -> Result<Compute, Error> {
    use burn::tensor::wgpu::wgpu::DeviceType;

    // wgpu can be set up only once in a process.
    static GPU: std::sync::OnceLock<Result<Compute, String>> = std::sync::OnceLock::new();
    let open = || {
        let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
        let adapter = setup.adapter.get_info();
        let (kind, software) = match adapter.device_type {
            DeviceType::DiscreteGpu => ("discrete GPU", false),
            DeviceType::IntegratedGpu => ("integrated GPU", false),
            DeviceType::Cpu => ("software renderer", true),
            DeviceType::VirtualGpu | DeviceType::Other => ("perhaps a software renderer", true),
        };
        let description = format!("burn-wgpu on {}, {}, {kind}", adapter.name, adapter.backend);
        Ok(Compute { backend: Backend::Gpu, description, device, software })
    };
    GPU.get_or_init(open).clone().map_err(|cause| {
        Error::Unsuitable(format!("no GPU adapter was found ({cause}); install a Vulkan, Metal or DirectX 12 driver, or use `--backend cpu`"))
    })
}
