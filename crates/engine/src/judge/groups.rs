//! What a group is, for every figure that says "worst group": a class crossed with the named groups, or else with the
//! first shortcut. With neither, each class is one group, and the figure is called the worst class.

use causalrep_data::{Dataset, Labels, Partition, Split};
use causalrep_runs::metrics::GroupsBy;

use super::readings::Readings;
use crate::pinpoint::{Confounder, ConfounderFactor};
use crate::rows::{crossed_partitions, pick, undivided};

/// What the classes of some rows are crossed with.
#[derive(Clone)]
pub(crate) struct Groups {
    pub partition: Partition,
    pub by: GroupsBy,
}

impl Groups {
    pub fn of_training(dataset: &Dataset, confounder: &Confounder) -> Self {
        let named = crossed_partitions(&dataset.provenance.groups).map(Self::named);
        let found = || shortcut(dataset, confounder).map(|factor| Self::found(factor.partition()));
        named.or_else(found).unwrap_or_else(|| Self::named(undivided("all", dataset.train.inputs.rows())))
    }

    /// Of an evaluation `split`, which has these `readings`.
    pub(super) fn of_split(
        dataset: &Dataset,
        split: &Split,
        confounder: &Confounder,
        readings: &Readings,
    ) -> Self {
        let (values, codes) = (dataset.attributes.clone(), split.attributes.clone());
        let named = Self::named(Partition { name: "group".into(), values, codes });
        let found = |first: &ConfounderFactor| {
            let (_, reading) = readings.iter().find(|(factor, _)| std::ptr::eq(*factor, first))?;
            Some(Self::found(reading.as_ref()?.partition(first)))
        };
        shortcut(dataset, confounder)
            .filter(|_| named.by == GroupsBy::Nothing)
            .and_then(found)
            .unwrap_or(named)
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

/// A number has no classes to cross it with.
fn shortcut<'a>(dataset: &Dataset, confounder: &'a Confounder) -> Option<&'a ConfounderFactor> {
    confounder.shortcuts().first().copied().filter(|_| matches!(dataset.train.labels, Labels::Classes(_)))
}
