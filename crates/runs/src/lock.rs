use std::fs::{File, TryLockError};

/// Locks `file` until it is closed; false if another process holds it. Some cluster file systems have no
/// locks, which is no reason to refuse the work.
pub fn try_lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}
