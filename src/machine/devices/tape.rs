//! The 2400-series tape drive, with nine tracks or seven.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    DeviceError, Ending, Failure, Mechanism, Pace, Response, Room, Sense, error::failures,
    seven_track::Mode,
};
use crate::{
    arch::{Command, Time, UnitStatus},
    media::{
        library::Usage,
        tape::{BLOCK_LIMIT, Record, Tape},
    },
};

const WRITE: u8 = 0x01;
const READ: u8 = 0x02;
const REWIND: u8 = 0x07;
const READ_BACKWARD: u8 = 0x0C;
const REWIND_UNLOAD: u8 = 0x0F;
const ERASE_GAP: u8 = 0x17;
const TRACK_IN_ERROR: u8 = 0x1B;
const WRITE_TAPE_MARK: u8 = 0x1F;
const BACKSPACE_BLOCK: u8 = 0x27;
const BACKSPACE_FILE: u8 = 0x2F;
const FORWARD_SPACE_BLOCK: u8 = 0x37;
const FORWARD_SPACE_FILE: u8 = 0x3F;

// Sense byte 0.
const WORD_COUNT_ZERO: u8 = 0x02;
// Sense byte 1.
const NOISE: u8 = 0x80;
const READY: u8 = 0x40;
const NOT_READY: u8 = 0x20;
const SEVEN_TRACKS: u8 = 0x10;
const LOAD_POINT: u8 = 0x08;
const WRITE_STATUS: u8 = 0x04;
const FILE_PROTECTED: u8 = 0x02;
/// Sense byte 2 when no single track is to blame.
const NO_TRACK_IN_ERROR: u8 = 0x03;
// Sense byte 3.
const PHASE_ENCODED: u8 = 0x04;
const BACKWARD: u8 = 0x02;

/// What is left of a tape mark that was written badly: one frame, with a bit of 13 dropped.
const SPOILED_MARK: &[u8] = &[0x12];

// Lengths of tape are in 1/1600 inch, which is one byte at the higher density.
const INCH: u64 = 1600;
const GAP: u64 = INCH * 6 / 10;
const SEVEN_TRACK_GAP: u64 = INCH * 3 / 4;
/// What an erase gap or a tape mark takes.
const LONG_GAP: u64 = INCH * 7 / 2;
const FOOT: u64 = 12 * INCH;
/// What is left of a reel after the end-of-tape marker.
const TRAILER: u64 = 25 * FOOT;
pub(crate) const FULL_REEL_FEET: u32 = 2400;

/// Which of the six models of 2401 a drive is. Models 4 to 6 are 1 to 3 at double the density.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub(crate) struct DriveModel(u8);

impl Default for DriveModel {
    fn default() -> Self {
        Self(2)
    }
}

impl TryFrom<u8> for DriveModel {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        (1..=6).contains(&number).then_some(Self(number)).ok_or("the 2401 has models 1 to 6")
    }
}

impl From<DriveModel> for u8 {
    fn from(model: DriveModel) -> Self {
        model.0
    }
}

impl DriveModel {
    pub(crate) fn is_phase_encoded(self) -> bool {
        self.0 > 3
    }

    fn frames_an_inch(self) -> u64 {
        if self.is_phase_encoded() { 1600 } else { 800 }
    }

    /// 0 to 2, for 37.5, 75 and 112.5 inches a second.
    fn speed_class(self) -> usize {
        usize::from(self.0 - 1) % 3
    }

    fn time_to_pass(self, length: u64) -> Time {
        let per_second = INCH * 75 / 2 * (self.speed_class() as u64 + 1);
        Time::from_nanos((u128::from(length) * 1_000_000_000 / u128::from(per_second)) as u64)
    }

    /// A full reel rewinds in 3, 1.4 or 1 minutes.
    fn time_to_rewind(self, length: u64) -> Time {
        let full_reel_micros = [180_000_000, 84_000_000, 60_000_000][self.speed_class()];
        self.time_to_pass(GAP)
            + Time::from_micros(
                length.saturating_mul(full_reel_micros) / (u64::from(FULL_REEL_FEET) * FOOT),
            )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TapeDrive {
    pub(super) model: DriveModel,
    /// None on a drive with nine tracks.
    pub(super) mode: Option<Mode>,
    pub(super) tape: Tape,
    /// The reel has no write ring.
    pub(super) is_protected: bool,
    /// How far the end-of-tape marker is from the load point.
    pub(super) end_marker: u64,
    pub(super) has_reel: bool,
    pub(super) is_loaded: bool,
    pub(super) usage: Usage,
    /// How many records lie behind the head, and their length.
    pub(super) position: usize,
    pub(super) distance: u64,
    /// Backing over the first block stops in the gap before it, which is not yet the load point.
    pub(super) at_load_point: bool,
    pub(super) wrote_last: bool,
    pub(super) moved_backward: bool,
    /// What the read in progress will end with, beside channel end and device end.
    pub(super) read_status: UnitStatus,
}

impl TapeDrive {
    pub(crate) fn new(
        model: DriveModel,
        mode: Option<Mode>,
        tape: Tape,
        is_protected: bool,
        feet: u32,
    ) -> Self {
        Self {
            model,
            mode,
            tape,
            is_protected,
            end_marker: u64::from(feet) * FOOT,
            has_reel: true,
            is_loaded: true,
            usage: Usage::default(),
            position: 0,
            distance: 0,
            at_load_point: true,
            wrote_last: false,
            moved_backward: false,
            read_status: UnitStatus::empty(),
        }
    }

    /// A drive with no reel, which is not ready until one is mounted.
    pub(crate) fn empty(model: DriveModel, mode: Option<Mode>) -> Self {
        Self {
            has_reel: false,
            is_loaded: false,
            ..Self::new(model, mode, Tape::default(), false, 0)
        }
    }

    pub(crate) fn has_ring(&self) -> bool {
        !self.is_protected
    }

    pub(crate) fn has_seven_tracks(&self) -> bool {
        self.mode.is_some()
    }

    /// Becomes `fresh`, a drive like this one with another reel.
    pub(super) fn mount(&mut self, fresh: Self) {
        *self = Self { mode: self.mode, ..fresh };
    }

    /// Winds the reel back and leaves the drive not ready.
    pub(crate) fn unload(&mut self) {
        self.is_loaded = false;
        self.rewind();
    }

    /// Loads the reel again, if it was unloaded.
    pub(crate) fn load(&mut self) {
        self.is_loaded = self.has_reel;
    }

    fn gap(&self) -> u64 {
        if self.has_seven_tracks() { SEVEN_TRACK_GAP } else { GAP }
    }

    fn converts(&self) -> bool {
        self.mode.is_some_and(|mode| mode.converts(self.moved_backward))
    }

    fn length_of_frames(&self, frames: u64) -> u64 {
        frames * INCH / self.mode.map_or(self.model.frames_an_inch(), Mode::frames_an_inch)
    }

    fn pace(&self, gap: u64) -> Pace {
        // Three thousand bytes, so that neither the density nor the converter leaves a fraction.
        let frames = if self.converts() { 4000 } else { 3000 };
        let time = self.model.time_to_pass(self.length_of_frames(frames));
        Pace {
            latency: self.model.time_to_pass(gap),
            per_byte: Time::from_nanos(time.nanos() / 3000),
        }
    }

    fn length_of(&self, record: &Record) -> u64 {
        record.data().map_or(LONG_GAP, |data| self.gap() + self.length_of_frames(data.len() as u64))
    }

    /// Moves over one record. At either end of the recorded tape there is none, and the reason is
    /// left for the sense bytes: load point, or equipment check for running onto blank tape.
    fn pass(&mut self, backward: bool, sense: &mut Sense) -> Option<Record> {
        (self.moved_backward, self.wrote_last) = (backward, false);
        if backward {
            self.at_load_point = self.position == 0;
            if self.at_load_point {
                // Erased gaps are no records, so backing over the records has not undone them.
                self.distance = 0;
            }
            self.position = self.position.checked_sub(1)?;
        }
        let Some(record) = self.tape.records.get(self.position).cloned() else {
            self.usage.was_read_blank |= self.tape.records.is_empty();
            sense.check(Sense::EQUIPMENT_CHECK);
            return None;
        };
        self.usage.was_read_past_damage |= matches!(record, Record::Unreadable);
        if backward {
            // A mode set may have changed the density since the record was passed.
            self.distance = self.distance.saturating_sub(self.length_of(&record));
        } else {
            self.distance += self.length_of(&record);
            self.position += 1;
            self.at_load_point = false;
        }
        Some(record)
    }

    fn read(&mut self, backward: bool, sense: &mut Sense) -> Response {
        if backward && self.at_load_point {
            self.moved_backward = true;
            return Response::Refuse(UnitStatus::UNIT_CHECK);
        }
        let record = self.pass(backward, sense);
        self.read_status = match &record {
            Some(Record::Block(_)) => UnitStatus::empty(),
            Some(Record::TapeMark) => UnitStatus::UNIT_EXCEPTION,
            Some(Record::BadBlock(_)) => sense.check(Sense::DATA_CHECK),
            Some(Record::Unreadable) => {
                sense.0[1] |= NOISE;
                sense.check(Sense::DATA_CHECK)
            }
            None => UnitStatus::UNIT_CHECK,
        };
        let Some(mut data) = record.as_ref().and_then(Record::data).cloned() else {
            return Response::Input(Bytes::new(), self.pace(LONG_GAP));
        };
        if let Some(mode) = self.mode {
            let status;
            (data, status) = mode.read(&data, backward, sense);
            self.read_status |= status;
        }
        if sense.0[0] & Sense::DATA_CHECK != 0 {
            // Without this bit, recovery programs take a short block for noise and skip it.
            sense.0[1] |= NOISE;
        }
        Response::Input(data, self.pace(self.gap()))
    }

    /// Spaces over one block, or past the next tape mark.
    fn space(&mut self, backward: bool, whole_file: bool, sense: &mut Sense) -> Response {
        let from = self.distance;
        let status = loop {
            match self.pass(backward, sense) {
                None => break UnitStatus::UNIT_CHECK,
                Some(Record::TapeMark) if whole_file => break UnitStatus::empty(),
                Some(Record::TapeMark) => break UnitStatus::UNIT_EXCEPTION,
                Some(Record::Unreadable) if !backward => break sense.check(Sense::DATA_CHECK),
                Some(_) if whole_file => {}
                Some(_) => break UnitStatus::empty(),
            }
        };
        Response::Immediate(Ending::apart(
            self.model.time_to_pass(self.distance.abs_diff(from).max(GAP)),
            status,
        ))
    }

    /// Erases from here on, and records `record` if there is one. Past the end-of-tape marker that
    /// is a unit exception, and at the end of the reel an equipment check.
    fn record(&mut self, record: Option<Record>, sense: &mut Sense) -> UnitStatus {
        if self.distance > self.end_marker + TRAILER {
            return sense.check(Sense::EQUIPMENT_CHECK);
        }
        (self.usage.is_changed, self.wrote_last, self.moved_backward, self.at_load_point) =
            (true, true, false, false);
        if self.position < self.tape.records.len() {
            self.tape.records.truncate(self.position);
        }
        self.distance += record.as_ref().map_or(LONG_GAP, |record| self.length_of(record));
        if let Some(record) = record {
            self.position += 1;
            self.tape.records.push_back(record);
        }
        if self.distance > self.end_marker {
            UnitStatus::UNIT_EXCEPTION
        } else {
            UnitStatus::empty()
        }
    }

    /// Says how long it takes.
    fn rewind(&mut self) -> Time {
        let time = self.model.time_to_rewind(self.distance);
        (self.position, self.distance) = (0, 0);
        (self.at_load_point, self.wrote_last, self.moved_backward) = (true, false, true);
        time
    }
}

impl Mechanism for TapeDrive {
    fn kind(&self) -> &'static str {
        "2400"
    }

    fn is_ready(&self) -> bool {
        self.is_loaded
    }

    fn block(&self, command: Command) -> Option<u64> {
        let is_backward = matches!(command.0, READ_BACKWARD | BACKSPACE_BLOCK | BACKSPACE_FILE);
        Some(self.position as u64 + u64::from(!is_backward))
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        match command.0 {
            READ => self.read(false, sense),
            READ_BACKWARD => self.read(true, sense),
            WRITE | WRITE_TAPE_MARK | ERASE_GAP if self.is_protected => sense.reject(),
            WRITE => {
                self.moved_backward = false;
                let most = if self.converts() { BLOCK_LIMIT / 4 * 3 } else { BLOCK_LIMIT };
                Response::Output(Room::Exactly(most), self.pace(self.gap()))
            }
            WRITE_TAPE_MARK | ERASE_GAP => {
                let status =
                    self.record((command.0 == WRITE_TAPE_MARK).then_some(Record::TapeMark), sense);
                Response::Immediate(Ending::apart(self.model.time_to_pass(LONG_GAP), status))
            }
            FORWARD_SPACE_BLOCK => self.space(false, false, sense),
            FORWARD_SPACE_FILE => self.space(false, true, sense),
            BACKSPACE_BLOCK => self.space(true, false, sense),
            BACKSPACE_FILE => self.space(true, true, sense),
            REWIND => Response::Immediate(Ending::apart(self.rewind(), UnitStatus::empty())),
            // The drive drops ready as the reel starts to turn, and the control unit ends there.
            REWIND_UNLOAD => {
                self.unload();
                let status =
                    UnitStatus::CONTROL_UNIT_END | sense.check(Sense::INTERVENTION_REQUIRED);
                Response::Immediate(Ending::apart(self.model.time_to_rewind(0), status))
            }
            TRACK_IN_ERROR => Response::Output(Room::Exactly(1), self.pace(0)),
            // No operation, and the mode sets, which a nine-track drive takes as that.
            code if code & 7 == 3 => {
                self.mode = self.mode.map(|old| Mode::set_by(command).unwrap_or(old));
                Response::Immediate(Ending::CLEAN)
            }
            _ => sense.reject(),
        }
    }

    fn finish(&mut self, command: Command, data: Bytes, sense: &mut Sense) -> Ending {
        Ending::together(match command.0 {
            WRITE if data.is_empty() => sense.check(WORD_COUNT_ZERO),
            WRITE => {
                let frames = self.mode.map(|mode| mode.write(&data)).unwrap_or(data);
                self.record(Some(Record::Block(frames)), sense)
            }
            TRACK_IN_ERROR => UnitStatus::empty(),
            _ => self.read_status,
        })
    }

    fn sense(&self, Sense(mut bytes): Sense) -> Vec<u8> {
        let bit = |on: bool, bit: u8| if on { bit } else { 0 };
        bytes[1] |= if bytes[0] & Sense::INTERVENTION_REQUIRED == 0 {
            READY
                | bit(self.at_load_point, LOAD_POINT)
                | bit(self.wrote_last, WRITE_STATUS)
                | bit(self.is_protected, FILE_PROTECTED)
        } else {
            NOT_READY
        };
        bytes[1] |= bit(self.has_seven_tracks(), SEVEN_TRACKS);
        bytes[2] |= NO_TRACK_IN_ERROR;
        bytes[3] |=
            bit(self.model.is_phase_encoded(), PHASE_ENCODED) | bit(self.moved_backward, BACKWARD);
        bytes.to_vec()
    }

    /// A tape mark can be misread too. On writing, unit exception is the end-of-tape marker.
    fn errors(&self, command: Command) -> &'static [Failure] {
        match command.0 {
            READ | READ_BACKWARD => failures![
                EquipmentCheck,
                DataCheck.without_data(),
                Overrun,
                ChainingCheck,
                IncorrectLength,
            ],
            WRITE => failures![EquipmentCheck, DataCheck, Overrun, UnitException],
            WRITE_TAPE_MARK | ERASE_GAP => {
                failures![EquipmentCheck, DataCheck.without_data(), UnitException]
            }
            BACKSPACE_BLOCK | BACKSPACE_FILE | FORWARD_SPACE_BLOCK | FORWARD_SPACE_FILE
            | REWIND | REWIND_UNLOAD => failures![EquipmentCheck],
            _ => &[],
        }
    }

    fn add_sense(&self, error: DeviceError, is_short: bool, bytes: &mut [u8]) {
        match (error, bytes.get_mut(1)) {
            (DeviceError::DataCheck, Some(state)) if is_short => *state |= NOISE,
            (DeviceError::InterventionRequired, Some(state)) => {
                *state = *state & !READY | NOT_READY
            }
            _ => {}
        }
    }

    fn spoil(&mut self, command: Command) {
        if matches!(command.0, WRITE | WRITE_TAPE_MARK)
            && let Some(last) = self.tape.records.back_mut()
        {
            *last = Record::BadBlock(last.data().cloned().unwrap_or(SPOILED_MARK.into()));
        }
    }

    fn record_number(&self, command: Command) -> Option<u64> {
        self.block(command).filter(|_| !matches!(command.0, REWIND | REWIND_UNLOAD))
    }
}
