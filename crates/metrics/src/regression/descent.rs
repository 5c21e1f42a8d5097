//! L-BFGS, for smooth convex losses.

use std::collections::VecDeque;

const MEMORY: usize = 6;
const MOST_HALVINGS: usize = 30;

/// When a descent ends.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// The most steps.
    pub steps: usize,
    /// Or once two steps in a row have each lowered the loss by less than this share.
    pub gain: f64,
}

/// Gives the loss at a point, and its gradient.
type Evaluate<'a> = &'a dyn Fn(&[f64]) -> (f64, Vec<f64>);

/// Moves `point` downhill. Returns the number of steps.
pub(super) fn minimise(point: &mut Vec<f64>, patience: Patience, evaluate: Evaluate) -> usize {
    let (mut loss, mut gradient) = evaluate(point);
    let mut history = VecDeque::new();
    let mut idle = 0;
    for step in 0..patience.steps {
        let direction = uphill(&gradient, &history);
        let slope = dot(&direction, &gradient);
        let mut trials = (0..MOST_HALVINGS).map(|halvings| {
            let length = 0.5_f64.powi(halvings as i32);
            let mut next = point.clone();
            add(&mut next, -length, &direction);
            (length, evaluate(&next), next)
        });
        let Some((_, (next_loss, next_gradient), next)) =
            trials.find(|(length, (found, _), _)| *found <= loss - 1e-4 * length * slope)
        else {
            return step;
        };
        idle = if loss - next_loss <= patience.gain * loss { idle + 1 } else { 0 };
        let change = Change::new(difference(&next, point), difference(&next_gradient, &gradient));
        history.extend(change);
        if history.len() > MEMORY {
            history.pop_front();
        }
        *point = next;
        loss = next_loss;
        gradient = next_gradient;
        if idle == 2 {
            return step + 1;
        }
    }
    patience.steps
}

/// One step, and what it did to the gradient.
struct Change {
    point: Vec<f64>,
    gradient: Vec<f64>,
    curvature: f64,
}

impl Change {
    fn new(point: Vec<f64>, gradient: Vec<f64>) -> Option<Self> {
        let curvature = dot(&point, &gradient);
        (curvature > f64::MIN_POSITIVE).then_some(Self { point, gradient, curvature })
    }
}

/// `gradient` times the inverse of the curvature that `history` implies.
fn uphill(gradient: &[f64], history: &VecDeque<Change>) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::new();
    for change in history.iter().rev() {
        let share = dot(&change.point, &direction) / change.curvature;
        add(&mut direction, -share, &change.gradient);
        shares.push(share);
    }
    let scale = history.back().map_or(1.0, |last| last.curvature / dot(&last.gradient, &last.gradient));
    direction.iter_mut().for_each(|value| *value *= scale);
    for (change, share) in history.iter().zip(shares.into_iter().rev()) {
        let correction = share - dot(&change.gradient, &direction) / change.curvature;
        add(&mut direction, correction, &change.point);
    }
    direction
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sums: &mut [f64], times: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
