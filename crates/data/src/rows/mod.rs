//! Rows in memory, as every other module passes them on.

pub(crate) mod copies;
pub(crate) mod factors;
mod held;
pub(crate) mod identities;
mod images;
mod inputs;
mod labels;
mod partitions;

pub use self::factors::{DSPRITES_COLUMNS, Factors};
pub use self::held::{Column, Held, HeldArray};
pub use self::identities::Identities;
pub(crate) use self::images::Pixels;
pub use self::images::{ImageShape, Images};
pub use self::inputs::{Dense, Inputs, Sparse};
pub use self::labels::{Examples, Labels, Observed, ObservedValues, Target};
pub use self::partitions::{Partition, Ranges};
