//! One tiled matrix product for every layer and pass. The factors are read through functions, so that a convolution's
//! patches, a transpose or a ReLU's mask need no buffer of their own.

use crate::kernel::Kernel;

/// The rows of a tile. Each thread sums a block of 4 × 4 of it.
const TALL: usize = 64;
/// The inner indices that are fetched at once.
const DEEP: usize = 16;
/// With fewer tiles a large GPU would idle, so the inner index is cut into slices too.
const ENOUGH_TILES: usize = 256;
const SHORTEST_SLICE: usize = 512;
/// Software adapters end a thread's loops after 65,535 turns in all.
const LONGEST_SLICE: usize = 8192;

/// Which index of a factor runs through adjacent values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Along {
    Inner,
    Outer,
}

/// `[rows, inner] · [inner, columns]`. The `kernel` defines `left(row, k)`, `right(k, column)` and
/// `store(row, column, sum)`.
pub(crate) fn multiply(kernel: Kernel, [rows, inner, columns]: [usize; 3], [left, right]: [Along; 2]) {
    let wide = columns.next_power_of_two().clamp(16, 64);
    let (across, threads) = (columns.div_ceil(wide), TALL / 4 * wide / 4);
    let tiles = rows.div_ceil(TALL) * across;
    let wanted = (ENOUGH_TILES / tiles).min(inner / SHORTEST_SLICE).max(inner.div_ceil(LONGEST_SLICE));
    let slice = inner.div_ceil(wanted).next_multiple_of(DEEP);
    let slices = inner.div_ceil(slice);
    let kernel = kernel.sizes([("M", rows), ("K", inner), ("N", columns)]);
    let kernel = if slices > 1 { kernel.writes("partial", [slices, rows, columns]).0 } else { kernel };

    let places = |along: Along, side: usize| match along {
        Along::Inner => format!("let k = e % {DEEP}u; let outer = e / {DEEP}u;"),
        Along::Outer => format!("let k = e / {side}u; let outer = e % {side}u;"),
    };
    let put =
        if slices > 1 { "partial[(part * M + row) * N + column] = sum;" } else { "store(row, column, sum);" };
    let shared = format!(
        "var<workgroup> lefts: array<f32, {}>; var<workgroup> rights: array<f32, {}>;",
        TALL * DEEP,
        wide * DEEP
    );
    let body = format!(
        "let part = group / {tiles}u;
        let top = group % {tiles}u / {across}u * {TALL}u;
        let first = group % {across}u * {wide}u;
        let down = thread / {quads}u * 4u;
        let along = thread % {quads}u * 4u;
        var sums = mat4x4<f32>();
        for (var start = part * {slice}u; start < min(K, (part + 1u) * {slice}u); start += {DEEP}u) {{
            for (var e = thread; e < {TALL}u * {DEEP}u; e += {threads}u) {{
                {of_left}
                var value = 0.0;
                if top + outer < M && start + k < K {{ value = left(top + outer, start + k); }}
                lefts[k * {TALL}u + outer] = value;
            }}
            for (var e = thread; e < {wide}u * {DEEP}u; e += {threads}u) {{
                {of_right}
                var value = 0.0;
                if first + outer < N && start + k < K {{ value = right(start + k, first + outer); }}
                rights[k * {wide}u + outer] = value;
            }}
            workgroupBarrier();
            for (var k = 0u; k < {DEEP}u; k++) {{
                let a = k * {TALL}u + down;
                let b = k * {wide}u + along;
                let line = vec4(rights[b], rights[b + 1u], rights[b + 2u], rights[b + 3u]);
                sums += mat4x4(line * lefts[a], line * lefts[a + 1u], line * lefts[a + 2u], line * lefts[a + 3u]);
            }}
            workgroupBarrier();
        }}
        for (var e = 0u; e < 16u; e++) {{
            let row = top + down + e / 4u;
            let column = first + along + e % 4u;
            let sum = sums[e / 4u][e % 4u];
            if row < M && column < N {{ {put} }}
        }}",
        quads = wide / 4,
        of_left = places(left, TALL),
        of_right = places(right, wide),
    );
    kernel.clone().text(&shared).launch(tiles * slices, threads, &body);
    if slices > 1 {
        let sum = format!(
            "var sum = 0.0; for (var part = 0u; part < {slices}u; part++) {{ sum += partial[part * M * N + i]; }}"
        );
        kernel.for_each(rows * columns, &format!("{sum} store(i / N, i % N, sum);"));
    }
}
