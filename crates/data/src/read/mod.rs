//! From a file to typed rows: their identities, labels, groups, weights and factors, and which of them are set aside.

pub(crate) mod amounts;
pub(crate) mod array_file;
pub(crate) mod assignment;
pub(crate) mod cells;
pub(crate) mod confounders;
pub(crate) mod factors;
pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod groups;
pub(crate) mod identity;
pub(crate) mod items;
pub(crate) mod labels;
pub(crate) mod matrix;
pub(crate) mod pairing;
pub(crate) mod predictions;
pub(crate) mod previews;
pub(crate) mod roles;
pub(crate) mod values;
pub(crate) mod weights;
