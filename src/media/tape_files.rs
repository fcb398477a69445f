//! A tape as the files between its tape marks, and files of cards to and from a tape.

use std::borrow::Cow;

use bytes::Bytes;

use super::bcd;
use super::deck::{COLUMNS, Deck};
use super::labels::{DataSet, Label, VolumeLabel};
use super::tape::{Tape, TapeRecord};
use crate::results::{Diagnostic, Result};

/// What DOS and TOS write for a card when the punch is a tape: a byte that chooses the stacker, and
/// then the 80 columns.
const PUNCH_RECORD: usize = COLUMNS + 1;
/// That byte, as the letters V and W or as a command for the punch.
const STACKER_CODES: [u8; 5] = [0xE5, 0xE6, 0x01, 0x41, 0x81];

/// The blocks up to a tape mark, or to the end of the tape.
pub(crate) struct TapeFile<'a> {
    /// From 1.
    pub(crate) number: usize,
    pub(crate) blocks: Vec<&'a Bytes>,
    /// The places in `blocks` of those that have the error flag.
    pub(crate) flagged: Vec<usize>,
    pub(crate) has_tape_mark: bool,
    has_seven_tracks: bool,
}

impl Tape {
    pub(crate) fn files(&self, has_seven_tracks: bool) -> impl Iterator<Item = TapeFile<'_>> {
        let mut records =
            self.records.iter().filter(|record| **record != TapeRecord::Unreadable).peekable();
        (1..).map_while(move |number| {
            records.peek()?;
            let (mut blocks, mut flagged) = (Vec::new(), Vec::new());
            while let Some(record) = records.next_if(|record| record.data().is_some()) {
                flagged.extend(matches!(record, TapeRecord::BadBlock(_)).then_some(blocks.len()));
                blocks.extend(record.data());
            }
            let has_tape_mark = records.next().is_some();
            Some(TapeFile { number, blocks, flagged, has_tape_mark, has_seven_tracks })
        })
    }

    /// A tape with a file for each data set, and standard labels if there is a `volume`.
    pub(crate) fn of_data_sets(volume: Option<VolumeLabel<'_>>, data_sets: Vec<DataSet>) -> Self {
        let file = |data_set: DataSet| data_set.blocks.into_iter().chain([TapeRecord::TapeMark]);
        match volume {
            Some(volume) => volume.records(data_sets).into_iter().collect(),
            None if data_sets.is_empty() => Self::scratch(),
            None => data_sets.into_iter().flat_map(file).chain([TapeRecord::TapeMark]).collect(),
        }
    }

    /// The tape as the translator would write it on seven tracks in even parity, if it loses nothing.
    pub(crate) fn in_bcd(&self) -> Result<Self> {
        let frame = |&code: &u8| {
            let character = bcd::of_ebcdic(code, false);
            if bcd::to_ebcdic(character, false) == code {
                return Ok(bcd::frame(character, false));
            }
            Err(Diagnostic::error(format!(
                "seven tracks have no character for the code {code:02X}"
            )))
        };
        let record = |record: &TapeRecord| match record {
            TapeRecord::Block(data) => {
                data.iter().map(frame).collect::<Result<_, _>>().map(TapeRecord::Block)
            }
            other => Ok(other.clone()),
        };
        self.records.iter().map(record).collect()
    }
}

impl DataSet {
    pub(crate) fn of_deck(name: String, deck: &Deck, block_size: usize) -> Self {
        let block = |cards| TapeRecord::Block(deck.codes.slice_ref(cards));
        Self { name, block_size, blocks: deck.codes.chunks(block_size).map(block).collect() }
    }
}

impl TapeFile<'_> {
    /// `block` in EBCDIC, if it is text.
    pub(crate) fn translated<'b>(&self, block: &'b [u8]) -> Cow<'b, [u8]> {
        if self.has_seven_tracks { bcd::translated(block).into() } else { block.into() }
    }

    /// The labels with which it begins.
    pub(crate) fn labels(&self) -> impl Iterator<Item = Label> {
        self.blocks.iter().map_while(|block| Label::parse(&self.translated(block)))
    }

    /// Whether it has any block that is not a label.
    pub(crate) fn has_data(&self) -> bool {
        self.labels().count() < self.blocks.len()
    }

    /// Its blocks as cards, 80 bytes each. What the user should know goes to `warnings`.
    pub(crate) fn cards(&self, warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
        let place = |index: usize| format!("block {} of file {}", index + 1, self.number);
        let (mut cards, mut first_doubt) = (Vec::new(), None);
        for (index, block) in self.blocks.iter().enumerate() {
            let (block, length) = (self.translated(block), block.len());
            let records = || block.chunks(PUNCH_RECORD);
            let has_codes = records().all(|record| STACKER_CODES.contains(&record[0]));
            match [COLUMNS, PUNCH_RECORD].map(|size| length.is_multiple_of(size)) {
                [false, false] => {
                    let cause = format!("has {length} bytes, which is no whole number of cards");
                    return Err(Diagnostic::error(format!("{} {cause}", place(index))));
                }
                [true, fits] if !(fits && has_codes) => cards.extend_from_slice(&block),
                _ => {
                    first_doubt = first_doubt.or((!has_codes).then_some(index));
                    cards.extend(records().flat_map(|record| &record[1..]));
                }
            }
        }
        if let Some(&index) = self.flagged.first() {
            return Err(Diagnostic::error(format!("{} was read with an error", place(index))));
        }
        warnings.extend(first_doubt.map(|index| {
            Diagnostic::warning(format!(
                "the first byte of each 81-byte record is left out, though in {} it chooses no stacker",
                place(index)
            ))
        }));
        Ok(cards)
    }
}
