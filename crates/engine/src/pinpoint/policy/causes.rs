//! The rules that keep a likely cause from being removed unasked.

use crate::pinpoint::evidence::Loadings;

/// Words that always come together are boilerplate. One alone may well be the cause.
const LEAST_BLOCK: usize = 2;
/// A factor that more inputs follow is a property of the whole row, as a colour is, and no column.
const MOST_COLUMNS: usize = 32;
/// A word belongs to a block if it is tied to it, or else is in this share of the block's documents
pub const IN_BLOCK: f64 = 0.9;
/// and the block explains this much of it.
pub const COUNTED: f64 = 0.1;

/// Why a factor that the search found in these inputs is left to the user, if it is.
pub fn objection(loadings: Loadings) -> Option<&'static str> {
    match loadings {
        Loadings::Words { block } if block < LEAST_BLOCK => {
            Some("One word on its own may well be the cause, so only you can call it a shortcut.")
        }
        Loadings::Columns { followers, is_two_valued: true, is_one_hot, other_two_valued }
            if followers <= MOST_COLUMNS && (is_one_hot || other_two_valued > 0) =>
        {
            Some(
                "It is a category among the columns, and may well be a cause, so only you can call it a shortcut.",
            )
        }
        _ => None,
    }
}

/// Whether it is one column, which nothing in the data can tell from a cause.
pub fn is_one_column(loadings: Loadings) -> bool {
    matches!(loadings, Loadings::Columns { followers: 1, .. })
}
