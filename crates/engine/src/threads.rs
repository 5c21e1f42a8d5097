//! Training several networks at once.
//!
//! Each gets a pool of its own. In a shared one, a thread waiting inside one network's backward pass
//! could take up the whole of another while it holds the lock on its autodiff graph.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};

use causalrep_runs::config::Backend;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Error;

fn pool(threads: usize) -> Result<ThreadPool, Error> {
    let built = ThreadPoolBuilder::new().num_threads(threads).build();
    built.map_err(|error| Error::System(format!("cannot start threads: {error}")))
}

fn joined<T>(handle: ScopedJoinHandle<T>) -> T {
    handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Two small jobs side by side use a CPU's cores better than one spread over them.
pub(crate) fn side_by_side<A: Send, B: Send>(
    backend: Backend,
    first: impl FnOnce() -> Result<A, Error> + Send,
    second: impl FnOnce() -> Result<B, Error> + Send,
) -> Result<(A, B), Error> {
    let threads = rayon::current_num_threads();
    if backend != Backend::Cpu || threads == 1 {
        return Ok((first()?, second()?));
    }
    let first_pool = pool(threads)?;
    let second_pool = pool(threads)?;
    thread::scope(|scope| {
        let second = scope.spawn(|| second_pool.install(second));
        let first = first_pool.install(first);
        let second = joined(second);
        Ok((first?, second?))
    })
}

/// `work` on each of `items`; on the CPU, with the threads shared out among them. After a failure no more are begun.
pub(crate) fn each<T: Sync, R: Send>(
    backend: Backend,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    if backend != Backend::Cpu {
        return items.iter().map(work).collect();
    }
    let threads = rayon::current_num_threads();
    let next = AtomicUsize::new(0);
    let workers = threads.min(items.len());
    let worker = || -> Result<Vec<(usize, R)>, Error> {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = |place| {
            Ok((place, work(&items[place]).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?))
        };
        pool(threads / workers)?
            .install(|| places.take_while(|&place| place < items.len()).map(done).collect())
    };
    let parts: Vec<_> = thread::scope(|scope| {
        (0..workers).map(|_| scope.spawn(worker)).collect::<Vec<_>>().into_iter().map(joined).collect()
    });
    let mut done: Vec<_> = parts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    done.sort_by_key(|(place, _)| *place);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
