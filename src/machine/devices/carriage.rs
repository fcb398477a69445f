//! Where a printer's forms stop: a 1403's carriage tape, or a 3211's forms control buffer.

use crate::snapshot::record;

#[derive(Clone, Debug)]
pub(crate) struct CarriageTape {
    /// For each line of the form, a bit for each of channels 1 to 12 with a hole.
    pub(super) holes: Vec<u16>,
    /// Spacing over a hole in channel 9 or 12 gives status.
    pub(crate) signals_overflow: bool,
}

impl CarriageTape {
    pub(crate) const LINES: usize = 66;

    /// A tape for a form of `lines` lines, punched only in channel 1 at the first.
    pub(crate) fn new(lines: usize) -> Self {
        let mut tape = Self { holes: vec![0; lines], signals_overflow: true };
        tape.punch(1, 0);
        tape
    }

    /// Punches `channel` at `line`, counted from 0.
    pub(crate) fn punch(&mut self, channel: u8, line: usize) {
        self.holes[line] |= 1 << channel;
    }

    pub(crate) fn clear(&mut self, channel: u8) {
        self.holes.iter_mut().for_each(|holes| *holes &= !(1 << channel));
    }

    pub(super) fn lines(&self) -> usize {
        self.holes.len()
    }

    pub(super) fn has_hole(&self, channel: u8, line: usize) -> bool {
        self.holes[line % self.lines()] & 1 << channel != 0
    }
}

record! {
    CarriageTape { holes: Vec<u16>, signals_overflow: bool [since 2 else true] }
    check |state| state.lines() <= u16::MAX.into();
}
