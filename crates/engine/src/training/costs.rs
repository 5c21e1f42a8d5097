//! What the steps since the last check have asked of the device, for the log.

use causalrep_gpu::Counts;
use causalrep_models::multiply_adds;

/// Launches, reads and multiply-adds: the process's totals, or the sum over some steps.
#[derive(Default)]
pub(super) struct Costs {
    sums: [u64; 3],
    steps: u32,
}

impl Costs {
    pub fn now() -> Self {
        let Counts { launches, reads } = Counts::now();
        Self { sums: [launches, reads, multiply_adds().unwrap_or(0)], steps: 0 }
    }

    pub fn add_step(&mut self, before: &Self) {
        let after = Self::now();
        (0..3).for_each(|kind| self.sums[kind] += after.sums[kind] - before.sums[kind]);
        self.steps += 1;
    }

    /// The means for a step, of those that apply.
    pub fn means(self, is_on_gpu: bool) -> [Option<f64>; 3] {
        let applies = [is_on_gpu, is_on_gpu, self.sums[2] > 0];
        std::array::from_fn(|kind| applies[kind].then(|| self.sums[kind] as f64 / f64::from(self.steps)))
    }
}
