//! One row's cells, in buffers that are reused.

use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    pub text: String,
    /// Where each cell lies in `text`, untrimmed.
    pub spans: Vec<Range<usize>>,
    /// The numbers that a typed format stores, which may have no text. Empty for other formats.
    pub numbers: Vec<Option<f64>>,
    /// The bytes of an image file, with the column that holds them.
    pub pictures: Vec<(usize, Arc<[u8]>)>,
    /// The line on which the row starts, or its number in a format with no lines; from 1.
    pub place: u64,
}

impl Row {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.numbers.clear();
        self.pictures.clear();
    }

    pub fn width(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.spans.get(column).and_then(|span| self.text.get(span.clone())).unwrap_or_default();
        match cell.as_bytes() {
            [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
            [only] if only.is_ascii_graphic() => cell,
            _ => cell.trim(),
        }
    }

    /// The same, untrimmed.
    #[inline(always)]
    pub fn bytes_of(&self, column: usize) -> &[u8] {
        self.spans.get(column).and_then(|span| self.text.as_bytes().get(span.clone())).unwrap_or_default()
    }

    #[inline]
    pub fn number(&self, column: usize) -> Option<f64> {
        self.numbers.get(column).copied().flatten()
    }

    /// The cell as somebody wrote it; "" if it is a stored number.
    pub fn written(&self, column: usize) -> &str {
        if self.number(column).is_some() { "" } else { self.cell(column) }
    }

    pub fn is_blank(&self) -> bool {
        self.numbers.iter().all(Option::is_none) && self.cells().all(str::is_empty)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let pictures: usize = self.pictures.iter().map(|(_, bytes)| bytes.len()).sum();
        self.text.len() + (self.width() + 1) * size_of::<Range<usize>>() + pictures
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// The width without the empty cells at the end.
    pub fn used_width(&self) -> usize {
        (0..self.width()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |column| column + 1)
    }

    /// Ends a cell: the text added since the previous one.
    pub fn end_cell(&mut self) {
        self.spans.push(self.cell_start()..self.text.len());
    }

    /// The same, in a typed format.
    pub fn end_typed(&mut self, number: Option<f64>) {
        self.numbers.push(number);
        self.end_cell();
    }

    /// Adds a cell of a typed format, which has text only if `value` is infinite.
    pub fn push_float(&mut self, value: f64) {
        if value.is_infinite() {
            self.text.push_str(if value > 0.0 { "inf" } else { "-inf" });
        }
        self.end_typed(value.is_finite().then_some(value));
    }

    /// Where the cell now being added starts.
    pub fn cell_start(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }
}
