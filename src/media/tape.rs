//! A reel of tape in memory.

use std::path::Path;

use bytes::Bytes;
use imbl::Vector;
use serde::{Deserialize, Serialize};

use super::aws::{self, Compression};
use super::{bcd, file, foreign, journal, p7b, setting, simh, tape_update::Offsets};
use crate::results::{Diagnostic, Result};

/// The longest block that is read or written. Data chaining can pass one CCW's 65,535 bytes.
pub(crate) const BLOCK_LIMIT: usize = 1 << 20;

/// The most bytes in an image, and in its blocks. The longest reel, of 65,535 feet, holds 1.2 GiB.
pub(crate) const SIZE_LIMIT: u64 = 2 << 30;

/// The most blocks and tape marks on a tape. A full reel has room for 48,000 gaps.
const RECORD_LIMIT: usize = 2_000_000;

/// What lies between two gaps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TapeRecord {
    Block(Bytes),
    /// A block that the image flags as read with an error.
    BadBlock(Bytes),
    TapeMark,
    /// The place where the image stops making sense. A saved image leaves it out.
    Unreadable,
}

impl TapeRecord {
    pub(crate) fn data(&self) -> Option<&Bytes> {
        match self {
            Self::Block(data) | Self::BadBlock(data) => Some(data),
            Self::TapeMark | Self::Unreadable => None,
        }
    }
}

/// The records on a reel, from the load point. Clones share those that neither has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tape {
    pub(crate) records: Vector<TapeRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TapeFormat {
    Simh,
    /// As SIMH, with no pad byte after an odd length.
    E11,
    Aws,
    /// As AWS, with compressed blocks.
    Het,
    /// The same, but written with bzip2 and not zlib.
    HetBzip2,
    P7b,
}

impl TapeFormat {
    pub(crate) const NAMES: [(&str, Self); 6] = [
        ("simh", Self::Simh),
        ("e11", Self::E11),
        ("aws", Self::Aws),
        ("het", Self::Het),
        ("het-bzip2", Self::HetBzip2),
        ("p7b", Self::P7b),
    ];

    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        match file::extension(path).as_str() {
            "tap" => Some(Self::Simh),
            "aws" => Some(Self::Aws),
            "het" => Some(Self::Het),
            "p7b" | "bcd" => Some(Self::P7b),
            _ => None,
        }
    }

    pub(super) fn is_aws(self) -> bool {
        matches!(self, Self::Aws | Self::Het | Self::HetBzip2)
    }
}

/// The records that a parser has found so far.
#[derive(Default)]
pub(super) struct Parsed {
    tape: Tape,
    offsets: Offsets,
}

impl Parsed {
    /// Adds a record that begins at `offset`.
    pub(super) fn append(&mut self, record: TapeRecord, offset: usize) -> Result<(), ImageError> {
        if self.tape.records.len() == RECORD_LIMIT {
            let cause = format!(
                "at byte {offset} the tape passes the limit of {RECORD_LIMIT} blocks and tape marks"
            );
            return Err(ImageError::Refusal(Diagnostic::error(cause)));
        }
        self.tape.records.push_back(record);
        self.offsets.0.push(offset as u64);
        Ok(())
    }
}

/// Why a parser stopped before the end of an image.
pub(super) enum ImageError {
    /// The image is good up to this byte, and can be mounted.
    Damage {
        offset: usize,
        cause: String,
    },
    Refusal(Diagnostic),
}

impl Tape {
    /// A scratch tape: two tape marks.
    pub(crate) fn scratch() -> Self {
        [TapeRecord::TapeMark, TapeRecord::TapeMark].into_iter().collect()
    }

    /// Reads an image, and adds what the user should know about it to `warnings`.
    pub(crate) fn read(
        path: &Path,
        format: TapeFormat,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let (tape, _, damage) = Self::read_with_offsets(path, format, warnings)?;
        warnings.extend(damage);
        Ok(tape)
    }

    /// The same, with the records' offsets. The warning of a damaged end is given apart.
    pub(crate) fn read_with_offsets(
        path: &Path,
        format: TapeFormat,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Self, Offsets, Option<Diagnostic>)> {
        let image = journal::read(path, SIZE_LIMIT, warnings)?;
        let (Parsed { tape, offsets }, damage) =
            Self::parse_with_offsets(&image.into(), format).map_err(|error| error.in_file(path))?;
        Ok((tape, offsets, damage.map(|warning| warning.in_file(path))))
    }

    /// The tape in `image`, and a warning if its end is damaged.
    pub(crate) fn parse(image: &Bytes, format: TapeFormat) -> Result<(Self, Option<Diagnostic>)> {
        Self::parse_with_offsets(image, format).map(|(parsed, damage)| (parsed.tape, damage))
    }

    fn parse_with_offsets(
        image: &Bytes,
        format: TapeFormat,
    ) -> Result<(Parsed, Option<Diagnostic>)> {
        let (Parsed { mut tape, offsets }, parsed) = Self::records_of(image, format);
        // Any bytes at all can pass for P7B. In another format, one good block vouches for the rest.
        let is_in_doubt = format == TapeFormat::P7b || parsed.is_err() && !tape.has_blocks();
        if is_in_doubt && let Some(refusal) = other_format(image, format) {
            return Err(refusal);
        }
        match parsed {
            Ok(()) => Ok((Parsed { tape, offsets }, None)),
            Err(ImageError::Refusal(error)) => Err(error),
            Err(ImageError::Damage { offset, cause }) => {
                let warning = Diagnostic::warning(format!(
                    "the image is damaged from byte {offset}: {cause}. The {} records before that are good, and a guest that reads further gets a data check",
                    tape.records.len()
                ));
                tape.records.push_back(TapeRecord::Unreadable);
                Ok((Parsed { tape, offsets }, Some(warning)))
            }
        }
    }

    fn records_of(image: &Bytes, format: TapeFormat) -> (Parsed, Result<(), ImageError>) {
        let mut tape = Parsed::default();
        let parsed = match format {
            TapeFormat::Simh => simh::parse(image, true, &mut tape),
            TapeFormat::E11 => simh::parse(image, false, &mut tape),
            TapeFormat::Aws | TapeFormat::Het | TapeFormat::HetBzip2 => {
                aws::parse(image, &mut tape)
            }
            TapeFormat::P7b => p7b::parse(image, &mut tape),
        };
        (tape, parsed)
    }

    /// Whether its image is damaged only after the mark that ends a file. A short tape that was
    /// written over a longer image leaves such a tail.
    pub(crate) fn has_stale_tail(&self) -> bool {
        self.records.iter().rev().take(2).eq(&[TapeRecord::Unreadable, TapeRecord::TapeMark])
    }

    fn has_blocks(&self) -> bool {
        self.records.iter().any(|record| record.data().is_some())
    }

    /// The image that a file in `format` holds.
    pub(crate) fn image(&self, format: TapeFormat) -> Result<Vec<u8>> {
        Ok(self.pieces(format)?.concat())
    }

    /// That image in pieces, which share the blocks' memory.
    pub(crate) fn pieces(&self, format: TapeFormat) -> Result<Vec<Bytes>> {
        if format == TapeFormat::P7b {
            self.check_seven_tracks()?;
        }
        let pieces = self.encode(format);
        self.check_size(pieces.iter().map(|piece| piece.len() as u64).sum()).map(|()| pieces)
    }

    /// Refuses a tape whose image, of `length` bytes, could not be read again.
    pub(super) fn check_size(&self, length: u64) -> Result<()> {
        let data = self
            .records
            .iter()
            .filter_map(TapeRecord::data)
            .map(|record| record.len() as u64)
            .sum();
        if length.max(data) > SIZE_LIMIT || self.records.len() > RECORD_LIMIT {
            return Err(Diagnostic::error(format!(
                "the tape passes the limit of {} MiB, or of {RECORD_LIMIT} blocks and tape marks",
                SIZE_LIMIT >> 20
            )));
        }
        Ok(())
    }

    pub(super) fn encode(&self, format: TapeFormat) -> Vec<Bytes> {
        match format {
            TapeFormat::Simh => simh::image(self, true),
            TapeFormat::E11 => simh::image(self, false),
            TapeFormat::Aws => aws::image(self, None),
            TapeFormat::Het => aws::image(self, Some(Compression::Zlib)),
            TapeFormat::HetBzip2 => aws::image(self, Some(Compression::Bzip2)),
            TapeFormat::P7b => vec![p7b::image(self).into()],
        }
    }

    /// Refuses a tape with a byte that no frame of seven tracks could give.
    pub(crate) fn check_seven_tracks(&self) -> Result<()> {
        let is_wide = |record: &TapeRecord| record.data().is_some_and(|data| !data.is_ascii());
        self.records.iter().position(is_wide).map_or(Ok(()), |index| {
            Err(Diagnostic::error(format!(
                "this is no seven-track tape: record {} has bytes of eight bits",
                index + 1
            )))
        })
    }

    /// Whether this seven-track tape was stored with six bits a frame, as some archives do.
    pub(crate) fn lacks_parity(&self) -> bool {
        let blocks = || self.records.iter().filter_map(TapeRecord::data);
        let is_mixed = |frames: &Bytes| {
            frames.windows(2).any(|pair| bcd::is_odd(pair[0]) != bcd::is_odd(pair[1]))
        };
        blocks().flatten().all(|frame| frame & bcd::PARITY_BIT == 0) && blocks().any(is_mixed)
    }

    /// A warning for each thing on the tape that an image in `format` does not keep.
    pub(crate) fn losses(&self, format: TapeFormat) -> Vec<Diagnostic> {
        let count = |is_lost: fn(&TapeRecord) -> bool| {
            self.records.iter().filter(|record| is_lost(record)).count()
        };
        let flagged =
            (count(|record| matches!(record, TapeRecord::BadBlock(_))), "error flags of blocks");
        let empty =
            (count(|record| *record == TapeRecord::Block(Bytes::new())), "blocks of no bytes");
        let lost = match format {
            TapeFormat::Simh | TapeFormat::E11 => vec![empty],
            TapeFormat::Aws | TapeFormat::Het | TapeFormat::HetBzip2 => vec![flagged],
            TapeFormat::P7b => vec![flagged, empty],
        };
        let warning = |(count, what)| {
            Diagnostic::warning(format!("this format cannot hold {what}: {count} left out"))
        };
        lost.into_iter().filter(|(count, _)| *count > 0).map(warning).collect()
    }
}

/// The refusal of an image that is plainly in another format than `expected`.
fn other_format(image: &Bytes, expected: TapeFormat) -> Option<Diagnostic> {
    let fits = |format| {
        let (Parsed { tape, .. }, parsed) = Tape::records_of(image, format);
        match parsed {
            Ok(()) => !tape.records.is_empty(),
            Err(_) => tape.has_blocks() && expected != TapeFormat::P7b,
        }
    };
    let candidates = [
        (TapeFormat::Aws, "an AWS or HET", "aws"),
        (TapeFormat::Simh, "a SIMH", "simh"),
        (TapeFormat::E11, "an E11", "e11"),
    ];
    match candidates.into_iter().find(|&(format, ..)| format != expected && fits(format)) {
        Some((_, name, key)) => Some(
            Diagnostic::error(format!("is {name} image, which its name or `format` does not say"))
                .help(setting("format", key)),
        ),
        None => foreign::tape_refusal(image),
    }
}

impl ImageError {
    /// A header that no writer could have made. At byte 0 it means that the file is something else.
    pub(super) fn bad_header(offset: usize, format: &str, cause: String) -> Self {
        if offset > 0 {
            return Self::Damage { offset, cause };
        }
        Self::Refusal(
            Diagnostic::error(format!("is not {format} tape image: at byte 0, {cause}"))
                .help("if it is in another format, set `format` to \"simh\", \"e11\", \"aws\", \"het\" or \"p7b\""),
        )
    }
}

impl FromIterator<TapeRecord> for Tape {
    fn from_iter<I: IntoIterator<Item = TapeRecord>>(records: I) -> Self {
        Self { records: records.into_iter().collect() }
    }
}
