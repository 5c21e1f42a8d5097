//! Encoders of text. `bert` and `siglip` each load a [`TextModel`]: a `splitter` into tokens, their embeddings, a
//! transformer, and a pooling. `sentence` reads what sentence-transformers' own files say of those.

pub(super) mod bert;
mod export;
mod model;
mod sentence;
pub(super) mod siglip;
mod splitter;

pub(super) use model::TextModel;
