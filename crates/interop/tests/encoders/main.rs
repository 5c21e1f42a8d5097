//! Small encoders that the tests write, in folders and on a loopback hub.
#![cfg(test)]

mod cache;
mod families;
mod hub;
mod models;
mod precision;
mod support;
