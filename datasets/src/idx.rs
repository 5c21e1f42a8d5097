//! MNIST's IDX format: a magic number, big-endian sizes, then bytes. Gzip is recognised by content.

use std::io;
use std::io::{BufRead, Read};
use std::path::Path;

use causalrep_data::DataError;
use causalrep_data::inflation::inflated;

/// About twice the largest set in this layout, EMNIST ByClass.
const MAX_BYTES: u64 = 1 << 30;
const UNSIGNED_BYTES: u8 = 0x08;

/// Reads an array of `N` dimensions: its sizes and its bytes. `path` names it in errors.
pub(crate) fn read<const N: usize>(
    source: impl BufRead,
    path: &Path,
) -> Result<([usize; N], Vec<u8>), DataError> {
    let damaged = |cause: String| DataError::file(path, format!("{cause}; get a fresh copy of the file"));
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged("it is cut short".into()),
        _ => damaged(format!("it cannot be read ({error})")),
    };
    let mut source = inflated(source).map_err(unreadable)?;
    let mut word = [0; 4];
    source.read_exact(&mut word).map_err(unreadable)?;
    let magic = [0, 0, UNSIGNED_BYTES, N as u8];
    if word != magic {
        return Err(damaged(format!(
            "it is not a {N}-dimensional IDX file of bytes: it starts with {word:02x?}, expected {magic:02x?}"
        )));
    }
    let mut sizes = [0; N];
    for size in &mut sizes {
        source.read_exact(&mut word).map_err(unreadable)?;
        *size = u32::from_be_bytes(word) as usize;
    }
    let expected = sizes.iter().fold(1, |product: u64, &size| product.saturating_mul(size as u64));
    if expected == 0 {
        return Err(damaged(format!("it is empty: its header gives the sizes {sizes:?}")));
    }
    if expected > MAX_BYTES {
        let problem = format!(
            "its header gives the sizes {sizes:?}, past the limit of 1 GiB; use fewer or smaller images"
        );
        return Err(DataError::file(path, problem));
    }
    // Grown as data arrives, so that a false header reserves nothing.
    let mut bytes = Vec::new();
    source.take(expected + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    match (bytes.len() as u64).cmp(&expected) {
        std::cmp::Ordering::Less => Err(damaged(format!(
            "it is cut short: {} bytes follow the header, expected {expected}",
            bytes.len()
        ))),
        std::cmp::Ordering::Greater => {
            Err(damaged(format!("it goes on after the {expected} bytes that its header gives")))
        }
        std::cmp::Ordering::Equal => Ok((sizes, bytes)),
    }
}
