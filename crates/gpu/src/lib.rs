//! Fused kernels for the `gpu` backend, in WGSL. Each does in a launch or two what takes Burn's own operations dozens,
//! and none reads anything back. Callers keep a plain twin of each, for any tensor that this crate does not [`serve`](serves).
//!
//! A `kernel` is source text with its sizes written in. `runtime` launches it and joins it to autodiff; a build without
//! the feature `wgpu` has one that serves nothing.

mod adam;
mod adapters;
mod counts;
mod gaps;
mod kernel;
mod layer;
mod losses;
mod partial_r2;
mod product;
mod rows;
#[cfg_attr(not(feature = "wgpu"), path = "absent.rs")]
mod runtime;
mod solves;
mod sparse;

pub use adam::{AdamStep, adam};
pub use adapters::{Adapter, AdapterKind, Choice};
pub use counts::{Counts, count_read};
pub use gaps::{can_search, emptiest_probe};
pub use layer::{LayerShape, layer};
pub use losses::{bernoulli_sum, cross_entropy, draw, kl_divergence, squared_gaps, sum_of_squares};
pub use partial_r2::{Floors, partial_r2};
pub use rows::{Images, gather_rows};
pub use runtime::{adapters, largest_buffer, open, serves};
pub use solves::{MOST_SOLVED, inverse, whitening};
pub use sparse::sparse_product;
