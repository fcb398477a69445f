//! One card of a deck, as a reader sees it in either of its modes.

use bytes::Bytes;

use super::deck::COLUMNS;
use super::holes::{self, Column};

/// The size of a card in column binary.
pub(super) const BINARY_BYTES: usize = 2 * COLUMNS;

/// In the first column it stands for no card, but for an end of file. No holes give this value.
pub(super) const END_OF_FILE: Column = 1;

pub(crate) struct Card {
    /// In EBCDIC, with zeros for the columns that have no code.
    pub(crate) codes: Bytes,
    /// In column binary, if the deck has any card that EBCDIC cannot hold.
    pub(super) binary: Option<Bytes>,
}

/// The columns of cards in column binary.
pub(super) fn columns_of(binary: &[u8]) -> impl Iterator<Item = Column> {
    binary.as_chunks().0.iter().map(|&pair| Column::from_le_bytes(pair))
}

impl Card {
    pub(super) fn columns(&self) -> Vec<Column> {
        match &self.binary {
            Some(binary) => columns_of(binary).collect(),
            None => self.codes.iter().map(|&code| holes::holes(code)).collect(),
        }
    }

    pub(crate) fn is_end_of_file(&self) -> bool {
        self.binary.as_ref().is_some_and(|binary| binary.starts_with(&END_OF_FILE.to_le_bytes()))
    }

    /// The first column, from 1, whose holes are no EBCDIC code.
    pub(crate) fn invalid_column(&self) -> Option<usize> {
        let index =
            columns_of(self.binary.as_ref()?).position(|column| holes::code(column).is_none());
        index.map(|index| index + 1)
    }

    /// What a read in column binary gives: for each column, rows 12 to 3 in the last six bits of one
    /// byte, and rows 4 to 9 in those of the next.
    pub(crate) fn image(&self) -> Bytes {
        let halves = |column: Column| [(column >> 10) as u8, (column >> 4) as u8 & 0x3F];
        self.columns().into_iter().flat_map(halves).collect()
    }
}
