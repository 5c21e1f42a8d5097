//! `studies.toml`: what each study runs, and what was published for it.

use std::collections::BTreeMap;

use causalrep_runs::config::closest;
use serde::Deserialize;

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
    pub published: BTreeMap<String, [String; 2]>,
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
    /// The rest make the quick size, as the flags of `causalrep sweep` would.
    pub seeds: u64,
    #[serde(default)]
    pub grid: Vec<String>,
    #[serde(default)]
    pub set: Vec<String>,
    /// Whether each method's leading words are listed too.
    #[serde(default)]
    pub words: bool,
}

pub(super) fn all() -> Result<Vec<Entry>, SweepError> {
    let parsed = toml::from_str::<Catalogue>(include_str!("studies.toml"));
    parsed
        .map(|catalogue| catalogue.study)
        .map_err(|error| SweepError::Launch(format!("the list of studies is damaged: {error}")))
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
    use causalrep_runs::config::sweep::{Changes, Sweep};

    use super::*;

    #[test]
    fn every_table_and_figure_of_results_has_a_study() {
        let entries = all().unwrap();
        let numbers = (4..=8)
            .chain(10..=18)
            .map(|number| format!("Figure {number}"))
            .chain((1..=4).map(|number| format!("table{number}")));
        for number in numbers {
            assert!(!choose(&entries, &[number]).unwrap().is_empty());
        }
        assert_eq!(choose(&entries, &["fig6".into()]).unwrap().len(), 2);
        assert!(choose(&entries, &["fig1".into()]).is_err());
    }

    #[test]
    fn both_sizes_of_each_sweep_load_and_every_published_figure_has_its_row() {
        for entry in all().unwrap() {
            let Work::Sweep(plan) = entry.work else { continue };
            let quick = Changes { set: plan.set, grid: plan.grid, seeds: Some(plan.seeds) };
            Sweep::built_in(&plan.file, &quick).unwrap();
            let sweep = Sweep::built_in(&plan.file, &Changes::default()).unwrap();
            let mut rows = Vec::new();
            for cell in &sweep.cells {
                let values: String = sweep
                    .axes
                    .iter()
                    .zip(&cell.places)
                    .map(|(axis, &place)| format!("{}, ", axis.values[place]))
                    .collect();
                for method in cell.config.methods() {
                    let figures =
                        sweep.show.iter().map(String::as_str).chain([crate::reproduce::trained::WORDS]);
                    rows.extend(figures.map(|figure| format!("{values}{method}, {figure}")));
                }
            }
            entry.published.keys().for_each(|key| assert!(rows.contains(key), "{}: {key}", entry.name));
        }
    }
}
