//! The tile of a product in bf16 or int8, for each extension of the instruction set.

use bytemuck::{Pod, Zeroable};

use super::product::{PANEL, TILE};
use crate::frozen::dense::Precision;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Words(pub [u32; PANEL]);

/// The sums of [`TILE`] rows against so many columns of a panel: the bits of an `f32` for bf16, and of an `i32` for int8.
pub(super) type Tile = unsafe fn(&[u32], &[Words], usize, &mut [Words; TILE]);

/// Each with whether this processor can run it, the fastest first.
pub(super) fn all() -> Vec<(bool, Precision, Tile)> {
    vec![
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        (amx::is_permitted(), Precision::Bf16, amx::bf16),
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        (amx::is_permitted(), Precision::Int8, amx::int8),
        #[cfg(target_arch = "x86_64")]
        (is_x86_feature_detected!("avx512bf16"), Precision::Bf16, x86::bf16),
        #[cfg(target_arch = "x86_64")]
        (is_x86_feature_detected!("avx512vnni"), Precision::Int8, x86::vnni),
        #[cfg(target_arch = "x86_64")]
        (is_x86_feature_detected!("avxvnni"), Precision::Int8, x86::short_vnni),
        #[cfg(target_arch = "aarch64")]
        (std::arch::is_aarch64_feature_detected!("bf16"), Precision::Bf16, arm::bf16),
        #[cfg(target_arch = "aarch64")]
        (std::arch::is_aarch64_feature_detected!("i8mm"), Precision::Int8, arm::int8),
    ]
}

/// A kernel whose tile is at most `$most` vectors of this type across.
macro_rules! kernel {
    ($name:ident, $features:literal, $vector:ty, $most:literal, $splat:ident, $add:expr) => {
        #[target_feature(enable = $features)]
        pub(super) fn $name(rows: &[u32], lines: &[Words], width: usize, into: &mut [Words; TILE]) {
            const LANES: usize = size_of::<$vector>() / 4;

            #[inline]
            #[target_feature(enable = $features)]
            fn part<const VECTORS: usize>(
                rows: &[u32],
                lines: &[Words],
                first: usize,
                into: &mut [Words; TILE],
            ) {
                assert!(rows.len() == TILE * lines.len() && first + VECTORS * LANES <= PANEL);
                let mut sums = [[$splat(0); VECTORS]; TILE];
                for (inner, line) in lines.iter().enumerate() {
                    // SAFETY: the places are checked above, and any bits are a vector or words.
                    let weights =
                        unsafe { line.0.as_ptr().add(first).cast::<[$vector; VECTORS]>().read_unaligned() };
                    for row in 0..TILE {
                        // SAFETY: as above.
                        let factor =
                            $splat(unsafe { rows.get_unchecked(row * lines.len() + inner) }.cast_signed());
                        for vector in 0..VECTORS {
                            sums[row][vector] = $add(sums[row][vector], factor, weights[vector]);
                        }
                    }
                }
                for (line, sums) in into.iter_mut().zip(sums) {
                    // SAFETY: as above.
                    unsafe {
                        line.0.as_mut_ptr().add(first).cast::<[$vector; VECTORS]>().write_unaligned(sums)
                    };
                }
            }

            for first in (0..width).step_by($most * LANES) {
                match (width - first).div_ceil(LANES) {
                    1 => part::<1>(rows, lines, first, into),
                    2 => part::<2>(rows, lines, first, into),
                    3 if $most > 3 => part::<3>(rows, lines, first, into),
                    _ => part::<$most>(rows, lines, first, into),
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{PANEL, TILE, Words};

    #[inline]
    #[target_feature(enable = "avx512f,avx512bf16")]
    fn add_bf16(sums: __m512i, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: any bits are bf16.
        let (left, right) =
            unsafe { (transmute::<__m512i, __m512bh>(left), transmute::<__m512i, __m512bh>(right)) };
        _mm512_castps_si512(_mm512_dpbf16_ps(_mm512_castsi512_ps(sums), left, right))
    }

    kernel!(bf16, "avx512f,avx512bf16", __m512i, 4, _mm512_set1_epi32, add_bf16);
    kernel!(vnni, "avx512f,avx512vnni", __m512i, 4, _mm512_set1_epi32, _mm512_dpbusd_epi32);
    kernel!(short_vnni, "avx2,avxvnni", __m256i, 2, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
}

/// Rust has no stable intrinsics for these, nor for Arm's.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod amx {
    use std::arch::asm;
    use std::arch::x86_64::__cpuid_count;

    use super::{TILE, Words, x86};

    /// The words that one instruction takes of each row.
    const DEPTH: usize = 16;
    /// For `ldtilecfg`. Registers 0 to 3 hold the sums, 4 the rows, and 5 and 6 the weights.
    const SHAPES: [u8; 64] = {
        let (mut bytes, mut register) = ([0; 64], 0);
        bytes[0] = 1;
        while register < 7 {
            bytes[16 + 2 * register] = 64;
            bytes[48 + register] = if register < 5 { TILE } else { DEPTH } as u8;
            register += 1;
        }
        bytes
    };

    /// Linux gives a process the tile registers only on request.
    pub(super) fn is_permitted() -> bool {
        const BF16_TILE_AND_INT8: u32 = 1 << 22 | 1 << 24 | 1 << 25;
        let has_vectors = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512vnni");
        if !has_vectors || __cpuid_count(7, 0).edx & BF16_TILE_AND_INT8 != BF16_TILE_AND_INT8 {
            return false;
        }
        let status: i64;
        // SAFETY: `arch_prctl(ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA)` touches no memory of ours.
        unsafe {
            asm!("syscall", inlateout("rax") 158_i64 => status, in("rdi") 0x1023_u64, in("rsi") 18_u64, out("rcx") _, out("r11") _, options(nostack));
        }
        status == 0
    }

    macro_rules! tiles {
        ($name:ident, $multiply:literal, $otherwise:path) => {
            pub(super) unsafe fn $name(rows: &[u32], lines: &[Words], width: usize, into: &mut [Words; TILE]) {
                if lines.is_empty() || !lines.len().is_multiple_of(DEPTH) {
                    // SAFETY: `is_permitted` has checked for its extension too.
                    return unsafe { $otherwise(rows, lines, width, into) };
                }
                assert!(rows.len() == TILE * lines.len());
                // SAFETY: it reads just `rows` and `lines`, whose sizes are checked above, and writes `into`.
                unsafe {
                    asm!(
                        "ldtilecfg [{shapes}]",
                        "2:",
                        "tileloadd tmm4, [{rows} + {row_bytes}*1]",
                        "tileloadd tmm5, [{lines} + {line_bytes}*1]",
                        concat!($multiply, " tmm0, tmm4, tmm5"),
                        "tileloadd tmm6, [{lines} + {line_bytes}*1 + 64]",
                        concat!($multiply, " tmm1, tmm4, tmm6"),
                        "tileloadd tmm5, [{lines} + {line_bytes}*1 + 128]",
                        concat!($multiply, " tmm2, tmm4, tmm5"),
                        "tileloadd tmm6, [{lines} + {line_bytes}*1 + 192]",
                        concat!($multiply, " tmm3, tmm4, tmm6"),
                        "add {rows}, {row_step}",
                        "add {lines}, {line_step}",
                        "dec {turns}",
                        "jnz 2b",
                        "tilestored [{into} + {line_bytes}*1], tmm0",
                        "tilestored [{into} + {line_bytes}*1 + 64], tmm1",
                        "tilestored [{into} + {line_bytes}*1 + 128], tmm2",
                        "tilestored [{into} + {line_bytes}*1 + 192], tmm3",
                        "tilerelease",
                        shapes = in(reg) &SHAPES,
                        rows = inout(reg) rows.as_ptr() => _,
                        lines = inout(reg) lines.as_ptr() => _,
                        turns = inout(reg) lines.len() / DEPTH => _,
                        into = in(reg) into.as_mut_ptr(),
                        row_bytes = in(reg) lines.len() * size_of::<u32>(),
                        line_bytes = in(reg) size_of::<Words>(),
                        row_step = const DEPTH * size_of::<u32>(),
                        line_step = const DEPTH * size_of::<Words>(),
                        out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                        out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                        options(nostack),
                    );
                }
            }
        };
    }

    // Loading the shapes also sets every register to zero.
    tiles!(bf16, "tdpbf16ps", x86::bf16);
    tiles!(int8, "tdpbusd", x86::vnni);
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{int32x4_t, vdupq_n_s32};
    use std::arch::asm;

    use super::{PANEL, TILE, Words};

    macro_rules! dot {
        ($name:ident, $features:literal, $instruction:literal) => {
            #[inline]
            #[target_feature(enable = $features)]
            fn $name(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
                // SAFETY: it touches only these registers.
                unsafe { asm!($instruction, inout(vreg) sums, in(vreg) left, in(vreg) right, options(pure, nomem, nostack)) };
                sums
            }
        };
    }

    dot!(add_bf16, "neon,bf16", "bfdot {0:v}.4s, {1:v}.8h, {2:v}.8h");
    dot!(add_int8, "neon,i8mm", "usdot {0:v}.4s, {1:v}.16b, {2:v}.16b");
    kernel!(bf16, "neon,bf16", int32x4_t, 4, vdupq_n_s32, add_bf16);
    kernel!(int8, "neon,i8mm", int32x4_t, 4, vdupq_n_s32, add_int8);
}
