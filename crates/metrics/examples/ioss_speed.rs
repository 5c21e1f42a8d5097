//! Times one search for `scripts/ioss_speed`: `ioss_speed exact|plain COLUMNS < ROWS`.
//!
//! The rows are little-endian `f64`. It prints the score and the seconds taken.

use std::error::Error;
use std::io::Read;
use std::time::Instant;

use causalrep_metrics::{Matrix, linalg, support};

/// How far from exact the plain search may be.
const TOLERANCE: f64 = 1e-4;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut bytes = Vec::new();
    let (method, columns) = match &arguments[..] {
        [method, columns] if method == "exact" || method == "plain" => (method, columns.parse()?),
        _ => return Err("usage: ioss_speed exact|plain COLUMNS < ROWS".into()),
    };
    std::io::stdin().read_to_end(&mut bytes)?;
    let values: Vec<f64> = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    let codes = linalg::from_rows(&values, columns);
    causalrep_metrics::NumericError::check_values("the codes", &codes)?;

    let mut start = Instant::now();
    let mut score = support::ioss(&codes, None)?.lower;
    if method == "plain" {
        start = Instant::now();
        score = plain(&codes, score);
    }
    println!("{score} {}", start.elapsed().as_secs_f64());
    Ok(())
}

/// The baseline: branch and bound on one thread, with each box bounded by a single row. It starts from the
/// answer, `best`, and has only to prove it, so no order of visiting the boxes would be faster.
fn plain(codes: &Matrix, mut best: f64) -> f64 {
    let width = codes.ncols();
    let mut values = vec![0.0; codes.nrows() * width];
    let scale = |j: usize| {
        let column = codes.col_as_slice(j);
        let (low, high) = column.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
        let mut levels: Vec<f64> = column.iter().map(|x| (x - low) / (high - low).max(1e-300)).collect();
        values[j..].iter_mut().step_by(width).zip(&levels).for_each(|(value, &level)| *value = level);
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        levels
    };
    let levels: Vec<Vec<f64>> = (0..width).map(scale).collect();
    let (sides, rows): (Vec<_>, Vec<_>) =
        (levels.iter().map(Vec::as_slice).collect(), values.chunks(width).collect());
    visit(&sides, &rows, bound(&sides, &rows), &mut best);
    best
}

fn ends(sides: &[&[f64]]) -> Vec<[f64; 2]> {
    sides.iter().map(|side| [side[0], side[side.len() - 1]]).collect()
}

/// The squared length of a row's offsets from the `ends` of a box.
fn length(row: &[f64], ends: &[[f64; 2]], offset: impl Fn(f64, [f64; 2]) -> f64) -> f64 {
    row.iter().zip(ends).map(|(&x, &ends)| offset(x, ends).powi(2)).sum()
}

/// Faster than `f64::max`, which allows for NaN.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The least squared distance from a row to the box's furthest corner, and that row.
fn bound<'a>(sides: &[&[f64]], rows: &[&'a [f64]]) -> (f64, &'a [f64]) {
    let ends = ends(sides);
    let furthest =
        rows.iter().map(|&row| (length(row, &ends, |x, [low, high]| larger(x - low, high - x)), row));
    furthest.fold((f64::INFINITY, &[]), |a, b| if b.0 < a.0 { b } else { a })
}

/// Raises `best` to the widest gap in the product of `sides`, given their [`bound`].
fn visit(sides: &[&[f64]], rows: &[&[f64]], (limit, row): (f64, &[f64]), best: &mut f64) {
    if limit.sqrt() <= *best + TOLERANCE {
        return;
    }
    let ends = ends(sides);
    let outside = |x: f64, [low, high]: [f64; 2]| larger(larger(low - x, x - high), 0.0);
    let rows: Vec<&[f64]> = rows.iter().copied().filter(|row| length(row, &ends, outside) <= limit).collect();

    let corner = row.iter().zip(&ends).map(|(x, &[low, high])| if x - low > high - x { low } else { high });
    let corner: Vec<f64> = corner.collect();
    let distances = rows.iter().map(|row| row.iter().zip(&corner).map(|(a, b)| (a - b).powi(2)).sum());
    *best = best.max(distances.fold(f64::INFINITY, f64::min).sqrt());

    let widths = ends.iter().map(|[low, high]| high - low).enumerate();
    let Some((j, _)) = widths.filter(|&(_, width)| width > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return;
    };
    let middle = sides[j].partition_point(|&level| level < ends[j][0].midpoint(ends[j][1])).max(1);
    for half in [&sides[j][..middle], &sides[j][middle..]] {
        let mut sides = sides.to_vec();
        sides[j] = half;
        visit(&sides, &rows, bound(&sides, &rows), best);
    }
}
