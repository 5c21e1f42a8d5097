//! From a file to an explicit schema: what each column holds, and how it is spelt. Only this module guesses.
//!
//! A guess may add an input, and never takes a difference away. What the file cannot settle is an error that names a key.

pub(crate) mod amounts;
mod dates;
pub(crate) mod folders;
pub(crate) mod gathered;
pub(crate) mod identity;
pub(crate) mod items;
pub(crate) mod levels;
pub(crate) mod markers;
pub(crate) mod marks;
pub(crate) mod moments;
pub(crate) mod omissions;
pub(crate) mod profile;
pub(crate) mod starter;
pub(crate) mod stated;
pub(crate) mod tags;
pub(crate) mod words;
