//! The header of a `.npy`.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::encoding::{Encoding, Kind};
use super::{Layout, Refusal};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses headers over 10,000 bytes.
const MAX_HEADER_BYTES: u32 = 1 << 16;
/// A plain header has two. The parser recurses on each.
const MAX_BRACKETS: usize = 6;
const PICKLED: &str = "it holds pickled Python objects, which are never loaded; save it as `array.astype('float32')`, or `array.astype(str)` for labels";
const STRUCTURED: &str = "it is a structured array; save it as a CSV with `pandas.DataFrame(array).to_csv(...)`, or save its fields as separate arrays";

/// Reads the header, and returns the layout and the number of bytes read.
pub(super) fn header(source: &mut dyn Read) -> Result<(Layout, u64), Refusal> {
    let mut start = [0; 8];
    source.read_exact(&mut start)?;
    if !start.starts_with(MAGIC) {
        return Err(Refusal::Declined("it is not a NumPy array; save it with `numpy.save`".into()));
    }
    let mut length = [0; 4];
    let length_bytes = if start[6] == 1 { 2 } else { 4 };
    source.read_exact(&mut length[..length_bytes])?;
    let text_bytes = u32::from_le_bytes(length);
    if text_bytes > MAX_HEADER_BYTES {
        return Err(Refusal::Damaged(format!(
            "its header claims {text_bytes} bytes, past the limit of 64 KiB"
        )));
    }
    let mut text = vec![0; text_bytes as usize];
    source.read_exact(&mut text)?;
    screen(&mut text)?;
    let whole = [&start, &length[..length_bytes], &text].concat();
    let header = NpyHeader::from_reader(whole.as_slice()).map_err(|_| malformed(&text))?;
    let DType::Plain(dtype) = header.dtype() else { return Err(Refusal::Declined(STRUCTURED.into())) };
    let layout = Layout {
        shape: header.shape().iter().map(|&length| length as usize).collect(),
        encoding: encoding(&dtype)?,
        fortran: header.order() == Order::Fortran,
    };
    Ok((layout, whole.len() as u64))
}

/// Keeps from the parser what would overflow its stack or its arithmetic, and mends Python 2's `(2L,)`.
fn screen(text: &mut [u8]) -> Result<(), Refusal> {
    for index in 1..text.len() {
        if text[index] == b'L' && text[index - 1].is_ascii_digit() {
            text[index] = b' ';
        }
    }
    let words = String::from_utf8_lossy(text);
    // Before parsing, which fails on the `|O8` of old files and on deeply nested fields.
    for (sign, problem) in [("'descr':'|O", PICKLED), ("'descr':[", STRUCTURED)] {
        if words.replace(' ', "").contains(sign) {
            return Err(Refusal::Declined(problem.into()));
        }
    }
    // The numbers are the lengths of the axes and the size of a value.
    let mut numbers = words.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
    let bytes = numbers
        .try_fold(size_of::<char>(), |product, run| product.checked_mul(run.parse::<usize>().ok()?.max(1)));
    if bytes.is_none() || words.matches(['(', '[', '{']).count() > MAX_BRACKETS {
        return Err(malformed(text));
    }
    Ok(())
}

fn malformed(text: &[u8]) -> Refusal {
    let start = text[..text.len().min(120)].trim_ascii();
    Refusal::Damaged(format!("its header is not valid: {:?}", String::from_utf8_lossy(start)))
}

fn encoding(dtype: &TypeStr) -> Result<Encoding, Refusal> {
    let declined = |problem: &str| Err(Refusal::Declined(problem.into()));
    let size = dtype.num_bytes().unwrap_or(0);
    let kind = match (dtype.type_char(), size) {
        (TypeChar::Bool, 1) => Kind::Bool,
        (TypeChar::Uint, 1 | 2 | 4 | 8) => Kind::Unsigned,
        (TypeChar::Int, 1 | 2 | 4 | 8) => Kind::Signed,
        (TypeChar::Float, 2 | 4 | 8) => Kind::Float,
        (TypeChar::ByteStr, 1..) => Kind::ByteString,
        (TypeChar::UnicodeStr, 1..) => Kind::Utf32,
        (TypeChar::Object, _) => return declined(PICKLED),
        (TypeChar::Complex, _) => {
            return declined(
                "it holds complex numbers; save `abs(array)`, or `numpy.stack([array.real, array.imag], -1)`",
            );
        }
        _ => {
            return declined(&format!(
                "its dtype `{dtype}` is not supported; save it as `array.astype('float32')`"
            ));
        }
    };
    Ok(Encoding { kind, size, big_endian: dtype.endianness() == Endianness::Big })
}
