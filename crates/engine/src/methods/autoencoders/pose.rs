//! A broadcast decoder whose grid moves, grows and turns with the code, so that it draws each shape only once.
//!
//! Its first layer is linear, and gives the pose and then the content. The first latents start as each image's moments.

use burn::prelude::*;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Network;

use super::objective::Guide;
use crate::error::Error;
use crate::model::Window;
use crate::model::window::POSE;
use crate::rows::TrainingSet;
use crate::training::Feed;

/// How strongly each is guided. The moments of a square have no angle, and those of a heart only half of one.
const GUIDING: [f64; POSE] = [1.0, 1.0, 1.0, 0.01];
const GUIDED_ROWS: usize = 10_000;

/// The poses that the images' moments give.
pub(super) struct Poses {
    pub guide: Guide,
    /// The mean and the variance of each part of them.
    moments: [Vec<f64>; 2],
}

impl Poses {
    pub fn of(set: &TrainingSet, window: &Window, device: &Device) -> Result<Self, Error> {
        let (rows, feed) = (set.rows.sample(GUIDED_ROWS), Feed::new(set.inputs, None, device));
        let found =
            feed.map(rows, |input| Tensor::cat(window.moments(input.dense(set.inputs.width())).into(), 1))?;
        let poses = Matrix::from_fn(rows.len(), POSE, |i, j| match j {
            2 => found[(i, 2)].ln(),
            3 => found[(i, 4)].atan2(found[(i, 3)]) / 2.0,
            _ => found[(i, j)],
        });
        let guide = Guide { strengths: GUIDING.into(), ..Guide::new(rows.to_vec(), &poses) };
        Ok(Self { guide, moments: poses.moments() })
    }

    /// The broadcast `decoder` after a layer that reads the first of the `latents` as a pose, and passes the others on.
    pub fn before(&self, decoder: Network, latents: usize, device: &Device) -> Network {
        let [means, variances] = &self.moments;
        let weight = Matrix::from_fn(latents, POSE + latents, |i, j| match i < POSE {
            true => f64::from(i == j) * variances[i].sqrt(),
            false => f64::from(POSE + i == j),
        });
        let bias = (0..POSE + latents).map(|j| means.get(j).map_or(0.0, |&mean| mean as f32)).collect();
        Network::default().with_last_layer(linalg::gather(&weight, 0..latents), bias, device).then(decoder)
    }
}

/// The outputs of such a `decoder` at `places`, from −1 to 1, of which each of the `draws` has an equal share.
pub(super) fn decode(decoder: &Network, draws: Tensor<2>, places: Tensor<2>) -> Tensor<2> {
    let ([rows, _], [count, _]) = (draws.dims(), places.dims());
    let (first, rest) = decoder.split_first();
    let read = first.forward(draws);
    let [y, x, size, angle] = [0, 1, 2, 3].map(|j| read.clone().narrow(1, j, 1));
    let [down, across] = [(0, y), (1, x)]
        .map(|(j, centre)| places.clone().narrow(1, j, 1).reshape([rows, count / rows]) - centre);
    // No object is under a thousandth of the image.
    let zoom = (-size).clamp_max(7.0).exp();
    let (cosine, sine) = (angle.clone().cos() * zoom.clone(), angle.sin() * zoom);
    let turned =
        [down.clone() * cosine.clone() + across.clone() * sine.clone(), across * cosine - down * sine];
    let own = Tensor::cat(turned.map(|part| part.reshape([count, 1])).into(), 1);
    rest.forward_repeated(read.slice(s![.., POSE..]), own)
}
