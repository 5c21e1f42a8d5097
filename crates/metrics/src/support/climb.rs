//! Local search, for a wide gap early on: it prunes boxes, and it is the answer if time runs out.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::space::{LEAVES, Space, Spot, snap, to_beat};

/// The most rows that one climb flees.
const ROWS: usize = 128;
/// The most passes over the columns after each new row.
const SWEEPS: usize = 8;

/// Flees the rows it meets, from a random corner or, for odd seeds, from near `best`. Returns what beats `best`.
pub(super) fn climb(space: &Space, best: &Spot, seed: u64) -> Option<Spot> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let redrawn = if seed.is_multiple_of(2) { 1.0 } else { 0.25 };
    let start = space.levels.iter().zip(&best.point).map(|(levels, &x)| {
        if random.random_bool(redrawn) { levels[random.random_range(0..2) * (levels.len() - 1)] } else { x }
    });
    let mut point: Vec<f64> = start.collect();
    let (mut columns, mut distances) = (vec![Vec::new(); point.len()], Vec::new());
    let (mut found, mut record) = (None, best.distance);
    while distances.len() < ROWS.min(4 * point.len()) && !space.deadline.passed() {
        let nearest = space.tree.improve(&point, 0, record, LEAVES);
        if nearest.distance > record {
            record = nearest.distance;
            found = Some(Spot { point: point.clone(), distance: record });
        }
        columns.iter_mut().zip(space.tree.row(nearest.row)).for_each(|(column, &value)| column.push(value));
        distances.push(nearest.distance);
        if flee(space, &mut point, &columns, &mut distances) <= to_beat(record) {
            break;
        }
    }
    found
}

/// Moves one value of `point` at a time away from the rows in `columns`, keeping their squared `distances` up
/// to date. Returns the least of those.
fn flee(space: &Space, point: &mut [f64], columns: &[Vec<f64>], distances: &mut [f64]) -> f64 {
    let mut least = distances.iter().copied().fold(f64::INFINITY, f64::min);
    let mut step = 1.0;
    for _ in 0..SWEEPS {
        let before = least;
        for ((x, column), levels) in point.iter_mut().zip(columns).zip(&space.levels) {
            // The ends come first, as most values of an emptiest point are at one.
            let trials = if step < 1.0 {
                [*x - step, *x + step].map(|x| snap(levels, x))
            } else {
                [0.0, levels[levels.len() - 1]]
            };
            for trial in trials {
                let moved = |distance: f64, value: f64| distance + (trial - *x) * (trial + *x - 2.0 * value);
                if distances.iter().zip(column).all(|(&distance, &value)| moved(distance, value) > least) {
                    distances
                        .iter_mut()
                        .zip(column)
                        .for_each(|(distance, &value)| *distance = moved(*distance, value));
                    least = distances.iter().copied().fold(f64::INFINITY, f64::min);
                    *x = trial;
                }
            }
        }
        if least <= before {
            step /= 4.0;
        }
    }
    least
}
