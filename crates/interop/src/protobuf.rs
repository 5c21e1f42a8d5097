//! Messages built field by field. The two formats need a few fields each, and no generated code.

use prost::encoding::{WireType, double, encode_key, encode_varint, float, int64};

#[derive(Debug, Clone, Default)]
pub(crate) struct Message(pub Vec<u8>);

impl Message {
    pub fn int(mut self, field: u32, value: i64) -> Self {
        int64::encode(field, &value, &mut self.0);
        self
    }

    pub fn ints(mut self, field: u32, values: &[i64]) -> Self {
        int64::encode_repeated(field, values, &mut self.0);
        self
    }

    pub fn float(mut self, field: u32, value: f32) -> Self {
        float::encode(field, &value, &mut self.0);
        self
    }

    pub fn double(mut self, field: u32, value: f64) -> Self {
        double::encode(field, &value, &mut self.0);
        self
    }

    /// Bytes, a text or a message.
    pub fn nested(mut self, field: u32, value: impl AsRef<[u8]>) -> Self {
        encode_key(field, WireType::LengthDelimited, &mut self.0);
        encode_varint(value.as_ref().len() as u64, &mut self.0);
        self.0.extend_from_slice(value.as_ref());
        self
    }

    pub fn each(self, field: u32, values: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        values.into_iter().fold(self, |message, value| message.nested(field, value))
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
