//! Training rows kept on a GPU, so that a step sends it row numbers and not pixels.

use burn::prelude::*;
use causalrep_data::Inputs;
use causalrep_gpu::{self as gpu, Images};

use super::transfer::upload;

/// 1 GiB, which leaves a small card room to train.
const MOST_VALUES: usize = 1 << 28;

#[derive(Clone)]
pub(super) struct Resident(Tensor<2>);

impl Resident {
    /// `None` off a GPU, and for rows that are sparse or too many.
    pub fn of(inputs: &Inputs, device: &Device) -> Option<Self> {
        let room = gpu::largest_buffer(device)?.min(MOST_VALUES);
        let fits = !matches!(inputs, Inputs::Sparse(_)) && inputs.rows() * inputs.width() <= room;
        fits.then(|| Self(upload(inputs.batch(&Vec::from_iter(0..inputs.rows())), inputs.width(), device)))
    }

    pub fn select(&self, rows: &[usize], scale: Option<&[f32]>, moved: Option<Images>) -> Tensor<2> {
        gpu::gather_rows(&self.0, rows, scale, moved)
    }
}

#[cfg(test)]
mod tests {
    use causalrep_data::{ImageShape, Images, stream};
    use causalrep_runs::config::{Backend, Training};

    use super::*;
    use crate::backend::Compute;
    use crate::training::Feed;

    #[test]
    fn a_batch_is_the_same_as_the_hosts() {
        let Ok(compute) = Compute::open(Backend::Gpu) else {
            return assert!(std::env::var_os("CAUSALREP_REQUIRE_GPU").is_none());
        };
        let shape = ImageShape { height: 3, width: 5, channels: 2 };
        let inputs = Inputs::Images(Images::new(shape, (1..=240).collect()).unwrap());
        let scale = Vec::from_iter((0..30_u8).map(f32::from));
        let rows = [7, 0, 3, 3].repeat(60);
        let resident = Resident::of(&inputs, compute.device()).unwrap();
        let mut training = Training::default();
        training.shift = 2;
        training.flip = true;
        let [found, expected] = [Some(&resident), None].map(|resident| {
            let feed = Feed { resident, ..Feed::new(&inputs, Some(&scale), compute.device()) };
            feed.augmented(&training, &rows, &mut stream(0, "moves")).dense(30).into_data()
        });
        assert_eq!(found, expected);
    }
}
