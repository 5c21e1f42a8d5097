//! From a user's files to a dataset, and from new files to a stored preprocessor's inputs.
#![cfg(test)]

mod arrays;
mod codes;
mod headerless;
mod images;
mod labels;
mod npy;
mod support;
mod tables;
mod text;
mod unlabelled;
