//! The physical lines of a text file, decoded and counted.

use std::collections::VecDeque;
use std::io;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::DataError;
use crate::notes::Notes;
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
    /// Whether the encoding is known, so that a line which breaks it is an error.
    declared: bool,
    /// Otherwise it is that of the first line that is not ASCII.
    guessed: Option<&'static Encoding>,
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
    /// `label` is the value of `data.encoding`.
    pub fn new(
        path: &Path,
        source: Box<dyn Read>,
        label: Option<&str>,
        notes: &Notes,
    ) -> Result<Self, DataError> {
        let named = label.map(|label| {
            encoding_named(label).ok_or_else(|| {
                let fix = "use a name such as \"utf-8\", \"windows-1252\" or \"shift_jis\"";
                DataError::file(path, format!("`data.encoding` is \"{label}\", which is unknown; {fix}"))
            })
        });
        let (start, mut source) = peek(source).map_err(|error| unreadable(path, &error))?;
        let marked = Encoding::for_bom(&start).map(|(encoding, _)| encoding);
        let encoding = marked.or(named.transpose()?).or_else(|| unmarked_utf16(&start));
        if encoding.is_some_and(|encoding| encoding != UTF_8) {
            source = Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(source));
        }
        let (start, source) = peek(source).map_err(|error| unreadable(path, &error))?;
        if is_binary(&start) {
            let fix = "save it as CSV (UTF-8), JSON lines or Parquet";
            return Err(DataError::file(path, format!("it is a binary file, not a table; {fix}")));
        }
        Ok(Self {
            path: path.to_owned(),
            source: BufReader::with_capacity(BUFFER_BYTES, source),
            terminator: terminator(&start),
            declared: encoding.is_some(),
            guessed: None,
            notes: notes.clone(),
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
        if !self.declared && self.guessed.is_none() && !bytes.is_ascii() {
            self.guessed = Some(guessed_encoding(&bytes, &file_name(&self.path), &self.notes));
        }
        let encoding = self.guessed.unwrap_or(UTF_8);
        let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes);
        let fix = "save the file again as UTF-8, or set `data.encoding` to its encoding";
        if is_malformed && self.declared {
            return Err(self.error(format!("line {number} is not valid UTF-8; {fix}")));
        }
        if is_malformed {
            let file = file_name(&self.path);
            self.notes.add(format!(
                "{file} starts as UTF-8, but some later characters are not, and were lost; {fix}."
            ));
        }
        *line = text.into_owned();
        Ok(true)
    }
}

/// UTF-8 if `bytes` are that, and otherwise Windows-1252, with a note on the text that they are from.
pub(crate) fn guessed_encoding(bytes: &[u8], text: &str, notes: &Notes) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    notes.add(format!(
        "{text} is not UTF-8, so it is read as Windows-1252. If it has another encoding, set `data.encoding`."
    ));
    WINDOWS_1252
}

/// Takes Python's spellings (`latin-1`, `utf-8-sig`, `cp932`) as well as the web's.
pub(crate) fn encoding_named(label: &str) -> Option<&'static Encoding> {
    let label = label.to_lowercase().replace('_', "-").replace("-sig", "").replace("cp932", "sjis");
    [label.clone(), label.replace('-', "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

/// In UTF-16, the digits and separators of a table leave every second byte zero.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset| start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    let mostly = |these: usize, others: usize| these > start.len() / 4 && others <= these / 20;
    let (even, odd) = (zeros(0), zeros(1));
    mostly(odd, even).then_some(UTF_16LE).or(mostly(even, odd).then_some(UTF_16BE))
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
