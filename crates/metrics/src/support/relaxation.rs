//! A linear programme whose value bounds the gap within a box.
//!
//! From the box's centre, a point `y` is at squared distance `|p|² − 2p·y + |y|²` from a row `p`, and `|y|²` is
//! at most `|h|²` for half-widths `h`. So the gap is at most `|h|² + t`, for the largest `t` with
//! `t + 2p·y ≤ |p|²` for every row and `|y| ≤ h` in every column. The dual simplex method solves this for the
//! rows met so far. Only its row weights are trusted, and any weights give a true bound.

use super::tree::{Tree, greater, lesser};

/// Relative sizes under this are rounding error.
const NEGLIGIBLE: f64 = 1e-12;
/// A cap on the steps of one solve, for each column, in case it cycles.
const STEPS: usize = 8;

#[derive(Clone, Copy)]
enum Constraint {
    /// A place in `Relaxation::rows`.
    Row(usize),
    /// Either end of a column.
    Side(usize),
}

pub(super) struct Relaxation {
    centre: Vec<f64>,
    half: Vec<f64>,
    /// `|h|²`.
    radius: f64,
    /// The rows met so far, with `(2p, 1)` and `|p|²` for each.
    rows: Vec<usize>,
    normals: Vec<f64>,
    limits: Vec<f64>,
    /// `(y, t)`.
    vertex: Vec<f64>,
    /// The constraints that meet there, and for each the edge that loosens it alone by 1.
    tight: Vec<Constraint>,
    edges: Vec<f64>,
    /// How fast each edge mends the constraint that is coming in.
    rates: Vec<f64>,
}

/// A weighted mean of rows. No point is further from its nearest row than `spread + |point − mean|²`, squared.
pub(super) struct Blend {
    pub mean: Vec<f64>,
    pub spread: f64,
}

/// Vectors are padded with zeros to a multiple of this, so that their loops vectorise with no remainder.
const CHUNK: usize = 4;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let chunks = a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks::<CHUNK>().0);
    let sums = chunks.fold([0.0; CHUNK], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.as_chunks_mut::<CHUNK>().0.iter_mut().zip(source.as_chunks::<CHUNK>().0) {
        *target = std::array::from_fn(|i| target[i] + factor * source[i]);
    }
}

impl Relaxation {
    /// Starts from the best bound that one of `rows` gives alone. There must be at least one.
    pub fn new(ends: impl Iterator<Item = [f64; 2]>, tree: &Tree, rows: &[usize]) -> Self {
        let (centre, half): (Vec<f64>, Vec<f64>) = ends.map(|[a, b]| ((a + b) / 2.0, (b - a) / 2.0)).unzip();
        let (width, size, room) = (half.len(), (half.len() + 1).next_multiple_of(CHUNK), rows.len() + 8);
        let mut this = Self {
            radius: half.iter().map(|h| h * h).sum(),
            centre,
            half,
            rows: Vec::with_capacity(room),
            normals: Vec::with_capacity(room * size),
            limits: Vec::with_capacity(room),
            vertex: vec![0.0; size],
            tight: (0..=width).map(Constraint::Side).collect(),
            edges: vec![0.0; (width + 1) * size],
            rates: vec![0.0; width + 1],
        };
        rows.iter().for_each(|&row| this.add(tree, row));
        let alone = this.normals.chunks(size).zip(&this.limits).map(|(normal, limit)| {
            limit + normal.iter().zip(&this.half).map(|(n, h)| n.abs() * h).sum::<f64>()
        });
        let (first, value) = alone.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        for (j, normal) in this.normals[first * size..][..width].iter().enumerate() {
            this.vertex[j] = -normal.signum() * this.half[j];
            this.edges[j * size + j] = normal.signum();
            this.edges[j * size + width] = -normal.abs();
        }
        this.vertex[width] = value;
        this.tight[width] = Constraint::Row(first);
        this.edges[width * size + width] = -1.0;
        this
    }

    pub fn add(&mut self, tree: &Tree, row: usize) {
        let start = self.normals.len();
        self.normals.resize(start + self.vertex.len(), 0.0);
        let normal = &mut self.normals[start..];
        for ((normal, value), centre) in normal.iter_mut().zip(tree.row(row)).zip(&self.centre) {
            *normal = 2.0 * (value - centre);
        }
        self.limits.push(dot(normal, normal) / 4.0);
        normal[self.half.len()] = 1.0;
        self.rows.push(row);
    }

    /// The bound, up to the method's rounding error.
    pub fn value(&self) -> f64 {
        self.radius + self.vertex[self.half.len()]
    }

    /// Where the bound is reached.
    pub fn point(&self) -> Vec<f64> {
        self.centre.iter().zip(self.offsets()).map(|(centre, y)| centre + y).collect()
    }

    /// `y`, held inside the box even if the method stopped early or broke down.
    fn offsets(&self) -> impl Iterator<Item = f64> {
        self.vertex.iter().zip(&self.half).map(|(&y, &h)| lesser(greater(y, -h), h))
    }

    /// How much each column overstates squared distances at [`Self::point`].
    pub fn errors(&self) -> impl Iterator<Item = f64> {
        self.half.iter().zip(self.offsets()).map(|(h, y)| h * h - y * y)
    }

    /// Lowers the bound until it is under `target` or the rows met allow no more. Returns the nearest of them.
    pub fn solve(&mut self, target: f64) -> usize {
        let mut nearest = 0;
        for _ in 0..STEPS * self.vertex.len() {
            if self.value() <= target {
                break;
            }
            let (constraint, excess) = self.most_broken_side().unwrap_or_else(|| {
                let (place, excess) = self.excesses().enumerate().fold((0, f64::MIN), larger);
                nearest = place;
                (Constraint::Row(place), excess)
            });
            if excess <= NEGLIGIBLE * self.radius || !self.bring_in(constraint, excess) {
                break;
            }
        }
        self.rows[nearest]
    }

    fn excesses(&self) -> impl Iterator<Item = f64> {
        let rows = self.normals.chunks_exact(self.vertex.len()).zip(&self.limits);
        rows.map(|(normal, limit)| dot(normal, &self.vertex) - limit)
    }

    fn most_broken_side(&self) -> Option<(Constraint, f64)> {
        let excesses = self.vertex.iter().zip(&self.half).map(|(y, h)| y.abs() - h);
        let (column, excess) = excesses.enumerate().fold((0, 0.0), larger);
        (excess > NEGLIGIBLE).then_some((Constraint::Side(column), excess))
    }

    /// Swaps a broken constraint for the tight one that costs least to loosen, if rounding leaves any.
    fn bring_in(&mut self, constraint: Constraint, mut excess: f64) -> bool {
        let size = self.vertex.len();
        for (rate, edge) in self.rates.iter_mut().zip(self.edges.chunks_exact(size)) {
            *rate = match constraint {
                Constraint::Row(place) => -dot(&self.normals[place * size..][..size], edge),
                Constraint::Side(column) => -self.vertex[column].signum() * edge[column],
            };
        }
        loop {
            let useful = self.rates.iter().enumerate().filter(|&(_, &rate)| rate > NEGLIGIBLE);
            let gains = useful.map(|(k, rate)| (k, self.edges[k * size + self.half.len()] / rate));
            let Some((leaving, _)) = gains.reduce(larger) else { return false };
            let rate = self.rates[leaving];
            let (before, rest) = self.edges.split_at_mut(leaving * size);
            let (edge, after) = rest.split_at_mut(size);
            // An edge that would leave the box stops at the opposite side, and the next cheapest goes on.
            if let Constraint::Side(column) = self.tight[leaving]
                && excess > 2.0 * self.half[column] * rate
            {
                add_scaled(&mut self.vertex, 2.0 * self.half[column], edge);
                excess -= 2.0 * self.half[column] * rate;
                edge.iter_mut().for_each(|value| *value = -*value);
                self.rates[leaving] = -rate;
                continue;
            }
            let inverse = rate.recip();
            edge.iter_mut().for_each(|value| *value *= inverse);
            add_scaled(&mut self.vertex, excess, edge);
            let others = before.chunks_exact_mut(size).zip(&self.rates);
            others.for_each(|(other, rate)| add_scaled(other, -rate, edge));
            let others = after.chunks_exact_mut(size).zip(&self.rates[leaving + 1..]);
            others.for_each(|(other, rate)| add_scaled(other, -rate, edge));
            self.tight[leaving] = constraint;
            return true;
        }
    }

    /// The rows behind the bound, blended by their multipliers.
    pub fn blend(&self) -> Blend {
        let size = self.vertex.len();
        let weight = |(constraint, edge): (&Constraint, &[f64])| match (*constraint, -edge[self.half.len()]) {
            (Constraint::Row(place), weight) if weight > 0.0 && weight < 2.0 => Some((place, weight)),
            _ => None,
        };
        let mut weights: Vec<_> = self.tight.iter().zip(self.edges.chunks(size)).filter_map(weight).collect();
        if weights.is_empty() {
            weights.push((0, 1.0));
        }
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        let (mut mean, mut square) = (vec![0.0; size], 0.0);
        for (place, weight) in weights {
            add_scaled(&mut mean, weight / total / 2.0, &self.normals[place * size..]);
            square += weight / total * self.limits[place];
        }
        mean.truncate(self.half.len());
        let spread = (square - mean.iter().map(|m| m * m).sum::<f64>()).max(0.0);
        mean.iter_mut().zip(&self.centre).for_each(|(mean, centre)| *mean += centre);
        Blend { mean, spread }
    }

    /// Up to `count` of the rows met, those nearest to [`Self::point`].
    pub fn nearest_rows(&self, count: usize) -> Vec<usize> {
        if self.rows.len() <= count {
            return self.rows.clone();
        }
        let mut rows: Vec<_> = self.excesses().zip(&self.rows).collect();
        rows.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        rows[..count].iter().map(|&(_, &row)| row).collect()
    }
}

fn larger(a: (usize, f64), b: (usize, f64)) -> (usize, f64) {
    if b.1 > a.1 { b } else { a }
}
