//! The 3811, which controls a 3211: the commands that load and read its three buffers.

use bytes::Bytes;

use super::carriage::CarriageTape;
use super::character_set::{ALLOW_DATA_CHECK, BLOCK_DATA_CHECK, CharacterSet, LOAD, TRAIN_SLUGS};
use super::printer::PRINT_POSITIONS;
use super::{BUFFER_RATE, Ending, LengthRule, Response, Sense};
use crate::arch::{Command, ebcdic::BLANK};
use crate::snapshot::record;

const READ_PRINT_LINE: u8 = 0x02;
const DIAGNOSTIC_WRITE: u8 = 0x05;
const CHECK_READ: u8 = 0x06;
const DIAGNOSTIC_GATE: u8 = 0x07;
const READ_CHARACTER_SET: u8 = 0x0A;
const READ_FORMS: u8 = 0x12;
const UNFOLD: u8 = 0x23;
const FOLD: u8 = 0x43;
const LOAD_FORMS: u8 = 0x63;
const RAISE_COVER: u8 = 0x6B;
const SKIP_TO_CHANNEL_0: u8 = 0x83;

/// In sense byte 0: what was sent for a buffer is not valid.
const LOAD_CHECK: u8 = 0x02;

/// The forms control buffer has a byte for each line, with the line's channel in its last four bits.
const FORMS_LINES: usize = 180;
/// On the first line it means eight lines an inch, and on a later one the end of the form.
const FLAG: u8 = 0x10;
/// A byte with this bit may come before the first line. It has the index in its last five bits.
const INDEXED: u8 = 0x80;
const LEFTWARD: u8 = 0x40;
const INDEX: u8 = 0x1F;

/// A character set's image may go on after the train's codes, with tables that are not needed here.
const CHARACTER_SET_BYTES: usize = 512;
/// What a check read gives for a print position that has been dealt with and has no error.
const POSITION_COMPLETE: u8 = 0x04;

#[derive(Clone, Debug, Default)]
pub(crate) struct Control3811 {
    /// From 1, the print position at which a line begins. Below 0, how many bytes it loses.
    pub(super) index: i64,
    pub(super) has_eight_lines_an_inch: bool,
    /// The print line buffer.
    pub(super) print_line: Bytes,
    /// The last command was a diagnostic gate.
    pub(super) is_gated: bool,
}

impl Control3811 {
    pub(crate) const INDEXES: std::ops::RangeInclusive<i64> = -31..=31;

    pub(crate) fn new(index: i64) -> Self {
        Self { index, ..Self::default() }
    }

    /// `line` as the index moves it along the print positions.
    pub(super) fn indexed(&self, line: &[u8]) -> Vec<u8> {
        let (margin, lost) = ((self.index - 1).max(0) as usize, (-self.index).max(0) as usize);
        let moved = std::iter::repeat_n(BLANK, margin).chain(line.iter().skip(lost).copied());
        moved.take(PRINT_POSITIONS).collect()
    }

    pub(super) fn take_line(&mut self, line: &Bytes) {
        self.print_line = line.clone();
    }

    /// Answers a command that neither prints nor moves the forms, which stand at `line`.
    pub(super) fn start(
        &mut self,
        command: Command,
        character_set: &mut CharacterSet,
        carriage: &CarriageTape,
        line: usize,
    ) -> Option<Response> {
        let is_gated = std::mem::replace(&mut self.is_gated, command.0 == DIAGNOSTIC_GATE);
        let input = |mut bytes: Vec<u8>, length: usize| {
            bytes.resize(length, 0);
            Some(Response::Input(bytes.into(), BUFFER_RATE))
        };
        let output = |room| Some(Response::Output(room, BUFFER_RATE));
        match command.0 {
            LOAD_FORMS => return output(LengthRule::UpTo(FORMS_LINES + 1)),
            LOAD => return output(LengthRule::UpTo(CHARACTER_SET_BYTES)),
            DIAGNOSTIC_WRITE => return output(LengthRule::Exactly(PRINT_POSITIONS)),
            READ_PRINT_LINE => return input(self.print_line.to_vec(), PRINT_POSITIONS),
            // The buffer's address register, which is two ahead and is sent last bit first.
            CHECK_READ if is_gated => return input(vec![((line + 2) as u8).reverse_bits()], 1),
            CHECK_READ => return input(vec![POSITION_COMPLETE; PRINT_POSITIONS], PRINT_POSITIONS),
            READ_CHARACTER_SET if is_gated => {
                return input(character_set.buffer.clone().unwrap_or_default().into(), TRAIN_SLUGS);
            }
            READ_FORMS if is_gated => {
                return input(
                    self.forms_image(carriage),
                    FORMS_LINES + usize::from(self.index != 0),
                );
            }
            FOLD | UNFOLD => character_set.is_folded = command.0 == FOLD,
            BLOCK_DATA_CHECK | ALLOW_DATA_CHECK => {
                character_set.blocks_data_check = command.0 == BLOCK_DATA_CHECK;
            }
            DIAGNOSTIC_GATE | RAISE_COVER | SKIP_TO_CHANNEL_0 => {}
            _ => return None,
        }
        Some(Response::Immediate(Ending::CLEAN))
    }

    /// Ends a transfer that [`Self::start`] began. A load that is not valid changes nothing.
    pub(super) fn finish(
        &mut self,
        command: Command,
        data: &Bytes,
        character_set: &mut CharacterSet,
        (carriage, line): (&mut CarriageTape, &mut usize),
        sense: &mut Sense,
    ) -> Ending {
        match command.0 {
            // The line that is at the hammers becomes the first of the form.
            LOAD_FORMS if let Some(loaded) = self.load_forms(data) => {
                (*carriage, *line) = (loaded, 0)
            }
            LOAD if data.len() >= TRAIN_SLUGS => {
                character_set.buffer = Some(data.slice(..TRAIN_SLUGS))
            }
            LOAD_FORMS | LOAD => return Ending::together(sense.check(LOAD_CHECK)),
            DIAGNOSTIC_WRITE => self.take_line(data),
            _ => {}
        }
        Ending::CLEAN
    }

    fn load_forms(&mut self, image: &[u8]) -> Option<CarriageTape> {
        let (index, lines) = match *image {
            [first, ref lines @ ..] if first & INDEXED != 0 => {
                let positions = i64::from(first & INDEX);
                (if first & LEFTWARD == 0 { positions } else { -positions }, lines)
            }
            _ => (0, image),
        };
        let last = (1..lines.len().min(FORMS_LINES)).find(|&line| lines[line] & FLAG != 0)?;
        let mut carriage = CarriageTape::new(last + 1);
        carriage.clear(1);
        for (line, byte) in lines[..=last].iter().enumerate() {
            match byte & !FLAG {
                0 => {}
                channel @ 1..=12 => carriage.punch(channel, line),
                _ => return None,
            }
        }
        (self.index, self.has_eight_lines_an_inch) = (index, lines[0] & FLAG != 0);
        Some(carriage)
    }

    /// What would load the forms control buffer as it is.
    fn forms_image(&self, carriage: &CarriageTape) -> Vec<u8> {
        let direction = if self.index < 0 { LEFTWARD } else { 0 };
        let index =
            (self.index != 0).then(|| INDEXED | direction | self.index.unsigned_abs() as u8);
        let lines = (0..carriage.lines()).map(|line| {
            let channel = (1..=12).find(|&channel| carriage.has_hole(channel, line)).unwrap_or(0);
            let is_flagged =
                line + 1 == carriage.lines() || line == 0 && self.has_eight_lines_an_inch;
            channel | if is_flagged { FLAG } else { 0 }
        });
        index.into_iter().chain(lines).collect()
    }
}

record! {
    Control3811 { index: i64, has_eight_lines_an_inch: bool, print_line: Bytes, is_gated: bool }
    check |state| Control3811::INDEXES.contains(&state.index);
}
