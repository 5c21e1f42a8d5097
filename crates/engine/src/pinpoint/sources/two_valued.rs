//! The search for directions of the inputs that take two values, wherever they lie in the spectrum.
//!
//! Each start is cut in two, refitted to its two sides by least squares, and cut again. A broad
//! direction is fitted on the principal directions, and a sharp one on the few inputs nearest to it.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::independent_directions;
use causalrep_runs::config::PinpointerKind;

use super::two_point::{Cut, two_point_index};
use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::{Basis, SEARCH_WIDTH};
use crate::pinpoint::candidate::{Candidate, Values, link};
use crate::pinpoint::evidence::{Finding, Split};
use crate::pinpoint::proxies;
use crate::rows::TrainingSet;
use crate::rows::{Block, largest};

/// A two-valued direction settles in about ten.
pub(super) const ICA_STEPS: usize = 25;
/// ICA finds colour best among few directions, and a single pixel among many.
const ICA_WIDTHS: [usize; 3] = [10, 25, SEARCH_WIDTH];
const STARTS_PER_WIDTH: usize = 3;
const MOST_CLASS_STARTS: usize = 12;
/// The inputs that go with the label most.
const INPUT_STARTS: usize = 24;
const BROAD_STEPS: usize = 8;
const SHARP_STEPS: usize = 2;
const SHARP_INPUTS: usize = 16;

/// A direction as the sample shows it. Many are versions of one another.
pub struct Direction {
    pub split: Split,
    /// Of the sample: 0 or 1.
    pub sides: Matrix,
    /// The input that goes with it most.
    pub nearest: Option<usize>,
    /// A weight for each input.
    weights: Matrix,
    cut: Cut,
}

pub fn find(set: &TrainingSet, basis: &Basis) -> Result<Vec<Direction>, Error> {
    let sample = set.block(set.rows.sample(SAMPLE));
    let labels = set.outcomes.one_hot(sample.rows);
    let broad = broad_directions(set, basis, &labels)?;
    let starts = linalg::hstack(&input_starts(set, &sample, &labels)?, &sample.times(&broad));
    let weights = linalg::hstack(&broad, &sharp_directions(&sample, &starts)?);

    let scores = sample.times(&weights);
    let held_out = set.block(&set.rows.validation).times(&weights);
    let correlations = sample.correlations(&sides_of(&scores));
    let among_greys = has_greys(set);
    let direction = |j: usize| {
        let cut = Cut::of(scores.col_as_slice(j));
        let sides = cut.sides(scores.col_as_slice(j));
        Ok(Direction {
            weights: weights.subcols(j, 1).to_owned(),
            split: Split {
                index: two_point_index(scores.col_as_slice(j)).max(two_point_index(held_out.col_as_slice(j))),
                link: link(&sides, &labels)?,
                is_broad: j < broad.ncols(),
                among_greys,
            },
            nearest: largest(correlations.col_as_slice(j), 1).first().copied(),
            cut,
            sides,
        })
    };
    (0..weights.ncols()).map(direction).collect()
}

/// `[inputs, starts]`, from each class's own direction and from ICA.
fn broad_directions(set: &TrainingSet, basis: &Basis, labels: &Matrix) -> Result<Matrix, Error> {
    let width = basis.whitening.ncols().min(SEARCH_WIDTH);
    if width == 0 {
        return Ok(Matrix::zeros(set.inputs.width(), 0));
    }
    let white = basis.scores(set, set.rows.sample(SAMPLE)).subcols(0, width).to_owned();
    let classes = labels.subcols(0, (labels.ncols() - 1).min(MOST_CLASS_STARTS)).to_owned();
    let mut coefficients = white.transposed_times(&classes);
    let mut widths = ICA_WIDTHS.map(|most| most.min(width)).to_vec();
    widths.dedup();
    for used in widths {
        let leading = white.subcols(0, used).to_owned();
        let rotation =
            independent_directions(&leading, ICA_STEPS, &mut set.random(&format!("ica of {used}")))?;
        let sources = leading.times(&rotation);
        let crispness: Vec<f64> =
            (0..used).map(|j| two_point_index(sources.col_as_slice(j)).recip()).collect();
        let best = largest(&crispness, STARTS_PER_WIDTH);
        let starts =
            Matrix::from_fn(width, best.len(), |i, j| if i < used { rotation[(i, best[j])] } else { 0.0 });
        coefficients = linalg::hstack(&coefficients, &starts);
    }
    for _ in 0..BROAD_STEPS {
        coefficients = white.transposed_times(&sides_of(&white.times(&coefficients))) / white.nrows() as f64;
    }
    Ok(linalg::product(basis.whitening.subcols(0, width), coefficients.as_ref()))
}

/// Phrases are left out: they would crowd out every other word with the parts of one sentence.
fn input_starts(set: &TrainingSet, sample: &Block, labels: &Matrix) -> Result<Matrix, Error> {
    let mut links = sample.explained(labels)?;
    links.iter_mut().enumerate().filter(|(input, _)| set.is_phrase(*input)).for_each(|(_, link)| *link = 0.0);
    Ok(sample.columns(&largest(&links, INPUT_STARTS)))
}

/// `[inputs, starts]`, each with a few weights that are not zero.
fn sharp_directions(sample: &Block, starts: &Matrix) -> Result<Matrix, Error> {
    let [rows, width] = sample.size();
    let mut scores = starts.clone();
    let mut weights = Matrix::zeros(width, starts.ncols());
    let ones = vec![1.0; rows];
    for _ in 0..SHARP_STEPS {
        let sides = sides_of(&scores);
        let correlations = sample.correlations(&sides);
        let nearest: Vec<_> = (0..sides.ncols())
            .map(|j| largest(correlations.col_as_slice(j), SHARP_INPUTS.min(rows / 10)))
            .collect();
        let mut wanted = nearest.concat();
        wanted.sort_unstable();
        wanted.dedup();
        let values = linalg::centred(&sample.columns(&wanted), &ones);
        weights.fill(0.0);
        for (j, inputs) in nearest.iter().enumerate().filter(|(_, inputs)| !inputs.is_empty()) {
            let places: Vec<usize> =
                inputs.iter().map(|input| wanted.partition_point(|other| other < input)).collect();
            let x = Matrix::from_fn(rows, places.len(), |i, k| values[(i, places[k])]);
            let fitted = linalg::regress(&x, &sides.subcols(j, 1).to_owned(), &ones, 0.0)?;
            inputs.iter().enumerate().for_each(|(k, &input)| weights[(input, j)] = fitted[(k, 0)]);
            scores.subcols_mut(j, 1).copy_from(x.times(&fitted));
        }
    }
    Ok(weights)
}

fn sides_of(scores: &Matrix) -> Matrix {
    let cuts: Vec<Cut> = (0..scores.ncols()).map(|j| Cut::of(scores.col_as_slice(j))).collect();
    Matrix::from_fn(scores.nrows(), cuts.len(), |i, j| cuts[j].side(scores[(i, j)]) as f64)
}

impl Direction {
    /// Measures it on every row, and finds the inputs that it lies in.
    pub fn candidate(&self, set: &TrainingSet) -> Result<Candidate, Error> {
        let scores = set.block(&set.all_rows()).times(&self.weights);
        let codes: Vec<usize> = scores.col_as_slice(0).iter().map(|&score| self.cut.side(score)).collect();
        let (proxies, removal) = proxies::measure(set, &codes)?;
        let finding = Finding::TwoValued(self.split, removal);
        let description = "a two-valued direction".into();
        Ok(Candidate {
            proxies,
            values: Some(Values::new(&codes, |side| ["low", "high"][side].into())),
            uncertainty: self.cut.doubt,
            ..Candidate::continuous(PinpointerKind::TwoValued, finding, description, scores)
        })
    }
}

fn has_greys(set: &TrainingSet) -> bool {
    set.inputs.batch(set.rows.sample(32)).iter().any(|&value| value > 0.01 && value < 0.99)
}
