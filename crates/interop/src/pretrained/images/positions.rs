//! Position embeddings for a grid of another size than the model was trained on.

/// PyTorch's constant for bicubic interpolation.
const SHARPNESS: f32 = -0.75;

/// `grid` has `from` × `from` embeddings of `width`. Gives `to` × `to` of them, as PyTorch's bicubic `interpolate` does.
pub(super) fn resized(grid: &[f32], width: usize, from: usize, to: usize) -> Vec<f32> {
    let taps: Vec<[(usize, f32); 4]> = (0..to).map(|place| taps(place, from, to)).collect();
    let mut resized = vec![0.0; to * to * width];
    for (place, target) in resized.chunks_exact_mut(width).enumerate() {
        for (y, down) in taps[place / to] {
            for (x, across) in taps[place % to] {
                let source = &grid[(y * from + x) * width..][..width];
                target.iter_mut().zip(source).for_each(|(sum, value)| *sum += down * across * value);
            }
        }
    }
    resized
}

/// The four old places around a new one, and their weights under Keys' cubic.
fn taps(place: usize, from: usize, to: usize) -> [(usize, f32); 4] {
    let centre = (place as f32 + 0.5) * from as f32 / to as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|step| {
        let source = centre.floor() + step;
        let distance = (source - centre).abs();
        let weight = match distance <= 1.0 {
            true => ((SHARPNESS + 2.0) * distance - (SHARPNESS + 3.0)) * distance * distance + 1.0,
            false => SHARPNESS * (((distance - 5.0) * distance + 8.0) * distance - 4.0),
        };
        ((source.max(0.0) as usize).min(from - 1), weight)
    })
}
