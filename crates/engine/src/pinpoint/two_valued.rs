//! The search for directions of the inputs that take two values, wherever they lie in the spectrum.
//!
//! Each start is cut in two, refitted to its two sides by least squares, and cut again. A broad
//! direction is fitted on the principal directions, and a sharp one on the few inputs nearest to it.

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::independent_directions;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::basis::{Basis, SEARCH_WIDTH};
use super::factor::{Factor, Values, link};
use super::footprint::Footprint;
use super::two_point::{Cut, two_point_index};
use crate::Error;
use crate::block::{Block, largest};
use crate::job::Job;

/// ICA finds colour best among few directions, and a single pixel among many.
const ICA_WIDTHS: [usize; 3] = [10, 25, SEARCH_WIDTH];
const STARTS_PER_WIDTH: usize = 3;
const MOST_CLASS_STARTS: usize = 12;
/// The inputs that go with the label most.
const INPUT_STARTS: usize = 24;
const BROAD_STEPS: usize = 8;
const SHARP_STEPS: usize = 2;
const SHARP_INPUTS: usize = 16;
/// Two directions whose sides share more of their variance are one.
pub(super) const SAME: f64 = 0.5;
/// Past this index, a direction is not taken for a shortcut. Grey digit pairs mostly score above it.
const MOST_INDEX: f64 = 1.3;
/// Past this one, it is not even listed. A uniform variable scores 1.8.
const MOST_LISTED_INDEX: f64 = 2.2;
const EXACT_INDEX: f64 = 1.005;
/// A weaker link to the label misleads a network very little: this is an agreement of 0.66.
const LEAST_LINK: f64 = 0.1;
/// One word or column alone needs more, since it may well be a cause. Words of sentiment stay under 0.15.
const LEAST_LONE_LINK: f64 = 0.25;
const MOST_ADOPTED: usize = 12;
const MOST_LISTED: usize = 5;

struct Candidate {
    /// A weight for each input.
    weights: Matrix,
    broad: bool,
    cut: Cut,
    /// Of the sample: 0 or 1.
    sides: Matrix,
    /// The input that goes with it most.
    nearest: Option<usize>,
    index: f64,
    link: f64,
}

pub(super) fn find(job: &Job, basis: &Basis) -> Result<Vec<Factor>, Error> {
    let mut candidates = search(job, basis)?;
    candidates.sort_by(|a, b| a.index.total_cmp(&b.index));
    let (mut chosen, mut unremovable) = (Chosen::default(), Vec::new());
    // Those that can be removed come first: a mixture of two of them could only be weighted against.
    for candidate in candidates.iter().filter(|found| found.index <= MOST_INDEX && found.link >= LEAST_LINK) {
        if chosen.factors.len() == MOST_ADOPTED || chosen.covers(candidate) {
            continue;
        }
        let mut factor = candidate.factor(job)?;
        if candidate.is_convincing(job, &factor.footprint) {
            factor.adopt(job);
            if factor.footprint.complete {
                chosen.add(candidate, factor)
            } else {
                unremovable.push((candidate, factor))
            }
        }
    }
    for (candidate, factor) in unremovable {
        if chosen.factors.len() < MOST_ADOPTED && chosen.lacks(candidate)? {
            chosen.add(candidate, factor);
        }
    }
    let most = chosen.factors.len() + MOST_LISTED;
    candidates.sort_by(|a, b| (b.link / b.index).total_cmp(&(a.link / a.index)));
    for candidate in candidates.iter().filter(|found| found.index <= MOST_LISTED_INDEX) {
        if chosen.factors.len() < most && chosen.lacks(candidate)? {
            chosen.add(candidate, candidate.factor(job)?);
        }
    }
    Ok(chosen.factors)
}

#[derive(Default)]
struct Chosen {
    factors: Vec<Factor>,
    sides: Vec<Matrix>,
}

impl Chosen {
    fn add(&mut self, candidate: &Candidate, factor: Factor) {
        self.sides.push(candidate.sides.clone());
        self.factors.push(factor);
    }

    /// Whether the input nearest to `candidate` belongs to a factor in use.
    fn covers(&self, candidate: &Candidate) -> bool {
        let mut in_use = self.factors.iter().filter(|factor| factor.treatment.in_use());
        in_use.any(|factor| candidate.nearest.is_some_and(|input| factor.footprint.inputs.contains(&input)))
    }

    fn lacks(&self, candidate: &Candidate) -> Result<bool, Error> {
        let differs = |new: bool, other| Ok(new && link(other, &candidate.sides)? < SAME);
        self.sides.iter().try_fold(!self.covers(candidate), differs)
    }
}

fn search(job: &Job, basis: &Basis) -> Result<Vec<Candidate>, Error> {
    let sample = job.block(job.rows.sample(SAMPLE));
    let labels = job.outcomes.one_hot(sample.rows);
    let broad = broad_directions(job, basis, &labels)?;
    let starts = linalg::beside(&input_starts(job, &sample, &labels)?, &sample.times(&broad));
    let weights = linalg::beside(&broad, &sharp_directions(&sample, &starts)?);

    let (scores, held_out) = (sample.times(&weights), job.block(&job.rows.validation).times(&weights));
    let correlations = sample.correlations(&sides_of(&scores));
    let candidate = |j: usize| {
        let cut = Cut::of(scores.col_as_slice(j));
        let sides = cut.sides(scores.col_as_slice(j));
        Ok(Candidate {
            weights: weights.subcols(j, 1).to_owned(),
            broad: j < broad.ncols(),
            index: two_point_index(scores.col_as_slice(j)).max(two_point_index(held_out.col_as_slice(j))),
            link: link(&sides, &labels)?,
            nearest: largest(correlations.col_as_slice(j), 1).first().copied(),
            cut,
            sides,
        })
    };
    (0..weights.ncols()).map(candidate).collect()
}

/// `[inputs, starts]`, from each class's own direction and from ICA.
fn broad_directions(job: &Job, basis: &Basis, labels: &Matrix) -> Result<Matrix, Error> {
    let width = basis.whitening.ncols().min(SEARCH_WIDTH);
    if width == 0 {
        return Ok(Matrix::zeros(job.inputs.width(), 0));
    }
    let white = basis.scores(job, job.rows.sample(SAMPLE)).subcols(0, width).to_owned();
    let classes = labels.subcols(0, (labels.ncols() - 1).min(MOST_CLASS_STARTS)).to_owned();
    let mut coefficients = white.transposed_times(&classes);
    let mut widths = ICA_WIDTHS.map(|most| most.min(width)).to_vec();
    widths.dedup();
    for used in widths {
        let leading = white.subcols(0, used).to_owned();
        let rotation = independent_directions(&leading, &mut job.random(&format!("ica of {used}")))?;
        let sources = leading.times(&rotation);
        let crispness: Vec<f64> =
            (0..used).map(|j| two_point_index(sources.col_as_slice(j)).recip()).collect();
        let best = largest(&crispness, STARTS_PER_WIDTH);
        let starts =
            Matrix::from_fn(width, best.len(), |i, j| if i < used { rotation[(i, best[j])] } else { 0.0 });
        coefficients = linalg::beside(&coefficients, &starts);
    }
    for _ in 0..BROAD_STEPS {
        coefficients = white.transposed_times(&sides_of(&white.times(&coefficients))) / white.nrows() as f64;
    }
    Ok(linalg::product(basis.whitening.subcols(0, width), coefficients.as_ref()))
}

/// Phrases are left out: they would crowd out every other word with the parts of one sentence.
fn input_starts(job: &Job, sample: &Block, labels: &Matrix) -> Result<Matrix, Error> {
    let mut links = sample.explained(labels)?;
    links.iter_mut().enumerate().filter(|(input, _)| job.is_phrase(*input)).for_each(|(_, link)| *link = 0.0);
    Ok(sample.columns(&largest(&links, INPUT_STARTS)))
}

/// `[inputs, starts]`, each with a few weights that are not zero.
fn sharp_directions(sample: &Block, starts: &Matrix) -> Result<Matrix, Error> {
    let [rows, width] = sample.size();
    let (mut scores, mut weights, ones) =
        (starts.clone(), Matrix::zeros(width, starts.ncols()), vec![1.0; rows]);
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

impl Candidate {
    fn factor(&self, job: &Job) -> Result<Factor, Error> {
        let scores = job.block(&job.all_rows()).times(&self.weights);
        let codes: Vec<usize> = scores.col_as_slice(0).iter().map(|&score| self.cut.side(score)).collect();
        let description = format!("a two-valued direction (index {:.2})", self.index);
        Ok(Factor {
            footprint: Footprint::of(job, &codes)?,
            values: Some(Values::new(&codes, |side| ["low", "high"][side].into())),
            uncertainty: self.cut.doubt,
            ..Factor::continuous(PinpointerKind::TwoValued, description, scores)
        })
    }

    /// Any input of a black-and-white image takes two values, and those of a digit nearly do. So a
    /// sharp direction must also stand apart from the rest of the row.
    fn is_convincing(&self, job: &Job, footprint: &Footprint) -> bool {
        match job.preprocessor.form() {
            Form::Images(_) => {
                self.broad || footprint.complete || (self.index <= EXACT_INDEX && has_greys(job))
            }
            _ if footprint.tied == 1 && self.link < LEAST_LONE_LINK => false,
            Form::Text => footprint.tied > 0 || self.link >= LEAST_LONE_LINK,
            _ => self.broad || footprint.complete,
        }
    }
}

fn has_greys(job: &Job) -> bool {
    job.inputs.batch(job.rows.sample(32)).iter().any(|&value| value > 0.01 && value < 0.99)
}
