//! Groups that lie apart inside each class.
//!
//! A cause hardly varies within a class. A shortcut does: most rows of a class lie on one side of it, and a few
//! on the other. ICA of what the classes leave gives first guesses, and EM refines each to two groups.

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Discriminant, Principal, Residuals, centred_within, independent_directions};
use causalrep_runs::config::PinpointerKind;

use super::grouping::Division;
use crate::error::Error;
use crate::linear::Folds;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::rows::{Block, TrainingSet, class_totals, crossed, largest, pick};

const WIDTH: usize = 50;
/// With fewer rows for each direction, EM finds groups in noise.
const ROWS_PER_DIRECTION: usize = 20;
const ICA_WIDTHS: [usize; 2] = [10, 30];
const STARTS_PER_WIDTH: usize = 4;
/// The rarest group may be a few rows in a thousand, so many rows are searched, unless they are very wide.
const ROWS: [usize; 2] = [2048, 32_768];
const MOST_VALUES: usize = 1 << 26;
/// Classes count equally, but none as if it had fewer rows than this.
const SMALL_CLASS: f64 = 50.0;

/// Guesses of each row's group, given its stratum.
type Starts<'a> = &'a dyn Fn(&[usize]) -> Result<Vec<Vec<f64>>, Error>;

/// The rows to search, along the principal directions of what their classes leave.
pub struct Space<'a> {
    set: &'a TrainingSet<'a>,
    pub rows: Vec<usize>,
    classes: Vec<usize>,
    weights: Vec<f64>,
    directions: Matrix,
    scores: Matrix,
}

impl<'a> Space<'a> {
    pub fn new(set: &'a TrainingSet) -> Result<Self, Error> {
        let mut rows = Folds::order(set);
        rows.truncate(match set.inputs {
            Inputs::Sparse(_) => ROWS[1],
            dense => (MOST_VALUES / dense.width()).clamp(ROWS[0], ROWS[1]),
        });
        let classes = pick(&set.outcomes.classes, &rows);
        let sizes = class_totals(&vec![1.0; rows.len()], &classes, set.outcomes.count);
        let weights: Vec<f64> = classes.iter().map(|&class| sizes[class].max(SMALL_CLASS).recip()).collect();
        let within = WithinClasses { block: set.block(&rows), classes: &classes, weights: &weights };
        let width = WIDTH.min(rows.len() / ROWS_PER_DIRECTION);
        let directions =
            Principal::fit(&within, width, &mut set.random("within-class directions"))?.directions;
        let scores = within.block.times(&directions);
        Ok(Self { set, rows, classes, weights, directions, scores })
    }

    /// The same space, for the rows at these `places` alone.
    pub fn part(&self, places: &[usize]) -> Self {
        let width = self.scores.ncols().min(places.len() / ROWS_PER_DIRECTION);
        Self {
            set: self.set,
            rows: pick(&self.rows, places),
            classes: pick(&self.classes, places),
            weights: pick(&self.weights, places),
            directions: self.directions.subcols(0, width).to_owned(),
            scores: linalg::select(&self.scores, places).subcols(0, width).to_owned(),
        }
    }

    /// Splits in two of the rows that share a class and their value of each of the `known` divisions.
    pub fn splits(&self, known: &[Vec<usize>]) -> Result<Vec<Division>, Error> {
        self.splits_from(known, &|strata| self.starts(strata, known))
    }

    /// The same from a first guess that the group is what a model `predicted`, for each of its commonest classes.
    pub fn splits_like(&self, predicted: &[usize], known: &[Vec<usize>]) -> Result<Vec<Division>, Error> {
        let predicted = pick(predicted, &self.rows);
        let sizes = class_totals(&vec![1.0; predicted.len()], &predicted, self.set.outcomes.count);
        let start = |class: usize| predicted.iter().map(|&own| f64::from(own == class)).collect();
        self.splits_from(known, &|_| Ok(largest(&sizes, STARTS_PER_WIDTH).into_iter().map(start).collect()))
    }

    fn splits_from(&self, known: &[Vec<usize>], starts: Starts) -> Result<Vec<Division>, Error> {
        if self.scores.ncols() < 2 {
            return Ok(Vec::new());
        }
        let together =
            known.iter().fold(vec![0; self.rows.len()], |together, codes| crossed(&together, codes));
        let strata = crossed(&self.classes, &together);
        let residuals = Residuals::of(&self.scores, &strata)?;
        let fitted = starts(&strata)?.into_iter().filter_map(|start| residuals.two_groups(start));
        let white = linalg::whitened(&self.scores)?;
        fitted
            .map(|groups| Division::of(&groups, &white, &together, &self.classes, self.set.outcomes.count))
            .collect()
    }

    /// A guess of each row's group from each of the independent components whose class means differ most.
    fn starts(&self, strata: &[usize], known: &[Vec<usize>]) -> Result<Vec<Vec<f64>>, Error> {
        let left = centred_within(&self.scores, strata);
        let (_, axes) = linalg::eigen(&linalg::cross_moment(&left, &left, &self.weights))?;
        let sample = left.subrows(0, left.nrows().min(SAMPLE)).to_owned();
        let ones = vec![1.0; sample.nrows()];
        let scores = self.without(known)?;
        let mut widths = ICA_WIDTHS.map(|most| most.min(axes.ncols())).to_vec();
        widths.dedup();
        let mut starts = Vec::new();
        for width in widths {
            let axes = axes.subcols(0, width).to_owned();
            let leading = linalg::centred(&sample.times(&axes), &ones);
            let whitening = linalg::whitening(&linalg::cross_moment(&leading, &leading, &ones), 1e-8)?;
            let mut random = self.set.random(&format!("within-class ica of {width} after {}", known.len()));
            let rotation = independent_directions(
                &leading.times(&whitening),
                super::two_valued::ICA_STEPS,
                &mut random,
            )?;
            let components = scores.times(&axes.times(&whitening.times(&rotation)));
            let means = &components - centred_within(&components, &self.classes);
            let ranges: Vec<[f64; 2]> = (0..width).map(|j| range(means.col_as_slice(j))).collect();
            let spans: Vec<f64> = ranges.iter().map(|[low, high]| high - low).collect();
            for j in largest(&spans, STARTS_PER_WIDTH) {
                let cut = f64::midpoint(ranges[j][0], ranges[j][1]);
                starts.push(components.col(j).iter().map(|&score| f64::from(score > cut)).collect());
            }
        }
        Ok(starts)
    }

    /// The scores less what the `known` divisions add to them.
    fn without(&self, known: &[Vec<usize>]) -> Result<Matrix, Error> {
        let Some(columns) = known.iter().map(|codes| indicators(codes)).reduce(|a, b| linalg::hstack(&a, &b))
        else {
            return Ok(self.scores.clone());
        };
        let surprises = centred_within(&columns, &self.classes);
        let effects = linalg::regress(&surprises, &self.scores, &vec![1.0; self.rows.len()], 1e-6)?;
        Ok(&self.scores - columns.times(&effects))
    }

    /// The two groups whose effects, beside the classes', are nearest. Their distance is Mahalanobis', less what
    /// sampling adds to it.
    pub fn closest_groups(&self, codes: &[usize]) -> Result<Option<([usize; 2], f64)>, Error> {
        let ones = vec![1.0; codes.len()];
        let [groups, scores] = [&indicators(codes), &self.scores].map(|x| centred_within(x, &self.classes));
        let effects = linalg::regress(&groups, &scores, &ones, 1e-6)?;
        let left = &scores - groups.times(&effects);
        let effects = effects.times(&linalg::whitening(&linalg::cross_moment(&left, &left, &ones), 1e-8)?);
        let sizes = class_totals(&ones, codes, groups.ncols());
        let apart = |a: usize, b: usize| {
            let noise = effects.ncols() as f64 * (sizes[a].recip() + sizes[b].recip());
            ([a, b], ((effects.row(a) - effects.row(b)).squared_norm_l2() - noise).max(0.0).sqrt())
        };
        let pairs = (0..sizes.len()).flat_map(|b| (0..b).map(move |a| apart(a, b)));
        Ok(pairs.min_by(|a, b| a.1.total_cmp(&b.1)))
    }

    /// `division`, extended to any rows that were not searched.
    pub fn candidate(&self, division: &Division) -> Result<Candidate, Error> {
        let set = self.set;
        let count = indicators(&division.codes).ncols();
        let mut codes = vec![0; set.inputs.rows()];
        if self.rows.len() < codes.len() {
            let ones = vec![1.0; self.rows.len()];
            let centre = linalg::mean(&self.scores, &ones);
            let centred = linalg::minus(&self.scores, &centre);
            let whitening = linalg::whitening(&linalg::cross_moment(&centred, &centred, &ones), 1e-8)?;
            let classes = set.outcomes.one_hot(&self.rows);
            let model = Discriminant::fit(&centred.times(&whitening), &classes, &division.codes, count)?;
            codes = linalg::argmax(&set.for_all_rows(|rows| {
                let scores = linalg::minus(&set.block(rows).times(&self.directions), &centre);
                Ok(model.posterior(&scores.times(&whitening), &set.outcomes.one_hot(rows)))
            })?);
        }
        self.rows.iter().zip(&division.codes).for_each(|(&row, &code)| codes[row] = code);
        let values = Values::new(&codes, |code| format!("group {}", code + 1));
        let description = format!("{} groups within the classes", values.names.len());
        let finding = Finding::WithinClass(division.grouping);
        let candidate = Candidate::discrete(PinpointerKind::WithinClass, finding, description, values);
        Ok(Candidate { uncertainty: division.doubt, ..candidate })
    }
}

fn indicators(codes: &[usize]) -> Matrix {
    linalg::one_hot(codes, codes.iter().max().map_or(0, |last| last + 1))
}

fn range(values: &[f64]) -> [f64; 2] {
    values
        .iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)])
}

/// Rows less their class's mean, times the root of their weight.
struct WithinClasses<'a> {
    block: Block<'a>,
    classes: &'a [usize],
    weights: &'a [f64],
}

impl WithinClasses<'_> {
    /// Symmetric, since rows of a class share a weight.
    fn apply(&self, x: &Matrix) -> Matrix {
        let centred = centred_within(x, self.classes);
        Matrix::from_fn(x.nrows(), x.ncols(), |i, j| centred[(i, j)] * self.weights[i].sqrt())
    }
}

impl Operator for WithinClasses<'_> {
    fn size(&self) -> [usize; 2] {
        self.block.size()
    }

    fn times(&self, right: &Matrix) -> Matrix {
        self.apply(&self.block.times(right))
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        self.block.transposed_times(&self.apply(right))
    }

    /// Those of the rows as they are: only the directions are wanted.
    fn moments(&self) -> [Vec<f64>; 2] {
        self.block.moments()
    }
}
