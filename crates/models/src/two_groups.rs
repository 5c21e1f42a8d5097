//! Two hidden groups inside every stratum, fitted by EM: a row is its stratum's mean, plus one shift if it is in
//! the second group, plus normal noise. Each stratum has its own share of that group.

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator};

/// More would let a weak start slide onto the label.
const STEPS: usize = 8;
/// Keeps the log-odds of a stratum's share finite.
const LEAST_SHARE: f64 = 1e-3;

/// Rows less the means of their strata, whitened.
#[derive(Debug, Clone)]
pub struct Residuals<'a> {
    strata: &'a [usize],
    white: Matrix,
}

/// What [`Residuals::two_groups`] found.
#[derive(Debug, Clone)]
pub struct TwoGroups {
    /// Each row's place along the shift, in standard deviations of the noise from midway between the groups.
    pub scores: Vec<f64>,
    /// Each row's probability of the second group, given its stratum too.
    pub chances: Vec<f64>,
    /// The Mahalanobis distance between the groups.
    pub apart: f64,
}

/// `x` less the mean of each row's stratum.
pub fn centred_within(x: &Matrix, strata: &[usize]) -> Matrix {
    let sizes = sizes(strata);
    let means: Vec<Vec<f64>> = (0..x.ncols()).map(|j| means(x.col_as_slice(j), strata, &sizes)).collect();
    Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] - means[j][strata[i]])
}

fn sizes(strata: &[usize]) -> Vec<f64> {
    let mut sizes = vec![0.0; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().for_each(|&stratum| sizes[stratum] += 1.0);
    sizes
}

fn means(values: &[f64], strata: &[usize], sizes: &[f64]) -> Vec<f64> {
    let mut means = vec![0.0; sizes.len()];
    values.iter().zip(strata).for_each(|(value, &stratum)| means[stratum] += value / sizes[stratum]);
    means
}

impl<'a> Residuals<'a> {
    /// `strata` has one for each row of `x`.
    pub fn of(x: &Matrix, strata: &'a [usize]) -> Result<Self, NumericError> {
        NumericError::check_size("strata", x.nrows(), strata.len())?;
        Ok(Self { strata, white: linalg::whitened(&centred_within(x, strata))? })
    }

    /// From a first guess of each row's group. `None` if no stratum has both groups.
    pub fn two_groups(&self, mut chances: Vec<f64>) -> Option<TwoGroups> {
        let count = self.strata.len() as f64;
        let sizes = sizes(self.strata);
        let mut scores = Vec::new();
        let mut apart = 0.0;
        for _ in 0..STEPS {
            let shares = means(&chances, self.strata, &sizes);
            // The expected sum of squares of the group, about its stratum's share.
            let variation: f64 =
                shares.iter().zip(&sizes).map(|(share, size)| size * share * (1.0 - share)).sum();
            let shift = self.white.transposed_times(&linalg::column(&chances)) / variation;
            let length = shift.norm_l2();
            let noise = (1.0 - variation / count * length * length).max(1e-6).sqrt();
            apart = length / noise;
            if !(variation >= 0.5 && apart > 0.0) {
                return None;
            }
            let along = self.white.times(&shift) / (length * noise);
            let score = |(row, &stratum): (usize, &usize)| along[(row, 0)] + (shares[stratum] - 0.5) * apart;
            scores = self.strata.iter().enumerate().map(score).collect();
            let chance = |(score, &stratum): (&f64, &usize)| {
                let share = shares[stratum].clamp(LEAST_SHARE, 1.0 - LEAST_SHARE);
                1.0 / (1.0 + (1.0 - share) / share * (-score * apart).exp())
            };
            chances = scores.iter().zip(self.strata).map(chance).collect();
        }
        Some(TwoGroups { scores, chances, apart })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn a_poor_guess_is_refined_to_the_groups_and_their_distance() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let classes: Vec<usize> = (0..6000).map(|row| row % 3).collect();
        let groups: Vec<bool> =
            classes.iter().map(|&class| random.random_bool([0.05, 0.5, 0.9][class])).collect();
        // The shift is 3 noises along one input and 4 along another, so the distance is 5.
        let x = Matrix::from_fn(6000, 8, |i, j| {
            let shift = [3.0, 4.0].get(j).map_or(0.0, |size| size * f64::from(groups[i]));
            (shift + (classes[i] * j % 3) as f64 + random.sample::<f64, _>(StandardNormal)) * (1.0 + j as f64)
        });
        let residuals = Residuals::of(&x, &classes).unwrap();
        let found =
            residuals.two_groups((0..6000).map(|row| f64::from(x[(row, 0)] > 1.5)).collect()).unwrap();
        let wrong =
            found.chances.iter().zip(&groups).filter(|&(&chance, &group)| (chance > 0.5) != group).count();
        // Without the shares, the Bayes rule errs on Φ(−2.5) = 0.6% of the rows.
        assert!((found.apart - 5.0).abs() < 0.15 && wrong < 45, "{} apart, {wrong} wrong", found.apart);
        assert!(residuals.two_groups(classes.iter().map(|&class| f64::from(class == 0)).collect()).is_none());
    }
}
