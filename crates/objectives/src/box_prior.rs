//! Independent support as a prior: a soft box, times a learned tilt.

use std::f64::consts::LN_2;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;
use causalrep_metrics::NumericError;
use rand::{RngExt, SeedableRng};

use crate::ObjectiveError;

/// The scale of the logistic noise that softens the box, as a share of half its side.
const EDGE: f64 = 0.04;
/// The draws from the box that estimate the tilt's normaliser.
const DRAWS: usize = 256;
/// The tilt's numbers are far larger than a network's weights, so they are held divided by this. One learning rate
/// then suits both.
const PACE: f64 = 15.0;

/// A density for a VAE's code that lets the latents be correlated, but not their support.
///
/// It is uniform on ±[`Self::HALF_SIDE`] with soft edges, times `exp(y·h − ½|yL|²)` for the code `y` scaled to ±1.
/// The box fixes the axes, and the tilt carries the correlation. Train it together with the networks.
#[derive(Module, Debug)]
pub struct BoxPrior {
    /// L, `[latents, latents]`.
    root: Param<Tensor<2>>,
    /// h, `[latents, 1]`.
    shift: Param<Tensor<2>>,
}

impl BoxPrior {
    /// √3, which gives a flat box the variance of a standard normal prior.
    pub const HALF_SIDE: f64 = 1.732_050_807_568_877_2;

    /// A box that is nearly flat. With no tilt at all, L would have no gradient.
    pub fn new(latents: usize, device: &Device) -> Self {
        Self::tilted(Tensor::eye(latents, device) * 0.1, Tensor::zeros([latents, 1], device))
    }

    /// The box with this L, `[latents, latents]`, and this h, `[latents, 1]`.
    pub fn tilted(root: Tensor<2>, shift: Tensor<2>) -> Self {
        let held = |values: Tensor<2>| Param::from_tensor((values / PACE).detach());
        Self { root: held(root), shift: held(shift) }
    }

    /// The mean of −log p(z) over the `[n, latents]` draws from the posterior.
    ///
    /// Less the posterior's entropy, it takes the place of a VAE's KL term. `seed` picks the draws that estimate the
    /// normaliser, so give each step its own.
    pub fn loss(&self, draws: Tensor<2>, seed: u64) -> Result<Tensor<1>, ObjectiveError> {
        let [rows, latents] = draws.dims();
        NumericError::check_at_least("rows of a code", 1, rows)?;
        NumericError::check_size("latents of a code", self.root.dims()[0], latents)?;
        let code = draws / Self::HALF_SIDE;
        let sides = Tensor::cat(vec![code.clone(), -code.clone()], 1);
        let inside = log_sigmoid((sides + 1.0) / EDGE).sum() / rows as f64;

        let probes = TensorData::new(soft_box(DRAWS * latents, seed), [DRAWS, latents]);
        let probes = Tensor::from_data(probes, (&code.device(), code.dtype()));
        let both = Tensor::cat(vec![code, probes], 0) * PACE;
        let tilts =
            both.clone().matmul(self.shift.val()) - both.matmul(self.root.val()).square().sum_dim(1) * 0.5;
        let of_rows = tilts.clone().narrow(0, 0, rows).mean_dim(0);
        // The rows count as one more draw. Otherwise the tilt would run off to where no draw has fallen.
        let gaps = (tilts.narrow(0, rows, DRAWS) - of_rows).clamp_max(60.0);
        let normaliser = (gaps.exp().sum() + 1.0).log() - (DRAWS as f64 + 1.0).ln();
        Ok(normaliser - inside + latents as f64 * (LN_2 + Self::HALF_SIDE.ln()))
    }
}

/// Uniform draws from ±1, plus logistic noise.
fn soft_box(count: usize, seed: u64) -> Vec<f32> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    let draw = |_| {
        let share: f32 = random.random_range(1e-6..1.0 - 1e-6);
        random.random_range(-1.0..1.0) + EDGE as f32 * (share / (1.0 - share)).ln()
    };
    (0..count).map(draw).collect()
}
