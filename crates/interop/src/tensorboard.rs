//! Scalars in TensorBoard's event file: checksummed records of `Event` messages.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crc::{CRC_32_ISCSI, Crc};
use prost::Message;

static CASTAGNOLI: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

/// TensorFlow's `event.proto`, with the fields that we write. It has one of the last three.
#[derive(Clone, PartialEq, Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Clone, PartialEq, Message)]
struct SessionLog {
    /// 1 is a start, at which a reader forgets the points that it has from that step on.
    #[prost(int32, tag = "1")]
    status: i32,
}

#[derive(Clone, PartialEq, Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    value: Vec<Scalar>,
}

/// `Summary.Value`
#[derive(Clone, PartialEq, Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Written even when it is 0: its presence says that this is a scalar.
    #[prost(float, required, tag = "2")]
    simple_value: f32,
}

/// An event file, open for writing.
#[derive(Debug)]
pub struct EventFile(File);

impl EventFile {
    /// Starts the file afresh.
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut file = Self(File::create(path)?);
        file.write(Event { file_version: Some("brain.Event:2".into()), ..Event::default() })?;
        Ok(file)
    }

    /// Has a reader forget the points of the run's earlier files.
    pub fn restart(&mut self) -> io::Result<()> {
        self.write(Event { session_log: Some(SessionLog { status: 1 }), ..Event::default() })
    }

    /// Adds a point at `step` to each named curve.
    pub fn add(&mut self, step: usize, scalars: impl Iterator<Item = (String, f32)>) -> io::Result<()> {
        let value = scalars.map(|(tag, simple_value)| Scalar { tag, simple_value }).collect();
        self.write(Event { step: step as i64, summary: Some(Summary { value }), ..Event::default() })
    }

    fn write(&mut self, event: Event) -> io::Result<()> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let event = Event { wall_time: now.as_secs_f64(), ..event }.encode_to_vec();
        let length = (event.len() as u64).to_le_bytes();
        self.0.write_all(&[&length[..], &checksum(&length), &event, &checksum(&event)].concat())
    }
}

/// Masked, as the format has it.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    CASTAGNOLI.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}
