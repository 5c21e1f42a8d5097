//! Broad clusters, which stand in for a confounder that nobody has named.
//!
//! Many coarse clusterings of the rows each give weights that cut their link with the label, and the mean of those is
//! the referee of a contest. Where the clusters are the cause, adjusting gains nothing under it, and the plain models win.

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::Affine;
use causalrep_models::centres;
use rayon::prelude::*;

use super::balance::{Balance, offsets};
use super::projection::Projection;
use super::scores::Scores;
use crate::error::Error;
use crate::linear::{Contest, Recipe, SURE};
use crate::monitor::Monitor;
use crate::rows::{CHUNK, TrainingSet, pick};

/// Rows are clustered along each of these numbers of directions, into each of these numbers of clusters.
const WIDTHS: [usize; 3] = [4, 10, 30];
const COUNTS: [usize; 8] = [2, 3, 4, 6, 8, 12, 16, 24];
const STEPS: usize = 8;
/// Added to the rows of each class in each cluster.
const PRIOR: f64 = 0.5;
pub(super) const NAME: &str = "broad clusters";

pub(super) struct Broad {
    pub balance: Balance,
    pub clusterings: Clusterings,
    pub contest: Contest,
    /// The share of resamples in which an adjusted model won, under the weights of any distinct groups that it led to.
    pub steadiness: f64,
}

/// The clusters of every clustering in turn.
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
    /// With no chances yet.
    fn fit(set: &TrainingSet, scores: &Scores, shares: Vec<f64>) -> Self {
        let mut nearness = Affine { weight: Matrix::zeros(scores.centre.len(), 0), bias: Vec::new() };
        let (sample, mut sizes) = (scores.centred(set, &scores.sample), Vec::new());
        let spaces = [("all", &scores.overall), ("within", &scores.within)];
        for (&(name, space), width) in spaces.iter().flat_map(|space| WIDTHS.map(|width| (space, width))) {
            let turn = space.subcols(0, width.min(space.ncols())).to_owned();
            let leading = sample.times(&turn);
            let cluster = |&clusters: &usize| {
                let random = &mut set.random(&format!("{clusters} clusters along {width} of {name}"));
                centres(&leading, clusters, STEPS, random)
            };
            for centres in COUNTS.par_iter().map(cluster).collect::<Vec<_>>() {
                let weight = turn.times(&centres);
                let shift = weight.transposed_times(&linalg::column(&scores.centre));
                let bias = |place: usize| -shift[(place, 0)] - centres.col(place).squared_norm_l2() / 2.0;
                nearness.bias.extend((0..centres.ncols()).map(bias));
                nearness.weight = linalg::hstack(&nearness.weight, &weight);
                sizes.push(centres.ncols());
            }
        }
        let chances = Matrix::zeros(shares.len(), 0);
        Self { projection: scores.projected.projection.clone(), nearness, sizes, chances, shares }
    }

    /// For each clustering, the cluster of each of `count` rows. `projected` gives some of them under the projection.
    pub fn members(&self, count: usize, projected: impl Fn(&[usize]) -> Matrix) -> Vec<Vec<u16>> {
        let of_rows = |rows: &[usize]| {
            let (nearness, mut first) = (self.nearness.apply(&projected(rows)), 0);
            Vec::from_iter(self.sizes.iter().map(|&size| {
                first += size;
                linalg::argmax(&nearness.subcols(first - size, size).to_owned())
            }))
        };
        let mut members = Vec::from_iter(self.sizes.iter().map(|_| Vec::with_capacity(count)));
        for rows in Vec::from_iter(0..count).chunks(CHUNK) {
            for (all, own) in members.iter_mut().zip(of_rows(rows)) {
                all.extend(own.into_iter().map(|cluster| cluster as u16));
            }
        }
        members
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
    let mut clusterings = Clusterings::fit(set, scores, shares.clone());
    let part = (clusterings.sizes.len() as f64).recip();
    let all = clusterings.members(classes.len(), |rows| scores.projected.of(set, rows));
    for (members, &clusters) in all.into_iter().zip(&clusterings.sizes) {
        let members = Vec::from_iter(members.into_iter().map(usize::from));
        let mut chances = Matrix::from_fn(clusters, count, |_, class| {
            PRIOR * count as f64 * shares[class].max(f64::EPSILON)
        });
        members.iter().enumerate().for_each(|(row, &cluster)| chances[(cluster, classes[row])] += usual[row]);
        for mut row in chances.row_iter_mut() {
            row /= row.sum();
        }
        for (row, &cluster) in members.iter().enumerate() {
            weights[row] += part
                * (shares[classes[row]].max(f64::EPSILON) / chances[(cluster, classes[row])]).min(max_weight);
        }
        sums += linalg::select(&offsets(set, &chances, &shares, max_weight), &members) * part;
        clusterings.chances = linalg::hstack(&clusterings.chances, &chances.transpose().to_owned());
    }
    (Balance { weights, offsets: sums, share_without_overlap: 0.0 }, clusterings)
}
