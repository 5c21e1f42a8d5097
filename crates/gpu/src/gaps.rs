//! The search behind the IOSS penalty.

use burn::prelude::*;

use crate::kernel::Kernel;

/// Whether a code of so many `values` can be searched by so many `probes`. One thread goes through all of each, and
/// software adapters end a thread's loops after 65,535 turns.
pub fn can_search(values: usize, probes: usize) -> bool {
    3 * values + probes < 60_000
}

/// Of a latent: its least and largest value, and the ends of the box that the probes lie in.
const SCALED: &str = "
fn mark(which: u32, j: u32) -> f32 { return means[u32(picks[which * WIDTH + j]) * WIDTH + j]; }
fn gap(probe: u32, row: u32) -> f32 {
    var sum = 0.0;
    for (var j = 0u; j < WIDTH; j++) {
        let at = mark(2u, j) + (mark(3u, j) - mark(2u, j)) * probes[probe * WIDTH + j];
        let step = (at - means[row * WIDTH + j]) / (mark(1u, j) - mark(0u, j) + 1e-12);
        sum += step * step;
    }
    return sum;
}
fn nearest(probe: u32) -> u32 {
    var best = 0u;
    var least = gap(probe, 0u);
    for (var row = 1u; row < ROWS; row++) {
        let found = gap(probe, row);
        if found < least { least = found; best = row; }
    }
    return best;
}";

/// For `[n, d]` means: five rows of d row numbers, and the d draws of the probe that only `skipped` others exceed.
///
/// The rows are those of each latent's least and largest value, of its values `edge` places from either end, and the row
/// nearest to that probe.
pub fn emptiest_probe(
    means: &Tensor<2>,
    probes: &[f32],
    edge: usize,
    skipped: usize,
) -> (Tensor<2, Int>, Tensor<1>) {
    let [rows, width] = means.dims();
    let count = probes.len() / width;
    let picks = Tensor::<2>::zeros([5, width], &means.device().without_autodiff());
    let kernel = Kernel::on(means)
        .sizes([("ROWS", rows), ("WIDTH", width), ("PROBES", count), ("EDGE", edge), ("SKIPPED", skipped)])
        .reads("means", means)
        .reads("picks", &picks);
    let marks = "let j = i % WIDTH;
        var rank = 0u;
        for (var other = j; other < ROWS * WIDTH; other += WIDTH) {
            rank += u32(means[other] < means[i] || (means[other] == means[i] && other < i));
        }
        var ranks = array(0u, ROWS - 1u, EDGE, ROWS - 1u - EDGE);
        for (var which = 0u; which < 4u; which++) { if rank == ranks[which] { picks[which * WIDTH + j] = f32(i / WIDTH); } }";
    kernel.clone().for_each(rows * width, marks);

    let kernel = kernel.reads_numbers("probes", probes).text(SCALED);
    let gaps = kernel.clone().map([count], "gap(i, nearest(i))");
    let (kernel, draws) = kernel.reads("gaps", &gaps).writes("draws", [width]);
    let chosen = "var rank = 0u;
        for (var other = 0u; other < PROBES; other++) { rank += u32(gaps[other] > gaps[i] || (gaps[other] == gaps[i] && other > i)); }
        if rank == SKIPPED {
            let row = f32(nearest(i));
            for (var j = 0u; j < WIDTH; j++) { picks[4u * WIDTH + j] = row; draws[j] = probes[i * WIDTH + j]; }
        }";
    kernel.for_each(count, chosen);
    (picks.int(), draws)
}
