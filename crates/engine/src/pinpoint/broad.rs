//! Broad clusters, which stand in for a confounder that nobody has named.
//!
//! Many coarse clusterings of the rows each give weights that cut their link with the label, and the mean of those is
//! the referee of a contest. Where the clusters are the cause, adjusting gains nothing under it, and the plain models win.

use causalrep_data::{Form, Inputs, Sparse};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Principal, centred_within, k_means};
use rayon::prelude::*;

use super::balance::{Balance, offsets};
use super::basis::Basis;
use crate::error::Error;
use crate::linear::{Contest, Folds, Recipe, SURE};
use crate::monitor::Monitor;
use crate::rows::{Block, TrainingSet, pick};

/// The principal directions that are kept.
pub(super) const WIDTH: usize = 64;
/// Rows are clustered along each of these numbers of directions, into each of these numbers of clusters.
const WIDTHS: [usize; 3] = [4, 10, 30];
const COUNTS: [usize; 8] = [2, 3, 4, 6, 8, 12, 16, 24];
const STEPS: usize = 8;
/// Added to the rows of each class in each cluster.
const PRIOR: f64 = 0.5;
pub(super) const ROWS: usize = 8192;
pub(super) const NAME: &str = "broad clusters";

pub(super) struct Broad {
    pub balance: Balance,
    pub contest: Contest,
    /// The share of resamples in which an adjusted model won, under the weights of any distinct groups that it led to.
    pub steadiness: f64,
}

/// Each training row along the directions in which rows vary most, and along those in which the rows of a class do.
pub(super) struct Scores {
    all: Matrix,
    pub within: Matrix,
    /// The rows on which things are fitted.
    pub sample: Vec<usize>,
}

impl Scores {
    /// `None` if the rows do not vary.
    pub fn of<'a>(
        set: &TrainingSet,
        basis: impl FnOnce() -> Result<&'a Basis, Error>,
    ) -> Result<Option<Self>, Error> {
        let mut sample = Folds::order(set);
        sample.truncate(ROWS);
        let all = match set.form() {
            Form::Text => topical(set, &sample)?,
            _ => basis().map(|basis| basis.project(set, &set.all_rows(), basis.rank().min(WIDTH)))?,
        };
        if all.ncols() == 0 {
            return Ok(None);
        }
        let left = centred_within(&linalg::select(&all, &sample), &pick(&set.outcomes.classes, &sample));
        let (_, axes) =
            linalg::eigen(&linalg::cross_moment(&left, &left, &pick(&set.balanced_weights(), &sample)))?;
        Ok(Some(Self { within: all.times(&axes), all, sample }))
    }
}

/// Latent semantic analysis of single words. Each text has the same length before and after, or clusters would be of lengths.
fn topical(set: &TrainingSet, sample: &[usize]) -> Result<Matrix, Error> {
    let (rows, all) = (set.inputs.rows(), set.all_rows());
    let mut documents = vec![0.0_f32; set.inputs.width()];
    all.iter()
        .for_each(|&row| set.inputs.visit(row, |term, value| documents[term] += f32::from(value != 0.0)));
    let mut weighted = Sparse::new(documents.len());
    for &row in &all {
        let mut words = Vec::new();
        set.inputs.visit(row, |term, value| {
            if value != 0.0 && !set.is_phrase(term) {
                words.push((term as u32, (rows as f32 / documents[term]).ln()));
            }
        });
        let length = words.iter().map(|(_, value)| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        weighted.push(words.into_iter().map(|(term, value)| (term, value / length)));
    }
    let (weighted, random) = (Inputs::Sparse(weighted), &mut set.random("topical directions"));
    let Principal { directions, mean, .. } = Principal::fit(&Block::new(&weighted, sample), WIDTH, random)?;
    let mean = linalg::column(&mean);
    let axes = linalg::hstack(&directions, &(&mean / mean.norm_l2().max(f64::EPSILON)));
    let mut scores = Block::new(&weighted, &all).times(&axes);
    for mut row in scores.row_iter_mut() {
        row /= row.norm_l2().max(f64::EPSILON);
    }
    let scores = linalg::centred(&scores, &set.equal_weights());
    let (_, axes) = linalg::eigen(&linalg::cross_moment(&scores, &scores, &set.equal_weights()))?;
    Ok(scores.times(&axes))
}

impl Broad {
    /// `None` if they are of words, and a first trial does not show that adjusting pays.
    pub fn of(
        set: &TrainingSet,
        scores: &Scores,
        max_weight: f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>, Error> {
        let balance = balance(set, scores, max_weight);
        let plain = Recipe::plain(set.balanced_weights());
        let adjusted = balance.recipes(set, &plain, NAME);
        let mut contest = Contest::new(set, adjusted[0].weights.clone());
        // Clusters of words are often their causes, and most texts would pay for the whole contest to no end.
        if set.form() == Form::Text && contest.duel(set, [&adjusted[1], &plain], monitor)?.lead < SURE {
            return Ok(None);
        }
        contest.enter(set, [plain].into_iter().chain(adjusted).collect(), monitor)?;
        Ok(Some(Self { steadiness: contest.steadiness(set), balance, contest }))
    }
}

/// The mean of the weights and of the offsets of every clustering, with classes that count equally.
fn balance(set: &TrainingSet, scores: &Scores, max_weight: f64) -> Balance {
    let (classes, count, usual) = (&set.outcomes.classes, set.outcomes.count, set.balanced_weights());
    let shares = linalg::mean(&set.outcomes.one_hot(&scores.sample), &pick(&usual, &scores.sample));
    let mut weights = vec![0.0; classes.len()];
    let mut sums =
        Matrix::zeros(classes.len(), set.outcomes.outputs(&Matrix::zeros(0, set.outcomes.width())).ncols());
    let spaces = [("all", &scores.all), ("within", &scores.within)];
    let part = ((spaces.len() * WIDTHS.len() * COUNTS.len()) as f64).recip();
    for (&(name, space), width) in spaces.iter().flat_map(|space| WIDTHS.map(|width| (space, width))) {
        let leading = space.subcols(0, width.min(space.ncols())).to_owned();
        let cluster = |&clusters: &usize| {
            let random = &mut set.random(&format!("{clusters} clusters along {width} of {name}"));
            (clusters, k_means(&leading, &scores.sample, [clusters, STEPS], random))
        };
        for (clusters, members) in COUNTS.par_iter().map(cluster).collect::<Vec<_>>() {
            let mut chances = Matrix::from_fn(clusters, count, |_, class| {
                PRIOR * count as f64 * shares[class].max(f64::EPSILON)
            });
            members
                .iter()
                .enumerate()
                .for_each(|(row, &cluster)| chances[(cluster, classes[row])] += usual[row]);
            for mut row in chances.row_iter_mut() {
                row /= row.sum();
            }
            for (row, &cluster) in members.iter().enumerate() {
                weights[row] += part
                    * (shares[classes[row]].max(f64::EPSILON) / chances[(cluster, classes[row])])
                        .min(max_weight);
            }
            sums += linalg::select(&offsets(set, &chances, &shares, max_weight), &members) * part;
        }
    }
    Balance { weights, offsets: sums, share_without_overlap: 0.0 }
}
