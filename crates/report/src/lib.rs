//! The pages of runs, audits, scores and sweeps: one file each, with no scripts and no network.
//!
//! Each `render` function takes stored results and, for a run or an audit, the words and the [`Exhibit`]s that the engine chose.

mod audit;
mod bars;
mod curves;
mod disentanglement;
mod gallery;
mod heat;
mod lanes;
mod number;
mod plot;
mod prose;
mod quotes;
mod run;
mod scale;
mod score;
mod support;
mod sweep;
mod tiles;

pub use audit::{AuditGallery, render_audit};
pub use disentanglement::{CodeGallery, render_disentanglement};
pub use gallery::{Caption, Exhibit, Gallery, Picture};
pub use number::precise;
pub use quotes::without_rows;
pub use run::{Opening, render};
pub use score::render_score;
pub use support::Cloud;
pub use sweep::{render_reproduction, render_sweep};
pub use tiles::Tile;

/// The most values, and the most classes, in a factor's table of counts.
const MOST_COUNTED: usize = 30;

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A picture's bytes do not fit its size.
    #[error("could not encode a picture for the report: {0}")]
    Picture(#[from] png::EncodingError),
    /// The page could not be filled in.
    #[error("could not write the report: {0}")]
    Page(#[from] askama::Error),
}
