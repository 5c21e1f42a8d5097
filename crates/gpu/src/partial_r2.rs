//! The default CAUSAL-REP loss and its gradient, from the covariance of C, the features and the outcomes side by side.

use burn::prelude::*;

use crate::kernel::{Kernel, THREADS, WORKGROUP_SUM};
use crate::product::{Along, multiply};
use crate::runtime::recorded;
use crate::solves::SWEEP;

/// What keeps degenerate batches finite.
#[derive(Debug, Clone, Copy)]
pub struct Floors {
    /// Added to a variance.
    pub variance: f64,
    /// A column of C with less of its variance left by the others repeats them.
    pub rank: f64,
    /// Added to 1 − R² under a logarithm.
    pub unexplained: f64,
}

/// C comes first, the features begin at `FEATURES`, and the outcomes at `OUTCOMES`.
const JOINED: &str = "
fn joined(row: u32, j: u32) -> f32 {
    if j < FEATURES { return c[row * FEATURES + j]; }
    if j < OUTCOMES { return f[row * (OUTCOMES - FEATURES) + j - FEATURES]; }
    return y[row * (SIDE - OUTCOMES) + j - OUTCOMES];
}";

/// One workgroup centres a column, and scales each row by the root of its share.
const CENTRE: &str = "
var weight = 0.0;
var sum = 0.0;
for (var row = thread; row < ROWS; row += 256u) { weight += weights[row]; sum += weights[row] * joined(row, group); }
let total = workgroup_sum(thread, weight);
let mean = workgroup_sum(thread, sum) / total;
for (var row = thread; row < ROWS; row += 256u) {
    let root = sqrt(weights[row] / total);
    z[row * SIDE + group] = (joined(row, group) - mean) * root;
    if group == 0u { roots[row] = root; }
}";

/// From the covariance `g` to both `terms`, and to the `map` from a centred row to the gradient of its features.
const SOLVE: &str = "
const WIDTH = OUTCOMES - FEATURES;
var own = 0.0;
if thread < SIDE {
    own = g[thread * SIDE + thread];
    var scale = 1.0;
    if thread < FEATURES { scale = select(inverseSqrt(own), 0.0, own <= RANK * RANK); }
    else if thread < OUTCOMES { scale = inverseSqrt(own + VARIANCE); }
    scales[thread] = scale;
    own *= scale * scale;
}
storageBarrier();
workgroupBarrier();
for (var e = thread; e < SIDE * SIDE; e += 256u) { g[e] *= scales[e / SIDE] * scales[e % SIDE]; }
for (var p = 0u; p < FEATURES; p++) { sweep(thread, p, RANK); }

let is_feature = thread >= FEATURES && thread < OUTCOMES;
let is_outcome = thread >= OUTCOMES && thread < SIDE;
let diagonal = min(thread, SIDE - 1u) * (SIDE + 1u);
let given_c = max(g[diagonal], 0.0) + 0.0 * g[diagonal];
let on_c = own - given_c;
let left = 1.0 + UNEXPLAINED - on_c;
let of_penalty = 2.0 * POSITIVITY / f32(WIDTH) / left;
let penalty = workgroup_sum(thread, select(0.0, -log(left), is_feature)) * POSITIVITY / f32(WIDTH);
let variance = workgroup_sum(thread, select(0.0, given_c, is_outcome)) + VARIANCE;
if is_feature {
    for (var a = 0u; a < SIDE; a++) {
        map[a * WIDTH + thread - FEATURES] = select(0.0, g[a * SIDE + thread] * of_penalty, a < FEATURES);
    }
    g[diagonal] = given_c + RIDGE;
}
for (var p = FEATURES; p < OUTCOMES; p++) { sweep(thread, p, 0.0); }

let explained = workgroup_sum(thread, select(0.0, given_c - g[diagonal], is_outcome));
let unexplained = 1.0 + UNEXPLAINED - clamp(explained / variance, 0.0, 1.0);
let of_pns = -1.0 / (unexplained * variance);
if thread == 0u { terms[0] = 0.5 * log(unexplained) + 0.0 * explained; terms[1] = penalty; }
if is_feature {
    for (var a = 0u; a < SIDE; a++) {
        // The outcomes' residuals, times this feature's coefficients.
        var sum = 0.0;
        for (var m = OUTCOMES; m < SIDE; m++) {
            sum += select(-g[a * SIDE + m], f32(a == m), a >= OUTCOMES) * g[thread * SIDE + m];
        }
        let place = a * WIDTH + thread - FEATURES;
        var entry = map[place] + of_pns * sum;
        // Back through the feature's own scaling.
        if a == thread { entry += of_pns * RIDGE * sum - of_penalty * on_c; }
        map[place] = entry * scales[a] * scales[thread];
    }
}";

/// The terms `pns` and `positivity`; the first carries the gradient of both. C, the features and the outcomes may have
/// [`MOST_SOLVED`](crate::MOST_SOLVED) columns together.
pub fn partial_r2(
    [confounders, features, outcomes, weights]: [&Tensor<2>; 4],
    [ridge, positivity]: [f64; 2],
    floors: Floors,
) -> [Tensor<1>; 2] {
    let ([rows, width], first) = (features.dims(), confounders.dims()[1]);
    let side = first + width + outcomes.dims()[1];
    let base = Kernel::on(features).sizes([
        ("ROWS", rows),
        ("FEATURES", first),
        ("OUTCOMES", first + width),
        ("SIDE", side),
    ]);

    let centre = base
        .clone()
        .reads("c", confounders)
        .reads("f", features)
        .reads("y", outcomes)
        .reads("weights", weights);
    let (centre, z) = centre.text(JOINED).text(WORKGROUP_SUM).writes("z", [rows, side]);
    let (centre, roots) = centre.writes("roots", [rows]);
    centre.launch(side, THREADS, CENTRE);

    let (moments, g) = base.clone().reads("z", &z).writes("g", [side, side]);
    let factors = "fn left(i: u32, row: u32) -> f32 { return z[row * SIDE + i]; }
        fn right(row: u32, j: u32) -> f32 { return z[row * SIDE + j]; }
        fn store(i: u32, j: u32, sum: f32) { g[i * SIDE + j] = sum; }";
    multiply(moments.text(factors), [side, rows, side], [Along::Outer; 2]);

    let numbers = [
        ("VARIANCE", floors.variance),
        ("RANK", floors.rank),
        ("UNEXPLAINED", floors.unexplained),
        ("RIDGE", ridge),
        ("POSITIVITY", positivity),
    ];
    let solve = numbers.into_iter().fold(base.clone(), |kernel, (name, value)| kernel.number(name, value));
    let solve =
        solve.reads("g", &g).text(SWEEP).text(WORKGROUP_SUM).text("var<workgroup> scales: array<f32, SIDE>;");
    let (solve, map) = solve.writes("map", [side, width]);
    let (solve, terms) = solve.writes("terms", [2]);
    solve.launch(1, THREADS, SOLVE);

    let [pns, penalty] = [0, 1].map(|term| terms.clone().narrow(0, term, 1));
    let pns = recorded([features.into()], pns, move |scale, _| {
        let kernel =
            base.clone().reads("z", &z).reads("roots", &roots).reads("map", &map).reads("scale", &scale);
        let (kernel, gradient) = kernel.writes("gradient", [rows * width]);
        let factors = "fn left(row: u32, a: u32) -> f32 { return z[row * SIDE + a]; }
            fn right(a: u32, j: u32) -> f32 { return map[a * N + j]; }
            fn store(row: u32, j: u32, sum: f32) { gradient[row * N + j] = sum * roots[row] * scale[0]; }";
        multiply(kernel.text(factors), [rows, side, width], [Along::Inner, Along::Outer]);
        [Some(gradient)]
    });
    [pns, penalty]
}
