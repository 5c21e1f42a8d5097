//! What the readers guessed or reinterpreted, gathered for whoever asked for the rows.

use std::sync::{Arc, Mutex, PoisonError};

/// Sentences for the user. Clones share them, and a file that is read twice adds each only once.
#[derive(Debug, Clone, Default)]
pub struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    pub(crate) fn add(&self, note: String) {
        let mut notes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Those added since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// They are no part of the settings that carry them.
impl PartialEq for Notes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
