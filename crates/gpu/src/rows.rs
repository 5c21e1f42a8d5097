//! A batch from rows that stay on the device.

use burn::prelude::*;

use crate::kernel::Kernel;

/// How the images of a batch are moved.
#[derive(Debug, Clone)]
pub struct Images {
    /// Their height, width and channels.
    pub shape: [usize; 3],
    /// For each: how far down, how far to the right, and 1 if it is then mirrored. What moves in is 0.
    pub moves: Vec<[i32; 3]>,
}

/// The `rows` of `all`, with each column times its `scale`, and then moved.
pub fn gather_rows(
    all: &Tensor<2>,
    rows: &[usize],
    scale: Option<&[f32]>,
    images: Option<Images>,
) -> Tensor<2> {
    let size = all.dims()[1];
    let Images { shape: [height, width, channels], moves } =
        images.unwrap_or(Images { shape: [1, 1, size], moves: Vec::new() });
    let pick = |(place, &row): (usize, &usize)| {
        let [down, right, mirrored] = moves.get(place).copied().unwrap_or_default();
        [row as i32, down, right, mirrored]
    };
    let kernel = Kernel::on(all)
        .sizes([
            ("SIZE", size),
            ("HEIGHT", height),
            ("WIDTH", width),
            ("CHANNELS", channels),
            ("SCALES", scale.map_or(1, <[f32]>::len)),
        ])
        .reads("rows", all)
        .reads_whole_numbers("picks", rows.iter().enumerate().flat_map(pick).collect())
        .reads_numbers("scale", scale.unwrap_or(&[1.0]))
        .text(
            "fn value(i: u32) -> f32 {
                let pick = i / SIZE * 4u;
                let column = i / CHANNELS % WIDTH;
                let y = i / CHANNELS / WIDTH % HEIGHT - u32(picks[pick + 1u]);
                let x = select(column, WIDTH - 1u - column, picks[pick + 3u] == 1) - u32(picks[pick + 2u]);
                if y >= HEIGHT || x >= WIDTH { return 0.0; }
                let place = (y * WIDTH + x) * CHANNELS + i % CHANNELS;
                return rows[u32(picks[pick]) * SIZE + place] * scale[place % SCALES];
            }",
        );
    kernel.map([rows.len(), size], "value(i)")
}
