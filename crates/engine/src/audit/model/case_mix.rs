//! Tells a model that follows a group from one whose groups merely have other cases, by its predictions alone.
//!
//! A sound model differs between two sites if the patients at one are sicker. So its scores are compared among rows that
//! are alike in what predicts the label *within* a group. A gap that is left then comes from the group itself, or from
//! inputs that follow the group and say nothing more of the label.

use causalrep_data::{Form, Inputs, Labels};
use causalrep_metrics::audit::{Signal, adjusted_gap, spline};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::{Fit, Patience, Regressions, Targets};
use causalrep_metrics::{Estimate, Subjects};
use causalrep_models::centred_within;

use super::suspects::{REPEATED, Suspect};
use super::{Case, Version};
use crate::error::Error;
use crate::rows::{TrainingSet, class_totals, pick};

const FOLDS: usize = 4;
/// As shares of the inputs' total variance.
const PENALTIES: [f64; 4] = [1e-1, 1e-2, 1e-3, 1e-4];
const PATIENCE: Patience = Patience { steps: 60, gain: 1e-4 };
/// Of dense inputs, though never fewer rows than the second.
const MOST_VALUES: [usize; 2] = [1 << 21, 2000];
/// Up to this many inputs can all be adjusted for, if each has this many rows.
const NARROW: [usize; 2] = [256, 10];

/// The gap that the label and the other inputs leave in the `tested` rows, if it is sure and large enough to matter.
pub(super) fn unexplained(
    case: &Case,
    version: &Version,
    suspect: &Suspect,
    tested: &[usize],
    tests: usize,
) -> Result<Option<Estimate>, Error> {
    let (set, width) = (case.set, case.set.inputs.width());
    if width == 0 {
        return Ok(None);
    }
    let most = if let Inputs::Sparse(_) = set.inputs {
        usize::MAX
    } else {
        (MOST_VALUES[0] / width).max(MOST_VALUES[1])
    };
    let rows = &tested[..tested.len().min(most)];
    let study = Study::new(set, suspect, rows)?;
    let counts = |gap: &Estimate| gap.value >= case.options.least_gap() && gap.limits(2 * tests)[0] > 0.0;
    for (scores, labels) in contrasts(set, version, rows, &study.groups) {
        let sides = study.sides(&scores);
        if sides.iter().all(|&side| side == sides[0]) {
            continue;
        }
        // What no function of the inputs would show, so that the model must know the group in some other way.
        let all = study.narrow.as_ref().filter(|_| !suspect.is_in_inputs());
        if let Some(gap) = all.map(|inputs| study.given(inputs, &scores, &sides)).transpose()?.filter(counts)
        {
            return Ok(Some(gap));
        }
        let mut gap = study.given_signal(&scores, &labels, &sides)?;
        // A model may use a cause as it likes, and need not use them all.
        if let Some(causes) = study.causes(&labels)?.filter(|_| counts(&gap)) {
            gap = Some(study.given(&causes, &scores, &sides)?)
                .filter(|own| own.value < gap.value)
                .unwrap_or(gap);
        }
        if counts(&gap) {
            return Ok(Some(gap));
        }
    }
    Ok(None)
}

/// A score of each row and the label that it predicts: for the class that differs most by group, whether it was predicted,
/// and then its probability.
fn contrasts(
    set: &TrainingSet,
    version: &Version,
    rows: &[usize],
    groups: &[usize],
) -> Vec<(Vec<f64>, Vec<f64>)> {
    let predicted = match (&version.predictions.labels, &set.outcomes.values) {
        (Labels::Classes(predicted), _) => predicted,
        (Labels::Values(values), Some((_, standardiser))) => {
            let both = [standardiser.apply(&linalg::column(&pick(values, rows))), set.outcomes.of(rows)];
            let [scores, labels] = both.map(|own| own.col_as_slice(0).to_vec());
            return vec![(scores, labels)];
        }
        _ => return Vec::new(),
    };
    let (classes, count) =
        (pick(&set.outcomes.classes, rows), groups.iter().max().map_or(0, |last| last + 1));
    let sizes = class_totals(&vec![1.0; rows.len()], groups, count);
    let best = |score: &dyn Fn(usize, usize) -> f64| {
        let of_class = |class: usize| Vec::from_iter(rows.iter().map(|&row| score(row, class)));
        let spread = |class: usize| -> f64 {
            let left = centred_within(&linalg::column(&of_class(class)), &classes);
            let sums = class_totals(left.col_as_slice(0), groups, count);
            sums.iter().zip(&sizes).map(|(sum, size)| sum * sum / size.max(1.0)).sum()
        };
        let spreads = (0..set.outcomes.count).map(|class| (spread(class), class));
        let class = spreads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, class)| class);
        (of_class(class), classes.iter().map(|&own| f64::from(own == class)).collect())
    };
    let of_probabilities = version.probabilities.as_ref().map(|all| best(&|row, class| all[(row, class)]));
    [best(&|row, class| f64::from(predicted[row] == class))].into_iter().chain(of_probabilities).collect()
}

struct Study<'a> {
    set: &'a TrainingSet<'a>,
    rows: &'a [usize],
    classes: Vec<usize>,
    groups: Vec<usize>,
    subjects: Subjects,
    folds: Vec<usize>,
    /// All inputs but the suspect's own.
    others: Vec<usize>,
    /// Their values, if they are few.
    narrow: Option<Matrix>,
}

impl<'a> Study<'a> {
    fn new(set: &'a TrainingSet, suspect: &Suspect, rows: &'a [usize]) -> Result<Self, Error> {
        let mut is_own = Vec::from_iter(suspect.explained(set, rows)?.iter().map(|&share| share >= REPEATED));
        suspect.own_inputs.iter().for_each(|&input| is_own[input] = true);
        let others = Vec::from_iter((0..is_own.len()).filter(|&input| !is_own[input]));
        let is_narrow = others.len() <= NARROW[0].min(rows.len() / NARROW[1]);
        Ok(Self {
            classes: pick(&set.outcomes.classes, rows),
            groups: pick(&suspect.partition.codes, rows),
            subjects: set.subjects.pick(rows),
            folds: set.subjects.deal(rows, FOLDS),
            narrow: is_narrow.then(|| set.block(rows).columns(&others)),
            set,
            rows,
            others,
        })
    }

    /// Whether each row's group has the higher `scores` within a class. Of many groups, the other folds say so.
    fn sides(&self, scores: &[f64]) -> Vec<bool> {
        let left = centred_within(&linalg::column(scores), &self.classes);
        let count = self.groups.iter().max().map_or(0, |last| last + 1);
        let cells =
            Vec::from_iter(self.groups.iter().zip(&self.folds).map(|(group, fold)| group * FOLDS + fold));
        let sums = class_totals(left.col_as_slice(0), &cells, count * FOLDS);
        let side = |(&group, &cell): (&usize, &usize)| {
            sums[group * FOLDS..][..FOLDS].iter().sum::<f64>() > if count > 2 { sums[cell] } else { 0.0 }
        };
        self.groups.iter().zip(&cells).map(side).collect()
    }

    fn gap(&self, scores: &[f64], sides: &[bool], index: &[f64], more: &Matrix) -> Result<Estimate, Error> {
        let classes = linalg::one_hot(&self.classes, self.set.outcomes.count);
        // Past this many, a column for each class would swamp the rest.
        let classes = if classes.ncols() > NARROW[0] { Matrix::zeros(scores.len(), 0) } else { classes };
        let covariates = linalg::hstack(&linalg::hstack(&classes, &spline(index)), more);
        Ok(adjusted_gap(scores, sides, &covariates, &self.subjects)?)
    }

    /// The gap among rows that are alike in these `inputs`.
    fn given(&self, inputs: &Matrix, scores: &[f64], sides: &[bool]) -> Result<Estimate, Error> {
        let [x, y] = [inputs, &linalg::column(scores)].map(|own| centred_within(own, &self.groups));
        let index = inputs.times(&linalg::regress(&x, &y, &vec![1.0; scores.len()], 0.0)?);
        self.gap(scores, sides, index.col_as_slice(0), inputs)
    }

    /// The gap among rows that are alike in what predicts the `labels` within a group.
    fn given_signal(&self, scores: &[f64], labels: &[f64], sides: &[bool]) -> Result<Estimate, Error> {
        let within = |values: &Matrix| centred_within(values, &self.groups);
        let of_side = centred_within(
            &linalg::column(&Vec::from_iter(sides.iter().map(|&side| f64::from(side)))),
            &self.classes,
        );
        // Noise in a guess of the label matters only along the way that the sides differ, so that is a regressor too.
        let guesses = [self.guessed(&within(&linalg::column(labels))), self.guessed(&of_side)];
        let own = |score: f64| match self.set.outcomes.values {
            Some(_) => score,
            None => ((score + 1e-4) / (1.0 + 1e-4 - score)).ln(),
        };
        let regressors = Matrix::from_fn(scores.len(), 3, |row, j| {
            guesses.get(j).map_or_else(|| own(scores[row]), |own| own[row])
        });
        let signal = Signal::of(labels, &regressors, (&Subjects::of(&self.groups), sides), &self.subjects)?;
        let gap = self.gap(scores, sides, &signal.values, &Matrix::zeros(scores.len(), 0))?;

        let [x, y] = [&signal.values[..], scores].map(|own| within(&linalg::column(own)));
        let slope = x.transposed_times(&y)[(0, 0)] / x.squared_norm_l2().max(f64::EPSILON);
        Ok(gap.with_error(slope * signal.error))
    }

    /// The columns that surely say something of the `labels` within a group, if there are any.
    fn causes(&self, labels: &[f64]) -> Result<Option<Matrix>, Error> {
        let has_columns = matches!(self.set.form(), Form::Table | Form::Array) && !self.set.is_embedding();
        let Some(inputs) = self.narrow.as_ref().filter(|_| has_columns) else {
            return Ok(None);
        };
        let [x, y] = [inputs, &linalg::column(labels)].map(|own| centred_within(own, &self.groups));
        let mut gram = x.transposed_times(&x);
        // The inputs of a category add up to one.
        (0..gram.nrows()).for_each(|j| gram[(j, j)] += 1.0);
        let pulls = x.times(&linalg::spd_inverse(&gram)?.0);
        let slopes = pulls.transposed_times(&y);
        let left = &y - x.times(&slopes);
        let is_cause = |&j: &usize| {
            let terms = Vec::from_iter((0..labels.len()).map(|row| pulls[(row, j)] * left[(row, 0)]));
            Estimate { value: slopes[(j, 0)].abs(), error: self.subjects.error_of_sum(&terms) }.limits(1)[0]
                > 0.0
        };
        let causes = Vec::from_iter((0..inputs.ncols()).filter(is_cause));
        Ok((!causes.is_empty())
            .then(|| Matrix::from_fn(labels.len(), causes.len(), |row, j| inputs[(row, causes[j])])))
    }

    /// A ridge regression's guess of each row's `target`, from the other folds.
    fn guessed(&self, target: &Matrix) -> Vec<f64> {
        let (block, count, width) = (self.set.block(self.rows), self.rows.len(), self.set.inputs.width());
        let held =
            (!matches!(self.set.inputs, Inputs::Sparse(_))).then(|| block.columns(&Vec::from_iter(0..width)));
        let inputs: &dyn Operator = held.as_ref().map_or(&block, |held| held);
        let mut scale = vec![0.0; width];
        self.others.iter().for_each(|&input| scale[input] = 1.0);
        let without = |fold: usize| {
            let size = self.folds.iter().filter(|&&own| own != fold).count().max(1) as f64;
            let weights = self.folds.iter().map(|&own| f64::from(own != fold) / size).collect();
            Fit { weights, scale: scale.clone(), erased: Matrix::zeros(width, 0) }
        };
        let (fits, targets) =
            (Vec::from_iter((0..FOLDS).map(without)), Targets::Values(target.col_as_slice(0).to_vec()));
        let [means, variances] = inputs.moments();
        let variance = pick(&variances, &self.others).iter().sum::<f64>().max(1e-9);
        let mut regressions = Regressions::new(inputs, means, &targets, &fits);
        let mut best = (f64::INFINITY, vec![0.0; count]);
        for share in PENALTIES {
            regressions.solve(share * variance, PATIENCE);
            let each = Vec::from_iter(regressions.maps().iter().map(|map| map.apply(inputs)));
            let guesses = Vec::from_iter((0..count).map(|row| each[self.folds[row]][(row, 0)]));
            let loss = (linalg::column(&guesses) - target).squared_norm_l2();
            if loss >= best.0 {
                break;
            }
            best = (loss, guesses);
        }
        best.1
    }
}
