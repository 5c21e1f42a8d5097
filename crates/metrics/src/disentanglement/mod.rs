//! Scores of a code.
