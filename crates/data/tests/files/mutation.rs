//! Seeded damage to a sound file, for the tests of every parser.

use std::fmt::Display;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use causalrep_data::{Stream, stream};
use rand::RngExt;
use rand::seq::IndexedRandom;

const TOKENS: [&[u8]; 16] = [
    b"\"",
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"-",
    b"0",
    b"[",
    b"}",
    b"NaN",
    b"1e999",
    b"4294967296",
    b"18446744073709551615",
    b"\xef\xbb\xbf",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut Stream) {
    // Headers are at the start, and a zip's at the end.
    let offset = random.random_range(0..=bytes.len().min(200));
    let at =
        *[offset, offset, bytes.len() - offset, random.random_range(0..=bytes.len())].choose(random).unwrap();
    let (token, end) = (*TOKENS.choose(random).unwrap(), bytes.len().min(at + random.random_range(1..20)));
    let (span, new) = match random.random_range(0..7) {
        0 => (at..bytes.len(), Vec::new()),
        1 => (at..end, Vec::new()),
        2 => (at..at, bytes[at..end].to_vec()),
        3 => (at..at, token.to_vec()),
        4 => (at..bytes.len().min(at + token.len()), token.to_vec()),
        _ => {
            (at..bytes.len().min(at + 1), vec![bytes.get(at).unwrap_or(&0) ^ 1 << random.random_range(0..8)])
        }
    };
    bytes.splice(span, new);
}

/// `read` must take the file at `path`, and return on each of `rounds` damaged copies, refusing some.
pub fn survives<T, E: Display>(path: &Path, rounds: usize, read: impl Fn() -> Result<T, E>) {
    survives_sealed(path, rounds, |_| (), read);
}

/// The same, where `seal` mends a copy's checksum so that the damage reaches the parser.
pub fn survives_sealed<T, E: Display>(
    path: &Path,
    rounds: usize,
    seal: impl Fn(&mut Vec<u8>),
    read: impl Fn() -> Result<T, E>,
) {
    let (sound, name) = (fs::read(path).unwrap(), path.file_name().unwrap().to_string_lossy());
    read().unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut refused = 0;
    for round in 0..rounds {
        let (mut bytes, mut random) = (sound.clone(), stream(round as u64, &name));
        (0..=round % 3).for_each(|_| mutate(&mut bytes, &mut random));
        seal(&mut bytes);
        fs::write(path, bytes).unwrap();
        let outcome = catch_unwind(AssertUnwindSafe(|| read().is_err()));
        refused += usize::from(outcome.unwrap_or_else(|_| panic!("{name}, round {round}")));
    }
    fs::write(path, sound).unwrap();
    assert!(refused > 0, "no damage to {name} was noticed");
}
