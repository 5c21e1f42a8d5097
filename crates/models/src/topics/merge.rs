//! Ward's clustering of topics, under the chi-square distance between their terms.

use super::dot;

/// Merges the closest topics in `counts`, `[terms, from]`, until it is `[terms, to]`.
pub(super) fn closest(counts: &[f32], from: usize, to: usize) -> Vec<f32> {
    let terms = || counts.chunks_exact(from);
    let roots: Vec<f32> =
        terms().map(|term| term.iter().sum::<f32>().sqrt().max(f32::MIN_POSITIVE)).collect();
    let scaled: Vec<Vec<f32>> =
        (0..from).map(|k| terms().zip(&roots).map(|(term, root)| term[k] / root).collect()).collect();
    let mut gram: Vec<Vec<f32>> = scaled.iter().map(|a| scaled.iter().map(|b| dot(a, b)).collect()).collect();
    let mut sizes: Vec<f32> = scaled.iter().map(|topic| dot(topic, &roots).max(f32::MIN_POSITIVE)).collect();
    let mut owners: Vec<usize> = (0..from).collect();
    let mut left = owners.clone();
    for _ in to..from {
        let cost = |&(a, b): &(usize, usize)| {
            let merged = (gram[a][a] + 2.0 * gram[a][b] + gram[b][b]) / (sizes[a] + sizes[b]);
            gram[a][a] / sizes[a] + gram[b][b] / sizes[b] - merged
        };
        let pairs = left.iter().enumerate().flat_map(|(at, &b)| left[..at].iter().map(move |&a| (a, b)));
        let Some((a, b)) = pairs.min_by(|x, y| cost(x).total_cmp(&cost(y))) else { break };
        gram.iter_mut().for_each(|row| row[a] += row[b]);
        (0..from).for_each(|k| gram[a][k] += gram[b][k]);
        sizes[a] += sizes[b];
        owners.iter_mut().filter(|owner| **owner == b).for_each(|owner| *owner = a);
        left.retain(|&topic| topic != b);
    }
    let places: Vec<usize> = owners.iter().map(|owner| left.partition_point(|topic| topic < owner)).collect();
    let mut merged = vec![0.0; roots.len() * to];
    for (sums, term) in merged.chunks_exact_mut(to).zip(terms()) {
        places.iter().zip(term).for_each(|(&place, count)| sums[place] += count);
    }
    merged
}
