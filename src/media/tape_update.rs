//! Bringing a tape's image up to date, from the first record that has changed.

use std::{fs::File, io};

use bytes::Bytes;

use super::aws;
use super::journal::{Update, read_at};
use super::tape::{Tape, TapeFormat, TapeRecord};
use crate::results::Result;

/// Where each record of a tape begins in its image.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offsets(pub(super) Vec<u64>);

/// The end of an image, from some record on.
pub(crate) struct Tail {
    start: u64,
    pub(crate) pieces: Vec<Bytes>,
    /// Those of the whole tape.
    pub(crate) offsets: Offsets,
}

fn is_same(a: &TapeRecord, b: &TapeRecord) -> bool {
    match (a, b) {
        (TapeRecord::Block(a), TapeRecord::Block(b)) => std::ptr::eq(&a[..], &b[..]) || a == b,
        _ => a == b,
    }
}

impl Tape {
    /// How many records it has before it first differs from `other`. None if it does not.
    pub(crate) fn first_change(&self, other: &Self) -> Option<usize> {
        if self.records.ptr_eq(&other.records) {
            return None;
        }
        let pairs = self.records.iter().zip(&other.records);
        let same = pairs.take_while(|(a, b)| is_same(a, b)).count();
        (same < self.records.len().max(other.records.len())).then_some(same)
    }

    /// The record from which to rewrite an image whose first `same` records stay. It is the last of
    /// those, since only the starts of records are known. None if too little stays to be worth it.
    pub(crate) fn rewrite_from(&self, same: usize, offsets: &Offsets) -> Option<usize> {
        let from = (0..same).rfind(|&index| self.records[index] != TapeRecord::Unreadable)?;
        let rest = self.records.skip(from);
        let bytes: usize = rest.iter().filter_map(TapeRecord::data).map(Bytes::len).sum();
        (*offsets.0.get(from)? > bytes as u64).then_some(from)
    }

    /// The image from record `from` on, where the records before it are at `offsets`.
    pub(crate) fn tail(&self, format: TapeFormat, from: usize, offsets: &Offsets) -> Result<Tail> {
        let start = if from == 0 { 0 } else { offsets.0[from] };
        let (mut pieces, mut offsets) = (Vec::<Bytes>::new(), offsets.0[..from].to_vec());
        let mut end = start;
        if format == TapeFormat::P7b {
            self.check_seven_tracks()?;
        }
        for record in self.records.skip(from) {
            offsets.push(end);
            let mut own = Self::from_iter([record]).encode(format);
            end += own.iter().map(|piece| piece.len() as u64).sum::<u64>();
            if let (true, Some(header), Some(last)) =
                (format.is_aws(), own.first_mut(), pieces.last())
            {
                *header = aws::following(header, last.len() as u16);
            }
            pieces.extend(own);
        }
        self.check_size(end)?;
        Ok(Tail { start, pieces, offsets: Offsets(offsets) })
    }
}

impl Tail {
    /// The change that gives this end to the image in `file`.
    pub(crate) fn update(&self, file: &File, format: TapeFormat) -> io::Result<Update> {
        let mut bytes = self.pieces.concat();
        if format.is_aws() {
            // The segment before the first is the one that the file has.
            let field = aws::PREVIOUS_LENGTH;
            let old = read_at(file, self.start + field.start as u64, field.len())?;
            bytes[field.start..][..old.len()].copy_from_slice(&old);
        }
        Ok(Update { length: self.start + bytes.len() as u64, writes: vec![(self.start, bytes)] })
    }
}
