//! The shapes of dSprites. Its makers publish no renderer, so these were fitted to their images.

use std::f64::consts::TAU;

pub(super) const SIDE: usize = 64;
/// Half the side of the square and half the width of the heart, in pixels at scale 1.
const HALF: f64 = 9.6;
const ELLIPSE_RADII: [f64; 2] = [12.77, 7.21];
/// How far the square, the ellipse and the heart reach from their centres.
const REACH: [f64; 3] = [13.6, 12.8, 11.0];

/// The black and white image with these levels of colour, shape, scale, orientation, x and y.
pub(super) fn render([_, shape, scale, orientation, x, y]: [u8; 6]) -> [u8; SIDE * SIDE] {
    let scale = 0.5 + 0.1 * f64::from(scale);
    // The last of the 40 orientations is a full turn, and so the first again.
    let (sin, cos) = (TAU * f64::from(orientation % 39) / 39.0).sin_cos();
    let (sin, cos) = (sin / scale, cos / scale);
    let [x, y] = [x, y].map(|level| 16.0 + 32.0 * f64::from(level) / 31.0);
    let reach = REACH[usize::from(shape)] * scale;
    let near = |centre: f64| (centre - reach) as usize..(centre + reach) as usize + 1;
    let mut image = [0; SIDE * SIDE];
    for row in near(y) {
        for column in near(x) {
            let (dx, dy) = (column as f64 + 0.5 - x, row as f64 + 0.5 - y);
            let (u, v) = (dx * cos - dy * sin, dx * sin + dy * cos);
            let inside = match shape {
                0 => u.abs() <= HALF && v.abs() <= HALF,
                1 => (u / ELLIPSE_RADII[0]).powi(2) + (v / ELLIPSE_RADII[1]).powi(2) <= 1.0,
                _ => is_in_heart(u, -v),
            };
            image[row * SIDE + column] = u8::from(inside) * 255;
        }
    }
    image
}

/// The outline is x = 9.6 sin³ t, y = 0.662 (13 cos t − 5 cos 2t − 2 cos 3t − cos 4t) + 1.44. An x gives
/// sin t, and the two signs of cos t then give the top and the bottom.
fn is_in_heart(x: f64, y: f64) -> bool {
    if x.abs() > HALF {
        return false;
    }
    let cos = (1.0 - (x / HALF).cbrt().powi(2)).max(0.0).sqrt();
    // The same y, as a polynomial in cos t.
    let outline = |c: f64| 0.662 * (4.0 + c * (19.0 + c * (-2.0 + c * (-8.0 - 8.0 * c)))) + 1.44;
    (outline(-cos)..=outline(cos)).contains(&y)
}
