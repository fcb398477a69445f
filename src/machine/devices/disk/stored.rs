//! A disk drive in a snapshot.

use super::{Chain, DiskDrive, Permit, Place, Segment, Task, command::Area};
use crate::{
    arch::{DeviceAddress, Time, UnitStatus},
    machine::devices::{
        ControlUnit,
        format_1::{Former, former},
    },
    media::{
        library::Contents,
        pack::{Pack, TrackAddress},
    },
    snapshot::{Damage, Input, choice, is_place, record},
};

record! {
    DiskDrive {
        number: u8,
        pack: Pack,
        is_empty: bool,
        is_loaded: bool,
        is_protected: bool,
        is_changed: bool,
        arm: TrackAddress,
        sector: u8,
        now: Time,
        clock: Time,
        control_unit: ControlUnit,
        chain: Chain,
        task: Task,
        record_id: [u8; 5] [since 2 else [0; 5]],
    }
    before 2 |input| Ok(Self::from_format_1(input)?.0);
    check |it| u16::from(it.number) < ControlUnit::DEVICES && it.pack.track(it.arm).is_some();
}
record! {
    Chain {
        file_mask: Option<u8>,
        place: Place,
        permit: Permit,
        passed_index: bool,
        is_misspaced: bool,
        has_sought: bool [since 2 else true],
    }
    check |it| !matches!(it.place, Place::Past(_, index) if !is_place(&index));
}
record! {
    Task { status: UnitStatus, segments: Vec<Segment> }
    check |it| it.segments.len() <= u8::MAX.into();
}
record! { Segment { track: TrackAddress, index: usize } }
choice! { Place { 0 => Lost, 1 => Index, 2 => HomeAddress, 3 => Past(area: Area, index: usize) } }
choice! { Area { 0 => Count, 1 => Key, 2 => Data } }
choice! { Permit { 0 => Nothing, 1 => RecordZero, 2 => AfterId, 3 => AfterKey, 4 => NextRecord } }

impl DiskDrive {
    /// The drive as format 1 has it. This reader is frozen.
    pub(in crate::machine::devices) fn from_format_1(
        input: &mut Input,
    ) -> Result<(Self, Former), Damage> {
        let (number, pack): (u8, Pack) = input.take()?;
        let fresh = Self::new(DeviceAddress::new(0), pack.model(), Some(pack), false);
        let mut it = Self { number, ..fresh };
        (it.is_empty, it.is_loaded) = input.take()?;
        (it.is_protected, it.is_changed) = input.take()?;
        let former = former(input, Contents::Pack)?;
        (it.arm, it.sector, it.now) = input.take()?;
        (it.clock, it.control_unit) = input.take()?;
        (it.chain, it.task) = input.take()?;
        Ok((it, former))
    }
}
