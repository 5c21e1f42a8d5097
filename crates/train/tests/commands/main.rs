//! The real binaries, each run from an empty folder.
#![cfg(test)]

mod backends;
mod fetching;
mod mistakes;
mod training;
mod workspace;
