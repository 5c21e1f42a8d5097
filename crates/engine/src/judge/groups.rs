//! What a group is, for every figure that says "worst group": a class crossed with the named groups, or else with the
//! first shortcut. With neither, each class is one group, and the figure is called the worst class.

use std::collections::BTreeSet;

use causalrep_data::{Dataset, Labels, Partition};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::GroupsBy;

use crate::error::Error;
use crate::pinpoint::{Confounder, ConfounderFactor};
use crate::rows::{TrainingSet, crossed_partitions, pick, undivided};

/// What the classes of some rows are crossed with.
#[derive(Clone)]
pub(crate) struct Groups {
    pub partition: Partition,
    pub by: GroupsBy,
}

impl Groups {
    pub fn of_training(dataset: &Dataset, confounder: &Confounder) -> Self {
        let named = crossed_partitions(&dataset.provenance.groups).map(Self::named);
        let found = || shortcuts(dataset, confounder).first().map(|factor| Self::found(factor.partition()));
        named.or_else(found).unwrap_or_else(|| Self::named(undivided("all", dataset.train.inputs.rows())))
    }

    /// Of the evaluation split at this `place`.
    pub(super) fn of_split(
        dataset: &Dataset,
        place: usize,
        set: &TrainingSet,
        confounder: &Confounder,
    ) -> Result<Self, Error> {
        let split = &dataset.splits[place];
        let (values, codes) = (dataset.attributes.clone(), split.attributes.clone());
        let named = Self::named(Partition { name: "group".into(), values, codes });
        for factor in shortcuts(dataset, confounder).into_iter().filter(|_| named.by == GroupsBy::Nothing) {
            if factor.source != PinpointerKind::Observed {
                return Ok(Self::found(estimated(factor, factor.estimate(set, &split.examples.inputs)?)));
            }
            if let Some(cells) = given(dataset, place, factor) {
                return Ok(Self::found(of_cells(&factor.name.text, cells)));
            }
        }
        Ok(named)
    }

    pub fn named(partition: Partition) -> Self {
        Self {
            by: if partition.values == ["all"] { GroupsBy::Nothing } else { GroupsBy::Columns },
            partition,
        }
    }

    fn found(partition: Partition) -> Self {
        Self { partition, by: GroupsBy::Shortcut }
    }

    pub fn pick(&self, rows: &[usize]) -> Self {
        let Partition { name, values, codes } = &self.partition;
        let partition = Partition { name: name.clone(), values: values.clone(), codes: pick(codes, rows) };
        Self { partition, by: self.by }
    }
}

/// A number has no classes to cross them with.
fn shortcuts<'a>(dataset: &Dataset, confounder: &'a Confounder) -> Vec<&'a ConfounderFactor> {
    let has_classes = matches!(dataset.train.labels, Labels::Classes(_));
    if has_classes { confounder.shortcuts() } else { Vec::new() }
}

/// The cells of an observed `factor` in the split at this `place`, if it has that column. A column of numbers has none,
/// since its score is a rank among the training rows.
pub(super) fn given<'a>(
    dataset: &'a Dataset,
    place: usize,
    factor: &ConfounderFactor,
) -> Option<&'a [String]> {
    let mut columns = dataset.provenance.splits.get(place)?.confounders.iter();
    let (_, cells) = columns.find(|(name, _)| name.eq_ignore_ascii_case(&factor.name.text))?;
    factor.values.as_ref().map(|_| &cells[..])
}

fn of_cells(name: &str, cells: &[String]) -> Partition {
    let distinct = Vec::from_iter(BTreeSet::from_iter(cells));
    let codes = cells.iter().map(|cell| distinct.partition_point(|other| *other < cell)).collect();
    let value =
        |cell: &&String| if cell.is_empty() { format!("{name} unknown") } else { format!("{name}={cell}") };
    Partition { name: name.into(), values: distinct.iter().map(value).collect(), codes }
}

/// A factor that is a matter of degree is cut where its thirds end among the training rows.
fn estimated(factor: &ConfounderFactor, estimates: Vec<f64>) -> Partition {
    let known = factor.partition();
    if factor.values.is_some() {
        return Partition { codes: estimates.into_iter().map(|value| value as usize).collect(), ..known };
    }
    let mut ends = vec![f64::MIN; known.values.len()];
    for (&third, &score) in known.codes.iter().zip(factor.scores.col_as_slice(0)) {
        ends[third] = ends[third].max(score);
    }
    ends.pop();
    Partition { codes: estimates.iter().map(|own| ends.partition_point(|end| end < own)).collect(), ..known }
}
