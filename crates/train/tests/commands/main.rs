//! The real binaries, each run from an empty folder.
#![cfg(test)]

mod ambiguous;
mod applying;
mod auditing;
mod backends;
mod balancing;
mod comforts;
mod contests;
#[cfg(feature = "pretrained")]
mod describing;
mod disentangling;
#[cfg(feature = "pretrained")]
mod encoders;
mod exporting;
mod fetching;
mod folding;
mod guide;
mod interventions;
mod keys;
mod limits;
mod migrating;
mod mistakes;
mod model_audits;
#[cfg(feature = "pretrained")]
#[path = "../../../interop/tests/encoders/models.rs"]
mod models;
mod mutated;
#[path = "../../../data/tests/files/mutation.rs"]
mod mutation;
mod natural;
mod pages;
mod prediction_files;
mod privacy;
mod reading;
mod reproducing;
mod resuming;
mod rivals;
mod safekeeping;
mod samples;
mod scoring;
mod slurm;
mod sources;
mod subjects;
mod sweeping;
mod training;
#[cfg(all(feature = "parquet", feature = "excel"))]
mod typed_files;
mod unsupervised;
mod verdicts;
mod whole;
mod workspace;
