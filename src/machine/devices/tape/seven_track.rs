//! The tape control's seven-track feature: density, parity, the translator and the data converter.
//!
//! A block of a seven-track tape is held as its frames, one a byte: six data bits, and the parity
//! bit above them.

use bytes::Bytes;

use crate::arch::{Command, UnitStatus};
use crate::media::bcd::{self, DATA_BITS};
use crate::media::tape::{Tape, TapeRecord};
use crate::{machine::devices::Sense, snapshot::stored_as};

/// In sense byte 0: the frames did not come to a whole number of bytes.
const DATA_CONVERTER_CHECK: u8 = 0x01;
/// In sense byte 3: a frame has the wrong parity.
const VERTICAL_REDUNDANCY_CHECK: u8 = 0x80;

/// The code of the last mode set, `DDMMM011`: two bits of density, and three that choose the rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode(pub(super) u8);

impl Default for Mode {
    /// After a reset: 800 frames an inch, odd parity, and the data converter on.
    fn default() -> Self {
        Self(0x93)
    }
}

impl Mode {
    /// The mode that `command` sets, if it is a mode set for seven tracks.
    pub(super) fn set_by(Command(code): Command) -> Option<Self> {
        (code < 0xC0 && matches!(code & 0x3F, 0x13 | 0x23 | 0x2B | 0x33 | 0x3B))
            .then_some(Self(code))
    }

    pub(super) fn frames_an_inch(self) -> u64 {
        [200, 556, 800][usize::from(self.0 >> 6)]
    }

    fn is_odd(self) -> bool {
        self.0 & 0x10 != 0
    }

    fn translates(self) -> bool {
        self.0 & 0x08 != 0
    }

    /// The converter does not work on a read backward.
    pub(super) fn converts(self, backward: bool) -> bool {
        self.0 & 0x20 == 0 && !backward
    }

    /// The frames that a write of `data` records.
    pub(crate) fn write(self, data: &[u8]) -> Bytes {
        let characters = if self.converts(false) {
            regroup(data, 8, 6)
        } else if self.translates() {
            data.iter().map(|&byte| bcd::of_ebcdic(byte, self.is_odd())).collect()
        } else {
            data.iter().map(|byte| byte & DATA_BITS).collect()
        };
        characters.into_iter().map(|character| bcd::frame(character, self.is_odd())).collect()
    }

    /// The bytes that a read of `frames` sends, and unit check if anything is amiss with them.
    pub(super) fn read(
        self,
        frames: &[u8],
        backward: bool,
        sense: &mut Sense,
    ) -> (Bytes, UnitStatus) {
        let mut status = UnitStatus::empty();
        if frames.iter().any(|&frame| bcd::is_odd(frame) != self.is_odd()) {
            sense.0[3] |= VERTICAL_REDUNDANCY_CHECK;
            status = sense.check(Sense::DATA_CHECK);
        }
        let mut data: Vec<u8> = frames.iter().map(|frame| frame & DATA_BITS).collect();
        if self.translates() {
            data.iter_mut().for_each(|code| *code = bcd::to_ebcdic(*code, self.is_odd()));
        } else if self.converts(backward) {
            data = regroup(&data, 6, 8);
            // A write pads its last frame with two or four zeros. Any other remainder is data.
            match (frames.len() % 4, data.last()) {
                (0, _) => {}
                (2 | 3, Some(0)) => drop(data.pop()),
                _ => status |= sense.check(DATA_CONVERTER_CHECK),
            }
        }
        (data.into(), status)
    }
}

/// The bits of `groups`, `from` in each, in groups of `to`. Zeros fill the last.
fn regroup(groups: &[u8], from: u32, to: u32) -> Vec<u8> {
    let mask = (1 << to) - 1;
    let mut regrouped = Vec::with_capacity(groups.len() * 4 / 3 + 1);
    let (mut bits, mut count) = (0_u32, 0);
    for &group in groups {
        (bits, count) = (bits << from | u32::from(group), count + from);
        while count >= to {
            count -= to;
            regrouped.push((bits >> count & mask) as u8);
        }
    }
    regrouped.extend((count > 0).then_some((bits << (to - count) & mask) as u8));
    regrouped
}

stored_as!(Mode as u8, |mode| mode.0, |code| Mode::set_by(Command(code)));

/// `tape` as a seven-track drive would have written it, in the mode with which it begins.
pub(crate) fn on_seven_tracks(tape: Tape) -> Tape {
    let record = |record| match record {
        TapeRecord::Block(data) => TapeRecord::Block(Mode::default().write(&data)),
        other => other,
    };
    tape.records.into_iter().map(record).collect()
}
