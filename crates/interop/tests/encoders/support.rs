//! Short ways to open an encoder and to judge what it gives.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use burn::prelude::Device;
use causalrep_data::{DataError, Embedder};
use causalrep_interop::{Encoder, Hub, Settings};
use tempfile::TempDir;

pub fn offline(cache: Option<&Path>) -> Hub {
    Hub {
        endpoint: String::new(),
        token: None,
        offline: true,
        patience: Duration::from_secs(60),
        shared_cache: cache.map(|cache| cache.join("shared")),
        cache: cache.map(Path::to_owned),
    }
}

pub fn open(name: impl AsRef<Path>, hub: &Hub) -> Result<Encoder, DataError> {
    open_as(name, &Settings::default(), hub)
}

pub fn open_as(name: impl AsRef<Path>, settings: &Settings, hub: &Hub) -> Result<Encoder, DataError> {
    Encoder::open(name.as_ref().to_str().unwrap(), settings, hub, &Device::flex(), Box::new(|_, _, _| {}))
}

pub fn embed(encoder: &Encoder, texts: &[&str]) -> Vec<f32> {
    encoder.texts(&texts.iter().map(|&text| text.into()).collect::<Vec<_>>()).unwrap()
}

/// An encoder, and a function that gives the number of rows it computed in its last call.
pub fn counting(model: &TempDir, cache: &Path) -> (Encoder, impl Fn() -> u64 + use<>) {
    let count = Arc::new(AtomicU64::new(0));
    let shared = count.clone();
    let progress = Box::new(move |_: &str, done, _| shared.store(done, Ordering::Relaxed));
    let encoder = Encoder::open(
        model.path().to_str().unwrap(),
        &Settings::default(),
        &offline(Some(cache)),
        &Device::flex(),
        progress,
    )
    .unwrap();
    (encoder, move || count.swap(0, Ordering::Relaxed))
}

pub fn only_file(dir: PathBuf) -> PathBuf {
    let [entry] = &fs::read_dir(dir).unwrap().flatten().collect::<Vec<_>>()[..] else {
        panic!("not one file")
    };
    entry.path()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert!(
        expected.iter().enumerate().all(|(i, value)| (found[i] - value).abs() < tolerance),
        "{:?}",
        &found[..expected.len()]
    );
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, DataError>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words), "{message}");
}
