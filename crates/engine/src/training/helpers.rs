//! Keeps the pool's other threads awake from one product of a step to the next. To wake one takes about as long as its
//! share of a small layer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rayon::Yield;

/// A helper with no work for so long goes back to sleep.
const PATIENCE: Duration = Duration::from_millis(2);
/// A layer is cut into eight parts at most.
const MOST: usize = 7;

/// Whether a helper has found work since they were last called. Each that is awake, or about to be, holds this too.
pub(super) struct Helpers(Arc<AtomicBool>);

impl Helpers {
    pub fn new() -> Self {
        Self(Arc::new(AtomicBool::new(true)))
    }

    /// Before a step. Those that found nothing to do are not called again.
    pub fn call(&self) {
        let Some(caller) = rayon::current_thread_index() else { return };
        let missing = Arc::strong_count(&self.0) - 1..MOST.min(rayon::current_num_threads() - 1);
        if missing.is_empty() || !self.0.swap(false, Ordering::Relaxed) {
            return;
        }
        for _ in missing {
            let is_needed = self.0.clone();
            rayon::spawn(move || match rayon::current_thread_index() == Some(caller) {
                true => is_needed.store(true, Ordering::Relaxed),
                false => help(&is_needed),
            });
        }
    }
}

fn help(is_needed: &AtomicBool) {
    let mut last = Instant::now();
    while last.elapsed() < PATIENCE {
        if rayon::yield_now() == Some(Yield::Executed) {
            is_needed.store(true, Ordering::Relaxed);
            last = Instant::now();
        } else {
            thread::yield_now();
        }
    }
}
