//! The devices: one state machine each, with no file access and no knowledge of CCWs.
//!
//! A device answers a command with a [`Response`] that says what it will do and how long that
//! takes. The channel then moves the data, asks for the [`Ending`], and keeps the time.

pub(crate) mod carriage;
mod character_set;
pub(crate) mod console;
pub(crate) mod control_3811;
pub(crate) mod disk;
mod error;
pub(crate) mod format_1;
pub(crate) mod printer;
pub(crate) mod punch;
pub(crate) mod reader;
mod sense;
pub(crate) mod serial_punch;
pub(crate) mod seven_track;
pub(crate) mod stand_in;
mod stored;
pub(crate) mod tape;

use bytes::Bytes;
use imbl::Vector;
use serde::{Deserialize, Serialize};

use self::{
    console::Console, disk::DiskDrive, printer::Printer, punch::Punch, reader::Reader,
    serial_punch::SerialPunch, stand_in::StandIn, tape::TapeDrive,
};
pub(crate) use self::{
    error::{DeviceError, Failure, Harm},
    sense::Sense,
};
use crate::{
    arch::{Command, Time, UnitStatus},
    media::{
        deck::COLUMNS,
        library::{Contents, Usage},
        transcript::Transcript,
    },
};

/// The 2821 control unit passes a byte between its buffers and the channel in this time (estimate).
const BUFFER_PACE: Pace = Pace { latency: Time::from_micros(50), per_byte: Time::from_micros(15) };

/// When a transfer begins, and how fast it goes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub(crate) latency: Time,
    pub(crate) per_byte: Time,
}

/// How much a device will take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Room {
    /// It asks for bytes until it has so many, so any other count is an incorrect length. That
    /// includes a device whose records have no set length (Principles of Operation, Write).
    Exactly(usize),
    /// It is content with fewer.
    UpTo(usize),
    /// A disk's count area, and the key and data whose lengths that gives, but no more than this.
    Counted(usize),
}

/// A device's answer to a command.
pub(crate) enum Response {
    /// The command is not carried out.
    Refuse(UnitStatus),
    /// The command moves no data, and channel end comes at once.
    Immediate(Ending),
    /// The device will send this record. For a read backward it is still in forward order.
    Input(Bytes, Pace),
    Output(Room, Pace),
    /// The device has nothing to send until the operator acts.
    Await,
}

/// How a command ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    /// The status that includes channel end.
    pub(crate) status: UnitStatus,
    /// If device end comes apart: how much later, and with what status.
    pub(crate) device_end: Option<(Time, UnitStatus)>,
}

impl Ending {
    pub(crate) const CLEAN: Self = Self::together(UnitStatus::empty());

    /// Channel end and device end at once, with `more`.
    pub(crate) const fn together(more: UnitStatus) -> Self {
        Self { status: UnitStatus::ENDS.union(more), device_end: None }
    }

    /// Channel end and device end with `more`, when `delay` has passed.
    pub(crate) fn after(delay: Time, more: UnitStatus) -> Self {
        let device_end = (delay != Time::ZERO).then_some((delay, UnitStatus::DEVICE_END));
        Self { device_end, ..Self::together(more) }
    }

    /// Channel end, and after `delay` device end with `more`.
    pub(crate) const fn apart(delay: Time, more: UnitStatus) -> Self {
        Self {
            status: UnitStatus::CHANNEL_END,
            device_end: Some((delay, UnitStatus::DEVICE_END.union(more))),
        }
    }
}

/// What every device does. Sense commands, and commands to a device that is not ready, are
/// answered for it.
pub(crate) trait Mechanism {
    /// The model number, as experiment files write it.
    fn kind(&self) -> &'static str;

    fn is_ready(&self) -> bool {
        true
    }

    /// Which record `command` would be for, from 1, if the device has a place in its medium.
    fn block(&self, _command: Command) -> Option<u64> {
        None
    }

    /// Comes before each start and finish, for a device that moves by itself.
    fn tell_time(&mut self, _now: Time) {}

    /// Takes a command, and records any error in `sense`.
    fn start(&mut self, command: Command, sense: &mut Sense) -> Response;

    /// Ends a transfer. For output, `data` is what the channel sent.
    fn finish(&mut self, command: Command, data: Bytes, sense: &mut Sense) -> Ending;

    /// The sense bytes: `errors`, with the bits that show the device's present state.
    fn sense(&self, errors: Sense) -> Vec<u8> {
        vec![errors.0[0]]
    }

    /// The errors that it can have on `command`, beyond those that any device can.
    fn errors(&self, command: Command) -> &'static [Failure];

    /// Adds what it says of `error` beside the bit in sense byte 0. `is_short` is for a read of so
    /// few bytes that a program could take them for noise.
    fn add_sense(&self, _error: DeviceError, _is_short: bool, _bytes: &mut [u8]) {}

    /// How many bytes of what `command` writes say where the record is and how long. No error
    /// changes those.
    fn header_length(&self, _command: Command) -> usize {
        0
    }

    /// Makes what `command` has just written read with a data check, until it is written again.
    fn spoil(&mut self, _command: Command) {}

    /// A number for the record that `command` would be for. It rises along the medium.
    fn record_number(&self, command: Command) -> Option<u64> {
        self.block(command)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Device {
    Tape(TapeDrive),
    Disk(Box<DiskDrive>),
    Reader(Reader),
    Punch(Punch),
    SerialPunch(SerialPunch),
    Printer(Printer),
    Console(Console),
    StandIn(StandIn),
}

impl Device {
    /// Whether it takes a reel or a pack.
    pub(crate) fn is_drive(&self) -> bool {
        matches!(self, Self::Tape(_) | Self::Disk(_))
    }

    /// Whether there is a reel or pack on it, loaded or not.
    pub(crate) fn has_medium(&self) -> bool {
        match self {
            Self::Tape(drive) => drive.has_reel,
            Self::Disk(drive) => !drive.is_empty,
            _ => false,
        }
    }

    /// What is on its reel or pack. The digest also counts a medium as it was when it went to
    /// another drive, and an empty tape drive as a tape with nothing on it, so this gives those too.
    pub(crate) fn contents(&self) -> Option<(Contents, Usage)> {
        match self {
            Self::Tape(drive) => Some((Contents::Tape(drive.tape.clone()), drive.usage)),
            Self::Disk(drive) if !drive.is_empty || drive.is_changed => {
                let usage = Usage { is_changed: drive.is_changed, ..Usage::default() };
                Some((Contents::Pack(drive.pack.clone()), usage))
            }
            _ => None,
        }
    }

    /// Whether it takes the same reels or packs as `other`.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tape(a), Self::Tape(b)) => a.has_seven_tracks() == b.has_seven_tracks(),
            _ => self.mechanism().kind() == other.mechanism().kind(),
        }
    }

    /// Gives a fresh drive a medium that the guest has used.
    pub(crate) fn set_contents(&mut self, contents: Contents, usage: Usage) {
        match (self, contents) {
            (Self::Tape(drive), Contents::Tape(tape)) => (drive.tape, drive.usage) = (tape, usage),
            (Self::Disk(drive), Contents::Pack(pack)) => {
                (drive.pack, drive.is_changed) = (pack, usage.is_changed);
            }
            _ => {}
        }
    }

    /// Its medium has gone to another drive, so once it is unloaded it cannot be made ready.
    pub(crate) fn give_up_medium(&mut self) {
        match self {
            Self::Tape(drive) => drive.has_reel = false,
            Self::Disk(drive) => drive.is_empty = true,
            _ => {}
        }
    }

    /// Changes the reel or pack for that of `fresh`, a drive like this one.
    pub(crate) fn mount(&mut self, fresh: Self) {
        match (self, fresh) {
            (Self::Tape(drive), Self::Tape(fresh)) => drive.mount(fresh),
            (Self::Disk(drive), Self::Disk(fresh)) => drive.mount(*fresh),
            _ => {}
        }
    }

    /// What it has printed so far, if it prints.
    pub(crate) fn paper(&self) -> Option<&Transcript> {
        match self {
            Self::Printer(printer) => Some(printer.paper()),
            Self::Console(console) => Some(console.paper()),
            _ => None,
        }
    }

    /// The cards that it has punched so far, 80 bytes each, if it can punch.
    pub(crate) fn punched(&self) -> Option<&Vector<Bytes>> {
        match self {
            Self::Punch(punch) => Some(&punch.cards),
            Self::SerialPunch(punch) => Some(&punch.cards),
            Self::Reader(reader) => reader.punch().map(|punch| &punch.cards),
            _ => None,
        }
    }

    /// How many bytes it has printed or punched, if it does either.
    pub(crate) fn output_length(&self) -> Option<usize> {
        let cards = self.punched().map(|cards| cards.len() * COLUMNS);
        cards.or(self.paper().map(Transcript::len))
    }

    pub(crate) fn mechanism(&self) -> &dyn Mechanism {
        match self {
            Self::Tape(device) => device,
            Self::Disk(device) => &**device,
            Self::Reader(device) => device,
            Self::Punch(device) => device,
            Self::SerialPunch(device) => device,
            Self::Printer(device) => device,
            Self::Console(device) => device,
            Self::StandIn(device) => device,
        }
    }

    pub(crate) fn mechanism_mut(&mut self) -> &mut dyn Mechanism {
        match self {
            Self::Tape(device) => device,
            Self::Disk(device) => &mut **device,
            Self::Reader(device) => device,
            Self::Punch(device) => device,
            Self::SerialPunch(device) => device,
            Self::Printer(device) => device,
            Self::Console(device) => device,
            Self::StandIn(device) => device,
        }
    }
}
