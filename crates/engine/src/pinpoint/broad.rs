//! Broad clusters, which stand in for a confounder that nobody has named.
//!
//! Many coarse clusterings of the rows each give weights that cut their link with the label, and the mean of those is
//! the referee of a contest. Where the clusters are the cause, adjusting gains nothing under it, and the plain models win.

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::Affine;
use causalrep_models::{centred_within, centres, nearest};
use rayon::prelude::*;

use super::balance::{Balance, offsets};
use super::basis::Basis;
use super::projection::Projection;
use crate::error::Error;
use crate::linear::{Contest, Folds, Recipe, SURE};
use crate::monitor::Monitor;
use crate::rows::{TrainingSet, pick};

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
    pub clusterings: Clusterings,
    pub contest: Contest,
    /// The share of resamples in which an adjusted model won, under the weights of any distinct groups that it led to.
    pub steadiness: f64,
}

/// The clusters of every clustering in turn, for rows that the search never saw.
#[derive(Clone)]
pub(super) struct Clusterings {
    pub projection: Projection,
    /// From a projected row to a score for each cluster. In each clustering, its own has the highest.
    pub nearness: Affine,
    /// The clusters of each.
    pub sizes: Vec<usize>,
    /// `[classes, clusters]`
    pub chances: Matrix,
    /// Of each class.
    pub shares: Vec<f64>,
}

impl Clusterings {
    /// `centres` are in the leading scores of the space that `turn` leads to.
    fn add(&mut self, (centre, turn): (&[f64], &Matrix), centres: &Matrix, chances: &Matrix) {
        let weight = turn.subcols(0, centres.nrows()).to_owned().times(centres);
        let shift = weight.transposed_times(&linalg::column(centre));
        self.nearness.bias.extend(
            centres
                .col_iter()
                .enumerate()
                .map(|(place, own)| -shift[(place, 0)] - own.squared_norm_l2() / 2.0),
        );
        self.nearness.weight = linalg::hstack(&self.nearness.weight, &weight);
        self.chances =
            linalg::hstack(&self.chances, &chances.subrows(0, centres.ncols()).transpose().to_owned());
        self.sizes.push(centres.ncols());
    }
}

/// Each training row along the directions in which rows vary most, and along those in which the rows of a class do.
pub(super) struct Scores {
    all: Matrix,
    pub within: Matrix,
    /// The rows on which things are fitted.
    pub sample: Vec<usize>,
    projection: Projection,
    /// What is taken from a projected row, and what it is then multiplied by to give `all` and `within`.
    centre: Vec<f64>,
    turns: [Matrix; 2],
}

impl Scores {
    /// `None` if the rows do not vary.
    pub fn of<'a>(
        set: &TrainingSet,
        basis: impl Fn() -> Result<&'a Basis, Error>,
    ) -> Result<Option<Self>, Error> {
        let mut sample = Folds::order(set);
        sample.truncate(ROWS);
        let projection = match set.form() {
            Form::Text => Projection::of_words(set, &sample, WIDTH)?,
            _ => {
                let axes = basis()
                    .map(|basis| basis.principal.directions.subcols(0, basis.rank().min(WIDTH)).to_owned())?;
                Projection { axes, rarities: None }
            }
        };
        let projected = projection.apply(set.inputs, &set.all_rows());
        let (centre, turn) = match set.form() {
            Form::Text => {
                let centred = linalg::centred(&projected, &set.equal_weights());
                let (_, axes) =
                    linalg::eigen(&linalg::cross_moment(&centred, &centred, &set.equal_weights()))?;
                (linalg::mean(&projected, &set.equal_weights()), axes)
            }
            _ => {
                let centre = projection.axes.transposed_times(&linalg::column(&basis()?.principal.mean));
                (centre.col_as_slice(0).to_vec(), Matrix::identity(projected.ncols(), projected.ncols()))
            }
        };
        let all = linalg::minus(&projected, &centre).times(&turn);
        if all.ncols() == 0 {
            return Ok(None);
        }
        let left = centred_within(&linalg::select(&all, &sample), &pick(&set.outcomes.classes, &sample));
        let (_, axes) =
            linalg::eigen(&linalg::cross_moment(&left, &left, &pick(&set.balanced_weights(), &sample)))?;
        Ok(Some(Self {
            within: all.times(&axes),
            all,
            sample,
            projection,
            centre,
            turns: [turn.clone(), turn.times(&axes)],
        }))
    }
}

impl Broad {
    /// `None` if they are of words, and a first trial does not show that adjusting pays.
    pub fn of(
        set: &TrainingSet,
        scores: &Scores,
        max_weight: f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>, Error> {
        let (balance, clusterings) = balance(set, scores, max_weight);
        let plain = Recipe::plain(set.balanced_weights());
        let adjusted = balance.recipes(set, &plain, NAME);
        let mut contest = Contest::new(set, adjusted[0].weights.clone());
        // Clusters of words are often their causes, and most texts would pay for the whole contest to no end.
        if set.form() == Form::Text && contest.duel(set, [&adjusted[1], &plain], monitor)?.lead < SURE {
            return Ok(None);
        }
        contest.enter(set, [plain].into_iter().chain(adjusted).collect(), monitor)?;
        Ok(Some(Self { steadiness: contest.steadiness(set), balance, clusterings, contest }))
    }
}

/// The mean of the weights and of the offsets of every clustering, with classes that count equally.
fn balance(set: &TrainingSet, scores: &Scores, max_weight: f64) -> (Balance, Clusterings) {
    let (classes, count, usual) = (&set.outcomes.classes, set.outcomes.count, set.balanced_weights());
    let shares = linalg::mean(&set.outcomes.one_hot(&scores.sample), &pick(&usual, &scores.sample));
    let mut weights = vec![0.0; classes.len()];
    let mut sums =
        Matrix::zeros(classes.len(), set.outcomes.outputs(&Matrix::zeros(0, set.outcomes.width())).ncols());
    let spaces = [("all", &scores.all, &scores.turns[0]), ("within", &scores.within, &scores.turns[1])];
    let mut clusterings = Clusterings {
        projection: scores.projection.clone(),
        nearness: Affine { weight: Matrix::zeros(scores.centre.len(), 0), bias: Vec::new() },
        sizes: Vec::new(),
        chances: Matrix::zeros(count, 0),
        shares: shares.clone(),
    };
    let part = ((spaces.len() * WIDTHS.len() * COUNTS.len()) as f64).recip();
    for (&(name, space, turn), width) in spaces.iter().flat_map(|space| WIDTHS.map(|width| (space, width))) {
        let leading = space.subcols(0, width.min(space.ncols())).to_owned();
        let cluster = |&clusters: &usize| {
            let random = &mut set.random(&format!("{clusters} clusters along {width} of {name}"));
            let centres = centres(&linalg::select(&leading, &scores.sample), clusters, STEPS, random);
            (clusters, nearest(&leading, &centres), centres)
        };
        for (clusters, members, centres) in COUNTS.par_iter().map(cluster).collect::<Vec<_>>() {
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
            clusterings.add((&scores.centre, turn), &centres, &chances);
        }
    }
    (Balance { weights, offsets: sums, share_without_overlap: 0.0 }, clusterings)
}
