//! Cuts lines into cells. The `csv` crate does not serve here: it takes no space before a quote and no run
//! of spaces as a separator, and it lets an unclosed quote swallow the rest of a file without a word.

use super::row::Row;
use crate::limits::MAX_COLUMNS;

/// As a separator, any run of spaces and tabs.
pub(super) const SPACES: char = ' ';
/// As a separator, none: the line is one cell.
pub(super) const WHOLE_LINE: char = '\n';

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub separator: char,
    /// Whether a quote at the start of a cell opens it; otherwise quotes are text.
    pub quoting: bool,
}

/// How a line left its row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Complete,
    /// Complete, with a cell such as `"Up" was good`, which is kept as it is written.
    Irregular,
    /// Inside a quoted cell, which the next line continues.
    Open,
    /// A quote from an earlier line is closed in the middle of a cell, so it was never meant to open one.
    Broken,
}

impl Dialect {
    /// Starts a row with its first line.
    pub fn start(self, line: &str, row: &mut Row) -> Ending {
        row.clear();
        let is_simple = self.separator.is_ascii() && self.separator != SPACES && !self.is_too_wide(line);
        if !is_simple || (self.quoting && line.contains('"')) {
            return self.cells(if self.separator == SPACES { line.trim() } else { line }, row);
        }
        row.text.push_str(line);
        let mut start = 0;
        for_each_position(line.as_bytes(), self.separator as u8, |index| {
            row.spans.push(start..index);
            start = index + 1;
        });
        row.spans.push(start..line.len());
        Ending::Complete
    }

    fn is_too_wide(self, line: &str) -> bool {
        line.len() >= MAX_COLUMNS
            && line.bytes().filter(|&byte| byte == self.separator as u8).count() >= MAX_COLUMNS
    }

    /// Continues a row that the previous line left open.
    pub fn resume(self, line: &str, row: &mut Row) -> Ending {
        row.text.push('\n');
        let Some(after) = unquote(line, &mut row.text) else { return Ending::Open };
        row.end_cell();
        match self.cut(after) {
            (stray, _) if !stray.trim().is_empty() => Ending::Broken,
            (_, Some(rest)) => self.cells(rest, row),
            (_, None) => Ending::Complete,
        }
    }

    fn cells(self, mut line: &str, row: &mut Row) -> Ending {
        let mut ending = Ending::Complete;
        loop {
            let (mut text, mut rest) = self.cut(line);
            if self.quoting && text.trim_start().starts_with('"') {
                let Some(after) = unquote(&line.trim_start()[1..], &mut row.text) else {
                    return Ending::Open;
                };
                match self.cut(after) {
                    (stray, next) if stray.trim().is_empty() => (text, rest) = ("", next),
                    _ => {
                        row.text.truncate(row.cell_start());
                        ending = Ending::Irregular;
                    }
                }
            }
            row.text.push_str(text);
            row.end_cell();
            // One cell past the limit is enough to refuse the row.
            let Some(rest) = rest.filter(|_| row.width() <= MAX_COLUMNS) else { return ending };
            line = rest;
        }
    }

    /// The text before the first separator, and what follows that separator if there is one.
    fn cut(self, text: &str) -> (&str, Option<&str>) {
        if self.separator == SPACES {
            let (cell, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
            return (cell, Some(rest.trim_start()).filter(|rest| !rest.is_empty()));
        }
        text.split_once(self.separator).map_or((text, None), |(cell, rest)| (cell, Some(rest)))
    }
}

/// Adds quoted text to `cell`, and gives what follows the closing quote if the line has one.
fn unquote<'a>(mut text: &'a str, cell: &mut String) -> Option<&'a str> {
    while let Some((before, after)) = text.split_once('"') {
        cell.push_str(before);
        let Some(rest) = after.strip_prefix('"') else { return Some(after) };
        cell.push('"');
        text = rest;
    }
    cell.push_str(text);
    None
}

/// Visits each place of `wanted`, testing eight bytes at a time.
fn for_each_position(bytes: &[u8], wanted: u8, mut visit: impl FnMut(usize)) {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let (blocks, rest) = bytes.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        let mut matches = 0;
        for (word, eight) in block.as_chunks::<8>().0.iter().enumerate() {
            let difference = u64::from_le_bytes(*eight) ^ u64::from_le_bytes([wanted; 8]);
            // The top bit of each byte that is zero; the product gathers those bits into one byte.
            let zeros = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
            matches |= ((zeros >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * word);
        }
        while matches != 0 {
            visit(64 * index + matches.trailing_zeros() as usize);
            matches &= matches - 1;
        }
    }
    let places = rest.iter().zip(64 * blocks.len()..).filter(|&(&byte, _)| byte == wanted);
    places.for_each(|(_, index)| visit(index));
}
