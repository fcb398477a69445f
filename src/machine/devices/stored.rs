//! The devices in a snapshot.

use std::collections::VecDeque;

use bytes::Bytes;
use imbl::Vector;

use super::{
    Device, Ending, Room, Sense,
    carriage::CarriageTape,
    character_set::{CharacterSet, TRAIN_SLUGS},
    console::Console,
    control_3811::Control3811,
    disk::DiskDrive,
    printer::Printer,
    punch::Punch,
    reader::{Hopper, Reader, ReaderModel},
    serial_punch::SerialPunch,
    seven_track::Mode,
    stand_in::StandIn,
    tape::{DriveModel, TapeDrive},
};
use crate::{
    arch::{Command, Time, UnitStatus, ebcdic::CodePage},
    media::{
        deck::{COLUMNS, Deck},
        library::Usage,
        tape::Tape,
        transcript::Transcript,
    },
    snapshot::{choice, is_count, is_place, record, stored_as},
};

choice! {
    Device {
        0 => Tape(drive: TapeDrive),
        1 => Reader(reader: Reader),
        2 => Punch(punch: Punch),
        3 => Printer(printer: Printer),
        4 => Console(console: Console),
        5 => StandIn(stand_in: StandIn),
        6 => Disk(drive: Box<DiskDrive>),
        7 => SerialPunch(punch: SerialPunch),
    }
}

record! {
    TapeDrive {
        model: DriveModel,
        tape: Tape,
        is_protected: bool,
        end_marker: u64 where is_count,
        is_loaded: bool,
        usage: Usage,
        position: usize,
        distance: u64 where is_count,
        at_load_point: bool,
        wrote_last: bool,
        moved_backward: bool,
        read_status: UnitStatus,
        mode: Option<Mode>,
        has_reel: bool,
    }
    before 2 |input| Ok(Self::from_format_1(input)?.0);
    check |it| it.position <= it.tape.records.len();
}
stored_as!(DriveModel as u8, |&model| model.into(), |number| number.try_into().ok());
stored_as!(Mode as u8, |mode| mode.0, |code| Mode::set_by(Command(code)));

record! {
    Reader { hopper: Hopper, model: ReaderModel, gives_end_of_file: bool [since 2 else true] }
}
choice! { ReaderModel { 0 => M2540, 1 => M2501B1, 2 => M2501B2, 3 => M1442(punch: SerialPunch) } }
record! {
    Hopper {
        deck: Deck,
        behind: VecDeque<Deck>,
        position: usize where is_place,
        fed: u64 where is_count,
        end_of_file_key: bool,
    }
}

record! {
    SerialPunch { cards: Vector<Bytes>, station: Option<Bytes>, column: usize }
    check |it| it.column <= COLUMNS && it.station.iter().all(|card| [0, COLUMNS].contains(&card.len()));
}
record! { Punch { cards: Vector<Bytes> } }

record! {
    Printer {
        code_page: CodePage,
        carriage: CarriageTape,
        paper: Transcript,
        line: usize,
        is_struck: bool,
        character_set: CharacterSet,
        control: Option<Control3811> [since 2 else None],
    }
    check |it| it.line < it.carriage.lines();
}
record! {
    CharacterSet { buffer: Option<Bytes>, is_folded: bool, blocks_data_check: bool, is_gated: bool }
    check |it| it.buffer.iter().all(|buffer| buffer.len() <= TRAIN_SLUGS);
}
record! {
    CarriageTape { holes: Vec<u16>, signals_overflow: bool [since 2 else true] }
    check |it| it.lines() <= u16::MAX.into();
}
record! {
    Control3811 { index: i64, has_eight_lines_an_inch: bool, print_line: Bytes, is_gated: bool }
    check |it| Control3811::INDEXES.contains(&it.index);
}

record! { Console { code_page: CodePage, paper: Transcript, output: Transcript } }
record! { StandIn {} }

record! { Sense { 0: [u8; 6] } }
record! { Ending { status: UnitStatus, device_end: Option<(Time, UnitStatus)> } }
choice! { Room { 0 => Exactly(bytes: usize), 1 => UpTo(bytes: usize), 2 => Counted(bytes: usize) } }
