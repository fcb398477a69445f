//! The control and sense commands: seeks, the file mask, space count and sectors.

use super::command::{Area, Control, Reach};
use super::geometry::{SECTOR, SECTORS};
use super::{DiskDrive, DiskError, Orientation};
use crate::arch::{Time, UnitStatus};
use crate::machine::devices::{Ending, Response, Sense};
use crate::media::pack::TrackAddress;

/// What the control unit takes to set up a command that does not wait for the track (estimate).
const SETTING_UP: Time = Time::from_micros(10);

/// The bytes BBCCHH.
const SEEK_ADDRESS: usize = 6;
const BUFFERED_LOG: usize = 24;

// The file mask. Its first two bits are for writes.
const RESERVED: u8 = 0x20;
/// The bits that only the 3830 has a use for.
const LATER_BITS: u8 = 0x07;
const SEEK_BITS: u8 = 0x18;

/// The argument that makes set sector do nothing.
const NO_SECTOR: u8 = 0xFF;
/// Set sector ends this many sectors early, for the channel to send the search.
const SECTOR_LEAD: u64 = 3;

impl DiskDrive {
    /// How many of the kinds of seek the file mask bars.
    fn seeks_barred(&self) -> u8 {
        (self.chain.file_mask.unwrap_or_default() & SEEK_BITS) >> SEEK_BITS.trailing_zeros()
    }

    fn reserved_mask_bits(&self) -> u8 {
        if self.is_3330() { RESERVED } else { RESERVED | LATER_BITS }
    }

    pub(super) fn bars_every_seek(&self) -> bool {
        self.seeks_barred() > Reach::Head as u8
    }

    pub(super) fn objection_to_control(&self, control: Control) -> Option<DiskError> {
        let seek = |reach: Reach| self.seeks_barred() > reach as u8;
        match control {
            Control::Seek(reach) => seek(reach).then_some(DiskError::FileProtected),
            Control::Recalibrate => seek(Reach::Whole).then_some(DiskError::FileProtected),
            Control::SetFileMask | Control::Switch => {
                self.chain.file_mask.and(Some(DiskError::InvalidSequence))
            }
            Control::SpaceCount => {
                (self.control_unit.busy_until > self.now).then_some(DiskError::InvalidSequence)
            }
            _ => None,
        }
    }

    /// Lets the time for moving `length` bytes to or from the control unit itself go by.
    fn exchange(&mut self, length: usize) {
        self.clock += SETTING_UP + self.geometry().per_byte * length as u64;
    }

    pub(super) fn start_control(
        &mut self,
        control: Control,
        errors: Sense,
    ) -> Result<Response, DiskError> {
        let place = std::mem::take(&mut self.chain.place);
        self.chain.passed_index = false;
        let answer = match control {
            Control::NoOperation => return Ok(Response::Immediate(self.end(UnitStatus::empty()))),
            Control::SpaceCount => return self.start_space_count(place),
            Control::Switch => self.sense_bytes(errors),
            Control::ReadSector => vec![self.sector],
            Control::ReadBufferedLog => vec![0; BUFFERED_LOG],
            Control::Seek(_) => return Ok(self.take_argument(SEEK_ADDRESS)),
            Control::SetFileMask | Control::SetSector => return Ok(self.take_argument(1)),
            Control::Restore | Control::Recalibrate => return Ok(self.take_argument(0)),
        };
        self.exchange(answer.len());
        Ok(self.send(answer))
    }

    fn take_argument(&mut self, length: usize) -> Response {
        self.exchange(length);
        self.receive(length)
    }

    /// With no orientation, the count area to be passed over is that of record 0.
    fn start_space_count(&mut self, place: Orientation) -> Result<Response, DiskError> {
        self.chain.place = place;
        if place == Orientation::Lost {
            self.pass_home_address(false)?;
        }
        let segment = self.next_record(true, false)?;
        self.pass_areas(segment, Area::Count, Area::Count)?;
        self.task.segments.push(segment);
        Ok(self.receive(3))
    }

    pub(super) fn finish_control(
        &mut self,
        control: Control,
        data: &[u8],
    ) -> Result<Ending, DiskError> {
        match (control, data) {
            (Control::Seek(reach), _) => {
                let target = self.seek_address(reach, data)?;
                Ok(motion(self.move_arm(target)))
            }
            // The arm goes right in before it comes back, wherever it was.
            (Control::Recalibrate, _) => {
                self.move_arm(TrackAddress::default());
                Ok(motion(self.geometry().seek(u16::MAX)))
            }
            (Control::SetFileMask, &[mask]) if mask & self.reserved_mask_bits() == 0 => {
                self.chain.file_mask = Some(mask);
                Ok(Ending::CLEAN)
            }
            (Control::SetSector, &[NO_SECTOR]) => Ok(Ending::CLEAN),
            (Control::SetSector, &[sector]) if sector < SECTORS => self.set_sector(sector.into()),
            (Control::SetFileMask | Control::SetSector, _) => Err(DiskError::InvalidArgument),
            (Control::SpaceCount, _) => {
                let Some(&segment) = self.task.segments.first() else { return Ok(Ending::CLEAN) };
                let given = (0..3).map(|at| data.get(at).copied().unwrap_or_default());
                let count = self.record(segment)?.1.count();
                self.chain.is_misspaced = !given.eq(count[5..].iter().copied());
                Ok(self.end(UnitStatus::empty()))
            }
            _ => Ok(Ending::CLEAN),
        }
    }

    fn seek_address(&self, reach: Reach, data: &[u8]) -> Result<TrackAddress, DiskError> {
        let &[b0, b1, c0, c1, h0, h1] = data else { return Err(DiskError::ShortSeekAddress) };
        let mut target = TrackAddress::from_bytes([c0, c1, h0, h1]);
        if reach == Reach::Head {
            target.cylinder = self.arm.cylinder;
        }
        let is_valid = [b0, b1] == [0, 0] && self.pack.track(target).is_some();
        is_valid.then_some(target).ok_or(DiskError::InvalidSeekAddress)
    }

    /// Says how long it takes.
    pub(super) fn move_arm(&mut self, target: TrackAddress) -> Time {
        let distance = target.cylinder.abs_diff(self.arm.cylinder);
        (self.arm, self.chain.has_sought) = (target, true);
        self.note_track();
        self.geometry().seek(distance)
    }

    fn set_sector(&mut self, sector: u64) -> Result<Ending, DiskError> {
        let geometry = self.geometry();
        let track = self.usable_track().unwrap_or(self.arm);
        let before =
            geometry.layout(self.track(track)?).take_while(|placed| placed.0 < sector * SECTOR);
        self.chain.place = match before.count().checked_sub(1) {
            Some(index) => Orientation::Past(Area::Data, index),
            None => Orientation::Index,
        };
        let early = sector + u64::from(SECTORS) - SECTOR_LEAD;
        Ok(motion(geometry.wait(self.now, early * SECTOR)))
    }
}

/// The channel is let go while the drive works on alone.
fn motion(time: Time) -> Ending {
    if time == Time::ZERO { Ending::CLEAN } else { Ending::apart(time, UnitStatus::empty()) }
}
