//! What tells a row from every other, and whose row it is.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use causalrep_metrics::Subjects;

/// The keys and subjects of some rows, as far as their file gives any.
#[derive(Debug, Clone, Default)]
pub struct Identities {
    /// The first is the one to show. Another file may be joined by any.
    pub(crate) keys: Vec<Keys>,
    pub(crate) subjects: Option<SubjectColumn>,
}

#[derive(Debug, Clone)]
pub(crate) struct Keys {
    pub name: String,
    pub kind: KeyKind,
    pub values: Arc<[String]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyKind {
    Column,
    /// Another file may give the same ones from another folder.
    Files,
    /// A data frame's, which may be no more than the rows' numbers.
    Index,
}

#[derive(Debug, Clone)]
pub(crate) struct SubjectColumn {
    pub name: String,
    /// Of each row's subject, if it has one.
    pub hashes: Arc<[Option<u64>]>,
}

impl Identities {
    /// The id or file name of each row.
    pub fn keys(&self) -> Option<&[String]> {
        self.keys.first().map(|keys| &keys.values[..])
    }

    /// The name of the column of subjects.
    pub fn subject_column(&self) -> Option<&str> {
        self.subjects.as_ref().map(|column| column.name.as_str())
    }

    /// Those of some `rows`, with only the key to show.
    #[must_use]
    pub fn pick(&self, rows: &[usize]) -> Self {
        let keys = self.keys.first().map(|own| Keys { values: picked(&own.values, rows), ..own.clone() });
        let subjects = self.subjects.as_ref();
        Self {
            keys: Vec::from_iter(keys),
            subjects: subjects.map(|own| SubjectColumn { hashes: picked(&own.hashes, rows), ..own.clone() }),
        }
    }

    pub(crate) fn has_rows(&self, rows: usize) -> bool {
        self.keys.iter().all(|own| own.values.len() == rows)
            && self.subjects.iter().all(|own| own.hashes.len() == rows)
    }

    /// The subjects of several sets of rows with these sizes, one after another. A row with none is its own.
    pub(crate) fn subjects_of(parts: &[(&Self, usize)]) -> Subjects {
        if parts.iter().all(|(own, _)| own.subjects.is_none()) {
            return Subjects::separate(parts.iter().map(|(_, rows)| rows).sum());
        }
        let hashes =
            parts.iter().flat_map(|(own, rows)| (0..*rows).map(|row| own.subjects.as_ref()?.hashes[row]));
        Subjects::of(hashes.enumerate().map(|(row, hash)| hash.ok_or(row)))
    }
}

fn picked<T: Clone>(values: &[T], rows: &[usize]) -> Arc<[T]> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

/// It is the same within a run, and must not be stored.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
