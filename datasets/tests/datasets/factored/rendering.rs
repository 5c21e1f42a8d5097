use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use causalrep_data::array::Array;
use causalrep_datasets::FactorSet;

use super::geometry::render;
use super::request;
use crate::support::{levels, pixels};

/// The (column, row) of the centre of each white pixel.
fn white(levels: [u8; 6]) -> Vec<(f64, f64)> {
    let image = render(levels);
    (0..64 * 64)
        .filter(|&at| image[at] == 255)
        .map(|at| ((at % 64) as f64 + 0.5, (at / 64) as f64 + 0.5))
        .collect()
}

#[test]
fn areas_match_their_closed_forms() {
    // The heart x = 16 sin³ t, y = 13 cos t − ... encloses 180 π.
    let areas = [19.2 * 19.2, PI * 12.77 * 7.21, 180.0 * PI * (9.6 / 16.0) * 0.662];
    for (shape, area) in (0..).zip(areas) {
        for (level, scale) in [(0, 0.5), (5, 1.0)] {
            let total: usize = (0..39).map(|k| white([0, shape, level, k, k % 32, 7 * (k % 5)]).len()).sum();
            let ratio = total as f64 / 39.0 / (area * scale * scale);
            assert!((ratio - 1.0).abs() < 0.015, "shape {shape} at {scale}: {ratio}");
        }
    }
}

#[test]
fn squares_and_ellipses_are_centred_on_their_positions() {
    for (shape, x, y) in [(0, 0, 31), (1, 31, 10), (1, 20, 0)] {
        let points = white([0, shape, 5, 7, x, y]);
        let sum = points.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
        let error = |sum: f64, level: u8| sum / points.len() as f64 - (16.0 + 32.0 * f64::from(level) / 31.0);
        assert!(error(sum.0, x).abs().max(error(sum.1, y).abs()) < 0.25);
    }
}

#[test]
fn a_mirror_reverses_the_orientation_and_a_full_turn_changes_nothing() {
    for shape in 0..3 {
        let mut mirrored = render([0, shape, 3, 5, 4, 9]);
        mirrored.chunks_mut(64).for_each(<[u8]>::reverse);
        assert!(mirrored == render([0, shape, 3, 34, 27, 9]));
        assert!(render([0, shape, 3, 0, 4, 9]) == render([0, shape, 3, 39, 4, 9]));
    }
}

#[test]
fn smaller_images_average_the_area_of_the_full_ones() {
    for side in [64, 32, 16] {
        let data = request(FactorSet::Dsprites, None, side).load(0).unwrap();
        assert!(data.description.contains("rendered"));
        for (image, row) in pixels(&data.splits[1].inputs).into_iter().zip(levels(&data.splits[1])) {
            let (mut sums, block) = (vec![0.0; side * side], 64 / side);
            for (x, y) in white([0, row[0], row[1], row[2], row[3], row[4]]) {
                sums[y as usize / block * side + x as usize / block] += 255.0 / (block * block) as f64;
            }
            assert!(image.iter().zip(sums).all(|(&byte, mean)| byte == mean.round() as u8));
        }
    }
}

/// `scripts/sprite_reference.py` measured those images of dSprites (Matthey, Higgins, Hassabis and Lerchner 2017).
#[test]
fn rendered_images_have_the_moments_of_real_ones() {
    let real: Vec<&str> = include_str!("real_sprites.csv").lines().skip(1).collect();
    let mut exact = 0;
    for line in &real {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let points = white([0.0, cells[0], cells[1], cells[2], cells[3], cells[4]].map(|level| level as u8));
        let moment = |centre: (f64, f64), [across, down]: [i32; 2]| {
            let terms = points.iter().map(|(x, y)| (x - centre.0).powi(across) * (y - centre.1).powi(down));
            terms.sum::<f64>() / points.len() as f64
        };
        let [x, y] = [[1, 0], [0, 1]].map(|powers| moment((0.5, 0.5), powers));
        let central =
            [[2, 0], [1, 1], [0, 2], [3, 0], [0, 3]].map(|powers| moment((x + 0.5, y + 0.5), powers));
        let found = [&[points.len() as f64, x, y][..], &central].concat();
        let errors: Vec<f64> =
            found.iter().zip(&cells[5..]).map(|(found, real)| (found - real).abs()).collect();
        // What a few pixels on the outline can change.
        let bounds = [3.5, 0.15, 0.15, 0.7, 0.7, 0.7, 6.0, 6.0];
        assert!(errors.iter().zip(bounds).all(|(&error, bound)| error < bound), "{line}: {found:?}");
        exact += usize::from(errors.iter().all(|&error| error < 0.006));
    }
    assert!(real.len() >= 100 && 4 * exact > 3 * real.len(), "{exact} are exact");
}

#[test]
#[ignore = "needs real images: set CAUSALREP_DSPRITES to a dSprites .npz"]
fn rendered_images_match_real_ones_pixel_by_pixel() {
    let path = std::env::var_os("CAUSALREP_DSPRITES").expect("set CAUSALREP_DSPRITES to a dSprites .npz");
    let [mut images, mut latents] =
        ["imgs", "latents_values"].map(|entry| Array::open(&PathBuf::from(&path), Some(entry)).unwrap());
    let (rows, mut wrong, mut exact) = (images.shape()[0], 0, 0);
    for _ in 0..rows {
        let [.., shape, scale, angle, x, y] = latents.read(1).unwrap()[..] else { panic!("too few latents") };
        let levels = [0.0, shape - 1.0, (scale - 0.5) * 10.0, angle / TAU as f32 * 39.0, x * 31.0, y * 31.0];
        let (ours, real) = (render(levels.map(|level| level.round() as u8)), images.read(1).unwrap());
        let differing = ours.iter().zip(real).filter(|&(&ours, real)| (ours > 0) != (real > 0.0)).count();
        wrong += differing;
        exact += usize::from(differing == 0);
    }
    let mean = wrong as f64 / rows as f64;
    println!("{mean:.3} wrong pixels an image; {exact} of {rows} images are exact");
    assert!(mean < 0.3);
}
