//! Ctrl-C and SIGTERM while local runs are going: each run is asked to save and stop, and the sweep waits for that.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::{consts, flag};

const POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Flags {
    /// While it is set, a signal has its usual effect.
    is_usual: Arc<AtomicBool>,
    /// The shell's exit code for the signal that came, or 0.
    code: Arc<AtomicUsize>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags::default();
    for signal in [consts::SIGINT, consts::SIGTERM] {
        // Without handlers, the sweep ends at once, and its runs finish alone.
        let _ = flag::register_conditional_default(signal, flags.is_usual.clone())
            .and_then(|_| flag::register(signal, flags.is_usual.clone()))
            .and_then(|_| flag::register_usize(signal, flags.code.clone(), 128 + signal as usize));
    }
    flags
});

/// Takes the first signal that comes while it lives.
pub(crate) struct Listener(&'static Flags);

impl Listener {
    pub fn new() -> Self {
        FLAGS.is_usual.store(false, Ordering::Relaxed);
        Self(&FLAGS)
    }

    /// The exit code for the signal, if one came.
    pub fn code(&self) -> Option<u8> {
        Some(self.0.code.load(Ordering::Relaxed) as u8).filter(|&code| code != 0)
    }

    pub fn wait(&self, mut run: Child) -> io::Result<ExitStatus> {
        while self.code().is_none() {
            if let Some(status) = run.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(POLL);
        }
        ask_to_stop(&run);
        run.wait()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.is_usual.store(true, Ordering::Relaxed);
    }
}

/// Not by SIGTERM: the run may have had the sweep's signal too, and a second ends it unsaved.
#[cfg(unix)]
fn ask_to_stop(run: &Child) {
    // SAFETY: it only sends a signal. The child has not been waited for, so its id is still its own.
    unsafe { libc::kill(run.id() as libc::pid_t, libc::SIGUSR1) };
}

/// Ctrl-C reaches every process of the console.
#[cfg(not(unix))]
fn ask_to_stop(_: &Child) {}
