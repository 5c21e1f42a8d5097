//! The search for two columns, which is run on every pair of a code. It is depth first, hands rows down from box
//! to box and bounds with one row at a time: in a plane, a tree and a relaxation cost more than they save.

use super::scaled::Scaled;
use super::space::{Deadline, Spot, halfway, to_beat};
use super::tree::{greater, lesser};

/// The clock is read each time this many rows have been handled.
const ROWS_BETWEEN_CHECKS: usize = 1 << 14;

/// Some consecutive levels of each column.
type Rectangle<'a> = [&'a [f64]; 2];

struct Plane {
    best: Spot,
    /// The highest bound of a rectangle that there was no time for.
    unsearched: f64,
    deadline: Deadline,
    handled: usize,
    late: bool,
}

/// The emptiest point found, and a bound on the squared gap in what was left unsearched.
pub(super) fn search(codes: &Scaled, levels: Rectangle, deadline: Deadline) -> (Spot, f64) {
    let mut rows: Vec<_> = (0..codes.rows).map(|row| [codes.get(row, 0), codes.get(row, 1)]).collect();
    let corner =
        |point: [f64; 2]| Spot { distance: bound(&rows, point.map(|x| [x, x])), point: point.into() };
    let [xs, ys] = ends(levels);
    let corners = xs.into_iter().flat_map(|x| ys.map(|y| corner([x, y])));
    let (best, whole) = (corners.fold(corner([0.0; 2]), Spot::emptier), bound(&rows, [xs, ys]));
    let mut plane = Plane { best, unsearched: 0.0, deadline, handled: 0, late: deadline.passed() };
    plane.visit(levels, whole, &mut rows);
    (plane.best, plane.unsearched)
}

impl Plane {
    /// Searches `rectangle`, every point of which has its nearest row among `rows` and within `limit`.
    fn visit(&mut self, rectangle: Rectangle, limit: f64, rows: &mut [[f64; 2]]) {
        if limit <= to_beat(self.best.distance) {
            return;
        }
        if let [&[x], &[y]] = rectangle {
            self.best = Spot { point: vec![x, y], distance: limit };
            return;
        }
        self.handled += rows.len();
        if self.handled >= ROWS_BETWEEN_CHECKS {
            (self.handled, self.late) = (0, self.deadline.passed());
        }
        if self.late {
            self.unsearched = self.unsearched.max(limit);
            return;
        }
        let sides = ends(rectangle);
        let rows = within(rows, sides, limit);
        let column = usize::from(sides[1][1] - sides[1][0] > sides[0][1] - sides[0][0]);
        let (below, above) = rectangle[column].split_at(halfway(rectangle[column]));
        let mut halves = [below, above].map(|levels| {
            let mut half = rectangle;
            half[column] = levels;
            (half, bound(rows, ends(half)))
        });
        if halves[1].1 > halves[0].1 {
            halves.swap(0, 1);
        }
        for (half, limit) in halves {
            self.visit(half, limit, rows);
        }
    }
}

/// Moves to the front, and returns, the rows whose squared distance from the rectangle is at most `limit`.
fn within(rows: &mut [[f64; 2]], sides: [[f64; 2]; 2], limit: f64) -> &mut [[f64; 2]] {
    let mut count = 0;
    for place in 0..rows.len() {
        let row = rows[place];
        let [x, y] = [0, 1].map(|j| row[j] - lesser(greater(row[j], sides[j][0]), sides[j][1]));
        // Swapping every time avoids a branch that could not be predicted.
        rows.swap(place, count);
        count += usize::from(x * x + y * y <= limit);
    }
    &mut rows[..count]
}

fn ends(rectangle: Rectangle) -> [[f64; 2]; 2] {
    rectangle.map(|levels| [levels[0], levels[levels.len() - 1]])
}

/// The least, over `rows`, of the squared distance to the rectangle's furthest corner.
fn bound(rows: &[[f64; 2]], sides: [[f64; 2]; 2]) -> f64 {
    let furthest = |row: &[f64; 2]| {
        let [x, y] = [0, 1].map(|j| greater(row[j] - sides[j][0], sides[j][1] - row[j]));
        x * x + y * y
    };
    let (fours, rest) = rows.as_chunks::<4>();
    let least = fours.iter().fold([f64::INFINITY; 4], |least, rows| {
        std::array::from_fn(|i| lesser(furthest(&rows[i]), least[i]))
    });
    rest.iter().map(furthest).chain(least).fold(f64::INFINITY, lesser)
}
