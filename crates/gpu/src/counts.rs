//! How often the host has launched a kernel, and how often it has waited for a result.

use std::sync::atomic::{AtomicU64, Ordering};

use burn::prelude::*;

pub(crate) static LAUNCHES: AtomicU64 = AtomicU64::new(0);
static READS: AtomicU64 = AtomicU64::new(0);

/// Totals for the whole process.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    /// Of any kernel, Burn's too.
    pub launches: u64,
    /// Those that [`count_read`] was told of.
    pub reads: u64,
}

impl Counts {
    /// So far.
    pub fn now() -> Self {
        Self { launches: LAUNCHES.load(Ordering::Relaxed), reads: READS.load(Ordering::Relaxed) }
    }
}

/// Notes that `tensor` is about to be read, if it is on a GPU.
pub fn count_read<const D: usize>(tensor: &Tensor<D>) {
    if crate::serves(tensor) {
        READS.fetch_add(1, Ordering::Relaxed);
    }
}
