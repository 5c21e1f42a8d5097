//! The source of a kernel, and its buffers.

use std::fmt::Write;

use burn::prelude::*;

use crate::runtime::{self, Buffer};

/// The threads of a workgroup, which every adapter allows.
pub(crate) const THREADS: usize = 256;
/// The workgroups along one axis of a launch may not reach 65,536.
const ACROSS: usize = 1 << 15;
/// A sum is cut into this many parts at most, which one workgroup then adds up.
const MOST_PARTS: usize = 256;
/// So that one workgroup does a small sum alone.
const TERMS_PER_THREAD: usize = 256;

/// Gives every thread of a workgroup the sum of their values.
pub(crate) const WORKGROUP_SUM: &str = "
var<workgroup> addends: array<f32, 256>;
fn workgroup_sum(thread: u32, value: f32) -> f32 {
    workgroupBarrier();
    addends[thread] = value;
    for (var half = 128u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half { addends[thread] += addends[thread + half]; }
    }
    workgroupBarrier();
    return addends[0];
}";

/// A kernel as far as it is written. Its text may use its constants and buffers by name.
#[derive(Clone)]
pub(crate) struct Kernel {
    device: Device,
    source: String,
    names: Vec<&'static str>,
    buffers: Vec<Buffer>,
}

impl Kernel {
    pub fn on<const D: usize>(like: &Tensor<D>) -> Self {
        Self {
            device: like.device().without_autodiff(),
            source: String::new(),
            names: Vec::new(),
            buffers: Vec::new(),
        }
    }

    pub fn sizes<const N: usize>(self, sizes: [(&str, usize); N]) -> Self {
        sizes
            .into_iter()
            .fold(self, |kernel, (name, size)| kernel.text(&format!("const {name}: u32 = {size}u;")))
    }

    /// Each new value compiles a new kernel, so one that changes from step to step belongs in a buffer.
    pub fn number(self, name: &str, value: f64) -> Self {
        self.text(&format!("const {name}: f32 = {:e};", value.clamp(f32::MIN.into(), f32::MAX.into())))
    }

    pub fn text(mut self, text: &str) -> Self {
        self.source.extend([text, "\n"]);
        self
    }

    pub fn reads<const D: usize>(self, name: &'static str, tensor: &Tensor<D>) -> Self {
        self.bind(name, "f32", Buffer::of(tensor))
    }

    pub fn reads_whole_numbers(self, name: &'static str, values: Vec<i32>) -> Self {
        let buffer = Buffer::of_whole_numbers(values, &self.device);
        self.bind(name, "i32", buffer)
    }

    pub fn reads_numbers(self, name: &'static str, values: &[f32]) -> Self {
        let tensor = Tensor::<1>::from_floats(values, &self.device);
        self.reads(name, &tensor)
    }

    /// A new tensor, which holds its values once the kernel is launched.
    pub fn writes<const D: usize>(self, name: &'static str, shape: [usize; D]) -> (Self, Tensor<D>) {
        let tensor = Tensor::empty(shape, &self.device);
        (self.reads(name, &tensor), tensor)
    }

    fn bind(mut self, name: &'static str, kind: &str, buffer: Option<Buffer>) -> Self {
        // Tensors share wgpu's buffers, which one launch may not bind as both read-only and writable.
        let place = self.names.len();
        let _ = writeln!(
            self.source,
            "@group(0) @binding({place}) var<storage, read_write> {name}: array<{kind}>;"
        );
        self.names.push(name);
        self.buffers.extend(buffer);
        self
    }

    /// Runs `body` in so many `groups` of `threads`. It knows its `group` and its `thread`.
    pub fn launch(mut self, groups: usize, threads: usize, body: &str) {
        // A buffer that the body leaves unused would drop out of the layout.
        let uses: String = self.names.iter().map(|name| format!("_ = {name}[0]; ")).collect();
        let _ = write!(
            self.source,
            "@compute @workgroup_size({threads})
            fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {{
                {uses}
                let group = id.y * {ACROSS}u + id.x;
                if group >= {groups}u {{ return; }}
                {body}
            }}"
        );
        runtime::launch(self.source, [groups.min(ACROSS), groups.div_ceil(ACROSS)], threads, self.buffers);
    }

    /// Runs `body` for each `i` under `count`.
    pub fn for_each(self, count: usize, body: &str) {
        let body = format!("let i = group * {THREADS}u + thread; if i >= {count}u {{ return; }} {body}");
        self.launch(count.div_ceil(THREADS), THREADS, &body);
    }

    /// A tensor whose value number `i` is this `expression`.
    pub fn map<const D: usize>(self, shape: [usize; D], expression: &str) -> Tensor<D> {
        let (kernel, mapped) = self.writes("mapped", shape);
        kernel.for_each(shape.iter().product(), &format!("mapped[i] = {expression};"));
        mapped
    }

    /// The sum of `term` over each `i` under `count`.
    pub fn sum(self, count: usize, term: &str) -> Tensor<1> {
        let parts = count.div_ceil(THREADS * TERMS_PER_THREAD).clamp(1, MOST_PARTS);
        let (kernel, sums) = self.text(WORKGROUP_SUM).writes("sums", [parts]);
        let body = format!(
            "var own = 0.0;
            for (var i = group * {THREADS}u + thread; i < {count}u; i += {}u) {{ own += {term}; }}
            let total = workgroup_sum(thread, own);
            if thread == 0u {{ sums[group] = total; }}",
            parts * THREADS
        );
        kernel.launch(parts, THREADS, &body);
        if parts == 1 { sums } else { Self::on(&sums).reads("parts", &sums).sum(parts, "parts[i]") }
    }
}
