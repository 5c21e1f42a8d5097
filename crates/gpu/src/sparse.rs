//! Sparse rows times a weight, with a thread for each value of the result.

use burn::prelude::*;

use crate::kernel::Kernel;
use crate::runtime::recorded;

/// The row, the column and the value of an entry.
type Entry = (usize, usize, f32);

/// `count` rows with these `entries`, times the `[inputs, outputs]` weight.
pub fn sparse_product(count: usize, entries: &[Entry], weight: &Tensor<2>) -> Tensor<2> {
    let [inputs, outputs] = weight.dims();
    let product =
        gathered(count, entries.to_vec(), &weight.clone().without_autodiff().flatten(0, 1), outputs);
    let transposed: Vec<Entry> = entries.iter().map(|&(row, column, value)| (column, row, value)).collect();
    recorded([weight.into()], product.reshape([count, outputs]), move |gradient, _| {
        [Some(gathered(inputs, transposed.clone(), &gradient, outputs))]
    })
}

/// `dense` has rows of `outputs` values.
fn gathered(count: usize, mut entries: Vec<Entry>, dense: &Tensor<1>, outputs: usize) -> Tensor<1> {
    entries.sort_by_key(|entry| entry.0);
    let mut starts = vec![0; count + 1];
    entries.iter().for_each(|entry| starts[entry.0 + 1] += 1);
    (0..count).for_each(|row| starts[row + 1] += starts[row]);
    // No buffer may be empty.
    entries.push((0, 0, 0.0));
    // Eight entries to a turn, since software adapters end a thread's loops after 65,535 turns.
    let turn: String = (0..8).map(|ahead| format!(" + term(e + {ahead}, end, i)")).collect();
    let (kernel, product) = Kernel::on(dense)
        .sizes([("OUTPUTS", outputs)])
        .reads_whole_numbers("starts", starts)
        .reads_whole_numbers("columns", entries.iter().map(|entry| entry.1 as i32).collect())
        .reads_numbers("values", &Vec::from_iter(entries.iter().map(|entry| entry.2)))
        .reads("dense", dense)
        .text(
            "fn term(e: i32, end: i32, i: u32) -> f32 {
                if e >= end { return 0.0; }
                return values[e] * dense[u32(columns[e]) * OUTPUTS + i % OUTPUTS];
            }",
        )
        .writes("product", [count * outputs]);
    let body = format!(
        "let end = starts[i / OUTPUTS + 1u];
        var sum = 0.0;
        for (var e = starts[i / OUTPUTS]; e < end; e += 8) {{ sum = sum{turn}; }}
        product[i] = sum;"
    );
    kernel.for_each(count * outputs, &body);
    product
}
