//! A printer's universal character set: a buffer that says which code each slug of the chain prints.

use bytes::Bytes;

use super::{BUFFER_RATE, Ending, LengthRule, Response, Sense};
use crate::arch::{Command, UnitStatus, ebcdic::BLANK};
use crate::snapshot::record;

pub(super) const BLOCK_DATA_CHECK: u8 = 0x73;
pub(super) const ALLOW_DATA_CHECK: u8 = 0x7B;
const GATE_LOAD: u8 = 0xEB;
const LOAD_FOLDED: u8 = 0xF3;
pub(super) const LOAD: u8 = 0xFB;

/// On a 1403's chain, and on a 3211's train.
const SLUGS: usize = 240;
pub(super) const TRAIN_SLUGS: usize = 432;

#[derive(Clone, Debug, Default)]
pub(super) struct CharacterSet {
    /// Until it is loaded, the chain has every graphic.
    pub(super) buffer: Option<Bytes>,
    /// The first two bits of a code are ignored, so that small letters print as capitals.
    pub(super) is_folded: bool,
    pub(super) blocks_data_check: bool,
    /// A load has been announced, and nothing has been printed since.
    pub(super) is_gated: bool,
}

impl CharacterSet {
    /// Answers a 1403's commands for the buffer.
    pub(super) fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        match command.0 {
            LOAD | LOAD_FOLDED if self.is_gated => {
                return Response::Output(LengthRule::Exactly(SLUGS), BUFFER_RATE);
            }
            GATE_LOAD => self.is_gated = true,
            BLOCK_DATA_CHECK => self.blocks_data_check = true,
            ALLOW_DATA_CHECK => self.blocks_data_check = false,
            _ => return sense.reject(),
        }
        Response::Immediate(Ending::CLEAN)
    }

    /// A short load leaves the rest of the buffer as it was.
    pub(super) fn load(&mut self, command: Command, codes: &[u8]) {
        let old = self.buffer.iter().flatten().skip(codes.len());
        self.buffer = Some(codes.iter().chain(old).take(SLUGS).copied().collect());
        (self.is_folded, self.is_gated) = (command.0 == LOAD_FOLDED, false);
    }

    /// Puts in place of each code of `line` that of the slug which prints it, or else a blank.
    pub(super) fn strike(&mut self, line: &mut Bytes, sense: &mut Sense) -> UnitStatus {
        self.is_gated = false;
        let mut status = UnitStatus::empty();
        let Some(buffer) = &self.buffer else {
            if self.is_folded {
                *line = line.iter().map(|&code| capital(code)).collect();
            }
            return status;
        };
        let compared = if self.is_folded { 0x3F } else { 0xFF };
        let mut slugs = [None; 256];
        buffer.iter().for_each(|&slug| slugs[usize::from(slug & compared)] = Some(slug));
        let struck = line.iter().map(|&code| match slugs[usize::from(code & compared)] {
            _ if code == 0 || code == BLANK => BLANK,
            Some(slug) => slug,
            None if self.blocks_data_check => BLANK,
            None => {
                status = sense.check(Sense::DATA_CHECK);
                BLANK
            }
        });
        *line = struck.collect();
        status
    }
}

fn capital(code: u8) -> u8 {
    if matches!(code, 0x81..=0x89 | 0x91..=0x99 | 0xA2..=0xA9) { code | 0x40 } else { code }
}

record! {
    CharacterSet { buffer: Option<Bytes>, is_folded: bool, blocks_data_check: bool, is_gated: bool }
    check |state| state.buffer.iter().all(|buffer| buffer.len() <= TRAIN_SLUGS);
}
