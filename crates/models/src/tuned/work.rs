//! The arithmetic that the layers really do, and the most that the processor can: for a benchmark's share of the peak.

use std::hint::black_box;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

/// Off unless this variable is set, since it counts for the whole process, whose stages may run side by side.
static COUNT: LazyLock<Option<AtomicU64>> =
    LazyLock::new(|| std::env::var_os("CAUSALREP_COUNT").map(|_| AtomicU64::new(0)));
/// Enough sums to keep two multipliers busy.
const SUMS: usize = 12;
const TURNS: usize = 1 << 23;

pub(super) fn count(multiply_adds: impl FnOnce() -> usize) {
    if let Some(count) = &*COUNT {
        count.fetch_add(multiply_adds() as u64, Ordering::Relaxed);
    }
}

/// Those of the layers' products so far, without any that were skipped; `None` unless `CAUSALREP_COUNT` is set.
pub fn multiply_adds() -> Option<u64> {
    COUNT.as_ref().map(|count| count.load(Ordering::Relaxed))
}

/// The floating-point operations a second of a loop of multiply-adds, on all threads at once: the best of a few tries.
pub fn peak_flops() -> f64 {
    struct Loop;
    impl WithSimd for Loop {
        type Output = usize;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> usize {
            let (mut sums, [times, plus]) =
                (black_box([simd.splat_f32s(1.0); SUMS]), black_box([simd.splat_f32s(0.5); 2]));
            for _ in 0..TURNS {
                for sum in &mut sums {
                    *sum = simd.mul_add_e_f32s(*sum, times, plus);
                }
            }
            black_box(sums);
            2 * TURNS * SUMS * S::F32_LANES
        }
    }
    let rate = |_| {
        let start = Instant::now();
        rayon::broadcast(|_| Arch::new().dispatch(Loop)).iter().sum::<usize>() as f64
            / start.elapsed().as_secs_f64()
    };
    (0..20).map(rate).fold(0.0, f64::max)
}
