//! A text encoder, from texts to embeddings.

use burn::prelude::*;
use causalrep_data::DataError;
use causalrep_models::frozen::{Dense, Transformer};

use super::splitter::Splitter;
use crate::pretrained::pooling::{download, largest, mean};
use crate::pretrained::tuning::Means;

pub struct TextModel {
    pub splitter: Splitter,
    pub(super) tables: Tables,
    pub transformer: Transformer,
    pub pooling: Pooling,
    pub device: Device,
    pub width: usize,
}

/// They stay on the host, as a batch needs few of their rows.
pub(super) struct Tables {
    pub width: usize,
    pub words: Vec<f32>,
    pub positions: Vec<f32>,
    /// RoBERTa's and MPNet's padding token. It has the position of its own number, and the others count on from there.
    pub padding: Option<u32>,
}

pub struct Pooling {
    pub mode: Mode,
    /// How many tokens at the start are a prompt that it leaves out.
    pub skipped: usize,
    /// Applied to what was pooled.
    pub head: Option<Dense>,
    pub unit_length: bool,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Mean,
    First,
    Last,
    Max,
}

impl TextModel {
    /// What the transformer reads of `text`, if that is anything: `[tokens, width]`.
    pub fn tokens_of(&self, text: &str) -> Result<Option<Tensor<2>>, DataError> {
        let tokens = self.splitter.tokens(text)?;
        let mut inputs = Vec::new();
        self.tables.look_up(&tokens, &mut inputs)?;
        let shape = [tokens.len(), self.tables.width];
        Ok((!tokens.is_empty()).then(|| Tensor::from_data(TensorData::new(inputs, shape), &self.device)))
    }

    /// The text of a `tokenizer.json` that gives what it reads.
    pub fn tokenizer(&self) -> Result<String, DataError> {
        self.splitter.to_json(self.tables.padding.unwrap_or(0))
    }

    /// A text with no tokens gives zeros.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<f32>, DataError> {
        let mut inputs = Vec::new();
        let mut lengths = Vec::new();
        for text in texts {
            let tokens = self.splitter.tokens(text)?;
            self.tables.look_up(&tokens, &mut inputs)?;
            lengths.push(tokens.len());
        }
        let width = self.tables.width;
        let upload = |values: Vec<f32>| {
            let shape = [values.len() / width, width];
            Tensor::from_data(TensorData::new(values, shape), &self.device)
        };
        let filled: Vec<usize> = lengths.iter().copied().filter(|&length| length > 0).collect();
        let states = if filled.is_empty() {
            Vec::new()
        } else {
            download(self.transformer.forward(upload(inputs), &filled))?
        };

        let mut pooled = Vec::new();
        let mut rest = &states[..];
        for length in lengths {
            let (own, later) = rest.split_at(length * width);
            pooled.extend(self.pooling.of(own, width));
            rest = later;
        }
        if let Some(head) = &self.pooling.head {
            pooled = download(head.forward(upload(pooled), None))?;
        }
        pooled.chunks_exact_mut(self.width).for_each(|embedding| self.normalise(embedding));
        Ok(pooled)
    }

    /// The embedding of a text, from the `embeddings` of its `windows`. Each counts by its tokens.
    pub fn joined(&self, windows: &[(&str, usize)], embeddings: &[f32]) -> Vec<f32> {
        if windows.len() == 1 {
            return embeddings.to_vec();
        }
        let total = windows.iter().map(|(_, tokens)| *tokens as f32).sum::<f32>();
        let mut mean = vec![0.0; self.width];
        for ((_, tokens), embedding) in windows.iter().zip(embeddings.chunks_exact(self.width)) {
            mean.iter_mut().zip(embedding).for_each(|(sum, value)| *sum += value * *tokens as f32 / total);
        }
        self.normalise(&mut mean);
        mean
    }

    fn normalise(&self, embedding: &mut [f32]) {
        if self.pooling.unit_length {
            let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            embedding.iter_mut().for_each(|value| *value /= length);
        }
    }
}

impl Tables {
    /// The longest text that has a position for each token.
    pub fn most_tokens(&self) -> usize {
        (self.positions.len() / self.width).saturating_sub(self.first_position())
    }

    fn first_position(&self) -> usize {
        self.padding.map_or(0, |padding| padding as usize + 1)
    }

    fn look_up(&self, tokens: &[u32], into: &mut Vec<f32>) -> Result<(), DataError> {
        let mut next = self.first_position();
        for &token in tokens {
            let is_padding = self.padding == Some(token);
            let position = if is_padding { token as usize } else { next };
            next += usize::from(!is_padding);
            let word = self.words.chunks_exact(self.width).nth(token as usize);
            let (word, position) = word.zip(self.positions.chunks_exact(self.width).nth(position)).ok_or_else(|| {
                DataError::Unavailable(format!(
                    "the encoder's weights have no embedding for token {token} at position {position}; check that its \
                     tokenizer.json is of the same model"
                ))
            })?;
            into.extend(word.iter().zip(position).map(|(word, position)| word + position));
        }
        Ok(())
    }
}

impl Pooling {
    /// `None` if it is no mean of tokens.
    pub fn means(&self) -> Option<Means> {
        let run = match (self.mode, &self.head) {
            (Mode::Mean, None) => self.skipped..usize::MAX,
            (Mode::First, None) => 0..1,
            _ => return None,
        };
        Some(Means { runs: Vec::from_iter([run]), unit_length: self.unit_length })
    }

    fn of(&self, states: &[f32], width: usize) -> Vec<f32> {
        let Some(last) = states.len().checked_sub(width) else { return vec![0.0; width] };
        let counted = &states[(self.skipped * width).min(last)..];
        match self.mode {
            Mode::Mean => mean(counted, width),
            Mode::Max => largest(counted, width),
            Mode::First => states[..width].to_vec(),
            Mode::Last => states[last..].to_vec(),
        }
    }
}
