//! Scores the trained methods. This is the only place that reads the evaluation splits' rows.

use std::collections::{BTreeMap, HashMap};

use causalrep_data::{Dataset, Identities, Labels, Partition, Split, Stream, Target, subjects_of};
use causalrep_metrics::Subjects;
use causalrep_metrics::evaluation::{Classified, Figures, Regressed};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{Fold, Group, Scores, SplitSummary, ValueGroup};

use super::groups::Groups;
use crate::error::Error;
use crate::model::Model;
use crate::rows::{crossed_partitions, pick};
use crate::setup::Loaded;

type ByMethod = BTreeMap<Method, Scores>;

/// A split, and what each method made of it.
pub(crate) struct Tested {
    pub summary: SplitSummary,
    /// Each row's place in its file.
    pub places: Vec<usize>,
    pub identities: Identities,
    pub subjects: Subjects,
    /// Whether training has seen each row's subject, or a copy of it.
    pub is_shared: Vec<bool>,
    pub labels: Labels,
    pub groups: Groups,
    /// The probability of each class, or the predicted value.
    pub outputs: BTreeMap<Method, Matrix>,
    /// Which fold each row was left out in, if this is the split of those.
    pub folds: Option<Partition>,
}

/// What `model` makes of every row of `split`, as [`Tested::outputs`] has it.
pub(crate) fn outputs(model: &Model, split: &Split) -> Result<Matrix, Error> {
    let mut outputs = model.outputs(&split.examples.inputs)?;
    if let Labels::Classes(_) = split.examples.labels {
        linalg::softmax(&mut outputs);
    }
    Ok(outputs)
}

/// The predictions that `outputs` amount to, of the same kind as the `labels`.
pub(super) fn decided(outputs: &Matrix, labels: &Labels) -> Labels {
    match labels {
        Labels::Classes(_) => Labels::Classes(linalg::argmax(outputs)),
        Labels::Values(_) => Labels::Values(outputs.col_as_slice(0).to_vec()),
    }
}

pub(crate) fn pick_labels(labels: &Labels, rows: &[usize]) -> Labels {
    match labels {
        Labels::Classes(classes) => Labels::Classes(pick(classes, rows)),
        Labels::Values(values) => Labels::Values(pick(values, rows)),
    }
}

impl Tested {
    /// Of the split at this `place`.
    pub(super) fn of(
        Loaded { config, dataset, .. }: &Loaded<Dataset>,
        place: usize,
        groups: Groups,
        outputs: BTreeMap<Method, Matrix>,
    ) -> Self {
        let (split, trained) = (&dataset.splits[place], dataset.train.inputs.rows());
        let rows = split.attributes.len();
        let identities =
            dataset.provenance.splits.get(place).map(|own| own.identities.clone()).unwrap_or_default();
        let parts = [(&dataset.train.inputs, &dataset.identities()), (&split.examples.inputs, &identities)];
        let all = subjects_of(&parts, &dataset.preprocessor, config.data.groups_copies());
        let is_shared = all.touching(|row| row < trained && !dataset.provenance.is_drawn).split_off(trained);
        let shared_rows = is_shared.iter().filter(|&&is_shared| is_shared).count();
        let aside =
            dataset.provenance.places.as_ref().map(|[_, aside]| aside).filter(|aside| !aside.is_empty());
        Self {
            summary: SplitSummary {
                name: split.name.clone(),
                description: split.description.clone(),
                rows,
                shared_rows,
            },
            identities,
            subjects: all.pick(&Vec::from_iter(trained..trained + rows)),
            is_shared,
            places: aside.cloned().unwrap_or_else(|| (0..rows).collect()),
            labels: split.examples.labels.clone(),
            groups,
            outputs,
            folds: None,
        }
    }

    /// Under its own name, only the rows that share nothing with training. If some do, all rows follow under another.
    pub(super) fn scores(&self, scorer: &Scorer) -> Result<Vec<(SplitSummary, ByMethod)>, Error> {
        let all = Vec::from_iter(0..self.places.len());
        let whole = self.scores_of(&all, scorer)?;
        let SplitSummary { name, description, shared_rows, .. } = self.summary.clone();
        if shared_rows == 0 {
            return Ok(vec![(self.summary.clone(), whole)]);
        }
        let new = Vec::from_iter(all.into_iter().filter(|&row| !self.is_shared[row]));
        let describe = |with: &str| {
            format!(
                "{description}, {with} the {shared_rows} rows that share a subject or a copy with training"
            )
        };
        let mut splits = Vec::new();
        if !new.is_empty() {
            let summary = SplitSummary {
                name: name.clone(),
                description: describe("without"),
                rows: new.len(),
                shared_rows: 0,
            };
            splits.push((summary, self.scores_of(&new, scorer)?));
        }
        splits.push((
            SplitSummary { name: format!("{name}-all"), description: describe("with"), ..self.summary },
            whole,
        ));
        Ok(splits)
    }

    pub(super) fn by_fold(&self, scorer: &Scorer) -> Result<Vec<Fold>, Error> {
        let mut all = Vec::new();
        for (folds, (fold, name)) in
            self.folds.iter().flat_map(|folds| std::iter::repeat(folds).zip(folds.values.iter().enumerate()))
        {
            let rows: Vec<usize> = (0..folds.codes.len()).filter(|&row| folds.codes[row] == fold).collect();
            if !rows.is_empty() {
                all.push(Fold {
                    name: name.clone(),
                    rows: rows.len(),
                    methods: self.scores_of(&rows, scorer)?,
                });
            }
        }
        Ok(all)
    }

    fn scores_of(&self, rows: &[usize], scorer: &Scorer) -> Result<ByMethod, Error> {
        let labels = pick_labels(&self.labels, rows);
        let groups = self.groups.pick(rows);
        let mut predicted = BTreeMap::new();
        for (&method, outputs) in &self.outputs {
            let outputs = linalg::select(outputs, rows);
            let own = decided(&outputs, &labels);
            predicted.insert(
                method,
                scorer.compare(&own, Some(&outputs), &labels, &groups.partition, self.subjects.pick(rows))?,
            );
        }
        let score = |(&method, own)| {
            let plain = predicted.get(&Method::Erm).filter(|_| method != Method::Erm);
            Ok((method, scorer.scores(own, plain, &groups)?))
        };
        predicted.iter().map(score).collect()
    }
}

/// One model's predictions beside the labels.
pub(crate) enum Compared {
    Classes(Classified),
    Values(Regressed),
}

pub(crate) struct Scorer<'a> {
    classes: &'a [String],
    /// The training rows of each class and group. Empty if the groups are unknown.
    training_sizes: HashMap<(usize, String), usize>,
    random: Stream,
}

/// Of the group with this very `name` or, if training has none, of one that differs from it in letter case.
fn training_size(sizes: &HashMap<(usize, String), usize>, class: usize, name: &str) -> usize {
    if sizes.keys().any(|(_, known)| known == name) {
        return sizes.get(&(class, name.to_owned())).copied().unwrap_or(0);
    }
    let is_alike =
        |(own, known): &(usize, String)| *own == class && known.to_lowercase() == name.to_lowercase();
    sizes.iter().filter(|(key, _)| is_alike(key)).map(|(_, size)| size).sum()
}

impl<'a> Scorer<'a> {
    pub fn new(dataset: &'a Dataset, random: Stream) -> Self {
        let mut training_sizes = HashMap::new();
        if let (Labels::Classes(labels), Some(groups)) =
            (&dataset.train.labels, crossed_partitions(&dataset.provenance.groups))
        {
            for (&class, &code) in labels.iter().zip(&groups.codes) {
                *training_sizes.entry((class, groups.values[code].clone())).or_default() += 1;
            }
        }
        let classes = if let Target::Classes(names) = &dataset.target { &names[..] } else { &[] };
        Self { classes, training_sizes, random }
    }

    /// For predictions of the training rows themselves, whose accuracy is weighted as in training already.
    pub fn on_training_rows(self) -> Self {
        Self { training_sizes: HashMap::new(), ..self }
    }

    /// Any `probabilities` are read only for classes.
    pub fn compare(
        &self,
        predicted: &Labels,
        probabilities: Option<&Matrix>,
        labels: &Labels,
        groups: &Partition,
        subjects: Subjects,
    ) -> Result<Compared, Error> {
        Ok(match (predicted, labels) {
            (Labels::Classes(predicted), Labels::Classes(labels)) => {
                let size =
                    |class, group: usize| training_size(&self.training_sizes, class, &groups.values[group]);
                let found =
                    Classified::new(predicted, labels, &groups.codes, subjects)?.with_training_sizes(size);
                Compared::Classes(match probabilities {
                    Some(probabilities) => found.with_probabilities(probabilities)?,
                    None => found,
                })
            }
            (Labels::Values(predicted), Labels::Values(labels)) => {
                Compared::Values(Regressed::new(predicted, labels, &groups.codes, subjects)?)
            }
            _ => return Err(Error::System("classes were compared with numbers".into())),
        })
    }

    /// The figures of `own` less those of `other`, with paired intervals.
    pub fn lead(&self, own: &Compared, other: &Compared, random: &mut Stream) -> Result<Figures, Error> {
        Ok(match (own, other) {
            (Compared::Classes(own), Compared::Classes(other)) => own.lead_over(other, random)?,
            (Compared::Values(own), Compared::Values(other)) => own.lead_over(other, random)?,
            _ => Figures::new(),
        })
    }

    pub fn scores(
        &self,
        own: &Compared,
        plain: Option<&Compared>,
        Groups { partition: groups, by }: &Groups,
    ) -> Result<Scores, Error> {
        // Each starts from the same draws, so that its intervals do not depend on which other methods ran.
        let random = &mut self.random.clone();
        let value = |figures: &Figures, key: &str| figures.get(key).map(|interval| interval.value);
        let intervals = match own {
            Compared::Classes(own) => own.figures(random)?,
            Compared::Values(own) => own.figures(random)?,
        };
        let against_plain = plain.map(|plain| self.lead(own, plain, random)).transpose()?.unwrap_or_default();
        Ok(match own {
            Compared::Classes(own) => {
                let groups = Vec::from_iter(own.groups().into_iter().map(|group| Group {
                    label: self.classes[group.label].clone(),
                    attribute: groups.values[group.attribute].clone(),
                    rows: group.rows,
                    accuracy: group.accuracy.value,
                    interval: Some(group.accuracy),
                }));
                let [accuracy, balanced_accuracy, worst_group_accuracy] =
                    ["accuracy", "balanced_accuracy", "worst_group_accuracy"].map(|key| intervals[key].value);
                let worst = groups.iter().filter(|group| group.accuracy == worst_group_accuracy);
                Scores::Classes {
                    accuracy,
                    balanced_accuracy,
                    worst_group_accuracy,
                    groups_by: Some(*by),
                    worst_group_rows: worst.map(|group| group.rows).max().unwrap_or(0),
                    training_weighted_accuracy: value(&intervals, "training_weighted_accuracy"),
                    auroc: value(&intervals, "auroc"),
                    calibration_error: value(&intervals, "calibration_error"),
                    intervals,
                    against_plain,
                    groups,
                }
            }
            Compared::Values(own) => {
                let group = |(attribute, rows, rmse): (usize, _, _)| ValueGroup {
                    attribute: groups.values[attribute].clone(),
                    rows,
                    rmse,
                };
                Scores::Values {
                    r2: value(&intervals, "r2"),
                    rmse: value(&intervals, "rmse").unwrap_or(f64::MAX),
                    intervals,
                    against_plain,
                    groups: own.groups().into_iter().map(group).collect(),
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_that_differ_in_letter_case_keep_their_own_sizes() {
        let sizes = [((0, "AA"), 5), ((0, "Aa"), 7), ((1, "Aa"), 2), ((1, "north"), 3)];
        let sizes = sizes.map(|((class, name), size)| ((class, name.to_owned()), size)).into();
        let found = [(0, "AA"), (0, "Aa"), (1, "AA"), (1, "North")]
            .map(|(class, name)| training_size(&sizes, class, name));
        assert_eq!(found, [5, 7, 0, 3]);
    }
}
