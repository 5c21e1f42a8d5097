//! Frozen pretrained encoders.
