//! Which rows of the training file are set aside.

use std::sync::Arc;

use causalrep_metrics::Subjects;
use rand::RngExt;

use super::files::Files;
pub(crate) use super::files::Subset;
use crate::random::stream;
use crate::rows::Identities;
use crate::survey::identity::Identity;
use crate::survey::marks::Part;
use crate::wording::thousands;

/// The subset that each row to come is in.
pub(crate) trait Assignment: Iterator<Item = Subset> + Clone {}

impl<T: Iterator<Item = Subset> + Clone> Assignment for T {}

/// Who the rows of the training file are, and what each is used for.
pub(crate) struct Division {
    pub identity: Identity,
    /// If they could be settled before the rows were read.
    pub given: Option<Arc<[Subset]>>,
    /// Whether the test rows were drawn, and not chosen by the user.
    pub is_drawn: bool,
    /// Whether it is still to be seen that no copies are on both sides.
    pub may_part_copies: bool,
    share: f64,
    seed: u64,
}

impl Division {
    pub fn new(files: &Files, identity: Identity, seed: u64) -> Self {
        let is_tested = files.evaluation.is_empty() && !files.splitting.tests_none;
        let share = if is_tested { files.test_share } else { 0.0 };
        let is_drawn = files.splitting.given.is_none() && identity.marks.is_none() && share > 0.0;
        let settled = || {
            let mut subsets = match &identity.marks {
                Some((name, parts)) => marked(files, name, parts, is_tested),
                None => {
                    let mut drawn = draw(share, seed);
                    let subjects = Identities::subjects_of(&[(&identity.identities, identity.rows)]);
                    subjects.each(|_| drawn.next().unwrap_or(Subset::Train))
                }
            };
            // Were all weightless, the reader of the weights would say so.
            let pairs = || subsets.iter().zip(&identity.is_weightless);
            if pairs().any(|(&subset, &is_weightless)| subset == Subset::Train && !is_weightless) {
                let weightless = subsets
                    .iter_mut()
                    .zip(&identity.is_weightless)
                    .filter(|(_, is_weightless)| **is_weightless);
                weightless
                    .filter(|(own, _)| is_drawn || **own == Subset::Train)
                    .for_each(|(own, _)| *own = Subset::Unused);
            }
            subsets.into()
        };
        let given = files.splitting.given.clone().or_else(|| (identity.rows > 0).then(settled));
        Self {
            identity,
            given,
            is_drawn,
            may_part_copies: is_drawn && files.splitting.groups_copies,
            share,
            seed,
        }
    }

    /// It has no end.
    pub fn subsets(&self) -> impl Assignment + use<> {
        let given = self.given.clone();
        draw(self.share, self.seed).enumerate().map(move |(row, drawn)| match &given {
            Some(given) => given.get(row).copied().unwrap_or(Subset::Unused),
            None => drawn,
        })
    }
}

/// Sets aside one at random from each run of `1 / share`. This gives the share to within one without knowing how many
/// follow, and draws evenly from a file that is sorted by class.
fn draw(share: f64, seed: u64) -> impl Assignment {
    let mut random = stream(seed, "test-share");
    let (mut runs, mut end, mut chosen) = (0.0, 0, usize::MAX);
    (0..).map(move |place: usize| {
        if place == end && share > 0.0 {
            runs += 1.0;
            end = ((runs / share).round() as usize).max(place + 1);
            chosen = random.random_range(place..end);
        }
        if place == chosen { Subset::Test } else { Subset::Train }
    })
}

/// By the column `name`. Validation rows are tested on only if there are no test rows.
fn marked(files: &Files, name: &str, parts: &[Part], is_tested: bool) -> Vec<Subset> {
    let tested = if parts.contains(&Part::Test) { Part::Test } else { Part::Validation };
    let subset = |&part: &Part| match part {
        Part::Training => Subset::Train,
        _ if is_tested && part == tested => Subset::Test,
        _ => Subset::Unused,
    };
    let subsets = Vec::from_iter(parts.iter().map(subset));
    let [test, unused] = [Subset::Test, Subset::Unused].map(|subset| rows(&subsets, subset).len());
    let notes = &files.table.notes;
    if test > 0 && files.splitting.column.is_none() {
        let count = thousands(test);
        notes.add(format!(
            "Column `{name}` marks {count} rows as the split `test`. `data.split = \"none\"` passes over it."
        ));
    }
    if unused > 0 {
        let (count, purpose) =
            (thousands(unused), if is_tested { "validation" } else { "validation or testing" });
        notes.add(format!("The {count} rows that `{name}` marks for {purpose} are not used. To train on them, mark them as train."));
    }
    subsets
}

/// `subsets` with each subject where its first row is, unless that is so already. The `subjects` are of the training
/// rows, then of the test rows.
pub(crate) fn regrouped(subsets: &[Subset], subjects: &Subjects) -> Option<Arc<[Subset]>> {
    let used = [rows(subsets, Subset::Train), rows(subsets, Subset::Test)].concat();
    let mut order = Vec::from_iter(0..used.len());
    order.sort_by_key(|&place| used[place]);
    let mut regrouped = subsets.to_vec();
    let of_firsts = subjects.pick(&order).each(|first| subsets[used[order[first]]]);
    order.iter().zip(of_firsts).for_each(|(&place, subset)| regrouped[used[place]] = subset);
    (regrouped != subsets).then(|| regrouped.into())
}

/// The numbers of the rows in `subset`.
pub(crate) fn rows(subsets: &[Subset], subset: Subset) -> Vec<usize> {
    (0..subsets.len()).filter(|&row| subsets[row] == subset).collect()
}
