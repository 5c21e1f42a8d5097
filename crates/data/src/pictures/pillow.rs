//! Resizing as Pillow does it, which pretrained encoders were trained on: along the lines first, then down the
//! columns, with the pixels rounded to bytes in between. Only the part that is kept is computed.

use std::ops::Range;

use image::RgbImage;

/// The `kept` pixels of an axis that is resized to `length`.
pub(super) struct Axis {
    pub length: u64,
    pub kept: Range<u64>,
}

impl Axis {
    pub fn whole(length: u32) -> Self {
        Self { length: length.into(), kept: 0..length.into() }
    }

    /// For each kept pixel: the first of the `from` old ones that make it, and their shares.
    fn taps(&self, from: u32, bicubic: bool) -> Vec<(usize, Vec<f32>)> {
        let scale = f64::from(from) / self.length as f64;
        let spread = scale.max(1.0);
        let reach = if bicubic { 2.0 } else { 1.0 } * spread;
        let weight = |distance: f64| match bicubic {
            false => (1.0 - distance).max(0.0),
            true if distance < 1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
            true => (-0.5 * (((distance - 5.0) * distance + 8.0) * distance - 4.0)).min(0.0),
        };
        let of_pixel = |pixel: u64| {
            let centre = (pixel as f64 + 0.5) * scale;
            let sources =
                (centre - reach + 0.5) as usize..((centre + reach + 0.5) as usize).min(from as usize);
            let weights = sources.clone().map(|source| weight((source as f64 + 0.5 - centre).abs() / spread));
            let total: f64 = weights.clone().sum();
            (sources.start, weights.map(|weight| (weight / total) as f32).collect())
        };
        self.kept.clone().map(of_pixel).collect()
    }
}

/// The RGB bytes of the kept part, which is not empty. The filter is bicubic, or else bilinear.
pub(super) fn resized(image: &RgbImage, across: &Axis, down: &Axis, bicubic: bool) -> Vec<u8> {
    let columns = across.taps(image.width(), bicubic);
    let lines = down.taps(image.height(), bicubic);
    let used =
        |taps: &[(usize, Vec<f32>)]| taps[0].0..taps.last().map_or(0, |(first, shares)| first + shares.len());
    let [used_columns, used_lines] = [used(&columns), used(&lines)];
    let byte = |value: f32| (value + 0.5) as u8;

    let width = 3 * columns.len();
    let mut narrowed = Vec::with_capacity(used_lines.len() * width);
    // A fourth channel makes each pixel one vector.
    let mut pixels: Vec<[f32; 4]> = Vec::new();
    for line in image.chunks_exact(3 * image.width() as usize).take(used_lines.end).skip(used_lines.start) {
        pixels.clear();
        let widened = |&[red, green, blue]: &[u8; 3]| [red, green, blue, 0].map(f32::from);
        pixels.extend(line.as_chunks().0[used_columns.clone()].iter().map(widened));
        for (first, shares) in &columns {
            let mut sum = [0.0; 4];
            for (pixel, share) in pixels[first - used_columns.start..].iter().zip(shares) {
                sum = std::array::from_fn(|channel| sum[channel] + pixel[channel] * share);
            }
            narrowed.extend_from_slice(&sum.map(byte)[..3]);
        }
    }

    let mut bytes = Vec::with_capacity(lines.len() * width);
    let mut sums = vec![0.0; width];
    for (first, shares) in &lines {
        sums.fill(0.0);
        for (line, share) in narrowed[(first - used_lines.start) * width..].chunks_exact(width).zip(shares) {
            sums.iter_mut().zip(line).for_each(|(sum, &value)| *sum += f32::from(value) * share);
        }
        bytes.extend(sums.iter().copied().map(byte));
    }
    bytes
}
