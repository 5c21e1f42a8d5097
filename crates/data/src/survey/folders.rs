//! Which level of nested folders is the class, and which is the domain.

use std::collections::{BTreeMap, BTreeSet};

use super::marks::marks_split;
use crate::spelling::folded;
use crate::wording::listed;

/// Levels of folders, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Nesting {
    pub class: usize,
    /// One whose folders each hold the same classes.
    pub domain: Option<usize>,
}

impl Nesting {
    /// For files that lie in these `folders`, the outermost first. `stated` is `data.class_level`. The error is the
    /// problem.
    pub fn of(folders: &[Vec<String>], stated: Option<usize>) -> Result<Self, String> {
        let depth = folders.iter().map(Vec::len).min().unwrap_or(0);
        let names = |level: usize| Vec::from_iter(names(folders, level).into_iter().cloned());
        let varied = Vec::from_iter((0..depth).filter(|&level| names(level).len() > 1));
        let is_split = |level: usize| marks_split("", &names(level));
        let domain_of = |class: usize| {
            varied
                .iter()
                .copied()
                .find(|&other| other != class && !is_split(other) && is_crossed(folders, other, class))
        };
        match (stated, &varied[..]) {
            (Some(level), _) if (1..=depth).contains(&level) => {
                Ok(Self { class: level - 1, domain: domain_of(level - 1) })
            }
            (Some(level), _) => {
                Err(format!("`data.class_level` is {level}, but it must be from 1 to {depth} here"))
            }
            (None, []) => Ok(Self { class: 0, domain: None }),
            (None, &[class]) => Ok(Self { class, domain: None }),
            (None, &[outer, ..]) if is_split(outer) => Err(format!(
                "its folders {} are splits; name each in `data.train` and `data.test`",
                listed(&names(outer))
            )),
            (None, &[outer, class]) if domain_of(class) == Some(outer) && !is_split(class) => {
                Ok(Self { class, domain: Some(outer) })
            }
            (None, levels) => {
                let choice = |&level: &usize| {
                    let names = names(level);
                    format!("{} for folders such as {}", level + 1, listed(&names[..names.len().min(3)]))
                };
                let choices = Vec::from_iter(levels.iter().map(choice)).join(", or to ");
                Err(format!(
                    "it is unclear which level of its folders is the class; set `data.class_level` to {choices}"
                ))
            }
        }
    }

    /// For the `folders` of an evaluation split, which may have fewer levels: the one that has most of the `classes`.
    pub fn like(self, folders: &[Vec<String>], classes: &BTreeSet<String>) -> Self {
        let depth = folders.iter().map(Vec::len).min().unwrap_or(0);
        let known =
            |level: usize| folders.iter().filter(|own| classes.contains(&folded(&own[level]))).count();
        let class = (0..depth).max_by_key(|&level| (known(level), level == self.class)).unwrap_or(0);
        let shifted = self.domain.and_then(|domain| (domain + class).checked_sub(self.class));
        Self { class, domain: shifted.filter(|&domain| domain < depth) }
    }
}

fn names(folders: &[Vec<String>], level: usize) -> BTreeSet<&String> {
    folders.iter().map(|own| &own[level]).collect()
}

/// Whether most folders of each level go with several of the other.
fn is_crossed(folders: &[Vec<String>], one: usize, other: usize) -> bool {
    [(one, other), (other, one)].into_iter().all(|(one, other)| {
        let mut partners: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (own, partner) in BTreeSet::from_iter(folders.iter().map(|own| (&own[one], &own[other]))) {
            partners.entry(folded(own)).or_default().insert(folded(partner));
        }
        2 * partners.values().filter(|own| own.len() > 1).count() >= partners.len()
    })
}
