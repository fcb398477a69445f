//! P7B images of seven-track tapes: a byte for each frame, whose top bit marks the start of a block.

use bytes::Bytes;

use super::tape::{BLOCK_LIMIT, ImageError, Parsed, Tape, TapeRecord};

const FIRST_FRAME: u8 = 0x80;
const TAPE_MARK: u8 = 0o17;

/// Adds the records of `image` to `tape`.
pub(super) fn parse(image: &Bytes, tape: &mut Parsed) -> Result<(), ImageError> {
    let mut offset = 0;
    for stored in image.chunk_by(|_, next| next & FIRST_FRAME == 0) {
        let bad = |cause: String| ImageError::bad_header(offset, "a P7B", cause);
        if stored[0] & FIRST_FRAME == 0 {
            return Err(bad("the first frame is not marked as the start of a block".into()));
        }
        if stored.len() > BLOCK_LIMIT {
            return Err(bad(format!("a block passes the limit of {BLOCK_LIMIT} bytes")));
        }
        let frames: Vec<u8> = stored.iter().map(|frame| frame & !FIRST_FRAME).collect();
        match frames[..] {
            // Some writers close the last block with a mark that begins nothing.
            [0] if offset + 1 == image.len() => {}
            // Some keep a tape mark's check character, which is the same again.
            [TAPE_MARK] | [TAPE_MARK, TAPE_MARK] => tape.append(TapeRecord::TapeMark, offset)?,
            _ => tape.append(TapeRecord::Block(frames.into()), offset)?,
        }
        offset += stored.len();
    }
    Ok(())
}

/// The image of a tape that has only frames of seven bits.
pub(super) fn image(tape: &Tape) -> Vec<u8> {
    let mut image = Vec::new();
    for record in &tape.records {
        let frames: &[u8] = match record {
            TapeRecord::TapeMark => &[TAPE_MARK],
            _ => record.data().map_or(&[], |data| data),
        };
        if let Some((first, rest)) = frames.split_first() {
            image.push(first | FIRST_FRAME);
            image.extend_from_slice(rest);
        }
    }
    image
}
