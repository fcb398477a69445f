//! The 2311, 2314 and 3330 disk drives, each with its share of its control unit.
//!
//! When a command starts, the drive works out at one go what will pass under the head, moving its
//! own `clock` ahead as it does. The channel is then told how long that takes.

mod command;
mod control;
mod errors;
mod geometry;
mod read;
mod rotation;
mod search;
mod sense;
mod stored;
mod write;

use bytes::Bytes;

pub(crate) use self::command::{MULTITRACK, is_search};
use self::{
    command::Order,
    geometry::Geometry,
    rotation::{Place, Segment},
    sense::Trouble,
    write::Permit,
};
use super::{DeviceError, Ending, Failure, Mechanism, Pace, Response, Room, Sense};
use crate::{
    arch::{Command, DeviceAddress, Time, UnitStatus},
    media::pack::{DiskModel, Pack, TrackAddress},
};

/// A control unit has this many drives, whose addresses differ in their last three bits.
pub(crate) const DRIVES: u16 = 8;

/// What the control unit remembers from one command of a channel program to the next.
#[derive(Clone, Debug, Default)]
struct Chain {
    file_mask: Option<u8>,
    place: Place,
    permit: Permit,
    /// The index point has gone by since a data area or home address was last read or written.
    passed_index: bool,
    /// Space count was given other lengths than the record has.
    is_misspaced: bool,
    /// A command has positioned the arm, so the control unit knows which head is selected.
    has_sought: bool,
}

/// What the command in progress needs when its transfer ends.
#[derive(Clone, Debug, Default)]
struct Task {
    /// Unit check or unit exception, if it is to end with either.
    status: UnitStatus,
    /// The records that it writes or compares.
    segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
pub(crate) struct DiskDrive {
    /// Its place on the control unit.
    number: u8,
    /// An empty drive has a blank one, which nothing can reach.
    pub(super) pack: Pack,
    pub(super) is_empty: bool,
    /// The pack is turning, and the heads are out.
    is_loaded: bool,
    is_protected: bool,
    /// The guest has written on the pack.
    pub(super) is_changed: bool,
    arm: TrackAddress,
    /// The sector of the last record that was used.
    sector: u8,
    /// That record's identifier. Until a count area has passed, it is the track's address and 0.
    record_id: [u8; 5],
    now: Time,
    /// When the head will have passed all that the command has dealt with so far.
    clock: Time,
    /// After a formatting write, the control unit erases the track up to the index point.
    erases_until: Time,
    /// The control unit has answered busy to this drive's address.
    pub(crate) is_owed_control_unit_end: bool,
    chain: Chain,
    task: Task,
}

impl DiskDrive {
    pub(crate) fn new(
        address: DeviceAddress,
        model: DiskModel,
        pack: Option<Pack>,
        is_protected: bool,
    ) -> Self {
        Self {
            number: (address.get() % DRIVES) as u8,
            is_empty: pack.is_none(),
            is_loaded: pack.is_some(),
            pack: pack.unwrap_or_else(|| Pack::blank(model)),
            is_protected,
            is_changed: false,
            arm: TrackAddress::default(),
            sector: 0,
            record_id: [0; 5],
            now: Time::ZERO,
            clock: Time::ZERO,
            erases_until: Time::ZERO,
            is_owed_control_unit_end: false,
            chain: Chain::default(),
            task: Task::default(),
        }
    }

    /// Becomes `fresh`, a drive like this one with another pack.
    pub(super) fn mount(&mut self, fresh: Self) {
        *self = Self { is_owed_control_unit_end: self.is_owed_control_unit_end, ..fresh };
    }

    /// Stops the drive. The pack stays on it.
    pub(crate) fn unload(&mut self) {
        self.is_loaded = false;
    }

    /// Starts a drive that was stopped. Its heads come out at cylinder 0.
    pub(crate) fn load(&mut self) {
        if !self.is_loaded {
            (self.is_loaded, self.arm) = (!self.is_empty, TrackAddress::default());
        }
    }

    /// A sense command ends any orientation. Says whether it clears the errors too, as on a 3830.
    pub(crate) fn give_sense(&mut self) -> bool {
        let Chain { file_mask, has_sought, .. } = self.chain;
        self.chain = Chain { file_mask, has_sought, ..Chain::default() };
        self.is_3330()
    }

    /// Frees the control unit.
    pub(crate) fn reset(&mut self) {
        self.erases_until = Time::ZERO;
    }

    /// Until when it keeps its control unit busy, with or without a channel program.
    pub(crate) fn erases_until(&self) -> Time {
        self.erases_until
    }

    /// A new channel program has no file mask, and does not know where the head is on the track.
    pub(crate) fn begin_chain(&mut self) {
        self.chain = Chain::default();
    }

    fn is_3330(&self) -> bool {
        self.pack.model() == DiskModel::Ibm3330
    }

    fn geometry(&self) -> &'static Geometry {
        Geometry::of(self.pack.model())
    }

    fn latch(&self, trouble: Trouble, sense: &mut Sense) -> UnitStatus {
        trouble.latch(self.pack.model(), sense)
    }

    /// The pace at which `length` bytes move if the last is to at the drive's clock.
    fn pace(&self, length: usize) -> Pace {
        let per_byte = self.geometry().per_byte;
        Pace { latency: self.clock - self.now - per_byte * length as u64, per_byte }
    }

    fn send(&self, bytes: Vec<u8>) -> Response {
        let pace = self.pace(bytes.len());
        Response::Input(bytes.into(), pace)
    }

    fn receive(&self, length: usize) -> Response {
        Response::Output(Room::Exactly(length), self.pace(length))
    }

    /// Both ends, once the area has gone by. The channel may have stopped sending before that.
    fn end(&self, status: UnitStatus) -> Ending {
        Ending::after(self.clock - self.now, status | self.task.status)
    }

    /// What makes the control unit refuse `order` as soon as it sees it.
    fn objection(&self, order: Order, permit: Permit) -> Option<Trouble> {
        match order {
            Order::Control(control) => self.objection_to_control(control),
            Order::Write(write) => self.objection_to_write(write, permit),
            Order::Read(command::Read::Ipl) if !self.is_3330() => {
                self.chain.file_mask.and(Some(Trouble::InvalidCommand))
            }
            Order::Read(command::Read::Ipl) => {
                self.chain.file_mask.and(Some(Trouble::InvalidSequence))
            }
            Order::Read(_) | Order::Search(_) => None,
        }
    }
}

impl Mechanism for DiskDrive {
    fn kind(&self) -> &'static str {
        self.pack.model().name()
    }

    fn is_ready(&self) -> bool {
        self.is_loaded
    }

    fn block(&self, _: Command) -> Option<u64> {
        Some(self.pack.model().number(self.arm) as u64 + 1)
    }

    fn tell_time(&mut self, now: Time) {
        self.now = now;
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        let permit = std::mem::take(&mut self.chain.permit);
        let order = Order::decode(command, self.pack.model()).ok_or(Trouble::InvalidCommand);
        let order = match order.and_then(|it| self.objection(it, permit).map_or(Ok(it), Err)) {
            Ok(order) => order,
            Err(trouble) => return Response::Refuse(self.latch(trouble, sense)),
        };
        self.task.status = UnitStatus::empty();
        self.task.segments.clear();
        self.clock = self.now;
        if self.erases_until > self.now && !matches!(order, Order::Write(_)) {
            (self.clock, self.chain.place) = (self.erases_until, Place::Index);
        }
        let multitrack = command.0 & MULTITRACK != 0;
        let response = match order {
            Order::Control(control) => self.start_control(control, *sense),
            Order::Search(search) => self.start_search(search, multitrack, sense),
            Order::Read(read) => self.start_read(read, multitrack, permit, sense),
            Order::Write(write) => self.start_write(write, permit, sense),
        };
        response.unwrap_or_else(|trouble| {
            self.task.status = self.latch(trouble, sense);
            self.send(Vec::new())
        })
    }

    fn finish(&mut self, command: Command, data: Bytes, sense: &mut Sense) -> Ending {
        let has_failed =
            self.task.status.contains(UnitStatus::UNIT_CHECK) && self.task.segments.is_empty();
        let ending = match Order::decode(command, self.pack.model()).filter(|_| !has_failed) {
            Some(Order::Control(control)) => self.finish_control(control, &data),
            Some(Order::Search(search)) => Ok(self.finish_search(search, command, &data, sense)),
            Some(Order::Write(write)) => self.finish_write(write, &data),
            Some(Order::Read(_)) | None => Ok(Ending::together(self.task.status)),
        };
        ending.unwrap_or_else(|trouble| self.end(self.latch(trouble, sense)))
    }

    fn sense(&self, errors: Sense) -> Vec<u8> {
        self.sense_bytes(errors)
    }

    fn errors(&self, command: Command) -> &'static [Failure] {
        self.errors_of(command)
    }

    fn add_sense(&self, error: DeviceError, _: bool, bytes: &mut [u8]) {
        self.add_error(error, bytes);
    }

    fn header_length(&self, command: Command) -> usize {
        self.address_length(command)
    }

    fn spoil(&mut self, command: Command) {
        self.spoil_written(command);
    }

    fn record_number(&self, command: Command) -> Option<u64> {
        self.record_for(command)
    }
}
