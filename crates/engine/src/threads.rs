//! Training several networks at once.
//!
//! Each gets a pool of its own. In a shared one, a thread waiting inside one network's backward pass
//! could take up the whole of another while it holds the lock on its autodiff graph.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ScopedJoinHandle};

use causalrep_runs::config::Backend;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Error;

/// Each thread calls `start` with its number before it takes any work.
fn pool(threads: usize, start: impl Fn(usize) + Send + Sync + 'static) -> Result<ThreadPool, Error> {
    let built = ThreadPoolBuilder::new().num_threads(threads).start_handler(start).build();
    built.map_err(|error| Error::System(format!("cannot start threads: {error}")))
}

fn joined<T>(handle: ScopedJoinHandle<T>) -> T {
    handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// From outside a pool, every parallel loop would wait for a thread to wake.
pub(crate) fn in_own_pool<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    pool(rayon::current_num_threads(), |_| ())?.install(work)
}

/// Opens when it is dropped, so also after a panic.
struct Gate(Arc<OnceLock<()>>);

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.get_or_init(|| ());
    }
}

/// Two small jobs side by side use a CPU's cores better than one spread over them. Each has half of the threads, and all
/// of them once the other is done.
pub(crate) fn side_by_side<A: Send, B: Send>(
    backend: Backend,
    first: impl FnOnce() -> Result<A, Error> + Send,
    second: impl FnOnce() -> Result<B, Error> + Send,
) -> Result<(A, B), Error> {
    let threads = rayon::current_num_threads();
    if backend != Backend::Cpu || threads == 1 {
        return Ok((first()?, second()?));
    }
    let gates = [(); 2].map(|()| Gate(Arc::default()));
    let held_back = |opened: Arc<OnceLock<()>>, share: usize| {
        pool(threads, move |number| {
            if number >= share {
                opened.wait();
            }
        })
    };
    let first_pool = held_back(gates[1].0.clone(), threads.div_ceil(2))?;
    let second_pool = held_back(gates[0].0.clone(), threads / 2)?;
    let [first_gate, second_gate] = gates;
    thread::scope(|scope| {
        let second = scope.spawn(|| {
            let _gate = second_gate;
            second_pool.install(second)
        });
        let first = {
            let _gate = first_gate;
            first_pool.install(first)
        };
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
        pool(threads / workers, |_| ())?
            .install(|| places.take_while(|&place| place < items.len()).map(done).collect())
    };
    let parts: Vec<_> = thread::scope(|scope| {
        (0..workers).map(|_| scope.spawn(worker)).collect::<Vec<_>>().into_iter().map(joined).collect()
    });
    let mut done: Vec<_> = parts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    done.sort_by_key(|(place, _)| *place);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
