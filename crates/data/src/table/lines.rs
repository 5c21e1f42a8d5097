//! The physical lines of a text file, decoded and counted.

use std::collections::VecDeque;
use std::io;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::options::TableOptions;
use crate::error::DataError;
use crate::notes::Notes;
use crate::text::{self, Charset};
use crate::wording::file_name;

/// The most text held at once: a line, a row with quoted line breaks, or a JSON array.
pub(super) const MAX_TEXT_BYTES: usize = 128 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// A look ahead takes at least this many lines, however wide the table.
const MIN_LINES_AHEAD: usize = 20;

pub(super) struct Lines {
    path: PathBuf,
    source: BufReader<Box<dyn Read>>,
    terminator: u8,
    /// Unless it is given, it is chosen at the first line that is not ASCII.
    encoding: Option<&'static Encoding>,
    charset: Charset,
    notes: Notes,
    ahead: VecDeque<String>,
    number: u64,
}

/// The first bytes of `source`, and a reader that still gives all of it.
pub(super) fn peek(mut source: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    source.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> DataError {
    let problem = match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".to_owned(),
        io::ErrorKind::UnexpectedEof => "it is cut short; get a fresh copy of the file".to_owned(),
        _ => format!("it cannot be read ({error})"),
    };
    DataError::file(path, problem)
}

impl Lines {
    pub fn new(path: &Path, source: Box<dyn Read>, options: &TableOptions) -> Result<Self, DataError> {
        let named = options.encoding.as_deref().map(text::named).transpose();
        let named = named.map_err(|problem| DataError::file(path, problem))?;
        let (start, mut source) = peek(source).map_err(|error| unreadable(path, &error))?;
        let encoding = Encoding::for_bom(&start).map(|(encoding, _)| encoding).or(named);
        // Such text cannot be cut into lines until it is decoded.
        if encoding.is_some_and(|encoding| !encoding.is_ascii_compatible()) {
            source = Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(source));
        }
        let (start, source) = peek(source).map_err(|error| unreadable(path, &error))?;
        if is_binary(&start) {
            let fix = "save it as CSV (UTF-8), JSON lines or Parquet, or set `data.encoding` if it is UTF-16";
            return Err(DataError::file(path, format!("it is a binary file, not a table; {fix}")));
        }
        Ok(Self {
            path: path.to_owned(),
            source: BufReader::with_capacity(BUFFER_BYTES, source),
            terminator: terminator(&start),
            encoding,
            charset: options.charset.clone(),
            notes: options.notes.clone(),
            ahead: VecDeque::new(),
            number: 0,
        })
    }

    /// The number of the line last given, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn error(&self, problem: impl Into<String>) -> DataError {
        DataError::file(&self.path, problem)
    }

    /// The coming lines, about `bytes` of them, without consuming any.
    pub fn ahead(&mut self, bytes: usize) -> Result<&[String], DataError> {
        // Counting the overhead bounds a run of empty lines too.
        let size = |line: &String| line.len() + size_of::<String>();
        let mut held: usize = self.ahead.iter().map(size).sum();
        while held < bytes || (self.ahead.len() < MIN_LINES_AHEAD && held < MAX_TEXT_BYTES) {
            let mut line = String::new();
            if !self.read(&mut line)? {
                break;
            }
            held += size(&line);
            self.ahead.push_back(line);
        }
        Ok(self.ahead.make_contiguous())
    }

    /// Whether no line follows those already looked at.
    pub fn is_exhausted(&mut self) -> bool {
        self.source.fill_buf().is_ok_and(<[u8]>::is_empty)
    }

    /// Replaces `line` with the next line, without its ending; false at the end.
    pub fn next(&mut self, line: &mut String) -> Result<bool, DataError> {
        match self.ahead.pop_front() {
            Some(next) => *line = next,
            None if self.read(line)? => {}
            None => return Ok(false),
        }
        self.number += 1;
        Ok(true)
    }

    fn read(&mut self, line: &mut String) -> Result<bool, DataError> {
        let number = self.number + self.ahead.len() as u64 + 1;
        let mut bytes = std::mem::take(line).into_bytes();
        bytes.clear();
        let read = self.source.by_ref().take(MAX_TEXT_BYTES as u64).read_until(self.terminator, &mut bytes);
        match read.map_err(|error| unreadable(&self.path, &error))? {
            0 => return Ok(false),
            MAX_TEXT_BYTES => {
                let limit = MAX_TEXT_BYTES >> 20;
                return Err(
                    self.error(format!("line {number} is over {limit} MiB; put each row on its own line"))
                );
            }
            _ => {}
        }
        while bytes.pop_if(|byte| matches!(byte, b'\r' | b'\n')).is_some() {}
        // Files joined end to end have a byte-order mark on later lines too.
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        if self.encoding.is_none() && !bytes.is_ascii() {
            self.choose_encoding(&bytes).map_err(|error| unreadable(&self.path, &error))?;
        }
        let encoding = self.encoding.unwrap_or(UTF_8);
        let decoded = match encoding.is_ascii_compatible() {
            _ if encoding == UTF_8 => String::from_utf8(bytes).ok(),
            true => encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(String::from),
            // The reader has put this in place of whatever was malformed.
            false => String::from_utf8(bytes).ok().filter(|text| !text.contains(char::REPLACEMENT_CHARACTER)),
        };
        *line = decoded
            .ok_or_else(|| self.error(text::malformed(number, encoding) + ", or set `data.encoding`"))?;
        Ok(true)
    }

    /// By this `line` and what follows it.
    fn choose_encoding(&mut self, line: &[u8]) -> io::Result<()> {
        let rest = std::mem::replace(&mut self.source, BufReader::new(Box::new(io::empty())));
        let (next, rest) = peek(Box::new(rest))?;
        self.source = BufReader::with_capacity(BUFFER_BYTES, rest);
        let encoding = self.charset.choose(&[line, b"\n", &next].concat(), next.len() < BUFFER_BYTES);
        self.notes.extend(text::note(&file_name(&self.path), encoding));
        self.encoding = Some(encoding);
        Ok(())
    }
}

fn is_binary(start: &[u8]) -> bool {
    let controls = start.iter().filter(|byte| matches!(byte, 0 | 2..=8 | 14..=25)).count();
    controls > 1 + start.len() / 50
}

/// A carriage return ends lines only in a file that uses it throughout; elsewhere it is part of a cell.
fn terminator(start: &[u8]) -> u8 {
    let is_bare = |pair: &[u8]| pair[0] == b'\r' && !matches!(pair[1], b'\r' | b'\n');
    let feeds = start.iter().filter(|&&byte| byte == b'\n').count();
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let bare = |bytes: &[u8]| bytes.windows(2).filter(|pair| is_bare(pair)).count();
    if bare(first_line) > 0 && 10 * bare(start) > feeds { b'\r' } else { b'\n' }
}
