//! `[pinpointer]`

use super::{Auto, OneOrMore, choices, section};

section! {
    /// `[pinpointer]`
    Pinpointer {
        /// The sources of C.
        kind: OneOrMore<PinpointerKind> = OneOrMore(vec![PinpointerKind::Auto]),
        /// How many leading directions of a factor model C is made from.
        directions: Auto = Auto(None),
        /// How many values those directions take; 1 keeps them continuous.
        clusters: Auto = Auto(None),
        /// The number of topics.
        topics: usize = 10,
        /// The observed confounders.
        columns: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Keep their values on this many rows only.
        labelled_rows: Option<usize> = None,
        /// Factors to adjust for whatever the evidence, by their numbers in the report.
        keep: OneOrMore<usize> = OneOrMore(Vec::new()),
        /// Factors never to adjust for.
        drop: OneOrMore<usize> = OneOrMore(Vec::new()),
    }
}

impl Pinpointer {
    /// Whether `kind` names this source.
    pub fn uses(&self, kind: PinpointerKind) -> bool {
        self.kind.contains(&kind)
    }
}

choices! {
    /// `pinpointer.kind`
    PinpointerKind {
        /// `ppca` and `two-valued`; for a table, candidates only.
        Auto,
        /// A variational autoencoder.
        Vae,
        /// Probabilistic PCA.
        Ppca,
        /// A Gaussian mixture on the principal directions: C is always discrete.
        Mixture,
        /// The search for directions that take two values.
        TwoValued,
        /// A topic model.
        Topics,
        /// Columns of the data.
        Observed,
        /// The cross-fitted predictions of a simple model.
        Errors,
        /// No source.
        None,
    }
}
