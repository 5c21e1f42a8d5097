//! Small symmetric systems, each in one workgroup, by the sweep operator (Goodnight 1979).
//!
//! Sweeping some variables of a covariance matrix leaves, in their rows, the coefficients of the others on them; among
//! the others, the covariance of what is left; and among themselves, minus their inverse.

use burn::prelude::*;

use crate::kernel::{Kernel, THREADS};

/// One workgroup would be slower than the host on a larger matrix.
pub const MOST_SOLVED: usize = 160;

/// On the buffer `g`, of side `SIDE`. A variable with no more than `floor` left of its variance is zeroed.
pub(crate) const SWEEP: &str = "
var<workgroup> pivots: array<f32, SIDE>;
fn sweep(thread: u32, p: u32, floor: f32) {
    storageBarrier();
    workgroupBarrier();
    if thread < SIDE { pivots[thread] = g[p * SIDE + thread]; }
    storageBarrier();
    workgroupBarrier();
    let inverse = select(1.0 / pivots[p], 0.0, pivots[p] <= floor);
    for (var e = thread; e < SIDE * SIDE; e += 256u) {
        let i = e / SIDE;
        let j = e % SIDE;
        if i == p && j == p { g[e] = -inverse; }
        else if i == p || j == p { g[e] = pivots[i + j - p] * inverse; }
        else { g[e] -= pivots[i] * pivots[j] * inverse; }
    }
    storageBarrier();
}";

/// `(gram + ridge · I)⁻¹`, for a `gram` with no negative eigenvalue and a side of at most [`MOST_SOLVED`].
pub fn inverse(gram: &Tensor<2>, ridge: f64) -> Tensor<2> {
    let side = gram.dims()[0];
    let kernel = Kernel::on(gram).sizes([("SIDE", side)]).number("RIDGE", ridge).reads("gram", gram);
    let (kernel, inverse) = kernel.text(SWEEP).writes("g", [side, side]);
    let body = "for (var e = thread; e < SIDE * SIDE; e += 256u) { g[e] = gram[e] + select(0.0, RIDGE, e / SIDE == e % SIDE); }
        for (var p = 0u; p < SIDE; p++) { sweep(thread, p, 0.0); }
        for (var e = thread; e < SIDE * SIDE; e += 256u) { g[e] = -g[e]; }";
    kernel.launch(1, THREADS, body);
    inverse
}

/// A map that makes variables with this `covariance` uncorrelated, with variance 1, by taking from each what the earlier
/// ones explain. One with under `floor` of its variance left is mapped to zero.
pub fn whitening(covariance: &Tensor<2>, floor: f64) -> Tensor<2> {
    let side = covariance.dims()[0];
    let kernel =
        Kernel::on(covariance).sizes([("SIDE", side)]).number("FLOOR", floor).reads("given", covariance);
    let (kernel, map) = kernel.text(SWEEP).writes("g", [side, side]).0.writes("map", [side, side]);
    let body = "for (var e = thread; e < SIDE * SIDE; e += 256u) { g[e] = given[e]; }
        storageBarrier();
        for (var p = 0u; p < SIDE; p++) {
            let least = FLOOR * max(given[p * SIDE + p], FLOOR);
            let left = g[p * SIDE + p];
            if thread < SIDE {
                let entry = select(select(0.0, 1.0, thread == p), -g[thread * SIDE + p], thread < p);
                map[thread * SIDE + p] = select(entry * inverseSqrt(left), 0.0, left <= least);
            }
            sweep(thread, p, least);
        }";
    kernel.launch(1, THREADS, body);
    map
}
