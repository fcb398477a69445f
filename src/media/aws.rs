//! AWS and HET tape images.
//!
//! A block is one or more segments. Each has a six-byte header: its own length, the length of the
//! segment before it, and two flag bytes. HET compresses a whole block before cutting it up.

use std::{io::Read, ops::Range};

use bytes::Bytes;

use super::tape::{BLOCK_LIMIT, ImageError, Parsed, SIZE_LIMIT, Tape, TapeRecord};
use crate::results::Diagnostic;

const HEADER: usize = 6;
pub(super) const PREVIOUS_LENGTH: Range<usize> = 2..4;
const FIRST_SEGMENT: u8 = 0x80;
const TAPE_MARK: u8 = 0x40;
const LAST_SEGMENT: u8 = 0x20;
const BZIP2: u8 = 0x02;
const ZLIB: u8 = 0x01;

/// In the second flag byte: Bus-Tech's own way of marking a compressed block.
const BUS_TECH_ZLIB: u8 = 0x80;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Zlib,
    Bzip2,
}

/// Adds the records of `image` to `tape`.
pub(super) fn parse(image: &Bytes, tape: &mut Parsed) -> Result<(), ImageError> {
    let (mut offset, mut total) = (0, 0);
    while offset < image.len() {
        let (record, next) = record_at(image, offset)?;
        total += record.data().map_or(0, Bytes::len) as u64;
        if total > SIZE_LIMIT {
            let cause = format!(
                "at byte {offset} the tape inflates past the limit of {} MiB",
                SIZE_LIMIT >> 20
            );
            return Err(ImageError::Refusal(Diagnostic::error(cause)));
        }
        tape.append(record, offset)?;
        offset = next;
    }
    Ok(())
}

/// The record whose first header is at `offset`, and the offset of the next.
fn record_at(image: &Bytes, offset: usize) -> Result<(TapeRecord, usize), ImageError> {
    let bad = |cause: String| ImageError::bad_header(offset, "an AWS", cause);
    let cut = || ImageError::Damage { offset, cause: "the file ends inside a block".into() };
    let mut joined = Vec::new();
    let mut at = offset;
    loop {
        let &[low, high, _, _, flags, more_flags] =
            image[at..].first_chunk::<HEADER>().ok_or_else(cut)?;
        let length = usize::from(u16::from_le_bytes([low, high]));
        let is_first = at == offset;
        if is_first && flags == TAPE_MARK && length == 0 {
            return Ok((TapeRecord::TapeMark, at + HEADER));
        }
        if is_first && flags & !LAST_SEGMENT == FIRST_SEGMENT && more_flags == BUS_TECH_ZLIB {
            let cause = format!("at byte {at} it has Bus-Tech's compression, which is not read");
            let help = "convert it to AWS with Hercules's `hetupd -d`";
            return Err(ImageError::Refusal(Diagnostic::error(cause).help(help)));
        }
        let known = FIRST_SEGMENT | LAST_SEGMENT | BZIP2 | ZLIB;
        if flags & !known != 0 || more_flags != 0 || is_first != (flags & FIRST_SEGMENT != 0) {
            return Err(bad(format!("a segment header has the flags {flags:02X}{more_flags:02X}")));
        }
        let span = at + HEADER..at + HEADER + length;
        let segment = image.get(span.clone()).ok_or_else(cut)?;
        at = span.end;
        let is_last = flags & LAST_SEGMENT != 0;
        if !(is_first && is_last) {
            joined.extend_from_slice(segment);
        }
        if joined.len() > BLOCK_LIMIT {
            return Err(bad(format!("a block passes the limit of {BLOCK_LIMIT} bytes")));
        }
        if is_last {
            let stored = if is_first { image.slice(span) } else { joined.into() };
            return Ok((TapeRecord::Block(inflate(stored, flags).map_err(bad)?), at));
        }
    }
}

fn inflate(stored: Bytes, flags: u8) -> Result<Bytes, String> {
    let decoder: Box<dyn Read> = match flags & (ZLIB | BZIP2) {
        0 => return Ok(stored),
        ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(&stored[..])),
        BZIP2 => Box::new(bzip2::bufread::BzDecoder::new(&stored[..])),
        _ => return Err("a block names an unknown compression method".into()),
    };
    let mut data = Vec::new();
    match decoder.take(BLOCK_LIMIT as u64 + 1).read_to_end(&mut data) {
        Ok(length) if length <= BLOCK_LIMIT => Ok(data.into_boxed_slice().into()),
        Ok(_) => Err(format!("a block inflates past the limit of {BLOCK_LIMIT} bytes")),
        Err(error) => Err(format!("a compressed block cannot be inflated ({error})")),
    }
}

/// The image of `tape`. AWS has no error flag, so a bad block becomes a good one.
pub(super) fn image(tape: &Tape, compression: Option<Compression>) -> Vec<Bytes> {
    let mut image = Vec::new();
    let mut previous = 0_u16;
    let mut segment = |flags: u8, data: Bytes| {
        let length = data.len() as u16;
        let before = std::mem::replace(&mut previous, length);
        image.extend([
            [length.to_le_bytes(), before.to_le_bytes(), [flags, 0]].concat().into(),
            data,
        ]);
    };
    for record in &tape.records {
        let Some(data) = record.data() else {
            if *record == TapeRecord::TapeMark {
                segment(TAPE_MARK, Bytes::new());
            }
            continue;
        };
        let deflated = compression
            .map(|compression| compression.deflate(data))
            .filter(|packed| packed.0.len() < data.len());
        let (mut rest, method) =
            deflated.map_or((data.clone(), 0), |packed| (packed.0.into(), packed.1));
        let mut flags = FIRST_SEGMENT | method;
        while rest.len() > u16::MAX.into() {
            segment(flags, rest.split_to(u16::MAX.into()));
            flags = method;
        }
        segment(flags | LAST_SEGMENT, rest);
    }
    image
}

/// `header` as it is after a segment of `length` bytes.
pub(super) fn following(header: &[u8], length: u16) -> Bytes {
    let mut header = header.to_vec();
    header[PREVIOUS_LENGTH].copy_from_slice(&length.to_le_bytes());
    header.into()
}

impl Compression {
    /// The compressed block, and the flag that says so.
    fn deflate(self, data: &[u8]) -> (Vec<u8>, u8) {
        let (mut encoder, flag): (Box<dyn Read>, _) = match self {
            Self::Zlib => {
                (Box::new(flate2::bufread::ZlibEncoder::new(data, Default::default())), ZLIB)
            }
            // The level sets only how much is compressed at once, and 100 kB is more than most blocks.
            Self::Bzip2 => {
                (Box::new(bzip2::bufread::BzEncoder::new(data, bzip2::Compression::fast())), BZIP2)
            }
        };
        let mut deflated = Vec::new();
        encoder.read_to_end(&mut deflated).expect("reading from memory cannot fail");
        (deflated, flag)
    }
}
