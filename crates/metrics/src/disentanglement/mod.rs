//! The usual measures of disentanglement.
//!
//! `codes` has a row for each example. The factors need not form a grid, and no measure depends on the
//! order of the rows. Each score against the true factors is a function in a file of its own, and an entry in
//! [`MEASURES`]; a [`Comparison`] computes them all into a [`Supervised`].
//!
//! ```
//! use causalrep_metrics::disentanglement::{Factor, mig};
//!
//! let codes = causalrep_metrics::linalg::from_rows(&[0.1, 5.0, 0.1, 7.0, 0.9, 5.0, 0.9, 7.0], 2);
//! let size = Factor::new(&[1.0, 1.0, 2.0, 2.0], true)?;
//! assert!(mig(&codes, &[size])?.gap > 0.999);
//! # Ok::<(), causalrep_metrics::NumericError>(())
//! ```

mod column;
mod dci;
mod factor;
mod gaps;
mod gaussian;
mod irs;
mod measure;
mod order;
mod tree;
mod uncertainty;

pub use column::{BINS, Moments, moments};
pub use dci::{Dci, dci};
pub use factor::Factor;
pub use gaps::{Mig, mig, sap};
pub use gaussian::{total_correlation, wasserstein_dependency};
pub use irs::irs;
pub use measure::{Comparison, Measure};
pub use order::drawn_order;

// The JSON, the tables, the pages and the sweeps all follow this list. Store a new score as `Option<f64>`,
// so that older files still open.
measure::measures! {
    irs: f64 {
        label: "IRS",
        meaning: "How little a column moves while its factor is held fixed. Outliers raise it.",
        is_headline: true,
        compute: |pair| irs(pair.codes, pair.factors),
    }
    mig: f64 {
        label: "MIG",
        meaning: "How far each factor's most informative column leads the next.",
        is_headline: true,
        compute: |pair| Ok(pair.mig()?.gap),
    }
    dci: f64 {
        label: "DCI",
        meaning: "How far each column predicts one factor only.",
        is_headline: true,
        compute: |pair| Ok(pair.dci()?.disentanglement),
    }
    dci_completeness: f64 {
        label: "DCI completeness",
        meaning: "How far each factor lies in one column only.",
        is_headline: false,
        compute: |pair| Ok(pair.dci()?.completeness),
    }
    dci_informativeness: f64 {
        label: "DCI informativeness",
        meaning: "How well the code predicts the factors of held-out rows.",
        is_headline: false,
        compute: |pair| Ok(pair.dci()?.informativeness),
    }
    sap: f64 {
        label: "SAP",
        meaning: "How far each factor's best single predictor leads the next.",
        is_headline: true,
        compute: |pair| sap(pair.codes, pair.factors),
    }
}

/// The scores that a table of several methods has a column for.
pub fn headline_measures() -> impl Iterator<Item = &'static Measure> {
    MEASURES.iter().filter(|measure| measure.is_headline)
}
