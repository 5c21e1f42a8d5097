//! Embeddings on disk, so that a row is computed once.
//!
//! An encoder has, for each of its settings, one file of records that only grows: a key, the values as little-endian `f32`,
//! and a checksum. A record that fails its checksum is a miss, and a later one replaces it. At the limit on all the files
//! together, those that were used longest ago are deleted, and then nothing more is stored.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use causalrep_data::{DataError, megabytes_in};
use sha2::{Digest, Sha256};

/// Raise it when the records change, or anything that changes a row's embedding.
const FORMAT: &str = "v2";
const LIMIT_VARIABLE: &str = "CAUSALREP_EMBEDDINGS_MB";
/// About three million of DINOv2's.
const DEFAULT_LIMIT_MB: usize = 10 << 10;
const KEY_BYTES: usize = 32;
const CHECKSUM_BYTES: usize = 8;

/// The SHA-256 of a row's content.
pub(super) type Key = [u8; KEY_BYTES];

pub(super) struct Store {
    file: File,
    name: String,
    record_bytes: u64,
    /// Where the latest record of each key starts, among those before `indexed`.
    starts: HashMap<Key, u64>,
    indexed: u64,
    limit: u64,
    /// The other files, each with its size; the one that was used longest ago is last.
    others: Vec<(PathBuf, u64)>,
}

impl Store {
    /// The most bytes of all the files together.
    pub fn limit() -> Result<u64, DataError> {
        Ok(megabytes_in(LIMIT_VARIABLE, DEFAULT_LIMIT_MB)? as u64)
    }

    pub fn open(cache: &Path, name: &str, width: usize, limit: u64) -> io::Result<Self> {
        let dir = cache.join("embeddings").join(FORMAT);
        let path = dir.join(format!("{name}.bin"));
        let file = fs::create_dir_all(&dir)
            .and_then(|()| File::options().read(true).write(true).create(true).truncate(false).open(&path))
            .or_else(|_| File::open(&path))?;
        let record_bytes = (KEY_BYTES + width * size_of::<f32>() + CHECKSUM_BYTES) as u64;
        let _ = file.set_modified(SystemTime::now());
        let others = other_files(&cache.join("embeddings"), &path);
        Ok(Self { file, name: name.into(), record_bytes, starts: HashMap::new(), indexed: 0, limit, others })
    }

    /// Indexes the records added since the last call, by this process or another.
    pub fn refresh(&mut self) -> io::Result<()> {
        let end = self.end()?;
        if end < self.indexed {
            self.indexed = 0;
        }
        while self.indexed < end {
            let mut key = [0; KEY_BYTES];
            self.read_at(self.indexed, &mut key)?;
            self.starts.insert(key, self.indexed);
            self.indexed += self.record_bytes;
        }
        Ok(())
    }

    pub fn get(&mut self, key: &Key) -> Option<Vec<f32>> {
        let start = *self.starts.get(key)?;
        let mut record = vec![0; self.record_bytes as usize];
        self.read_at(start, &mut record).ok()?;
        let (body, checksum) = record.split_last_chunk()?;
        let values = body.strip_prefix(key).filter(|_| self.checksum(body) == *checksum)?;
        Some(values.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }

    pub fn append<'a>(&mut self, rows: impl Iterator<Item = (Key, &'a [f32])>) -> io::Result<()> {
        let mut records = Vec::new();
        for (key, values) in rows {
            let start = records.len();
            records.extend(key);
            records.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            records.extend(self.checksum(&records[start..]));
        }
        // Where a file system has no locks, writers can cost each other records, but never falsify one.
        let _ = self.file.lock();
        let written = self.end().and_then(|end| {
            self.make_room(end + records.len() as u64)?;
            self.file.seek(SeekFrom::Start(end))?;
            self.file.write_all(&records)
        });
        self.file.unlock().and(written)
    }

    /// For this file to have `size` bytes.
    fn make_room(&mut self, size: u64) -> io::Result<()> {
        let room = self.limit.checked_sub(size).ok_or(io::ErrorKind::QuotaExceeded)?;
        while self.others.iter().map(|(_, size)| size).sum::<u64>() > room
            && let Some((path, _)) = self.others.pop()
        {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    /// The end of the last whole record. What an interrupted writer left after it is written over.
    fn end(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len() / self.record_bytes * self.record_bytes)
    }

    fn read_at(&mut self, start: u64, into: &mut [u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(into)
    }

    fn checksum(&self, body: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let digest = Sha256::new().chain_update(&self.name).chain_update(body).finalize();
        std::array::from_fn(|index| digest[index])
    }
}

/// The stores of every format in `dir`, but for `own`. Only a file that is named as a store is one.
fn other_files(dir: &Path, own: &Path) -> Vec<(PathBuf, u64)> {
    let entries = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_store = |path: &PathBuf| {
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".bin"));
        path != own
            && stem.is_some_and(|stem| {
                stem.len() == 2 * KEY_BYTES && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
            })
    };
    let described = |path: PathBuf| {
        let metadata = path.metadata().ok()?;
        Some((metadata.modified().ok()?, path, metadata.len()))
    };
    let mut files = Vec::from_iter(
        entries(dir).flat_map(|format| entries(&format)).filter(is_store).filter_map(described),
    );
    files.sort();
    files.into_iter().rev().map(|(_, path, size)| (path, size)).collect()
}
