//! Training rows kept on a GPU, so that a step sends it row numbers and not pixels.

use burn::prelude::*;
use causalrep_data::Inputs;

use super::moves::Move;
use super::transfer::upload;

/// 128 MiB, the largest buffer that every adapter can bind.
const MOST_VALUES: usize = 1 << 25;

#[derive(Clone)]
pub(super) struct Resident {
    rows: Tensor<2>,
    /// For each of [`Move::all`], where each value of a moved image comes from, counted from 1; 0 is black.
    sources: Option<Tensor<2, Int>>,
    shift: usize,
}

impl Resident {
    /// For images that move by up to `shift`. `None` on the CPU, and for rows that are sparse or too many.
    pub fn of(inputs: &Inputs, shift: usize, device: &Device) -> Option<Self> {
        (*device != Device::flex()).then(|| Self::on(inputs, shift, device))?
    }

    fn on(inputs: &Inputs, shift: usize, device: &Device) -> Option<Self> {
        let width = inputs.width();
        let moves = Move::all(shift);
        if matches!(inputs, Inputs::Sparse(_)) || inputs.rows().max(moves.len()) * width > MOST_VALUES {
            return None;
        }
        let mut sources = None;
        if let Inputs::Images(images) = inputs {
            let moved = moves.iter().flat_map(|change| {
                let mut places: Vec<f32> = (1..=width).map(|place| place as f32).collect();
                change.apply(images.shape(), &mut places);
                places
            });
            sources = Some(upload(moved.collect(), width, device).int());
        }
        Some(Self {
            rows: upload(inputs.batch(&Vec::from_iter(0..inputs.rows())), width, device),
            sources,
            shift,
        })
    }

    pub fn select(&self, rows: &[usize], scale: Option<&[f32]>) -> Tensor<2> {
        let batch = self.rows.clone().select(0, self.indices(rows.iter().copied()));
        match scale {
            Some(scale) => batch * upload(scale.to_vec(), scale.len(), &self.rows.device()),
            None => batch,
        }
    }

    /// Each of `images` after its own move.
    pub fn moved(&self, images: Tensor<2>, moves: &[Move]) -> Tensor<2> {
        let Some(sources) = self.sources.clone() else { return images };
        let black = Tensor::zeros([moves.len(), 1], &images.device());
        let places = self.indices(moves.iter().map(|change| change.place(self.shift)));
        Tensor::cat(vec![black, images], 1).gather(1, sources.select(0, places))
    }

    fn indices(&self, places: impl Iterator<Item = usize>) -> Tensor<1, Int> {
        Tensor::from_data(Vec::from_iter(places.map(|place| place as i32)).as_slice(), &self.rows.device())
    }
}

#[cfg(test)]
mod tests {
    use causalrep_data::{ImageShape, Images, stream};
    use causalrep_runs::config::Training;

    use super::*;
    use crate::training::Feed;

    #[test]
    fn a_batch_is_the_same_as_the_hosts() {
        let shape = ImageShape { height: 3, width: 5, channels: 2 };
        let device = Device::flex();
        let inputs = Inputs::Images(Images::new(shape, (1..=240).collect()).unwrap());
        let scale = Vec::from_iter((0..30_u8).map(f32::from));
        let rows = [7, 0, 3, 3].repeat(60);
        let resident = Resident::on(&inputs, 2, &device).unwrap();
        let mut training = Training::default();
        training.shift = 2;
        training.flip = true;
        let [found, expected] = [Some(&resident), None].map(|resident| {
            let feed = Feed { inputs: &inputs, scale: Some(&scale), erased: None, device: &device, resident };
            feed.augmented(&training, &rows, &mut stream(0, "moves")).dense(30).into_data()
        });
        assert_eq!(found, expected);
    }
}
