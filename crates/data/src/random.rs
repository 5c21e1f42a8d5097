use rand::SeedableRng;
use rand::seq::SliceRandom;
use sha2::{Digest, Sha256};

/// The project's random generator. Unlike Burn's, it is the same on every backend.
pub type Stream = rand_pcg::Pcg64Mcg;

/// The stream for one `purpose` of a run, so that a change to one stage leaves the others' draws alone.
pub fn stream(seed: u64, purpose: &str) -> Stream {
    let digest = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
    Stream::from_seed(std::array::from_fn(|i| digest[i]))
}

/// Divides `0..rows` at random into rows to fit and `held_out` rows to validate on, both shuffled.
pub fn hold_out(rows: usize, held_out: usize, seed: u64) -> (Vec<usize>, Vec<usize>) {
    let mut fit: Vec<usize> = (0..rows).collect();
    fit.shuffle(&mut stream(seed, "hold-out"));
    let validation = fit.split_off(rows.saturating_sub(held_out));
    (fit, validation)
}
