//! Files that people bring and that are not what was asked for, so that a refusal can name them.

use bytes::Bytes;

use super::card::{BINARY_BYTES, columns_of};
use super::tape::{Tape, TapeFormat};
use super::{bcd, setting};
use crate::results::Diagnostic;

const UNPACK: &str = "unpack it first";
const TO_AWS: &str = "convert it to AWS with Hercules's tools";
const TO_UTF_8: &str = "save the file as UTF-8";
const NO_FBA: &str = "a System/360 has count-key-data disks";
const ON_A_DISK: &str = "it goes on a disk drive";
const TO_CCKD: &str = "`dasdcopy64 -o CCKD OLD NEW` makes a pack for a disk drive of it";
const MERGE: &str = "merge it with its base for a disk drive: `dasdcopy BASE sf=SHADOW NEW`";

/// Where a file has a signature, the signature, what that makes the file, and what to do about it.
type Signature = (usize, &'static [u8], &'static str, &'static str);

/// Those that no deck or program begins with.
const SIGNATURES: [Signature; 21] = [
    (0, b"\x1F\x8B\x08", "compressed with gzip", UNPACK),
    (4, b"1AY&SY", "compressed with bzip2", UNPACK),
    (0, b"\xFD7zXZ\0", "compressed with xz", UNPACK),
    (0, b"\x28\xB5\x2F\xFD", "compressed with Zstandard", UNPACK),
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"7z\xBC\xAF\x27\x1C", "a 7-Zip archive", UNPACK),
    (0, b"Rar!\x1A\x07", "a RAR archive", UNPACK),
    (256, b"\0ustar", "a tar archive", UNPACK),
    (0, b"CKD_P370", "a CKD image of a disk pack", ON_A_DISK),
    (0, b"CKD_C370", "a CCKD image of a disk pack", ON_A_DISK),
    (0, b"CKD_P064", "a CKD64 image of a disk pack", TO_CCKD),
    (0, b"CKD_C064", "a CCKD64 image of a disk pack", TO_CCKD),
    (0, b"CKD_S370", "a Hercules shadow file", MERGE),
    (0, b"CKD_S064", "a Hercules shadow file (CCKD64)", MERGE),
    (0, b"FBA_C370", "an image of an FBA disk", NO_FBA),
    (0, b"FBA_C064", "an image of an FBA disk", NO_FBA),
    (0, b"FBA_S370", "a Hercules shadow file of an FBA disk", NO_FBA),
    (0, b"FBA_S064", "a Hercules shadow file of an FBA disk", NO_FBA),
    (0, b"\x7FELF", "an ELF file", "it goes into storage with `[[load]]`"),
    (0, b"\x89vigil360 snapshot", "a snapshot", "`vigil360 run --resume` takes it"),
    (0, b"version https://git-lfs", "a Git LFS pointer", "fetch its contents with `git lfs pull`"),
];

/// Those that a PSW can begin with too.
const BYTE_ORDER_MARKS: [Signature; 3] = [
    (0, b"\xFF\xFE\0\0", "UTF-32 text", TO_UTF_8),
    (0, b"\xFF\xFE", "UTF-16 text", TO_UTF_8),
    (0, b"\xFE\xFF", "UTF-16 text", TO_UTF_8),
];

fn signed(bytes: &[u8], signatures: &[Signature], wanted: &str) -> Option<Diagnostic> {
    let has =
        |(at, mark, ..): &&Signature| bytes.get(*at..).is_some_and(|rest| rest.starts_with(mark));
    signatures.iter().find(has).map(|(_, _, name, help)| refuse(name, wanted, help))
}

/// The refusal of a file that is known by its first bytes, and is not the `wanted` kind.
pub(crate) fn refusal(bytes: &[u8], wanted: &str) -> Option<Diagnostic> {
    signed(bytes, &SIGNATURES, wanted).or_else(|| signed(bytes, &BYTE_ORDER_MARKS, wanted))
}

/// The refusal of a file that is beyond doubt something else, where any bytes could be `wanted`.
pub(crate) fn binary_refusal(bytes: &[u8], wanted: &str) -> Option<Diagnostic> {
    let is_whole = |format| {
        let parsed = Tape::parse(&Bytes::copy_from_slice(bytes), format);
        parsed.is_ok_and(|(_, damage)| damage.is_none())
    };
    signed(bytes, &SIGNATURES, wanted)
        .or_else(|| is_fake_tape(bytes).then(|| refuse("a FakeTape image", wanted, TO_AWS)))
        .or_else(|| {
            tape_by_header(bytes)
                .filter(|&format| is_whole(format))
                .map(|format| as_tape(format, wanted))
        })
}

/// As [`refusal`], with the formats of tape images that are not read.
pub(super) fn tape_refusal(image: &[u8]) -> Option<Diagnostic> {
    let wanted = "a tape image that can be read here";
    let tpc = || refuse("a TPC image", wanted, "convert it to SIMH's format with `tpc2mt`");
    (is_fake_tape(image).then(|| refuse("a FakeTape image", wanted, TO_AWS)))
        .or_else(|| image.starts_with(b"@TDF").then(|| refuse("an OMA tape", wanted, TO_AWS)))
        .or_else(|| is_tpc(image).then(tpc))
        .or_else(|| refusal(image, "a tape image"))
}

/// The refusal of a file that is no text, whatever its name says.
pub(super) fn text_deck_refusal(bytes: &[u8]) -> Option<Diagnostic> {
    let wanted = "a text deck";
    binary_refusal(bytes, wanted)
        .or_else(|| deck_suspicion(bytes, wanted))
        .or_else(|| is_p7b(bytes).then(|| as_tape(TapeFormat::P7b, wanted)))
}

/// The refusal of a file that looks like something else, but that could be EBCDIC cards.
pub(super) fn deck_suspicion(bytes: &[u8], wanted: &str) -> Option<Diagnostic> {
    let is_binary = |fits: fn(&[u8]) -> bool| {
        !bytes.is_empty() && bytes.len().is_multiple_of(BINARY_BYTES) && fits(bytes)
    };
    if is_binary(is_in_words) {
        return Some(refuse("a column-binary deck", wanted, &setting("format", "column-binary")));
    }
    if is_binary(is_in_frames) {
        let help = "have SIMH punch it again in its format BIN, which is `column-binary` here";
        return Some(refuse("a column-binary deck in SIMH's CBN layout", wanted, help));
    }
    signed(bytes, &BYTE_ORDER_MARKS, wanted)
        .or_else(|| Some(as_tape(tape_by_header(bytes)?, wanted)))
}

/// The format of a tape image that begins as `bytes` do. No text has these zeros.
fn tape_by_header(bytes: &[u8]) -> Option<TapeFormat> {
    match *bytes.first_chunk()? {
        [_, _, 0, 0, 0x80..=0x82 | 0xA0..=0xA2, 0] | [0, 0, 0, 0, 0x40, 0] => Some(TapeFormat::Aws),
        [low, high, 0, 0, _, _] => {
            let length = usize::from(u16::from_le_bytes([low, high]));
            let after = bytes.get(4 + length.next_multiple_of(2)..)?;
            (length > 0 && after.starts_with(&bytes[..4])).then_some(TapeFormat::Simh)
        }
        _ => None,
    }
}

fn as_tape(format: TapeFormat, wanted: &str) -> Diagnostic {
    let (name, format) = match format {
        TapeFormat::Simh => ("a SIMH tape", "simh"),
        TapeFormat::P7b => ("a P7B image of a seven-track tape", "p7b"),
        _ => ("an AWS or HET tape", "aws"),
    };
    let help = format!("it goes on a tape drive, and `media` takes it with `--format {format}`");
    refuse(name, wanted, &help)
}

fn refuse(name: &str, wanted: &str, help: &str) -> Diagnostic {
    Diagnostic::error(format!("is {name}, and not {wanted}")).help(help)
}

/// It begins with the lengths of no block and of the first, and their exclusive or, in hexadecimal.
fn is_fake_tape(image: &[u8]) -> bool {
    image.first_chunk::<12>().is_some_and(|header| {
        header.starts_with(b"0000")
            && header[4..8] == header[8..]
            && header.iter().all(u8::is_ascii_hexdigit)
    })
}

/// Each block, padded to an even length, follows two bytes of length, and a tape mark ends it all.
fn is_tpc(mut image: &[u8]) -> bool {
    let (mut has_data, mut length) = (false, 0);
    while let Some((header, rest)) = image.split_first_chunk() {
        length = usize::from(u16::from_le_bytes(*header));
        let Some(rest) = rest.get(length.next_multiple_of(2)..) else { return false };
        (image, has_data) = (rest, has_data || length > 0);
    }
    image.is_empty() && has_data && length == 0
}

/// The top bit begins each block, and the frames of a block have one parity.
fn is_p7b(bytes: &[u8]) -> bool {
    const SHORTEST_BLOCK: usize = 12;
    let blocks = || bytes.chunk_by(|_, next| next.is_ascii());
    let parity = |frame: &u8| bcd::is_odd(frame & 0x7F);
    blocks().next().is_some_and(|first| !first[0].is_ascii())
        && blocks().any(|block| block.len() >= SHORTEST_BLOCK)
        && blocks().all(|block| block.iter().all(|frame| parity(frame) == parity(&block[0])))
        && str::from_utf8(bytes).is_err()
}

/// Six rows a byte, in odd parity, and the top bit set where a card begins.
fn is_in_frames(cards: &[u8]) -> bool {
    cards.iter().enumerate().all(|(at, &byte)| {
        (byte & 0x80 != 0) == at.is_multiple_of(BINARY_BYTES) && bcd::is_odd(byte & 0x7F)
    })
}

/// Twelve rows at the top of a little-endian word. Blanks or zeros in EBCDIC would pass for that
/// too, so there must be a blank column, and a hole in rows 2 to 5.
fn is_in_words(cards: &[u8]) -> bool {
    columns_of(cards).all(|rows| rows & 0xF == 0)
        && columns_of(cards).any(|rows| rows == 0)
        && columns_of(cards).any(|rows| rows & 0x0F00 != 0)
}
