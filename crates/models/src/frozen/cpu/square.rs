//! Sixteen vectors of sixteen words, for turning rows into lanes.

use bytemuck::Pod;

pub(super) const LANES: usize = 16;
pub(super) type Square<T> = [[T; LANES]; LANES];

/// The first of `values`, filled up with zeros.
#[inline(always)]
pub(super) fn load(values: &[f32]) -> [f32; LANES] {
    #[cold]
    #[inline(never)]
    fn filled(values: &[f32]) -> [f32; LANES] {
        std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
    }
    let spare;
    *match values.first_chunk() {
        Some(whole) => whole,
        None => {
            spare = filled(values);
            &spare
        }
    }
}

/// As much of `vector` as there is room for.
#[inline(always)]
pub(super) fn store<T: Copy>(vector: [T; LANES], target: &mut [T]) {
    match target.first_chunk_mut() {
        Some(whole) => *whole = vector,
        None => target.copy_from_slice(&vector[..target.len()]),
    }
}

/// For a `T` of 32 bits.
#[inline(always)]
pub(super) fn transposed<T: Pod>(square: Square<T>) -> Square<T> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has its instructions.
        return bytemuck::cast(unsafe { shuffled(bytemuck::cast(square)) });
    }
    std::array::from_fn(|row| std::array::from_fn(|lane| square[lane][row]))
}

/// Four perfect shuffles of the halves are a transposition.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx512f")]
fn shuffled(square: Square<u32>) -> Square<u32> {
    use std::arch::x86_64::*;

    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    // SAFETY: any bits are words or vectors.
    let mut rows = unsafe { std::mem::transmute::<Square<u32>, [__m512i; LANES]>(square) };
    for _ in 0..4 {
        let before = rows;
        for row in 0..LANES / 2 {
            rows[2 * row] = _mm512_permutex2var_epi32(before[row], low, before[row + LANES / 2]);
            rows[2 * row + 1] = _mm512_permutex2var_epi32(before[row], high, before[row + LANES / 2]);
        }
    }
    // SAFETY: as above.
    unsafe { std::mem::transmute::<[__m512i; LANES], Square<u32>>(rows) }
}
