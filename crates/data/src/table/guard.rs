//! Calls into the readers of binary formats, which panic on some damaged files and unusual types.

use std::cell::Cell;
use std::fmt::Display;
use std::panic;
use std::panic::AssertUnwindSafe;
use std::sync::Once;

/// The error is the cause. Such a panic becomes one and is not printed; any other goes to the hook that was there before.
pub(super) fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                previous(info);
            }
        }));
    });
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    GUARDED.set(false);
    match outcome {
        Ok(result) => result.map_err(|error| super::shown(&error.to_string())),
        Err(_) => Err("it is damaged, or has a type that is not supported".to_owned()),
    }
}
