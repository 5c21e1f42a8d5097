//! A table's columns by name, for looking up thousands.

use std::collections::HashMap;

use super::folded;
use super::kinds::part_of;

/// Each list is in the order of the table.
pub(super) struct Places {
    exact: HashMap<String, usize>,
    alike: HashMap<String, Vec<usize>>,
    /// The parts of each list of numbers.
    lists: HashMap<String, Vec<usize>>,
}

impl Places {
    pub fn new(columns: &[String]) -> Self {
        let mut places = Self { exact: HashMap::new(), alike: HashMap::new(), lists: HashMap::new() };
        for (place, name) in columns.iter().enumerate().filter(|(_, name)| name.is_empty()) {
            places.exact.insert(name.clone(), places.exact.get(name).copied().unwrap_or(place));
            places.exact.insert(unnamed(place), place);
        }
        for (place, name) in columns.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            places.exact.insert(name.clone(), place);
            places.alike.entry(folded(name)).or_default().push(place);
            if let Some((list, _)) = part_of(name) {
                places.lists.entry(folded(list)).or_default().push(place);
            }
        }
        places
    }

    /// The column of exactly this name, else those that differ in case or surrounding space.
    pub fn get(&self, name: &str) -> &[usize] {
        let alike = || self.alike.get(&folded(name)).map_or(&[][..], Vec::as_slice);
        self.exact.get(name).map_or_else(alike, std::slice::from_ref)
    }

    pub fn parts(&self, list: &str) -> &[usize] {
        self.lists.get(&folded(list)).map_or(&[], Vec::as_slice)
    }
}

/// What pandas calls a column that has no name.
pub(crate) fn unnamed(place: usize) -> String {
    format!("Unnamed: {place}")
}

/// Whether a column has no name, or the one that pandas then gives it.
pub(crate) fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ")
}
