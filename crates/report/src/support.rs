//! The support of a pair of columns: every cell of a grid that holds a row, and the largest gap.

use causalrep_runs::score::{Column, Pair, Score};

use crate::ReportError;
use crate::gallery::png_base64;

/// The length in the drawing of a column's range.
const SIDE: f64 = 200.0;
/// The cells along each side, and the same for rows so sparse that fine cells would be hard to see.
const FINE: usize = 101;
const COARSE: usize = 51;
const SPARSE_CELLS: usize = 600;
/// One blue that shows on light and dark. A lone row is already strong, since it moves the score.
const BLUE: [u8; 3] = [0x2b, 0x87, 0xd8];
const OPACITIES: [u8; 4] = [0, 160, 205, 255];

/// The values of a code, for drawing.
#[derive(Debug, Clone, Default)]
pub struct Cloud {
    /// The number of columns, dropped ones included: [`Column::index`] points into a row.
    pub width: usize,
    /// The values, row by row.
    pub values: Vec<f32>,
}

pub(crate) struct Axis<'a> {
    pub column: &'a Column,
    pub low: f64,
    pub high: f64,
}

pub(crate) struct SupportPlot<'a> {
    pub pair: &'a Pair,
    pub across: Axis<'a>,
    pub up: Axis<'a>,
    pub png_base64: String,
    /// The length of a cell, by half of which the picture overhangs the ranges.
    pub cell: f64,
    /// The centre and radius of the empty circle; absent if there is no gap.
    pub gap: Option<(f64, f64, f64)>,
}

impl Cloud {
    pub(crate) fn column(&self, index: usize) -> impl Iterator<Item = f64> {
        self.values.chunks_exact(self.width.max(1)).filter_map(move |row| row.get(index)).map(|&x| x.into())
    }
}

impl<'a> Axis<'a> {
    /// Absent unless the cloud holds the column, finite and varying.
    fn of(column: &'a Column, cloud: &Cloud) -> Option<Self> {
        let (low, high) =
            cloud.column(column.index).try_fold((f64::MAX, f64::MIN), |(low, high), value| {
                value.is_finite().then_some((low.min(value), high.max(value)))
            })?;
        (high > low).then_some(Self { column, low, high })
    }

    /// How far along the range `value` is, once rounded as the cloud's values were.
    fn share(&self, value: f64) -> f64 {
        (f64::from(value as f32) - self.low) / (self.high - self.low)
    }
}

/// Draws the first `most` pairs of `score`, less any whose columns cannot be drawn.
pub(crate) fn plots<'a>(
    score: &'a Score,
    cloud: &Cloud,
    most: usize,
) -> Result<Vec<SupportPlot<'a>>, ReportError> {
    let axis = |column: usize| Axis::of(score.columns.get(column)?, cloud);
    (score.support.iter().flat_map(|support| &support.pairs).take(most))
        .filter_map(|pair| Some(plot(pair, axis(pair.columns[0])?, axis(pair.columns[1])?, cloud)))
        .collect()
}

fn plot<'a>(
    pair: &'a Pair,
    across: Axis<'a>,
    up: Axis<'a>,
    cloud: &Cloud,
) -> Result<SupportPlot<'a>, ReportError> {
    let count = |cells: usize| {
        let cell = |share: f64| (share * (cells - 1) as f64 + 0.5) as usize;
        let mut counts = vec![0_usize; cells * cells];
        for (x, y) in cloud.column(across.column.index).zip(cloud.column(up.column.index)) {
            counts[cell(1.0 - up.share(y)) * cells + cell(across.share(x))] += 1;
        }
        (cells, counts)
    };
    let fine = count(FINE);
    let is_sparse = fine.1.iter().filter(|&&rows| rows > 0).count() <= SPARSE_CELLS;
    let (cells, counts) = if is_sparse { count(COARSE) } else { fine };
    let shares = [across.share(pair.emptiest[0]), 1.0 - up.share(pair.emptiest[1]), pair.ioss / 2.0];
    let has_gap = pair.ioss > 0.0 && shares.iter().all(|share| (0.0..=1.0).contains(share));
    let length = |share: f64| (share * SIDE * 10.0).round() / 10.0;
    Ok(SupportPlot {
        png_base64: shaded(&counts, cells)?,
        cell: SIDE / (cells - 1) as f64,
        gap: has_gap.then(|| (length(shares[0]), length(shares[1]), length(pair.ioss))),
        pair,
        across,
        up,
    })
}

/// Two bits a cell: empty, or one of three shades, by the logarithm of its count.
fn shaded(counts: &[usize], cells: usize) -> Result<String, ReportError> {
    let fullest = (counts.iter().copied().max().unwrap_or(0) as f64).ln();
    let shade = |rows: usize| match rows {
        0 => 0,
        // The same count everywhere, as in a full grid, takes the strongest shade.
        _ if fullest == 0.0 => 3,
        _ => (1.0 + 3.0 * (rows as f64).ln() / fullest).min(3.0) as u8,
    };
    let packed =
        |four: &[usize]| four.iter().zip([6, 4, 2, 0]).map(|(&rows, shift)| shade(rows) << shift).sum();
    let bytes: Vec<u8> = counts.chunks(cells).flat_map(|line| line.chunks(4)).map(packed).collect();
    png_base64([cells, cells], &bytes, |encoder| {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::Two);
        encoder.set_filter(png::Filter::NoFilter);
        encoder.set_palette(BLUE.repeat(OPACITIES.len()));
        encoder.set_trns(OPACITIES.to_vec());
    })
}
