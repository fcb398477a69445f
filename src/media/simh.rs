//! SIMH and E11 tape images: each block between two copies of its little-endian length.

use bytes::Bytes;

use super::setting;
use super::tape::{BLOCK_LIMIT, ImageError, Parsed, Tape, TapeRecord};
use crate::results::Diagnostic;

const TAPE_MARK: u32 = 0;
const ERASE_GAP: u32 = 0xFFFF_FFFE;
/// What remains of a gap marker when a block has overwritten half of it.
const HALF_GAP: u32 = 0xFFFE_FFFF;
const END_OF_MEDIUM: u32 = 0xFFFF_FFFF;
const ERROR_FLAG: u32 = 0x8000_0000;
/// In the extended format, the four bits above these give the class of a record.
const EXTENDED_LENGTH: usize = 0x0FFF_FFFF;

/// Adds the records of `image` to `tape`. In a `padded` image, data takes an even number of bytes.
pub(super) fn parse(image: &Bytes, padded: bool, tape: &mut Parsed) -> Result<(), ImageError> {
    let word = |at: usize| image.get(at..)?.first_chunk().copied().map(u32::from_le_bytes);
    let mut offset = 0;
    while offset < image.len() {
        let bad = |cause: String| ImageError::bad_header(offset, "a SIMH", cause);
        let header = word(offset).ok_or_else(|| bad("the file ends inside a length".into()))?;
        offset += match header {
            END_OF_MEDIUM => break,
            ERASE_GAP => 4,
            HALF_GAP => 2,
            TAPE_MARK => {
                tape.append(TapeRecord::TapeMark, offset)?;
                4
            }
            _ => {
                let length = (header & !ERROR_FLAG) as usize;
                let after = offset + 4 + (length & EXTENDED_LENGTH).next_multiple_of(2);
                if length > EXTENDED_LENGTH && word(after) == Some(header) {
                    return Err(ImageError::Refusal(Diagnostic::error(format!(
                        "the record at byte {offset} is of class {:X} in SIMH's extended format, which is not read",
                        header >> 28
                    ))));
                }
                if length > BLOCK_LIMIT {
                    return Err(bad(format!(
                        "a length of {length} bytes passes the limit of {BLOCK_LIMIT}"
                    )));
                }
                let trailer =
                    |padded: bool| offset + 4 + length + if padded { length % 2 } else { 0 };
                match word(trailer(padded)) {
                    Some(again) if again == header => {}
                    _ if word(trailer(!padded)) == Some(header) => {
                        return Err(other_padding(offset, padded));
                    }
                    Some(_) => {
                        return Err(bad(format!(
                            "the length {length} is not repeated after the block"
                        )));
                    }
                    None => {
                        return Err(ImageError::Damage {
                            offset,
                            cause: format!("the file ends inside a block of {length} bytes"),
                        });
                    }
                }
                let data = image.slice(offset + 4..offset + 4 + length);
                tape.append(
                    if header & ERROR_FLAG == 0 {
                        TapeRecord::Block(data)
                    } else {
                        TapeRecord::BadBlock(data)
                    },
                    offset,
                )?;
                trailer(padded) + 4 - offset
            }
        };
    }
    Ok(())
}

fn other_padding(offset: usize, padded: bool) -> ImageError {
    let (has, format) = if padded { ("no", "e11") } else { ("a", "simh") };
    ImageError::Refusal(
        Diagnostic::error(format!("the block of odd length at byte {offset} has {has} pad byte"))
            .help(setting("format", format)),
    )
}

pub(super) fn image(tape: &Tape, padded: bool) -> Vec<Bytes> {
    let mut image = Vec::new();
    for record in &tape.records {
        let (data, flag) = match record {
            // A length of zero would be a tape mark.
            TapeRecord::Block(data) if data.is_empty() => continue,
            TapeRecord::Block(data) => (data, 0),
            TapeRecord::BadBlock(data) => (data, ERROR_FLAG),
            TapeRecord::TapeMark => {
                image.push(Bytes::copy_from_slice(&TAPE_MARK.to_le_bytes()));
                continue;
            }
            TapeRecord::Unreadable => continue,
        };
        let length = Bytes::copy_from_slice(&(data.len() as u32 | flag).to_le_bytes());
        let pad = (padded && data.len() % 2 == 1).then_some(Bytes::from_static(&[0]));
        image.extend([length.clone(), data.clone()].into_iter().chain(pad).chain([length]));
    }
    image
}
