//! Random views of training rows, as `[views]` describes them.

use std::collections::HashMap;

use causalrep_data::{Form, ImageShape, Inputs, Stream};
use causalrep_models::Input;
use causalrep_runs::config::Views;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::batches::Feed;
use super::moves::Move;
use super::transfer::upload;
use crate::rows::TrainingSet;

/// Each of `rows`, `count` times over.
pub(crate) fn repeated(rows: &[usize], count: usize) -> Vec<usize> {
    rows.iter().flat_map(|&row| std::iter::repeat_n(row, count)).collect()
}

pub(crate) struct Viewer<'a> {
    feed: Feed<'a>,
    views: &'a Views,
    /// The chance that a part is left out.
    dropped: f64,
    /// The parts that each input is made of: its words, its column of a table, or itself.
    parts: Vec<Vec<usize>>,
}

impl<'a> Viewer<'a> {
    /// `feed` gives the rows of `set`.
    pub fn new(set: &TrainingSet, feed: Feed<'a>, views: &'a Views) -> Self {
        let mut parts: Vec<Vec<usize>> = (0..set.inputs.width()).map(|input| vec![input]).collect();
        for (_, inputs) in set.preprocessor.sources() {
            parts[inputs.clone()].fill(vec![inputs.start]);
        }
        if set.form() == Form::Text {
            let mut numbers = HashMap::new();
            let mut number = |word| {
                let next = numbers.len();
                *numbers.entry(word).or_insert(next)
            };
            parts = set.names.iter().map(|term| term.split(' ').map(&mut number).collect()).collect();
        }
        Self { feed, views, dropped: views.mask.or(views.word_dropout).unwrap_or(0.0), parts }
    }

    /// A fresh view of each of `rows`.
    pub fn of(&self, rows: &[usize], random: &mut Stream) -> Input {
        let Feed { inputs, scale, device, .. } = self.feed;
        if let Inputs::Sparse(_) = inputs {
            let mut entries = Vec::new();
            for (place, &row) in rows.iter().enumerate() {
                let salt = random.random();
                inputs.visit(row, |input, value| {
                    if self.keeps(input, salt) {
                        entries.push((
                            place,
                            input,
                            self.noisy(value, random) * scale.map_or(1.0, |scale| scale[input]),
                        ));
                    }
                });
            }
            return Input::sparse(rows.len(), entries, device);
        }
        let mut values = inputs.batch(rows);
        for row in values.chunks_exact_mut(inputs.width()) {
            if let Inputs::Images(images) = inputs {
                self.reframe(images.shape(), row, random);
            }
            let salt = random.random();
            for (input, value) in row.iter_mut().enumerate() {
                *value = if self.keeps(input, salt) { self.noisy(*value, random) } else { 0.0 };
            }
        }
        upload(self.feed.scaled(values), inputs.width(), device).into()
    }

    fn reframe(&self, shape: ImageShape, image: &mut [f32], random: &mut Stream) {
        if let Some(least) = self.views.crop.filter(|&least| least < 1.0) {
            shape.zoom(image, random.random_range(least as f32..=1.0), (random.random(), random.random()));
        }
        Move::draw(self.views.shift.unwrap_or(0), self.views.flip == Some(true), random).apply(shape, image);
    }

    /// Whether the view that `salt` stands for has every part of `input`. So a phrase goes with any of its words.
    fn keeps(&self, input: usize, salt: u64) -> bool {
        self.dropped == 0.0 || self.parts[input].iter().all(|&part| uniform(salt, part) >= self.dropped)
    }

    fn noisy(&self, value: f32, random: &mut Stream) -> f32 {
        match self.views.noise.filter(|&sd| sd > 0.0) {
            Some(sd) => value + sd as f32 * random.sample::<f32, _>(StandardNormal),
            None => value,
        }
    }
}

/// Draw number `place` of SplitMix64 from `salt`, on [0, 1): any draw can be had without those before it.
fn uniform(salt: u64, place: usize) -> f64 {
    let state = salt.wrapping_add((place as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((state ^ (state >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
}

#[cfg(test)]
mod tests {
    use burn::prelude::*;
    use causalrep_data::{Sparse, stream};

    use super::*;

    #[test]
    fn words_are_dropped_independently_and_take_their_phrases_along() {
        let mut row = Sparse::new(3);
        let device = Device::flex();
        let views = Views::default();
        row.push([(0, 1.0), (1, 1.0), (2, 1.0)]);
        let inputs = Inputs::Sparse(row);
        let feed = Feed::new(&inputs, None, &device);
        let viewer = Viewer { feed, views: &views, dropped: 0.3, parts: vec![vec![0], vec![1], vec![0, 1]] };
        let drawn = viewer.of(&[0; 10_000], &mut stream(0, "views")).dense(3);
        let values = drawn.clone().try_into_vec_as::<f32>().unwrap();
        assert!(values.chunks(3).all(|view| view[2] == view[0] * view[1]));
        let kept = drawn.mean_dim(0).try_into_vec_as::<f32>().unwrap();
        assert!(
            kept.iter().zip([0.7, 0.7, 0.49]).all(|(kept, expected)| (kept - expected).abs() < 0.02),
            "{kept:?}"
        );
    }
}
