//! From a file to an explicit schema: what each column holds, and how it is spelt.

pub(crate) mod amounts;
pub(crate) mod dates;
pub(crate) mod items;
pub(crate) mod levels;
pub(crate) mod moments;
pub(crate) mod omissions;
pub(crate) mod profile;
pub(crate) mod starter;
