//! Sense bytes.

use super::Response;
use crate::{arch::UnitStatus, snapshot::record};

/// The errors that a device has latched since its last command began.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sense(pub(crate) [u8; 6]);

impl Sense {
    // The first six bits of byte 0 mean the same on every device.
    pub(crate) const COMMAND_REJECT: u8 = 0x80;
    pub(crate) const INTERVENTION_REQUIRED: u8 = 0x40;
    pub(crate) const BUS_OUT_CHECK: u8 = 0x20;
    pub(crate) const EQUIPMENT_CHECK: u8 = 0x10;
    pub(crate) const DATA_CHECK: u8 = 0x08;
    pub(crate) const OVERRUN: u8 = 0x04;

    /// Latches `bits` in byte 0, and gives the status that announces them.
    pub(crate) fn check(&mut self, bits: u8) -> UnitStatus {
        self.0[0] |= bits;
        UnitStatus::UNIT_CHECK
    }

    pub(crate) fn reject(&mut self) -> Response {
        Response::Refuse(self.check(Self::COMMAND_REJECT))
    }
}

record! { Sense { 0: [u8; 6] } }
