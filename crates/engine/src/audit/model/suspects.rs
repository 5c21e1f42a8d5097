//! What a model is tested against.

use causalrep_data::{Dataset, Labels, Partition, Target, words};
use causalrep_metrics::{linalg, r_squared};
use causalrep_runs::audit::Leak;
use causalrep_runs::config::PinpointerKind;

use super::columns::Partitions;
use crate::error::Error;
use crate::judge::leaks::deciding;
use crate::pinpoint::Confounder;
use crate::rows::{Outcomes, TrainingSet, crossed_partitions, pick};

/// An input is tied to a suspect that explains this much of its variance,
pub(super) const TIED: f64 = 0.5;
/// and merely repeats one that explains this much.
pub(super) const REPEATED: f64 = 0.9;
/// Enough rows to tell either.
pub(super) const SAMPLE: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A group or a confounder that the user names.
    Named,
    /// All of those together.
    Crossed,
    /// A candidate that training would adopt.
    Adopted,
    /// A column that gives the label away.
    Leak,
    /// Any other candidate. A model should follow its causes, and this may be one.
    Listed,
}

pub(super) struct Suspect {
    pub partition: Partition,
    pub role: Role,
    /// Its number, if it is a factor.
    pub factor: Option<usize>,
    /// The inputs that it lies in, as far as a search says.
    pub own_inputs: Vec<usize>,
    /// Whether a search found it, so that some rows are more typical of their value than others.
    pub is_found: bool,
    /// Whether its values are only ranges of a score.
    pub is_graded: bool,
}

impl Suspect {
    fn new(partition: Partition, role: Role) -> Self {
        Self { partition, role, factor: None, own_inputs: Vec::new(), is_found: false, is_graded: false }
    }

    /// Whether it is told from the inputs, so that a model cannot know it in any other way.
    pub fn is_in_inputs(&self) -> bool {
        !matches!(self.role, Role::Named | Role::Crossed)
    }

    /// The share of each input's variance that it explains in these `rows`.
    pub fn explained(&self, set: &TrainingSet, rows: &[usize]) -> Result<Vec<f64>, Error> {
        if set.inputs.width() == 0 {
            return Ok(Vec::new());
        }
        set.block(rows)
            .explained(&linalg::one_hot(&pick(&self.partition.codes, rows), self.partition.values.len()))
    }

    /// A search puts a few texts on the wrong side of a passage, and those would seem to go against it. So the
    /// word of its name that goes with it most decides.
    fn sharpen(&mut self, set: &TrainingSet) -> Result<(), Error> {
        let Partition { name, values, .. } = &self.partition;
        let side =
            values.iter().position(|value| value == name).filter(|_| self.is_found && values.len() == 2);
        let Some((side, passage)) = side.zip(name.strip_prefix("has ")) else { return Ok(()) };
        let (passage, explained) = (words(passage), self.explained(set, set.rows.sample(SAMPLE))?);
        let own =
            (0..explained.len()).filter(|&input| passage.split(' ').any(|word| word == set.names[input]));
        if let Some(input) =
            own.max_by(|&a, &b| explained[a].total_cmp(&explained[b])).filter(|&own| explained[own] >= TIED)
        {
            let counts = set.block(&set.all_rows()).columns(&[input]);
            self.partition.codes =
                counts.col(0).iter().map(|&count| if count == 0.0 { 1 - side } else { side }).collect();
        }
        Ok(())
    }

    /// Whether a model that follows it is at fault.
    pub fn is_shortcut(&self) -> bool {
        !matches!(self.role, Role::Leak | Role::Listed)
    }
}

pub(super) fn leaks(set: &TrainingSet, predicted: &Labels) -> Vec<Leak> {
    let outcomes = match predicted {
        Labels::Classes(classes) => Outcomes::of_codes(classes),
        Labels::Values(_) => Outcomes::new(predicted, &Target::Continuous),
    };
    let of_predictions = deciding(set, &outcomes);
    let leak = |name| Leak { decides_predictions: of_predictions.contains(&name), name };
    deciding(set, &set.outcomes).into_iter().map(leak).collect()
}

/// The named groups, then every factor and leak that is none of them.
pub(super) fn all(
    (dataset, set): (&Dataset, &TrainingSet),
    confounder: &Confounder,
    leaks: &[Leak],
    columns: &Partitions,
) -> Result<Vec<Suspect>, Error> {
    let groups = &dataset.provenance.groups;
    let mut all = Vec::from_iter(groups.iter().map(|group| Suspect::new(group.clone(), Role::Named)));
    let crossed = crossed_partitions(groups).filter(|_| groups.len() > 1);
    all.extend(crossed.map(|crossed| Suspect::new(crossed.pooled(), Role::Crossed)));
    for (factor, number) in confounder.factors.iter().zip(1..) {
        let name = &factor.name.text;
        if let Some(group) =
            all.iter_mut().find(|other| other.role == Role::Named && other.partition.name == *name)
        {
            group.factor = Some(number);
            continue;
        }
        let role = match factor.source {
            PinpointerKind::Observed => Role::Named,
            _ if factor.may_be_shortcut() => Role::Adopted,
            _ => Role::Listed,
        };
        let partition =
            columns.named(name).filter(|_| factor.is_given()).cloned().unwrap_or_else(|| factor.partition());
        let (own_inputs, is_found) = (factor.own_inputs().to_vec(), !factor.is_given());
        let mut found = Suspect {
            partition,
            role,
            factor: Some(number),
            own_inputs,
            is_found,
            is_graded: factor.values.is_none(),
        };
        found.sharpen(set)?;
        let is_it =
            |group: &&mut Suspect| group.role == Role::Named && are_alike(&group.partition, &found.partition);
        match all.iter_mut().filter(|_| role == Role::Adopted).find(is_it) {
            // The search has shown where the group lies in the inputs.
            Some(group) => *group = Suspect { partition: group.partition.clone(), ..found },
            None => all.push(found),
        }
    }
    for Leak { name, .. } in leaks {
        match all.iter_mut().find(|other| other.partition.name == *name) {
            Some(known) if known.role == Role::Listed => known.role = Role::Leak,
            Some(_) => {}
            None => all.extend(columns.named(name).map(|own| Suspect::new(own.clone(), Role::Leak))),
        }
    }
    Ok(all)
}

/// Whether they divide all but a few rows in the same way.
fn are_alike(a: &Partition, b: &Partition) -> bool {
    let rows = Vec::from_iter((0..a.codes.len()).step_by(a.codes.len().div_ceil(SAMPLE)));
    let [x, y] = [a, b].map(|own| linalg::one_hot(&pick(&own.codes, &rows), own.values.len()));
    let shares = r_squared(&x, &y, &vec![1.0; rows.len()]);
    x.ncols() == y.ncols() && shares.is_ok_and(|shares| shares.iter().all(|&share| share >= REPEATED))
}
