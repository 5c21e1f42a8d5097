//! The limit on how far compressed contents may inflate, so that a small file cannot fill the memory or the disk.

use std::io;
use std::io::{BufRead, Read, Take};

use flate2::bufread::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// dSprites, which is nearly all black, inflates 115 times; one repeated byte, about 1,030 times.
const MAX_RATIO: u64 = 500;
/// Contents that state their size may be this large whatever their ratio: a blank photograph is.
const ANY_RATIO_BYTES: u64 = 128 << 20;
/// A gzip stream shows its size only as it is parsed, so less of it is given that trust.
const ANY_RATIO_STREAM_BYTES: u64 = 8 << 20;

/// The problem, if `stored` bytes that claim to inflate to `claimed` are past the limit.
pub(crate) fn check(stored: u64, claimed: u64) -> Result<(), String> {
    if claimed <= stored.saturating_mul(MAX_RATIO).max(ANY_RATIO_BYTES) {
        return Ok(());
    }
    Err(format!(
        "its {stored} bytes would inflate to {claimed}, past the limit of {MAX_RATIO} times, which only an uncompressed file avoids"
    ))
}

/// The contents of `source`, inflated if they are gzipped.
pub fn inflated<'a>(mut source: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(if source.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(Limited { decoder: MultiGzDecoder::new(source.take(u64::MAX)), given: 0 })
    } else {
        Box::new(source)
    })
}

struct Limited<R> {
    /// `Take` counts the bytes that were consumed.
    decoder: MultiGzDecoder<Take<R>>,
    given: u64,
}

impl<R: BufRead> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if self.given > consumed.saturating_mul(MAX_RATIO).max(ANY_RATIO_STREAM_BYTES) {
            return Err(io::Error::other(format!(
                "it inflates past the limit of {MAX_RATIO} times; unpack it with gunzip if that is meant"
            )));
        }
        let count = self.decoder.read(buffer)?;
        self.given += count as u64;
        Ok(count)
    }
}
