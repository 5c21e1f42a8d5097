//! The way from a kernel's source to wgpu, and from its output to autodiff.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, AutodiffBackend, Cube};
use burn::prelude::*;
use burn::tensor::wgpu::wgpu;
use burn::tensor::{DType, DeviceKind};
use burn_cubecl::cubecl::ir::UIntKind;
use burn_cubecl::cubecl::logging::{LaunchObservation, LaunchObserver};
use burn_cubecl::cubecl::prelude::{
    AddressType, ElemType, KernelDefinition, KernelId, KernelMetadata, KernelSettings, Scope,
};
use burn_cubecl::cubecl::server::KernelArguments;
use burn_cubecl::cubecl::wgpu::{AutoGraphicsApi, GraphicsApi};
use burn_cubecl::cubecl::{self, CubeCount, CubeDim, CubeKernel, ExecutionMode, PrecompiledSource};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;

use crate::counts::LAUNCHES;
use crate::{Adapter, AdapterKind};

const NVIDIA: u32 = 0x10de;

/// Whether the kernels here can take `tensor`.
pub fn serves<const D: usize>(tensor: &Tensor<D>) -> bool {
    let is_on_gpu = || match tensor.is_autodiff() {
        true => tensor.clone().try_into_primitive::<Autodiff<Cube>>().is_ok(),
        false => tensor.clone().try_into_primitive::<Cube>().is_ok(),
    };
    tensor.dtype() == DType::F32 && tensor.device() != Device::flex() && is_on_gpu()
}

/// The most `f32` values that one tensor on `device` may have; `None` if it is not a GPU.
pub fn largest_buffer(device: &Device) -> Option<usize> {
    let tensor = primitive(&Tensor::<1>::empty([1], device))?;
    usize::try_from(tensor.client.properties().memory.max_page_size / 4).ok()
}

/// Those of the graphics API that wgpu prefers here, in its order.
pub fn adapters() -> Vec<Adapter> {
    let backends = AutoGraphicsApi::backend().into();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let describe = |adapter: &wgpu::Adapter| {
        let info = adapter.get_info();
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
            wgpu::DeviceType::Other => AdapterKind::Unknown,
        };
        Adapter {
            name: info.name,
            api: info.backend.to_string(),
            kind,
            is_nvidia: info.vendor == NVIDIA,
            bus: info.device_pci_bus_id,
        }
    };
    cubecl::future::block_on(instance.enumerate_adapters(backends)).iter().map(describe).collect()
}

/// The adapter at this `place` of [`adapters`]. wgpu can be set up only once in a process.
pub fn open(adapters: &[Adapter], place: usize) -> Result<Device, String> {
    struct Counter;
    impl LaunchObserver for Counter {
        fn launched(&self, _: &'static str) {
            LAUNCHES.fetch_add(1, Ordering::Relaxed);
        }
    }
    let kind = adapters[place].kind;
    let earlier = adapters[..place].iter().filter(|other| other.kind == kind).count();
    let selector = match kind {
        AdapterKind::Discrete => DeviceKind::DiscreteGpu(earlier),
        AdapterKind::Integrated => DeviceKind::IntegratedGpu(earlier),
        AdapterKind::Virtual => DeviceKind::VirtualGpu(earlier),
        AdapterKind::Software => DeviceKind::Cpu,
        AdapterKind::Unknown => DeviceKind::DefaultDevice,
    };
    let device = Device::wgpu_options().device_kind(selector).init().map_err(|error| error.to_string())?;
    std::mem::forget(LaunchObservation::new(Arc::new(Counter)));
    Ok(device)
}

fn primitive<const D: usize>(tensor: &Tensor<D>) -> Option<CubeTensor> {
    tensor.clone().without_autodiff().try_into_primitive::<Cube>().ok()
}

/// A tensor's values in row-major order.
#[derive(Clone)]
pub(crate) struct Buffer(CubeTensor);

impl Buffer {
    pub fn of<const D: usize>(tensor: &Tensor<D>) -> Option<Self> {
        primitive(tensor).map(into_contiguous).map(Self)
    }

    pub fn of_whole_numbers(values: Vec<i32>, device: &Device) -> Option<Self> {
        let shape = [values.len()];
        let tensor = Tensor::<1, Int>::from_data(TensorData::new(values, shape), (device, DType::I32));
        tensor.try_into_primitive::<Cube>().ok().map(Self)
    }
}

/// `tensor` in a buffer that nothing else holds, so that a kernel may change it.
pub(crate) fn unshared(tensor: Tensor<1>) -> Tensor<1> {
    let empty = tensor.device();
    match tensor.try_into_primitive::<Cube>().map(into_contiguous) {
        Ok(own) if own.can_mut() => Tensor::from_primitive::<Cube>(own),
        Ok(shared) => Tensor::from_primitive::<Cube>(shared.copy()),
        Err(_) => Tensor::empty([0], &empty),
    }
}

struct Source {
    text: Arc<str>,
    threads: CubeDim,
}

impl KernelMetadata for Source {
    fn id(&self) -> KernelId {
        KernelId::new::<Self>().info(self.text.clone()).cube_dim(self.threads.0)
    }

    fn address_type(&self) -> ElemType {
        UIntKind::U32.into()
    }
}

impl CubeKernel for Source {
    fn define(&self) -> KernelDefinition {
        let settings = KernelSettings::new(self.threads.0, ExecutionMode::Checked, AddressType::U32);
        KernelDefinition { body: Scope::root(settings.clone()), settings, info: Default::default() }
    }

    fn source(&self) -> Option<PrecompiledSource> {
        Some(PrecompiledSource {
            source: self.text.to_string(),
            entrypoint_name: "main".into(),
            lang: "wgsl",
        })
    }
}

pub(crate) fn launch(source: String, [across, down]: [usize; 2], threads: usize, buffers: Vec<Buffer>) {
    let Some(client) = buffers.first().map(|buffer| buffer.0.client.clone()) else { return };
    let bindings = buffers.into_iter().map(|buffer| buffer.0.handle.binding()).collect();
    client.launch(
        Box::new(Source { text: source.into(), threads: CubeDim::new_1d(threads as u32) }),
        CubeCount::Static(across as u32, down as u32, 1),
        KernelArguments::new().with_buffers(bindings),
    );
}

/// From the gradient of an output, and which inputs want theirs, to those gradients. All are flat.
type Rule<const N: usize> = Arc<dyn Fn(Tensor<1>, [bool; N]) -> [Option<Tensor<1>>; N] + Send + Sync>;

struct Node<const N: usize>(Rule<N>);

impl<const N: usize> std::fmt::Debug for Node<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a fused kernel")
    }
}

impl<const N: usize> Backward<Cube, N> for Node<N> {
    type State = [Shape; N];

    fn backward(self, ops: Ops<Self::State, N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let gradient = into_contiguous(grads.consume::<Cube>(&ops.node));
        let count = gradient.meta.num_elements();
        let gradient = Tensor::from_primitive::<Cube>(burn_cubecl::ops::reshape(gradient, [count].into()));
        let found = self.0(gradient, ops.parents.each_ref().map(Option::is_some));
        for ((parent, gradient), shape) in ops.parents.into_iter().zip(found).zip(ops.state) {
            if let Some((parent, gradient)) = parent.zip(gradient.as_ref().and_then(primitive)) {
                grads.register::<Cube>(parent.id, burn_cubecl::ops::reshape(gradient, shape));
            }
        }
    }
}

/// A tensor of any rank, as an input of [`recorded`].
pub(crate) struct Input(Option<<Autodiff<Cube> as burn::backend::BackendTypes>::FloatTensorPrimitive>, bool);

impl<const D: usize> From<&Tensor<D>> for Input {
    fn from(tensor: &Tensor<D>) -> Self {
        let tracked =
            tensor.clone().try_into_primitive::<Autodiff<Cube>>().ok().filter(|_| tensor.is_autodiff());
        Self(tracked.or_else(|| primitive(tensor).map(Autodiff::<Cube>::from_inner)), tensor.is_autodiff())
    }
}

/// `output`, which a kernel made of `inputs`, as a node of their graph if any of them has one.
pub(crate) fn recorded<const N: usize, const D: usize>(
    inputs: [Input; N],
    output: Tensor<D>,
    rule: impl Fn(Tensor<1>, [bool; N]) -> [Option<Tensor<1>>; N] + Send + Sync + 'static,
) -> Tensor<D> {
    let is_in_graph = inputs.iter().any(|input| input.1);
    let inputs: Option<[_; N]> =
        Vec::from_iter(inputs.into_iter().filter_map(|input| input.0)).try_into().ok();
    let Some((inputs, values)) = inputs.zip(primitive(&output)).filter(|_| is_in_graph) else {
        return output;
    };
    let shapes = inputs.each_ref().map(|input| input.primitive().meta.shape().clone());
    let nodes = inputs.map(|input| input.into_parts().1);
    Tensor::from_primitive::<Autodiff<Cube>>(
        match Node(Arc::new(rule)).prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish(shapes, values),
            OpsKind::UnTracked(node) => node.finish(values),
        },
    )
}
