//! Reads the user's data for causalrep.
//!
//! [`Files`] describes the data, and loads into a [`Dataset`]: the training [`Inputs`], their labels, the evaluation
//! splits, and the [`Preprocessor`] that was fitted to the training rows and reads new files alike.
//!
//! Data flows one way. [`table`], [`mod@array`] and [`pictures`] decode the formats, `survey` finds what the columns
//! hold, `read` gives typed rows, and `features` turns them into inputs. `load` runs these in turn.

pub mod array;
mod cache;
mod documents;
mod error;
mod features;
pub mod http;
pub mod inflation;
mod limits;
mod load;
mod notes;
mod originals;
mod paths;
pub mod pictures;
mod private;
mod random;
mod read;
mod rows;
pub mod spelling;
mod store;
mod survey;
pub mod table;
pub mod text;
pub mod wording;

pub use cache::{CACHE_VARIABLE, cache_dir};
pub use documents::read_document;
pub use error::DataError;
pub use features::numeric::{Numeric, NumericColumn};
pub use features::units::Unit;
pub use features::words::words;
pub use features::{Embedder, Featurising, Form, Preprocessor};
pub use load::dataset::{Dataset, Provenance, Sample, Split, SplitRows, Unlabelled};
pub use load::subjects::subjects_of;
pub use notes::Notes;
pub use originals::{Item, Original, OriginalFile, Originals};
pub use paths::is_collection;
pub use private::masked;
pub use random::{Stream, hold_out, stream};
pub use read::factors::{held_factors, read_factors};
pub use read::files::{FileKind, Files, Shown, Source, Splitting, Subset};
pub use read::items::Items;
pub use read::matrix::{MAX_CODE_VALUES, read_codes, read_matrix};
pub use read::pairing::{Roster, join_tables};
pub use read::predictions::{Predicted, PredictionFormat, Predictions};
pub use read::previews::Previews;
pub use rows::factors::is_ordered;
pub use rows::{
    Column, DSPRITES_COLUMNS, Dense, Examples, Factors, Held, HeldArray, Identities, ImageShape, Images,
    Inputs, Labels, Observed, ObservedValues, Partition, Ranges, Sparse, Target,
};
pub use store::{megabytes_in, reserved};
pub use survey::amounts::{Scale, Term};
pub use survey::items::holds_pictures;
pub use survey::levels::category_key;
pub use survey::moments::Standard;
pub use survey::starter::{EncoderChoice, Starter};
