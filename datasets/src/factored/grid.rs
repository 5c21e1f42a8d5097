//! The combinations of levels ("cells") that an archive has, and the choice among them.

use std::collections::HashMap;

use causalrep_data::is_ordered;
use causalrep_data::{DataError, Factors};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::archive::Archive;

/// One cell in this many is kept for evaluation.
const RESERVED_ONE_IN: usize = 5;
const MIN_CELLS: usize = 10;
/// How little a step counts along a factor that the sampling leaves free. Such a step keeps the correlations.
const FREE_STEP: f64 = 1e-3;

/// A factor that varies in the archive.
pub(super) struct GridAxis {
    pub name: &'static str,
    /// The levels that occur, ascending. A cell holds an index into these.
    pub levels: Vec<u8>,
    /// How much a cell's number grows with that index.
    stride: usize,
}

impl GridAxis {
    pub fn index(&self, cell: usize) -> usize {
        cell / self.stride % self.levels.len()
    }

    /// From 0 at the first level to 1 at the last.
    pub fn position(&self, index: usize) -> f64 {
        index as f64 / (self.levels.len() - 1) as f64
    }
}

/// An archive's rows by cell. A cell may have several rows, or none.
pub(super) struct Grid {
    pub factors: Vec<GridAxis>,
    cell_of_row: Vec<usize>,
    rows_by_cell: Vec<usize>,
}

impl Grid {
    pub fn new(archive: &Archive) -> Result<Self, DataError> {
        let rows = || archive.levels.chunks_exact(archive.axes.len());
        let (mut factors, mut cell_of_row, mut stride) = (Vec::new(), vec![0; rows().len()], 1);
        for (axis, &(name, _)) in archive.axes.iter().enumerate().rev() {
            let mut occurs = [false; 256];
            rows().for_each(|row| occurs[usize::from(row[axis])] = true);
            let levels: Vec<u8> = (0..=u8::MAX).filter(|&level| occurs[usize::from(level)]).collect();
            let offsets: [usize; 256] =
                std::array::from_fn(|level| stride * levels.partition_point(|&l| usize::from(l) < level));
            cell_of_row
                .iter_mut()
                .zip(rows())
                .for_each(|(cell, row)| *cell += offsets[usize::from(row[axis])]);
            if let count @ 2.. = levels.len() {
                factors.insert(0, GridAxis { name, levels, stride });
                stride *= count;
            }
        }
        let mut rows_by_cell: Vec<usize> = (0..cell_of_row.len()).collect();
        rows_by_cell.sort_by_key(|&row| cell_of_row[row]);
        let grid = Self { factors, cell_of_row, rows_by_cell };
        match grid.occupied().take(MIN_CELLS).count() {
            MIN_CELLS => Ok(grid),
            count => Err(archive.error(format!(
                "it has {count} combinations of factors, and sampling needs {MIN_CELLS}; use more of the set"
            ))),
        }
    }

    /// The number of cells, with the empty ones.
    pub fn cells(&self) -> usize {
        self.factors.iter().map(|factor| factor.levels.len()).product()
    }

    /// The cell with these indices of levels.
    pub fn cell(&self, indices: &[usize]) -> usize {
        self.factors.iter().zip(indices).map(|(factor, index)| factor.stride * index).sum()
    }

    /// The cells that training may draw, and those reserved for evaluation.
    pub fn divide(&self, random: &mut impl Rng) -> (Pool<'_>, Pool<'_>) {
        let cells: Vec<usize> = self.occupied().collect();
        let mut reserved: Vec<bool> = (0..cells.len()).map(|place| place % RESERVED_ONE_IN == 0).collect();
        reserved.shuffle(random);
        let pool = |side: bool| {
            let cells = cells.iter().zip(&reserved).filter(|&(_, &is_reserved)| is_reserved == side);
            Pool { factors: &self.factors, cells: cells.map(|(&cell, _)| cell).collect() }
        };
        (pool(false), pool(true))
    }

    /// A row of each of `cells`, which must come from a [`Pool`].
    pub fn rows(&self, cells: &[usize], random: &mut impl Rng) -> Vec<usize> {
        let start = |cell| self.rows_by_cell.partition_point(|&row| self.cell_of_row[row] < cell);
        cells
            .iter()
            .map(|&cell| self.rows_by_cell[random.random_range(start(cell)..start(cell + 1))])
            .collect()
    }

    /// The levels of `rows`, numbered as in the archive.
    pub fn factors(&self, rows: &[usize]) -> Factors {
        let levels = |&row: &usize| {
            let cell = self.cell_of_row[row];
            self.factors.iter().map(move |factor| f64::from(factor.levels[factor.index(cell)]))
        };
        Factors {
            names: self.factors.iter().map(|factor| factor.name.to_owned()).collect(),
            values: rows.iter().flat_map(levels).collect(),
            ordered: self.factors.iter().map(|factor| is_ordered(factor.name)).collect(),
        }
    }

    fn occupied(&self) -> impl Iterator<Item = usize> {
        let runs = self.rows_by_cell.chunk_by(|&a, &b| self.cell_of_row[a] == self.cell_of_row[b]);
        runs.map(|rows| self.cell_of_row[rows[0]])
    }
}

/// Cells that have rows: at least one, ascending.
pub(super) struct Pool<'a> {
    factors: &'a [GridAxis],
    cells: Vec<usize>,
}

impl Pool<'_> {
    pub fn uniform(&self, count: usize, random: &mut impl Rng) -> Vec<usize> {
        (0..count).map(|_| self.cells[random.random_range(0..self.cells.len())]).collect()
    }

    /// The pool's nearest cell to each of `wanted`, moving along the factors that are not `tied` if it can.
    ///
    /// Drawing again instead would lose, or multiply by five, the cells that hold much of the mass, such as
    /// the two corners that the paper's clipping fills.
    pub fn nearest(&self, wanted: &[usize], tied: &[bool], random: &mut impl Rng) -> Vec<usize> {
        let mut found = HashMap::new();
        let mut search = |wanted: usize| {
            let mut search =
                Search { pool: self, wanted, tied, upwards: random.random(), best: (f64::MAX, 0) };
            search.descend(&self.cells, 0, 0, 0.0);
            search.best.1
        };
        wanted.iter().map(|&cell| *found.entry(cell).or_insert_with(|| search(cell))).collect()
    }
}

/// Branch and bound, a factor at a time.
struct Search<'a> {
    pool: &'a Pool<'a>,
    wanted: usize,
    tied: &'a [bool],
    /// A bit for each factor: whether a higher level wins a tie.
    upwards: u32,
    /// The squared distance and the cell.
    best: (f64, usize),
}

impl Search<'_> {
    /// `cells` start at `base`, and share the levels before `axis`, which are `distance` away.
    fn descend(&mut self, cells: &[usize], axis: usize, base: usize, distance: f64) {
        let Some(factor) = self.pool.factors.get(axis) else { return self.best = (distance, base) };
        let (centre, count) = (factor.index(self.wanted), factor.levels.len());
        let weight = if self.tied[axis] { 1.0 } else { FREE_STEP };
        for turn in 0..2 * count {
            let steps = turn.div_ceil(2);
            let distance = distance + (weight * factor.position(steps)).powi(2);
            if distance >= self.best.0 {
                return;
            }
            let up = (turn % 2 == 1) == (self.upwards >> axis & 1 == 1);
            let index = if up { Some(centre + steps) } else { centre.checked_sub(steps) };
            let Some(index) = index.filter(|&index| index < count) else { continue };
            let start = base + index * factor.stride;
            let from = &cells[cells.partition_point(|&cell| cell < start)..];
            if let inside @ [_, ..] = &from[..from.partition_point(|&cell| cell < start + factor.stride)] {
                self.descend(inside, axis + 1, start, distance);
            }
        }
    }
}
