//! The real binaries, each run from an empty folder.
#![cfg(test)]

mod applying;
mod auditing;
mod backends;
mod disentangling;
mod fetching;
mod guide;
mod mistakes;
mod reproducing;
mod rivals;
mod samples;
mod scoring;
mod slurm;
mod sources;
mod sweeping;
mod training;
mod unsupervised;
mod workspace;
