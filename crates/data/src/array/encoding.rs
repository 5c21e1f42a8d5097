//! From the bytes of a value to a number or to text.

use half::{bf16, f16};

use super::Element;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    ByteString,
    Utf32,
}

/// How one value is stored. `size` is in bytes: above 0, and for numbers 1, 2, 4 or 8.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub kind: Kind,
    pub size: usize,
    pub big_endian: bool,
}

impl Encoding {
    pub fn element(self) -> Element {
        match self.kind {
            Kind::Bool | Kind::Unsigned if self.size == 1 => Element::Byte,
            Kind::Bool | Kind::Unsigned | Kind::Signed => Element::Integer,
            Kind::Float | Kind::BrainFloat => Element::Float,
            Kind::ByteString | Kind::Utf32 => Element::Text,
        }
    }

    /// Appends the numbers in `bytes`, or stops at the first that is too large for an `f32`.
    pub fn append_numbers(self, bytes: &[u8], into: &mut Vec<f32>) -> Result<(), f64> {
        // The two common cases get loops that vectorise.
        match (self.kind, self.size, self.big_endian) {
            (Kind::Unsigned, 1, _) => into.extend(bytes.iter().map(|&byte| f32::from(byte))),
            (Kind::Float, 4, false) => {
                into.extend(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)));
            }
            _ => {
                for value in bytes.chunks_exact(self.size) {
                    let wide = self.number(value);
                    if wide.is_finite() && (wide as f32).is_infinite() {
                        return Err(wide);
                    }
                    into.push(wide as f32);
                }
            }
        }
        Ok(())
    }

    /// The same, at full precision.
    pub fn append_wide(self, bytes: &[u8], into: &mut Vec<f64>) {
        match (self.kind, self.size, self.big_endian) {
            (Kind::Float, 8, false) => {
                into.extend(bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)))
            }
            _ => into.extend(bytes.chunks_exact(self.size).map(|value| self.number(value))),
        }
    }

    /// `None` if a string is not Unicode.
    pub fn text(self, value: &[u8]) -> Option<String> {
        let unpadded = |text: String| text.trim_end_matches('\0').to_owned();
        Some(match self.kind {
            Kind::Unsigned => self.bits(value).to_string(),
            Kind::Signed => self.signed(value).to_string(),
            // Adding 0 turns -0 into 0, which is the same label.
            Kind::Float if self.size == 8 => (self.number(value) + 0.0).to_string(),
            Kind::Bool | Kind::Float | Kind::BrainFloat => (self.number(value) as f32 + 0.0).to_string(),
            Kind::ByteString => unpadded(str::from_utf8(value).ok()?.to_owned()),
            Kind::Utf32 => {
                let letters =
                    value.as_chunks::<4>().0.iter().map(|code| char::from_u32(self.bits(code) as u32));
                unpadded(letters.collect::<Option<_>>()?)
            }
        })
    }

    pub fn number(self, value: &[u8]) -> f64 {
        let bits = self.bits(value);
        match (self.kind, self.size) {
            (Kind::Bool, _) => f64::from(bits != 0),
            (Kind::Signed, _) => self.signed(value) as f64,
            (Kind::BrainFloat, _) => bf16::from_bits(bits as u16).into(),
            (Kind::Float, 2) => f16::from_bits(bits as u16).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            _ => bits as f64,
        }
    }

    fn signed(self, value: &[u8]) -> i64 {
        let spare = 64 - 8 * self.size;
        (self.bits(value) << spare) as i64 >> spare
    }

    fn bits(self, value: &[u8]) -> u64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian { value.iter().fold(0, push) } else { value.iter().rfold(0, push) }
    }
}
