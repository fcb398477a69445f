//! The errors by name, and what each is physically: when it comes, and what becomes of the record.
//!
//! Each device lists its own errors in [`Device::errors`](super::Device::errors). Those of the
//! channel and the interface, which any device can meet, are here.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Device, Sense};
use crate::arch::{Command, Phase};

/// An error, by its name in the manuals where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the manuals' names need no gloss")]
#[non_exhaustive]
pub enum DeviceError {
    CommandReject,
    InterventionRequired,
    BusOutCheck,
    EquipmentCheck,
    DataCheck,
    Overrun,
    UnitCheck,
    UnitException,
    IncorrectLength,
    ProgramCheck,
    ProtectionCheck,
    ChannelDataCheck,
    ChannelControlCheck,
    InterfaceControlCheck,
    ChainingCheck,
    DamagedData,
    Custom,
    Busy,
    NotOperational,
    NoResponse,
    LostInterruption,
    LateInterruption,
    SpuriousInterruption,
    MachineCheck,
    SeekCheck,
    CountAreaCheck,
    MissingAddressMarker,
    NoRecordFound,
    TrackConditionCheck,
    TrackOverrun,
    EndOfCylinder,
    FileProtected,
    InvalidSequence,
}

/// What an error does to the record of a command that the device has accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Harm {
    /// The record is good.
    None,
    /// Wrong bytes reach storage or the medium.
    Garbled,
    /// Only the first part is transferred, though the medium moves over all of it.
    CutShort,
    /// The record is never found, so nothing is transferred.
    NotDone,
}

/// How a device has an error on a command.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The error.
    pub error: DeviceError,
    /// When it can come. The usual phase is first.
    pub phases: &'static [Phase],
    /// What becomes of the record.
    pub harm: Harm,
    /// How many bytes the command must move for the error to be possible after its start.
    pub least_bytes: usize,
}

pub(super) const AT_START: &[Phase] = &[Phase::Start];
pub(super) const AT_CHANNEL_END: &[Phase] = &[Phase::ChannelEnd];
pub(super) const AT_DEVICE_END: &[Phase] = &[Phase::DeviceEnd];
const AT_EITHER_END: &[Phase] = &[Phase::ChannelEnd, Phase::DeviceEnd];
const AT_END_OR_START: &[Phase] = &[Phase::ChannelEnd, Phase::Start];
const AT_ANY_TIME: &[Phase] = &[Phase::ChannelEnd, Phase::Start, Phase::DeviceEnd];

impl Failure {
    pub(super) const fn at(self, phases: &'static [Phase]) -> Self {
        Self { phases, ..self }
    }

    /// The same, but only on a command that moves data.
    pub(super) const fn with_data(self) -> Self {
        Self { least_bytes: 1, ..self }
    }

    /// The same, also on a command that moves no data.
    pub(super) const fn without_data(self) -> Self {
        Self { least_bytes: 0, ..self }
    }
}

impl DeviceError {
    /// Every error but damaged data, of which the guest is given no sign.
    pub(crate) const SIGNALLED: [Self; 32] = [
        Self::CommandReject,
        Self::InterventionRequired,
        Self::BusOutCheck,
        Self::EquipmentCheck,
        Self::DataCheck,
        Self::Overrun,
        Self::UnitCheck,
        Self::UnitException,
        Self::IncorrectLength,
        Self::ProgramCheck,
        Self::ProtectionCheck,
        Self::ChannelDataCheck,
        Self::ChannelControlCheck,
        Self::InterfaceControlCheck,
        Self::ChainingCheck,
        Self::Custom,
        Self::Busy,
        Self::NotOperational,
        Self::NoResponse,
        Self::LostInterruption,
        Self::LateInterruption,
        Self::SpuriousInterruption,
        Self::MachineCheck,
        Self::SeekCheck,
        Self::CountAreaCheck,
        Self::MissingAddressMarker,
        Self::NoRecordFound,
        Self::TrackConditionCheck,
        Self::TrackOverrun,
        Self::EndOfCylinder,
        Self::FileProtected,
        Self::InvalidSequence,
    ];

    /// The error as it is on any device that states nothing else.
    pub const fn usual(self) -> Failure {
        let (phases, harm, least_bytes) = match self {
            Self::CommandReject
            | Self::InterventionRequired
            | Self::InvalidSequence
            | Self::Busy
            | Self::NotOperational
            | Self::NoResponse => (AT_START, Harm::None, 0),
            Self::DataCheck => (AT_EITHER_END, Harm::Garbled, 1),
            Self::EquipmentCheck => (AT_EITHER_END, Harm::Garbled, 0),
            Self::BusOutCheck => (AT_END_OR_START, Harm::Garbled, 1),
            Self::ChannelDataCheck => (AT_CHANNEL_END, Harm::Garbled, 1),
            Self::Overrun | Self::ProtectionCheck | Self::ChainingCheck => {
                (AT_CHANNEL_END, Harm::CutShort, 2)
            }
            Self::ProgramCheck => (AT_END_OR_START, Harm::CutShort, 2),
            Self::SeekCheck
            | Self::CountAreaCheck
            | Self::MissingAddressMarker
            | Self::NoRecordFound
            | Self::TrackConditionCheck
            | Self::TrackOverrun
            | Self::EndOfCylinder
            | Self::FileProtected => (AT_CHANNEL_END, Harm::NotDone, 0),
            Self::UnitException => (AT_CHANNEL_END, Harm::None, 0),
            Self::IncorrectLength => (AT_CHANNEL_END, Harm::None, 1),
            Self::DamagedData => (&[Phase::Data] as &[Phase], Harm::None, 1),
            Self::LostInterruption | Self::LateInterruption => (AT_EITHER_END, Harm::None, 0),
            Self::UnitCheck
            | Self::Custom
            | Self::ChannelControlCheck
            | Self::InterfaceControlCheck
            | Self::SpuriousInterruption
            | Self::MachineCheck => (AT_ANY_TIME, Harm::None, 0),
        };
        Failure { error: self, phases, harm, least_bytes }
    }

    /// Its bit in sense byte 0, if that means the same on every device.
    pub fn sense_bit(self) -> u8 {
        match self {
            Self::CommandReject => Sense::COMMAND_REJECT,
            Self::InterventionRequired => Sense::INTERVENTION_REQUIRED,
            Self::BusOutCheck => Sense::BUS_OUT_CHECK,
            Self::EquipmentCheck => Sense::EQUIPMENT_CHECK,
            Self::DataCheck => Sense::DATA_CHECK,
            Self::Overrun => Sense::OVERRUN,
            _ => 0,
        }
    }

    /// Whether only a disk has it.
    pub fn is_of_disks(self) -> bool {
        self >= Self::SeekCheck
    }

    /// How any device meets it on `command`, if it is the channel's, the interface's or the user's.
    fn on_any_device(self, command: Command) -> Option<Failure> {
        let moves_data = !command.is_control();
        match self {
            // Only a command code, or data that goes out, travels on bus out.
            Self::BusOutCheck if !command.is_write() => Some(self.usual().at(AT_START)),
            Self::ProgramCheck | Self::ProtectionCheck | Self::ChannelDataCheck => {
                moves_data.then_some(self.usual())
            }
            Self::EquipmentCheck
            | Self::DataCheck
            | Self::Overrun
            | Self::ChainingCheck
            | Self::UnitException
            | Self::IncorrectLength => None,
            _ => (!self.is_of_disks()).then_some(self.usual()),
        }
    }
}

impl fmt::Display for DeviceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl dyn Device {
    /// How it has `error` on `command`, if it can.
    pub(crate) fn failure(&self, error: DeviceError, command: Command) -> Option<Failure> {
        let own = self.errors(command).iter().find(|failure| failure.error == error);
        own.copied().or_else(|| error.on_any_device(command))
    }
}

/// A list of [`Failure`]s: each error as is usual, or as the calls after it say.
macro_rules! failures {
    ($($error:ident $(.$change:ident($($argument:expr)?))*),* $(,)?) => {
        const { &[$($crate::machine::devices::DeviceError::$error.usual()$(.$change($($argument)?))*),*] }
    };
}

pub(super) use failures;
