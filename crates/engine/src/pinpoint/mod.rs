//! Pinpoints the common cause C from the images alone, then measures how it predicts the label.

mod choice;
mod clusters;
mod directions;
mod vae;

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::{balancing_weights, effective_share, share_without_overlap};
use causalrep_models::Readout;
use causalrep_runs::metrics::ConfounderSummary;

pub(crate) use vae::TrainedVae;

use crate::Error;
use crate::job::Job;
use choice::Choice;
use clusters::Clusters;
use directions::Directions;

/// Rows on which the directions and the clusters are fitted.
const SAMPLE: usize = 4096;
/// Nearly none, so that P(y | C) can reach 0 and 1 where the data does.
const PROPENSITY_RIDGE: f64 = 1e-6;
/// Past this share of rows whose label C decides, nothing is identified.
pub(crate) const MOST_WITHOUT_OVERLAP: f64 = 0.5;

pub(crate) struct Confounder {
    pub directions: Directions,
    pub clusters: Option<Clusters>,
    /// C for every training row: one-hot clusters, scores, or a constant if nothing stood out.
    pub columns: Matrix,
    /// P(y) / P(y | C) for every training row.
    pub weights: Vec<f64>,
    /// Whether training adjusts for it.
    adjusted: bool,
    share_without_overlap: f64,
}

/// What a method trains against: C and a weight for every training row.
pub(crate) struct Adjustment {
    pub columns: Matrix,
    pub weights: Vec<f64>,
}

/// Finds C in the code of `vae` if there is one, else in the pixels.
pub(crate) fn find(job: &Job, vae: Option<&TrainedVae>) -> Result<Confounder, Error> {
    let sample = &job.rows.fit[..job.rows.fit.len().min(SAMPLE)];
    let mut directions = match vae {
        Some(vae) => directions::of_code(job, sample, vae)?,
        None => directions::of_pixels(job, sample)?,
    };
    let mut clusters = clusters::find(job, &directions.scores, sample)?;
    let choice = choice::choose(&job.config.pinpointer, directions.gap, clusters.as_ref());
    if choice != Choice::Discrete {
        clusters = None;
    }
    if choice == Choice::Nothing {
        directions.scores = Matrix::zeros(job.train.labels.len(), 0);
    }

    let scores = match directions.scores.ncols() {
        0 => Matrix::zeros(job.train.labels.len(), 1),
        _ => directions.scores.clone(),
    };
    let given_scores = logistic_propensities(job, &scores, sample)?;
    // Rows in the wrong cluster would pass for overlap, so the scores behind the clusters are tested too.
    let mut without_overlap = share_without_overlap(&given_scores);
    let (columns, propensities) = match &clusters {
        Some(clusters) => {
            (linalg::one_hot(&clusters.labels, clusters.count), counted_propensities(job, clusters))
        }
        None => (scores, given_scores),
    };
    without_overlap = without_overlap.max(share_without_overlap(&propensities));
    let weights = balancing_weights(&propensities, &job.train.labels, job.config.objective.max_weight)?;
    // A C that decides the label may be the cause itself, and adjusting for it would leave only noise.
    let usable = without_overlap <= MOST_WITHOUT_OVERLAP || choice::is_fixed(&job.config.pinpointer);
    let adjusted = usable && choice != Choice::Nothing;
    Ok(Confounder {
        directions,
        clusters,
        columns,
        weights,
        adjusted,
        share_without_overlap: without_overlap,
    })
}

fn logistic_propensities(job: &Job, scores: &Matrix, sample: &[usize]) -> Result<Matrix, Error> {
    let model = Readout::logistic(
        &linalg::select(scores, sample),
        &job.outcomes_of(sample),
        &vec![1.0; sample.len()],
        PROPENSITY_RIDGE,
    )?;
    let mut propensities = model.apply(scores);
    linalg::softmax(&mut propensities);
    Ok(propensities)
}

fn counted_propensities(job: &Job, clusters: &Clusters) -> Matrix {
    let mut counts = Matrix::zeros(clusters.count, job.outcomes.ncols());
    for (&cluster, &label) in clusters.labels.iter().zip(&job.train.labels) {
        counts[(cluster, label)] += 1.0;
    }
    let sizes: Vec<f64> = counts.row_iter().map(|row| row.iter().sum()).collect();
    Matrix::from_fn(clusters.labels.len(), counts.ncols(), |row, label| {
        counts[(clusters.labels[row], label)] / sizes[clusters.labels[row]]
    })
}

impl Confounder {
    pub fn adjustment(&self, weighted: bool) -> Adjustment {
        let rows = self.weights.len();
        Adjustment {
            columns: if self.adjusted { self.columns.clone() } else { Matrix::zeros(rows, 1) },
            weights: if self.adjusted && weighted { self.weights.clone() } else { vec![1.0; rows] },
        }
    }

    pub fn summary(&self) -> ConfounderSummary {
        ConfounderSummary {
            eigenvalues: self.directions.eigenvalues.clone(),
            gap: self.directions.gap,
            directions: self.directions.scores.ncols(),
            clusters: self.clusters.as_ref().map(|clusters| clusters.count),
            uncertainty: self
                .clusters
                .as_ref()
                .map_or(self.directions.posterior_variance, |clusters| clusters.uncertainty),
            adjusted: self.adjusted,
            share_without_overlap: self.share_without_overlap,
            effective_share: effective_share(&self.weights),
        }
    }
}
