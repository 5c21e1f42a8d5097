//! Numerics against `reference.json` (made by `scripts/reference_values.py`), and the library API.
#![cfg(test)]

mod host;
mod layout;
mod losses;
mod manual;
mod marked;
mod own_networks;
mod penalties;
mod reference;
mod resuming;
mod shortcuts;
mod stored_runs;
mod views;
