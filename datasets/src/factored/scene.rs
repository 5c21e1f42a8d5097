//! A generated scene: a wall, a floor, and one object before them.

use causalrep_data::ImageShape;

use super::archive::{Archive, Axis, Take, full_grid};

const AXES: [Axis; 6] =
    [("floor", 10), ("wall", 10), ("object", 10), ("scale", 8), ("shape", 4), ("position", 15)];
const SIDE: usize = 64;
/// The first line of the floor.
const HORIZON: usize = SIDE * 5 / 8;

/// The last hue is a tenth of a turn short of the first if it `has_full_hues`, as in Shapes3D.
pub(super) fn rendered(has_full_hues: bool) -> Archive {
    let (levels, top_hue) = (full_grid(&AXES), if has_full_hues { 0.9 } else { 0.6 });
    let of_rows = levels.clone();
    let read = move |rows: &[usize], take: Take| {
        rows.iter().for_each(|&row| take(row, render(of_rows.as_chunks().0[row], top_hue).as_flattened()));
        Ok(())
    };
    let shape = ImageShape { height: SIDE, width: SIDE, channels: 3 };
    Archive { path: None, axes: &AXES, levels, shape, read: Box::new(read) }
}

fn render(levels: [u8; 6], top_hue: f64) -> Vec<[u8; 3]> {
    let share = |axis: usize| f64::from(levels[axis]) / (AXES[axis].1 - 1) as f64;
    let [floor, wall, object] =
        [(0, 0.8), (1, 0.6), (2, 1.0)].map(|(axis, light)| colour(share(axis) * top_hue, light));
    let (radius, middle) = (0.17 + 0.13 * share(3), 0.35 + 0.3 * share(5));
    let from = |place: usize, centre: f64| ((place as f64 + 0.5) / SIDE as f64 - centre) / radius;
    let pixel = |place: usize| {
        let (u, v) = (from(place % SIDE, middle).abs(), from(place / SIDE, 0.55));
        let is_inside = match levels[4] {
            0 => u.max(v.abs()) <= 0.89,
            1 => u * u + v * v <= 1.0,
            2 => u + v.abs() <= 1.25,
            _ => v <= 0.9 && u <= (v + 1.5) * 0.52,
        };
        match () {
            () if is_inside => object,
            () if place / SIDE >= HORIZON => floor,
            () => wall,
        }
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

/// A pure `hue`, in turns from red.
fn colour(hue: f64, light: f64) -> [u8; 3] {
    let channel = |shift: f64| (((hue * 6.0 + shift) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    [0.0, 4.0, 2.0].map(|shift| (255.0 * light * channel(shift)).round() as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_hue_and_a_disc_its_area() {
        // Red, cyan and spring green; the largest disc, in the middle.
        let image = render([0, 5, 4, 7, 1, 7], 0.9);
        assert_eq!([image[SIDE * SIDE - 1], image[0]], [[204, 0, 0], [0, 153, 153]]);
        let area = image.iter().filter(|&&pixel| pixel == [0, 255, 102]).count() as f64;
        assert!((area / (std::f64::consts::PI * (0.3 * 64.0_f64).powi(2)) - 1.0).abs() < 0.01, "{area}");
    }
}
