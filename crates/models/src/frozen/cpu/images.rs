//! Padding and pooling.

use std::borrow::Cow;

use crate::tuned::vectorised;

use super::product::Rows;

/// The images of this `shape`, with `padding` zeros on each side.
pub fn padded(
    values: &[f32],
    [count, height, width, channels]: [usize; 4],
    padding: usize,
) -> Cow<'_, [f32]> {
    if padding == 0 {
        return values.into();
    }
    let line = (width + 2 * padding) * channels;
    let mut padded = Vec::with_capacity(count * (height + 2 * padding) * line);
    for (place, pixels) in values.chunks_exact(width * channels).enumerate() {
        let lines_before = place + padding + place / height * 2 * padding;
        padded.resize(lines_before * line + padding * channels, 0.0);
        padded.extend_from_slice(pixels);
    }
    padded.resize(count * (height + 2 * padding) * line, 0.0);
    padded.into()
}

/// Raises each pixel of `output` to the largest of each channel in its patch.
pub fn largest(patches: &Rows, output: &mut [f32]) {
    let channels = output.len() / patches.starts.len();
    vectorised(
        #[inline(always)]
        || {
            for (target, start) in output.chunks_exact_mut(channels).zip(patches.starts) {
                for run in patches.runs {
                    for pixel in patches.values[start + run..][..patches.run].chunks_exact(channels) {
                        for (target, &value) in target.iter_mut().zip(pixel) {
                            *target = if *target > value { *target } else { value };
                        }
                    }
                }
            }
        },
    );
}
