//! Scalars in TensorBoard's event file: checksummed records of `Event` messages.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crc::{CRC_32_ISCSI, Crc};

use crate::protobuf::Message;

static CASTAGNOLI: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

/// An event file, open for writing.
#[derive(Debug)]
pub struct EventFile(File);

impl EventFile {
    /// Starts the file afresh.
    pub fn create(path: &Path) -> io::Result<Self> {
        const FILE_VERSION: u32 = 3;
        let mut file = Self(File::create(path)?);
        file.write(Message::default().nested(FILE_VERSION, "brain.Event:2")).map(|()| file)
    }

    /// Adds a point at `step` to each named curve.
    pub fn add(&mut self, step: usize, scalars: impl Iterator<Item = (String, f32)>) -> io::Result<()> {
        const STEP: u32 = 2;
        const SUMMARY: u32 = 5;
        let values = scalars.map(|(tag, value)| Message::default().nested(1, tag).float(2, value));
        self.write(
            Message::default().int(STEP, step as i64).nested(SUMMARY, Message::default().each(1, values)),
        )
    }

    fn write(&mut self, event: Message) -> io::Result<()> {
        const WALL_TIME: u32 = 1;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let Message(event) = event.double(WALL_TIME, now.as_secs_f64());
        let length = (event.len() as u64).to_le_bytes();
        self.0.write_all(&[&length[..], &checksum(&length), &event, &checksum(&event)].concat())
    }
}

/// Masked, as the format has it.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    CASTAGNOLI.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}
