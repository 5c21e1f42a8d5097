//! The published datasets: their readers, generators and downloads.
#![cfg(test)]

mod benchmarks;
mod colored;
mod downloads;
mod factored;
mod folders;
#[path = "../../../crates/data/tests/files/mutation.rs"]
mod mutation;
#[allow(dead_code, reason = "it is shared with the tests of the user's files")]
#[path = "../../../crates/data/tests/files/npy.rs"]
mod npy;
#[allow(dead_code, reason = "it is shared with the tests of the user's files")]
#[path = "../../../crates/data/tests/files/support.rs"]
mod support;
