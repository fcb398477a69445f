//! The errors that a disk can have on each command, and the records that they spoil.

use super::{
    DiskDrive, Place, Trouble,
    command::{Area, Control, Order, Read, Search, Write},
    rotation::Segment,
};
use crate::{
    arch::Command,
    machine::devices::{
        DeviceError, Failure, Sense,
        error::{AT_START, failures},
    },
    media::pack::{COUNT, HOME_ADDRESS, Spot},
};

impl DiskDrive {
    fn order(&self, command: Command) -> Option<Order> {
        Order::decode(command, self.pack.model())
    }

    pub(super) fn errors_of(&self, command: Command) -> &'static [Failure] {
        match self.order(command) {
            Some(Order::Control(Control::Seek(_) | Control::Recalibrate)) => {
                failures![EquipmentCheck, SeekCheck, FileProtected.at(AT_START)]
            }
            Some(Order::Control(Control::SetFileMask)) => failures![InvalidSequence],
            Some(Order::Control(_)) | None => &[],
            Some(Order::Read(Read::HomeAddress) | Order::Search(Search::HomeAddress)) => {
                failures![EquipmentCheck, DataCheck, Overrun, EndOfCylinder, FileProtected]
            }
            Some(Order::Read(_) | Order::Search(_)) => failures![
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
            Some(Order::Write(Write::Update(_) | Write::HomeAddress)) => failures![
                EquipmentCheck,
                DataCheck,
                Overrun,
                FileProtected.at(AT_START),
                InvalidSequence,
            ],
            Some(Order::Write(_)) => failures![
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
        let trouble = match error {
            DeviceError::CommandReject => Trouble::InvalidCommand,
            DeviceError::InterventionRequired => Trouble::NotReady,
            DeviceError::EquipmentCheck => Trouble::Unsafe,
            DeviceError::DataCheck => Trouble::DataCheck,
            DeviceError::SeekCheck => Trouble::SeekCheck,
            DeviceError::CountAreaCheck => Trouble::CountAreaCheck,
            DeviceError::MissingAddressMarker => Trouble::MissingAddressMarker,
            DeviceError::NoRecordFound => Trouble::NoRecordFound,
            DeviceError::TrackConditionCheck => Trouble::TrackCondition,
            DeviceError::TrackOverrun => Trouble::TrackOverrun,
            DeviceError::EndOfCylinder => Trouble::EndOfCylinder,
            DeviceError::FileProtected => Trouble::FileProtected,
            DeviceError::InvalidSequence => Trouble::InvalidSequence,
            _ => return,
        };
        self.plant(trouble, bytes);
    }

    pub(super) fn address_length(&self, command: Command) -> usize {
        match self.order(command) {
            Some(Order::Write(Write::HomeAddress)) => HOME_ADDRESS,
            Some(Order::Write(Write::Update(_))) => 0,
            Some(Order::Write(_)) => COUNT,
            _ => 0,
        }
    }

    /// The track, and within it the record if the drive knows which comes next.
    pub(super) fn record_for(&self, command: Command) -> Option<u64> {
        let area = match self.order(command)? {
            Order::Control(_) => return None,
            Order::Read(Read::From(area)) | Order::Write(Write::Update(area)) => Some(area),
            Order::Read(Read::Count) | Order::Write(Write::Record { .. } | Write::Erase) => {
                Some(Area::Count)
            }
            _ => None,
        };
        let index = match (area, self.chain.place) {
            (Some(area), Place::Past(passed, index)) => index + usize::from(passed >= area),
            _ => 0,
        };
        Some((self.pack.model().number(self.arm) as u64) << 16 | index as u64)
    }

    pub(super) fn spoil_written(&mut self, command: Command) {
        match self.order(command) {
            Some(Order::Write(Write::HomeAddress)) => self.pack.spoil(self.arm, Spot::HomeAddress),
            Some(Order::Write(Write::Erase)) => {}
            Some(Order::Write(_)) => {
                for &Segment { track, index } in &self.task.segments {
                    self.pack.spoil(track, Spot::Record(index));
                }
            }
            _ => {}
        }
    }

    /// Makes the command end with a data check if it has read a spoiled record.
    pub(super) fn check_segments(&mut self, sense: &mut Sense) {
        let is_spoiled = |it: &Segment| self.pack.is_spoiled(it.track, Spot::Record(it.index));
        if let Some(segment) = self.task.segments.iter().copied().find(is_spoiled) {
            self.record_id = self.record(segment).map_or(self.record_id, |(_, record)| record.id);
            self.task.status |= self.latch(Trouble::DataCheck, sense);
        }
    }
}
