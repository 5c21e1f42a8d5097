//! `subject`, `id` and `split`, as training would find them.

use std::collections::HashSet;
use std::path::Path;

use super::draft::Draft;
use crate::error::DataError;
use crate::survey::identity::{Identity, Open, Role, suspects};
use crate::table::Table;
use crate::wording::{shown, thousands};

/// The columns of a table that say who a row is.
pub(super) struct Found {
    identity: Identity,
    /// A column that may mark the split, and what is unclear about it.
    doubt: Option<(String, String)>,
}

impl Found {
    /// `label` is a place in the table, and so is the one column that is the `input`, if there is only one.
    pub fn of(
        path: &Path,
        draft: &Draft,
        expected: &[String],
        [label, input]: [Option<usize>; 2],
    ) -> Result<Self, DataError> {
        let mut table = Table::open(path, &draft.options, expected)?;
        let roles = Vec::from_iter(label.map(|place| (place, Role::Label)));
        let suspects = suspects(&mut table, &roles, &HashSet::from_iter(input))?;
        let open = Open { subject: true, split: true, continuous: None };
        Ok(match Identity::of(&suspects, open) {
            Ok(identity) => Self { identity, doubt: None },
            Err((column, (_, problem))) => Self {
                identity: Identity::of(&suspects, Open { split: false, ..open }).unwrap_or_default(),
                doubt: Some((column.name.clone(), problem)),
            },
        })
    }

    pub fn split(&self) -> Option<&str> {
        self.identity.marks.as_ref().map(|(name, _)| name.as_str())
    }

    /// Whether the column of this `name` is spoken for.
    pub fn takes(&self, name: &str) -> bool {
        let doubted = self.doubt.as_ref().map(|(name, _)| name.as_str());
        [self.split(), self.identity.identities.subject_column(), doubted].contains(&Some(name))
    }

    /// With the keys on evaluation, for which there may be a `test` file.
    pub fn write(&self, test: Option<&Path>, draft: &mut Draft) -> Result<(), DataError> {
        match (self.split(), test) {
            (Some(name), None) => {
                draft.comment("This column says which rows are for testing.");
                draft.set("split", name);
            }
            (split, test) => {
                draft.set_test(test)?;
                let unused = |name| {
                    format!(
                        "The rows that `{}` marks for validation or testing are not trained on.",
                        shown(name)
                    )
                };
                split.into_iter().for_each(|name| draft.comment(&unused(name)));
            }
        }
        if let Some((name, problem)) = &self.doubt {
            draft.comment(&format!("Settle this before training: column `{}`: {problem}.", shown(name)));
        }
        if let Some((name, count)) = self.identity.subject() {
            draft.comment(&format!(
                "The rows of each of these {} subjects stay together in every split. \"none\" lets them part.",
                thousands(count)
            ));
            draft.set("subject", name);
        }
        Ok(())
    }
}
