//! The errors that a disk can have on each command, and the records that they spoil.

use super::command::{Area, Control, DiskCommand, Read, Search, Write};
use super::{DiskDrive, DiskError, Orientation, rotation::RecordSegment};
use crate::arch::Command;
use crate::machine::devices::error::{AT_START, failures};
use crate::machine::devices::{DeviceError, Failure, Sense};
use crate::media::pack::{COUNT, HOME_ADDRESS, TrackArea};

impl DiskDrive {
    fn order(&self, command: Command) -> Option<DiskCommand> {
        DiskCommand::decode(command, self.pack.model())
    }

    pub(super) fn errors_of(&self, command: Command) -> &'static [Failure] {
        match self.order(command) {
            Some(DiskCommand::Control(Control::Seek(_) | Control::Recalibrate)) => {
                failures![EquipmentCheck, SeekCheck, FileProtected.at(AT_START)]
            }
            Some(DiskCommand::Control(Control::SetFileMask)) => failures![InvalidSequence],
            Some(DiskCommand::Control(_)) | None => &[],
            Some(
                DiskCommand::Read(Read::HomeAddress) | DiskCommand::Search(Search::HomeAddress),
            ) => {
                failures![EquipmentCheck, DataCheck, Overrun, EndOfCylinder, FileProtected]
            }
            Some(DiskCommand::Read(_) | DiskCommand::Search(_)) => failures![
                EquipmentCheck,
                DataCheck,
                Overrun,
                ChainingCheck,
                CountAreaCheck,
                MissingAddressMarker,
                NoRecordFound,
                TrackConditionCheck,
                EndOfCylinder,
                FileProtected,
            ],
            Some(DiskCommand::Write(Write::Update(_) | Write::HomeAddress)) => failures![
                EquipmentCheck,
                DataCheck,
                Overrun,
                FileProtected.at(AT_START),
                InvalidSequence,
            ],
            Some(DiskCommand::Write(_)) => failures![
                EquipmentCheck,
                DataCheck,
                Overrun,
                TrackOverrun,
                FileProtected.at(AT_START),
                InvalidSequence,
            ],
        }
    }

    pub(super) fn add_error(&self, error: DeviceError, bytes: &mut [u8]) {
        let disk_error = match error {
            DeviceError::CommandReject => DiskError::InvalidCommand,
            DeviceError::InterventionRequired => DiskError::NotReady,
            DeviceError::EquipmentCheck => DiskError::Unsafe,
            DeviceError::DataCheck => DiskError::DataCheck,
            DeviceError::SeekCheck => DiskError::SeekCheck,
            DeviceError::CountAreaCheck => DiskError::CountAreaCheck,
            DeviceError::MissingAddressMarker => DiskError::MissingAddressMarker,
            DeviceError::NoRecordFound => DiskError::NoRecordFound,
            DeviceError::TrackConditionCheck => DiskError::TrackCondition,
            DeviceError::TrackOverrun => DiskError::TrackOverrun,
            DeviceError::EndOfCylinder => DiskError::EndOfCylinder,
            DeviceError::FileProtected => DiskError::FileProtected,
            DeviceError::InvalidSequence => DiskError::InvalidSequence,
            _ => return,
        };
        self.plant(disk_error, bytes);
    }

    pub(super) fn address_length(&self, command: Command) -> usize {
        match self.order(command) {
            Some(DiskCommand::Write(Write::HomeAddress)) => HOME_ADDRESS,
            Some(DiskCommand::Write(Write::Update(_))) => 0,
            Some(DiskCommand::Write(_)) => COUNT,
            _ => 0,
        }
    }

    /// The track, and within it the record if the drive knows which comes next.
    pub(super) fn record_for(&self, command: Command) -> Option<u64> {
        let area = match self.order(command)? {
            DiskCommand::Control(_) => return None,
            DiskCommand::Read(Read::From(area)) | DiskCommand::Write(Write::Update(area)) => {
                Some(area)
            }
            DiskCommand::Read(Read::Count)
            | DiskCommand::Write(Write::Record { .. } | Write::Erase) => Some(Area::Count),
            _ => None,
        };
        let index = match (area, self.chain.place) {
            (Some(area), Orientation::Past(passed, index)) => index + usize::from(passed >= area),
            _ => 0,
        };
        Some((self.pack.model().number(self.arm) as u64) << 16 | index as u64)
    }

    pub(super) fn spoil_written(&mut self, command: Command) {
        match self.order(command) {
            Some(DiskCommand::Write(Write::HomeAddress)) => {
                self.pack.spoil(self.arm, TrackArea::HomeAddress)
            }
            Some(DiskCommand::Write(Write::Erase)) => {}
            Some(DiskCommand::Write(_)) => {
                for &RecordSegment { track, index } in &self.task.segments {
                    self.pack.spoil(track, TrackArea::Record(index));
                }
            }
            _ => {}
        }
    }

    /// Makes the command end with a data check if it has read a spoiled record.
    pub(super) fn check_segments(&mut self, sense: &mut Sense) {
        let is_spoiled = |segment: &RecordSegment| {
            self.pack.is_spoiled(segment.track, TrackArea::Record(segment.index))
        };
        if let Some(segment) = self.task.segments.iter().copied().find(is_spoiled) {
            self.record_id = self.record(segment).map_or(self.record_id, |(_, record)| record.id);
            self.task.status |= self.latch(DiskError::DataCheck, sense);
        }
    }
}
