//! Faces by their label and group, and samples of them.

use causalrep_data::pictures::Picture;
use causalrep_data::{Stream, stream};
use rand::seq::SliceRandom;

/// A rare group of a natural test split is topped up to this size, which takes in all of CelebA's held-out blond men.
const TOPPED_UP: usize = 400;

/// By label, then group.
pub(super) type Counts = [[usize; 2]; 2];

#[derive(Clone, Copy)]
pub(super) struct Face<'a> {
    pub number: u32,
    pub picture: &'a Picture,
    pub label: usize,
    pub group: usize,
}

/// Some faces by label and group, each cell shuffled. Samples take the start of each cell.
pub(super) struct Cells<'a>(pub [[Vec<Face<'a>>; 2]; 2]);

/// For a sample with `half` faces in each class, of which the share `agreement` have the group that goes with it.
pub(super) fn wanted(half: usize, agreement: f64) -> Counts {
    let agreeing = ((half as f64 * agreement).round() as usize).min(half);
    [[agreeing, half - agreeing], [half - agreeing, agreeing]]
}

impl<'a> Cells<'a> {
    pub fn new(faces: impl Iterator<Item = Face<'a>>, random: &mut Stream) -> Self {
        let mut cells: [[Vec<Face>; 2]; 2] = Default::default();
        faces.for_each(|face| cells[face.label][face.group].push(face));
        cells.iter_mut().flatten().for_each(|cell| cell.shuffle(random));
        Self(cells)
    }

    /// The faces for training and those for testing. Each cell gives training what it is `wanted` for, or if it has under
    /// `both` faces, the same share of them.
    pub fn divided(mut self, wanted: Counts, both: usize) -> [Self; 2] {
        let rest = [0, 1].map(|label| {
            [0, 1].map(|group| {
                let cell = &mut self.0[label][group];
                cell.split_off((wanted[label][group] * cell.len().min(both) + both / 2) / both.max(1))
            })
        });
        [self, Self(rest)]
    }

    /// In the order of their numbers.
    pub fn all(&self) -> Vec<Face<'a>> {
        let mut faces = self.take([[usize::MAX; 2]; 2]);
        faces.sort_by_key(|face| face.number);
        faces
    }

    pub fn take(&self, counts: Counts) -> Vec<Face<'a>> {
        let cells = self.0.iter().flatten().zip(counts.into_iter().flatten());
        cells.flat_map(|(cell, count)| cell.iter().take(count)).copied().collect()
    }
}

/// `rows` of `faces`, then more of any group that has few. No seed changes them, so each is embedded only once.
pub(super) fn topped_up(mut faces: Vec<Face>, rows: usize) -> Vec<Face> {
    faces.shuffle(&mut stream(0, "celeba test"));
    let mut counts = [[0; 2]; 2];
    let is_taken = |(place, face): &(usize, Face)| {
        counts[face.label][face.group] += 1;
        *place < rows || counts[face.label][face.group] <= TOPPED_UP
    };
    faces.into_iter().enumerate().filter(is_taken).map(|(_, face)| face).collect()
}
