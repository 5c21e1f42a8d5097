//! Data for disentanglement: images with known factors, files with no label, and files of codes.
#![cfg(test)]

#[path = "factored/codes.rs"]
mod codes;
#[path = "../src/factored/geometry.rs"]
mod geometry;
#[path = "files/mutation.rs"]
mod mutation;
#[path = "files/npy.rs"]
mod npy;
#[path = "factored/readers.rs"]
mod readers;
#[path = "factored/rendering.rs"]
mod rendering;
#[path = "factored/samples.rs"]
mod samples;
#[path = "factored/sampling.rs"]
mod sampling;
#[allow(dead_code, reason = "it is shared with the tests of labelled files")]
#[path = "files/support.rs"]
mod support;
#[path = "factored/unlabelled.rs"]
mod unlabelled;
