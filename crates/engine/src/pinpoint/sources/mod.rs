//! The ways of finding candidates. Rows and labels go in, and evidence comes out; none decides what is used.
//!
//! `clusters`, `directions` and `two_point` are parts that sources share.

pub(super) mod clusters;
pub(super) mod described;
pub(super) mod directions;
pub(super) mod errors;
pub(super) mod leading;
pub(super) mod observed;
pub(super) mod predictive;
pub(super) mod table_columns;
pub(super) mod topics;
mod two_point;
pub(super) mod two_valued;
pub(super) mod within_class;
