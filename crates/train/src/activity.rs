//! What a run is busy with, whenever it would otherwise be silent for long.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(200);
const FIRST_SILENCE: Duration = Duration::from_secs(2);
/// So that a long run does not fill its log.
const LATER_SILENCE: Duration = Duration::from_secs(15);

/// For an error stream that is not a terminal, where bars are hidden.
#[derive(Clone)]
pub(crate) struct Activity(Arc<Mutex<State>>);

struct State {
    doing: String,
    due: Instant,
}

impl Activity {
    /// It reports until its last clone is dropped.
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State { doing: String::new(), due: Instant::now() + FIRST_SILENCE }));
        let watched = Arc::downgrade(&state);
        // With no thread to spare, the run is only quieter.
        let _ = thread::Builder::new().spawn(move || {
            while let Some(line) = watched.upgrade().map(|state| Self(state).state().line(Instant::now())) {
                line.inspect(|line| crate::commands::tell(line));
                thread::sleep(POLL);
            }
        });
        Self(state)
    }

    pub fn set(&self, doing: String) {
        self.state().doing = doing;
    }

    /// New work begins with no line of its own, so a run of short pieces is not silent for longer than one would be.
    pub fn begin(&self, doing: String) {
        let mut state = self.state();
        *state = State { doing, due: state.due.min(Instant::now() + FIRST_SILENCE) };
    }

    /// Something has just ended, so what comes next is announced soon.
    pub fn turn(&self, doing: String) {
        *self.state() = State { doing, due: Instant::now() + FIRST_SILENCE };
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn line(&mut self, now: Instant) -> Option<String> {
        (now >= self.due && !self.doing.is_empty()).then(|| {
            self.due = now + LATER_SILENCE;
            format!("{} ...", self.doing)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_speaks_after_two_silent_seconds_and_then_seldom() {
        let start = Instant::now();
        let mut state = State { doing: "judging".into(), due: start + FIRST_SILENCE };
        let spoken: Vec<u64> =
            (0..40).filter(|&second| state.line(start + Duration::from_secs(second)).is_some()).collect();
        assert_eq!(spoken, [2, 17, 32]);
    }
}
