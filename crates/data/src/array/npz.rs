//! A member of an `.npz` as a stream that owns its file, which the zip crate's own readers only borrow.

use std::fs::File;
use std::io;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::Refusal;

/// The most that deflate can shrink anything by.
pub(super) const MAX_INFLATION: u64 = 1032;

/// The contents of member `index`, and the most bytes that they can be.
pub(super) fn member(
    path: &Path,
    archive: &mut ZipArchive<BufReader<File>>,
    index: usize,
) -> Result<(Box<dyn Read>, u64), Refusal> {
    let member = archive.by_index_raw(index).map_err(io::Error::from)?;
    let mut file = File::open(path)?;
    let stored_bytes = member.compressed_size().min(file.metadata()?.len());
    file.seek(SeekFrom::Start(member.data_start().ok_or(io::Error::from(io::ErrorKind::InvalidData))?))?;
    let stored = BufReader::new(file.take(stored_bytes));
    let (contents, most): (Box<dyn Read>, _) = match (member.compression(), member.encrypted()) {
        (CompressionMethod::STORE, false) => (Box::new(stored), stored_bytes),
        (CompressionMethod::DEFLATE, false) => {
            (Box::new(DeflateDecoder::new(stored)), stored_bytes.saturating_mul(MAX_INFLATION))
        }
        _ => {
            let problem = "it is encrypted, or compressed by another method than deflate; save it with `numpy.savez_compressed`";
            return Err(Refusal::Declined(problem.into()));
        }
    };
    let checked = Checked { contents: CrcReader::new(contents), expected: member.crc32() };
    Ok((Box::new(checked), most.min(member.size())))
}

/// Fails at the end of `contents` if their CRC-32 is not the expected one.
struct Checked {
    contents: CrcReader<Box<dyn Read>>,
    expected: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.contents.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.contents.crc().sum() != self.expected {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(count)
    }
}
