//! `studies.toml`: what each study runs, and what was published for it. `claims.toml` has what the paper claims of each.

use std::collections::BTreeMap;

use causalrep_runs::config::closest;
use causalrep_runs::config::sweep::Changes;
use serde::Deserialize;

use super::claims::Stated;
use super::simulations::Simulation;
use crate::SweepError;

#[derive(Deserialize)]
struct Catalogue {
    study: Vec<Entry>,
}

#[derive(Deserialize)]
pub(super) struct Entry {
    pub name: String,
    pub title: String,
    pub note: String,
    #[serde(flatten)]
    pub work: Work,
    /// The paper's figure and the released runs', by the names of a row joined with ", ".
    #[serde(default)]
    pub published: BTreeMap<String, [String; 2]>,
    /// Its dataset, if its claims are those that the paper makes of several.
    pub data: Option<String>,
    #[serde(skip)]
    pub claims: Vec<Stated>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Work {
    Simulation(Simulation),
    Sweep(Plan),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    /// A built-in sweep, at its full size.
    pub file: String,
    /// For both sizes, as `--set` would.
    #[serde(default)]
    pub always: Vec<String>,
    /// The sweep is run again with each of these sets of changes, which give it other methods.
    #[serde(default)]
    pub beside: BTreeMap<String, Vec<String>>,
    pub extra: Option<Extra>,
    /// The rest make the quick size, as the flags of `causalrep sweep` would.
    pub seeds: u64,
    #[serde(default)]
    pub grid: Vec<String>,
    #[serde(default)]
    pub set: Vec<String>,
}

/// What a study reads of its runs, beside the sweep's figures.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Extra {
    /// Each method's leading words.
    Words,
    /// The size of the reversed split.
    Rows,
    /// The supports and traversals of these cases.
    Codes(Vec<String>),
}

impl Plan {
    /// The changes of the sweep itself, then those of each that is run beside it, with its name.
    pub fn variants(&self, full: bool) -> impl Iterator<Item = (Option<&str>, Changes)> {
        let beside = self.beside.iter().map(|(name, set)| (Some(name.as_str()), &set[..]));
        [(None, &[][..])].into_iter().chain(beside).map(move |(name, own)| {
            let mut changes = Changes::default();
            if !full {
                changes = Changes { set: self.set.clone(), grid: self.grid.clone(), seeds: Some(self.seeds) };
            }
            changes.set.extend(self.always.iter().chain(own).cloned());
            (name, changes)
        })
    }
}

pub(super) fn all() -> Result<Vec<Entry>, SweepError> {
    let damaged = |error| SweepError::Launch(format!("the list of studies is damaged: {error}"));
    let mut entries = toml::from_str::<Catalogue>(include_str!("studies.toml")).map_err(damaged)?.study;
    let claims: BTreeMap<String, Vec<Stated>> =
        toml::from_str(include_str!("claims.toml")).map_err(damaged)?;
    for entry in &mut entries {
        let name = if entry.data.is_some() { "each-dataset" } else { &entry.name };
        entry.claims = claims.get(name).cloned().unwrap_or_default();
    }
    Ok(entries)
}

/// The entries that `names` mean: by their own names, or by a number in the paper such as `fig6` or `table-1`.
pub(super) fn choose<'a>(entries: &'a [Entry], names: &[String]) -> Result<Vec<&'a Entry>, SweepError> {
    let plain = |text: &str| text.to_lowercase().replace("figure", "fig").replace([' ', '-', '_', '.'], "");
    let means = |name: &String, entry: &Entry| {
        let (name, numbers) = (plain(name), entry.title.split(':').next().unwrap_or_default());
        let is_number = |number: String| number == name || number.trim_end_matches(['a', 'b', 'c']) == name;
        plain(&entry.name) == name || numbers.split(", ").map(plain).any(is_number)
    };
    if let Some(unknown) = names.iter().find(|name| !entries.iter().any(|entry| means(name, entry))) {
        let known: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        let hint = closest(unknown, known.iter().copied())
            .map_or(".".into(), |name| format!("; did you mean {name}?"));
        return Err(SweepError::Unsuitable(format!(
            "there is no study {unknown:?}{hint} The studies are: {}",
            known.join(", ")
        )));
    }
    Ok(entries
        .iter()
        .filter(|entry| names.is_empty() || names.iter().any(|name| means(name, entry)))
        .collect())
}

#[cfg(test)]
mod tests {
    use causalrep_runs::config::sweep::Sweep;

    use super::*;
    use crate::reproduce::trained::{PLANTED, ROWS, WORDS};

    #[test]
    fn every_table_and_figure_of_results_has_a_study() {
        let entries = all().unwrap();
        let numbers = (4..=8)
            .chain(10..=18)
            .map(|number| format!("Figure {number}"))
            .chain((1..=4).map(|number| format!("table{number}")));
        for number in numbers {
            let chosen = choose(&entries, &[number]).unwrap();
            assert!(!chosen.is_empty() && chosen.iter().all(|entry| !entry.claims.is_empty()));
        }
        assert_eq!(choose(&entries, &["fig6".into()]).unwrap().len(), 2);
        assert!(choose(&entries, &["fig1".into()]).is_err());
    }

    #[test]
    fn both_sizes_of_each_sweep_load_and_every_published_or_claimed_figure_has_its_row() {
        for entry in all().unwrap() {
            let Work::Sweep(plan) = entry.work else { continue };
            let sweeps =
                |full| plan.variants(full).map(|(_, changes)| Sweep::built_in(&plan.file, &changes).unwrap());
            assert!(sweeps(false).all(|sweep| !sweep.cells.is_empty()));
            let mut rows = Vec::new();
            for sweep in sweeps(true) {
                for cell in &sweep.cells {
                    let places = sweep.axes.iter().zip(&cell.places);
                    let values: String =
                        places.map(|(axis, &place)| format!("{}, ", axis.values[place])).collect();
                    for method in cell.config.methods() {
                        let figures = sweep.show.iter().map(String::as_str).chain([WORDS, PLANTED, ROWS]);
                        rows.extend(figures.map(|figure| format!("{values}{method}, {figure}")));
                    }
                }
            }
            for key in entry.published.keys().chain(entry.claims.iter().flat_map(Stated::figures)) {
                assert_eq!(rows.iter().filter(|row| *row == key).count(), 1, "{}: {key}", entry.name);
            }
        }
    }
}
