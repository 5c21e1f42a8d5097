//! What the readers guessed or reinterpreted, gathered for whoever asked for the rows.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

/// Sentences for the user. Clones share them, and a file that is read twice adds each only once.
#[derive(Debug, Clone, Default)]
pub struct Notes(Arc<Mutex<(Vec<String>, HashSet<String>)>>);

impl Notes {
    /// Adds one, unless it is there already.
    pub fn add(&self, note: String) {
        let (notes, seen) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.insert(note.clone()) {
            notes.push(note);
        }
    }

    pub(crate) fn extend(&self, notes: impl IntoIterator<Item = String>) {
        notes.into_iter().for_each(|note| self.add(note));
    }

    /// Those added since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)).0
    }
}

/// They are no part of the settings that carry them.
impl PartialEq for Notes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
