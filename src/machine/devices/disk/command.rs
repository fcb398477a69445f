//! The command codes of the 2841, 2314 and 3830.

use std::cmp::Ordering;

use crate::{arch::Command, media::pack::DiskModel};

// The bits that say what satisfies a search.
const EQUAL: u8 = 0x20;
const HIGH: u8 = 0x40;

/// The first area of a record that a command reads or writes. It goes on to the end of the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Area {
    Count,
    Key,
    Data,
}

/// How much of the address a seek sets. They are in the order in which the file mask bars them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Whole,
    Cylinder,
    Head,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Control {
    NoOperation,
    Restore,
    Seek(Reach),
    Recalibrate,
    SetFileMask,
    SpaceCount,
    SetSector,
    ReadSector,
    /// Reserve and release. With one channel there is nobody to keep out.
    Switch,
    ReadBufferedLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Search {
    HomeAddress,
    Id,
    Key,
    KeyAndData,
    /// Takes up a search of key and data in the next segment of an overflow record.
    Continue,
    /// The same, where the segments before have decided it.
    Decided(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Read {
    Ipl,
    HomeAddress,
    RecordZero,
    Count,
    From(Area),
    RestOfTrack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Write {
    HomeAddress,
    RecordZero,
    Record { overflows: bool },
    Erase,
    Update(Area),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DiskCommand {
    Control(Control),
    Search(Search),
    Read(Read),
    Write(Write),
}

impl DiskCommand {
    pub(super) fn decode(Command(code): Command, model: DiskModel) -> Option<Self> {
        let is_3330 = model == DiskModel::Ibm3330;
        Some(match code {
            0x03 => Self::Control(Control::NoOperation),
            0x07 => Self::Control(Control::Seek(Reach::Whole)),
            0x0B => Self::Control(Control::Seek(Reach::Cylinder)),
            0x1B => Self::Control(Control::Seek(Reach::Head)),
            0x0F => Self::Control(Control::SpaceCount),
            0x13 => Self::Control(Control::Recalibrate),
            0x17 => Self::Control(Control::Restore),
            0x1F => Self::Control(Control::SetFileMask),
            0x94 | 0xB4 => Self::Control(Control::Switch),
            // Itel's seek and set sector, with which systems that were built for Hercules seek.
            0x27 if is_3330 => Self::Control(Control::Seek(Reach::Whole)),
            0x23 if is_3330 => Self::Control(Control::SetSector),
            0x22 if is_3330 => Self::Control(Control::ReadSector),
            0xA4 if is_3330 => Self::Control(Control::ReadBufferedLog),
            0x02 => Self::Read(Read::Ipl),
            0x5E if is_3330 => Self::Read(Read::RestOfTrack),
            0x19 => Self::Write(Write::HomeAddress),
            0x15 => Self::Write(Write::RecordZero),
            0x1D => Self::Write(Write::Record { overflows: false }),
            0x01 => Self::Write(Write::Record { overflows: true }),
            0x11 => Self::Write(Write::Erase),
            0x0D => Self::Write(Write::Update(Area::Key)),
            0x05 => Self::Write(Write::Update(Area::Data)),
            _ => match code & !Command::MULTITRACK {
                0x1A => Self::Read(Read::HomeAddress),
                0x16 => Self::Read(Read::RecordZero),
                0x12 => Self::Read(Read::Count),
                0x1E => Self::Read(Read::From(Area::Count)),
                0x0E => Self::Read(Read::From(Area::Key)),
                0x06 => Self::Read(Read::From(Area::Data)),
                0x39 => Self::Search(Search::HomeAddress),
                0x31 | 0x51 | 0x71 => Self::Search(Search::Id),
                0x29 | 0x49 | 0x69 => Self::Search(Search::Key),
                // The rest are file scan, which the 3830 dropped.
                _ if is_3330 => return None,
                0x2D | 0x4D | 0x6D => Self::Search(Search::KeyAndData),
                0x25 | 0x45 | 0x65 => Self::Search(Search::Continue),
                0x35 | 0x75 => Self::Search(Search::Decided(true)),
                0x55 => Self::Search(Search::Decided(false)),
                _ => return None,
            },
        })
    }
}

/// Whether a search is satisfied by an area that is `ordering` to its argument.
pub(super) fn satisfies(Command(code): Command, ordering: Ordering) -> bool {
    match ordering {
        Ordering::Equal => code & EQUAL != 0,
        Ordering::Greater => code & HIGH != 0,
        Ordering::Less => false,
    }
}

/// The command with which a program goes on with a search that is `ordering` so far.
pub(super) fn continuation(command: Command, ordering: Ordering) -> u8 {
    match ordering {
        Ordering::Equal => command.0 & (EQUAL | HIGH) | 0x05,
        _ if satisfies(command, ordering) => 0x75,
        _ => 0x55,
    }
}

pub(super) fn is_equal_search(Command(code): Command) -> bool {
    code & (EQUAL | HIGH) == EQUAL
}
