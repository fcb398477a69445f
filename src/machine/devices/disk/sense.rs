//! What goes wrong on a disk, and how each control unit says so.

use super::DiskDrive;
use crate::media::pack::{DiskModel, TrackAddress};
use crate::{arch::UnitStatus, machine::devices::Sense};

// Byte 0.
const TRACK_CONDITION_CHECK: u8 = 0x02;
const SEEK_CHECK: u8 = 0x01;
// Byte 1.
const COUNT_AREA_CHECK: u8 = 0x80;
const TRACK_OVERRUN: u8 = 0x40;
const END_OF_CYLINDER: u8 = 0x20;
const INVALID_SEQUENCE: u8 = 0x10;
const NO_RECORD_FOUND: u8 = 0x08;
const FILE_PROTECTED: u8 = 0x04;
const MISSING_ADDRESS_MARKER: u8 = 0x02;
pub(super) const OVERFLOW_INCOMPLETE: u8 = 0x01;
// The 3830's own uses of byte 1.
const PERMANENT_ERROR: u8 = 0x80;
const WRITE_INHIBITED: u8 = 0x02;
// Byte 2.
const UNSAFE: u8 = 0x80;
// Byte 3 of the 2841 and 2314.
const AT_END_OF_CYLINDER: u8 = 0x04;

/// Where a [`Sense`] keeps the 3830's format and message, which are its byte 7.
const MESSAGE: usize = 3;
/// The 3830's format for a data check that cannot be corrected. Its bytes 8 to 12 name the record.
const DATA_CHECK_FORMAT: u8 = 4;
/// Where it keeps the command that takes up an overflow record again.
pub(super) const RESTART: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DiskError {
    InvalidCommand,
    InvalidSequence,
    ShortSeekAddress,
    InvalidSeekAddress,
    InvalidArgument,
    /// The file mask bars a write.
    WriteMasked,
    /// The drive is set to read only.
    WriteInhibited,
    /// The file mask bars a seek, or going on to the next head.
    FileProtected,
    TrackOverrun,
    EndOfCylinder,
    NoRecordFound,
    NoRecordZero,
    TrackCondition,
    DataCheck,
    // A drive here has these only when a fault gives them to it.
    CountAreaCheck,
    MissingAddressMarker,
    SeekCheck,
    Unsafe,
    NotReady,
}

impl DiskError {
    /// Sense bytes 0 to 2 of the 2841 and 2314.
    const fn older(self) -> [u8; 3] {
        const REJECT: u8 = Sense::COMMAND_REJECT;
        match self {
            Self::InvalidCommand | Self::InvalidArgument => [REJECT, 0, 0],
            Self::InvalidSequence => [REJECT, INVALID_SEQUENCE, 0],
            Self::ShortSeekAddress | Self::InvalidSeekAddress => [REJECT | SEEK_CHECK, 0, 0],
            Self::WriteMasked | Self::WriteInhibited => [REJECT, FILE_PROTECTED, 0],
            Self::FileProtected => [0, FILE_PROTECTED, 0],
            Self::TrackOverrun => [0, TRACK_OVERRUN, 0],
            Self::EndOfCylinder => [0, END_OF_CYLINDER, 0],
            Self::NoRecordFound => [0, NO_RECORD_FOUND, 0],
            Self::NoRecordZero => [0, NO_RECORD_FOUND | MISSING_ADDRESS_MARKER, 0],
            Self::TrackCondition => [TRACK_CONDITION_CHECK, 0, 0],
            Self::DataCheck => [Sense::DATA_CHECK, 0, 0],
            Self::CountAreaCheck => [Sense::DATA_CHECK, COUNT_AREA_CHECK, 0],
            Self::MissingAddressMarker => [Sense::DATA_CHECK, MISSING_ADDRESS_MARKER, 0],
            Self::SeekCheck => [SEEK_CHECK, 0, 0],
            Self::NotReady => [Sense::INTERVENTION_REQUIRED, 0, 0],
            Self::Unsafe => [Sense::EQUIPMENT_CHECK, 0, UNSAFE],
        }
    }

    /// Sense bytes 0 to 2 of the 3830, and its format and message. It retries a data check by
    /// itself, so one that a program sees is permanent.
    const fn of_3830(self) -> ([u8; 3], u8) {
        const REJECTED: [u8; 3] = [Sense::COMMAND_REJECT, 0, 0];
        const UNREADABLE: [u8; 3] = [Sense::DATA_CHECK, PERMANENT_ERROR, 0];
        match self {
            Self::InvalidCommand => (REJECTED, 0x01),
            Self::InvalidSequence | Self::WriteMasked => (REJECTED, 0x02),
            Self::ShortSeekAddress => (REJECTED, 0x03),
            Self::InvalidSeekAddress | Self::InvalidArgument => (REJECTED, 0x04),
            Self::WriteInhibited => ([Sense::COMMAND_REJECT, WRITE_INHIBITED, 0], 0),
            Self::NoRecordZero => (Self::NoRecordFound.older(), 0),
            Self::TrackCondition => ([Sense::EQUIPMENT_CHECK, PERMANENT_ERROR, 0], 0x0B),
            Self::DataCheck => (UNREADABLE, 0x43),
            Self::CountAreaCheck => (UNREADABLE, 0x41),
            Self::MissingAddressMarker => (UNREADABLE, 0x49),
            Self::SeekCheck => ([Sense::EQUIPMENT_CHECK, PERMANENT_ERROR, 0], 0x1A),
            Self::Unsafe => ([Sense::EQUIPMENT_CHECK, 0, 0], 0x10),
            Self::NotReady
            | Self::FileProtected
            | Self::TrackOverrun
            | Self::EndOfCylinder
            | Self::NoRecordFound => (self.older(), 0),
        }
    }

    /// Records it, and gives the status that announces it.
    pub(super) fn latch(self, model: DiskModel, sense: &mut Sense) -> UnitStatus {
        let (bits, message) = match model {
            DiskModel::Ibm3330 => self.of_3830(),
            _ => (self.older(), 0),
        };
        sense.0.iter_mut().zip(bits).for_each(|(byte, bits)| *byte |= bits);
        sense.0[MESSAGE] = message;
        UnitStatus::UNIT_CHECK
    }
}

impl DiskDrive {
    /// Adds an error that the drive has not had to its sense bytes.
    pub(super) fn plant(&self, disk_error: DiskError, bytes: &mut [u8]) {
        let mut errors = Sense::default();
        self.latch(disk_error, &mut errors);
        self.lay_out(errors, bytes);
    }

    /// Adds `errors` to the sense bytes of a drive that is ready and on line.
    fn lay_out(&self, Sense(errors): Sense, bytes: &mut [u8]) {
        let [first, second, third, message, _, restart] = errors;
        if first & Sense::INTERVENTION_REQUIRED != 0
            && !self.is_3330()
            && let Some(state) = bytes.get_mut(3)
        {
            *state = 0;
        }
        let at_end = if second & END_OF_CYLINDER == 0 { 0 } else { AT_END_OF_CYLINDER };
        let laid_out = if self.is_3330() {
            [first, second, third, restart, 0, 0, 0, message]
        } else {
            [first, second, third, at_end, 0, restart, 0, 0]
        };
        let record_id = if message >> 4 == DATA_CHECK_FORMAT { self.record_id } else { [0; 5] };
        bytes
            .iter_mut()
            .zip(laid_out.into_iter().chain(record_id))
            .for_each(|(byte, bits)| *byte |= bits);
    }

    pub(super) fn sense_bytes(&self, errors: Sense) -> Vec<u8> {
        let number = self.number;
        let mut bytes = match self.pack.model() {
            // Ready, and on line, which has two bits.
            DiskModel::Ibm2311 => vec![0, 0, 0, 0xC8, 0, 0],
            DiskModel::Ibm2314 => vec![0, 0, 0, 0x40, number, 0],
            DiskModel::Ibm3330 => {
                let TrackAddress { cylinder, head } = self.arm;
                let [high, low] = cylinder.to_be_bytes();
                // A model 11 needs two bits for the cylinder, and has them one place lower.
                let shift = if self.pack.cylinders() > 512 { 5 } else { 6 };
                let mut bytes = vec![0; 24];
                // The drive's number is in a code of three bits out of six.
                bytes[4..7].copy_from_slice(&[
                    (!number & 7) << 3 | number,
                    low,
                    high << shift | head as u8,
                ]);
                bytes
            }
        };
        self.lay_out(errors, &mut bytes);
        bytes
    }
}
