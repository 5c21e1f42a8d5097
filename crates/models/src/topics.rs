//! Latent Dirichlet allocation: the paper's mixed-membership model of a common cause.

mod merge;

use causalrep_metrics::{Matrix, NumericError, linalg};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// A document's terms and their counts.
type Document<'a> = &'a [(u32, f32)];

/// One step of EM reads about this many terms, and at least this many documents.
const BATCH_TERMS: usize = 25_000;
const BATCH_DOCUMENTS: usize = 64;
/// Steps of EM before merging topics, and again after. A larger corpus is sampled, as more documents would hardly move the topics.
const STEPS: usize = 64;
/// Step `t` moves the topics by `(t + 2)^-FORGETTING`.
const FORGETTING: f32 = 0.6;
/// Starting counts only break the topics' symmetry, so they are too small to outlast the first step.
const START: f32 = 1e-6;
/// The most updates of a document's shares while fitting, and afterwards.
const FITTING_UPDATES: usize = 12;
const FINAL_UPDATES: usize = 100;
/// Updates stop once they move under this share of a document's words.
const TOLERANCE: f32 = 1e-3;
/// The share of a topic that is spread evenly over the terms, so that none is impossible.
const SMOOTHING: f32 = 0.01;
/// Far above any real count, and far enough under `f32::MAX` that no sum overflows.
const MAX_COUNT: f32 = 1e9;

/// A topic model. Counts that are not between 0 and a billion are ignored.
#[derive(Debug, Clone, PartialEq)]
pub struct Topics {
    topics: usize,
    /// `[terms, topics]`: the probability of each term in each topic.
    weights: Vec<f32>,
}

impl Topics {
    /// Fits `topics` topics over `terms` terms by stepwise variational EM, with a prior of `1 / topics`.
    pub fn fit(
        documents: &[&[(u32, f32)]],
        terms: usize,
        topics: usize,
        random: &mut impl Rng,
    ) -> Result<Self, NumericError> {
        NumericError::check_at_least("documents", 1, documents.len())?;
        NumericError::check_at_least("topics", 1, topics)?;
        let needed = documents.iter().copied().flatten().map(|&(term, _)| term as usize + 1).max();
        NumericError::check_at_least("terms", needed.unwrap_or(1), terms)?;
        let mut order = documents.to_vec();
        order.shuffle(random);
        let length = order.iter().map(|document| document.len()).sum::<usize>() / order.len();
        let size = (BATCH_TERMS / length.max(1)).max(BATCH_DOCUMENTS).min(order.len());
        let mut batches = order.iter().copied().cycle();
        let mut improve = |mut counts: Vec<f32>, topics| {
            let mut model = Self { topics, weights: vec![0.0; counts.len()] };
            for step in 0..STEPS {
                let batch: Vec<Document> = batches.by_ref().take(size).collect();
                model.normalise(&counts);
                model.absorb(&batch, (step as f32 + 2.0).powf(-FORGETTING), &mut counts);
            }
            model.normalise(&counts);
            (model, counts)
        };
        // EM often leaves two true topics as one. With spare topics it splits one instead, which merging undoes.
        let start = (0..terms * 2 * topics).map(|_| START * random.random_range(0.5..1.5));
        let (_, counts) = improve(start.collect(), 2 * topics);
        Ok(improve(merge::closest(&counts, 2 * topics, topics), topics).0)
    }

    /// Each document's posterior mean shares, `[n, topics]`, and how far they are from pinpointed: the mean
    /// posterior variance of the shares as a fraction of their total variance, from 0 to 1.
    ///
    /// An empty document gets equal shares. Like any mean-field posterior, this one is too narrow when
    /// topics share many terms.
    pub fn posterior(&self, documents: &[&[(u32, f32)]]) -> (Matrix, f64) {
        let dirichlets: Vec<Vec<f32>> =
            documents.par_iter().map(|&document| self.infer(document, FINAL_UPDATES)).collect();
        let totals: Vec<f64> =
            dirichlets.iter().map(|row| row.iter().copied().map(f64::from).sum()).collect();
        let shares =
            Matrix::from_fn(documents.len(), self.topics, |i, k| f64::from(dirichlets[i][k]) / totals[i]);
        let variances = Matrix::from_fn(documents.len(), self.topics, |i, k| {
            shares[(i, k)] * (1.0 - shares[(i, k)]) / (totals[i] + 1.0)
        });
        let ones = vec![1.0; documents.len()];
        let within: f64 = linalg::mean(&variances, &ones).iter().sum();
        let between: f64 = linalg::mean_square(&linalg::centred(&shares, &ones), &ones).iter().sum();
        (shares, if within > 0.0 { within / (within + between) } else { 0.0 })
    }

    /// The known terms of `document`, and their counts.
    fn words<'a>(&self, document: Document<'a>) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        let terms = self.weights.len() / self.topics;
        let words = document.iter().map(|&(term, count)| (term as usize, count));
        words.filter(move |&(term, count)| term < terms && count > 0.0 && count <= MAX_COUNT)
    }

    fn weights_of(&self, term: usize) -> &[f32] {
        &self.weights[term * self.topics..][..self.topics]
    }

    /// The parameters of the Dirichlet posterior on a document's shares.
    fn infer(&self, document: Document, updates: usize) -> Vec<f32> {
        let prior = 1.0 / self.topics as f32;
        let (terms, counts): (Vec<usize>, Vec<f32>) = self.words(document).unzip();
        let length: f32 = counts.iter().sum();
        let mut dirichlet = vec![prior + length * prior; self.topics];
        if terms.is_empty() {
            return dirichlet;
        }
        // `[topics, words]`, so that the loops run along a document and not along a few topics.
        let weights: Vec<f32> =
            (0..self.topics).flat_map(|k| terms.iter().map(move |&term| self.weights_of(term)[k])).collect();
        let mut ratios = vec![0.0; terms.len()];
        for _ in 0..updates {
            let affinities = affinities(&dirichlet);
            ratios.fill(0.0);
            for (topic, affinity) in weights.chunks_exact(terms.len()).zip(&affinities) {
                ratios.iter_mut().zip(topic).for_each(|(sum, weight)| *sum += affinity * weight);
            }
            ratios.iter_mut().zip(&counts).for_each(|(ratio, count)| *ratio = count / *ratio);
            let mut moved = 0.0;
            for (k, topic) in weights.chunks_exact(terms.len()).enumerate() {
                let updated = prior + affinities[k] * dot(topic, &ratios);
                moved += (updated - dirichlet[k]).abs();
                dirichlet[k] = updated;
            }
            if moved < TOLERANCE * length {
                break;
            }
        }
        dirichlet
    }

    /// Moves `counts`, `[terms, topics]`, by `rate` towards the counts that `batch` is expected to hold.
    fn absorb(&self, batch: &[Document], rate: f32, counts: &mut [f32]) {
        let inferred: Vec<Vec<f32>> =
            batch.par_iter().map(|&document| affinities(&self.infer(document, FITTING_UPDATES))).collect();
        counts.iter_mut().for_each(|count| *count *= 1.0 - rate);
        // Summed in order, so that the number of threads changes nothing.
        for (&document, affinities) in batch.iter().zip(&inferred) {
            for (term, count) in self.words(document) {
                let weights = self.weights_of(term);
                let scale = rate * count / dot(weights, affinities);
                for ((sum, weight), affinity) in
                    counts[term * self.topics..].iter_mut().zip(weights).zip(affinities)
                {
                    *sum += scale * weight * affinity;
                }
            }
        }
    }

    /// Sets each topic to its share of `counts`.
    fn normalise(&mut self, counts: &[f32]) {
        let mut totals = vec![0.0; self.topics];
        for term in counts.chunks_exact(self.topics) {
            totals.iter_mut().zip(term).for_each(|(total, count)| *total += count);
        }
        let scales: Vec<f32> =
            totals.iter().map(|total| (1.0 - SMOOTHING) / total.max(f32::MIN_POSITIVE)).collect();
        let floor = SMOOTHING * self.topics as f32 / counts.len() as f32;
        for (weights, term) in
            self.weights.chunks_exact_mut(self.topics).zip(counts.chunks_exact(self.topics))
        {
            for ((weight, count), scale) in weights.iter_mut().zip(term).zip(&scales) {
                *weight = floor + count * scale;
            }
        }
    }
}

/// `exp E[log share]` for each topic, relative to the largest so that they cannot all underflow.
fn affinities(dirichlet: &[f32]) -> Vec<f32> {
    let largest = digamma(dirichlet.iter().copied().fold(0.0, f32::max));
    // The floor keeps products clear of subnormal numbers, which are slow.
    dirichlet.iter().map(|&value| (digamma(value) - largest).max(-30.0).exp()).collect()
}

/// Four steps of the recurrence, then the asymptotic series: good to about 1e-6.
fn digamma(x: f32) -> f32 {
    let steps: f32 = [0.0, 1.0, 2.0, 3.0].iter().map(|step| (x + step).recip()).sum();
    let inverse = (x + 4.0).recip();
    let square = inverse * inverse;
    -inverse.ln() - 0.5 * inverse - square * (1.0 / 12.0 - square / 120.0) - steps
}

/// Sums in eight lanes, which the compiler can vectorise.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
