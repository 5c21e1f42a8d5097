//! Ctrl-C, and the SIGTERM of a scheduler: a run saves and exits. A second signal ends it at once.

use std::collections::HashSet;
use std::path::Path;
use std::process;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use causalrep_engine::{Error, Progress};
use signal_hook::{consts, flag};

use crate::arguments::Train;
use crate::commands::{self, quoted, tell};

const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Watch {
    /// The shell's exit code for the signal that came, or 0.
    code: Arc<AtomicUsize>,
    /// The stages with steps that no checkpoint has.
    unsaved: Mutex<HashSet<String>>,
}

pub(crate) fn train(arguments: Train) -> u8 {
    let (watch, out) = (Arc::new(Watch::default()), arguments.out.clone());
    // Without handlers, a signal only costs the steps since the last checkpoint.
    let _ = watch.listen();
    let (waiting, told) = (watch.clone(), watch.clone());
    let _ = thread::Builder::new().spawn(move || waiting.exit_when_idle(out.as_deref()));
    match commands::train(arguments, move |progress| told.follow(progress)) {
        Err(Error::Stopped { dir }) => watch.leave(dir.as_deref()),
        result => crate::finish(result),
    }
}

impl Watch {
    fn listen(&self) -> std::io::Result<()> {
        let was_asked = Arc::new(AtomicBool::new(false));
        for signal in [consts::SIGINT, consts::SIGTERM] {
            flag::register_conditional_default(signal, was_asked.clone())?;
            flag::register(signal, was_asked.clone())?;
            flag::register_usize(signal, self.code.clone(), 128 + signal as usize)?;
        }
        // How a sweep asks, however often.
        #[cfg(unix)]
        flag::register_usize(consts::SIGUSR1, self.code.clone(), 128 + consts::SIGTERM as usize)?;
        Ok(())
    }

    fn follow(&self, progress: Progress) {
        let mut unsaved = self.unsaved.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.kept_step.is_some() {
            unsaved.remove(progress.stage);
        } else if progress.can_stop() && !unsaved.contains(progress.stage) {
            unsaved.insert(progress.stage.to_owned());
        }
        if progress.can_stop() && self.code.load(Ordering::Relaxed) != 0 {
            progress.stop();
        }
    }

    /// Reading data, say, has nothing to save and does not look for signals.
    fn exit_when_idle(&self, out: Option<&Path>) {
        loop {
            thread::sleep(POLL);
            let unsaved = self.unsaved.lock().unwrap_or_else(PoisonError::into_inner);
            if self.code.load(Ordering::Relaxed) != 0 && unsaved.is_empty() {
                process::exit(self.leave(out).into());
            }
        }
    }

    fn leave(&self, dir: Option<&Path>) -> u8 {
        let dir = dir.map_or("RUN".into(), quoted);
        tell(&format!("\nStopped, and saved. To go on, repeat the command with --resume --out {dir}"));
        self.code.load(Ordering::Relaxed) as u8
    }
}
