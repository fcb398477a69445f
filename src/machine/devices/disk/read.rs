//! The read commands.

use super::command::{Area, Read};
use super::{DiskDrive, DiskError, Orientation, WritePermission, rotation::RecordSegment};
use crate::machine::devices::{Device, Response, Sense};
use crate::media::pack::{TrackAddress, TrackArea};

/// Read data, with which a program takes up an overflow record again.
const RESTART: u8 = 0x06;

impl DiskDrive {
    pub(super) fn start_read(
        &mut self,
        read: Read,
        multitrack: bool,
        permission: WritePermission,
        sense: &mut Sense,
    ) -> Result<Response, DiskError> {
        let (segment, area) = match read {
            Read::HomeAddress => {
                self.chain.passed_index = false;
                let home_address = self.pass_home_address(multitrack)?;
                self.chain.passed_index = false;
                if self.pack.is_spoiled(self.arm, TrackArea::HomeAddress) {
                    self.task.status = self.latch(DiskError::DataCheck, sense);
                }
                return Ok(self.send(home_address.to_vec()));
            }
            Read::Count => {
                let segment = self.next_record(false, multitrack)?;
                self.pass_areas(segment, Area::Count, Area::Count)?;
                return Ok(self.send(self.record(segment)?.1.count().to_vec()));
            }
            Read::RestOfTrack => return self.read_rest_of_track(sense),
            Read::RecordZero => (self.find_record_zero(multitrack)?, Area::Count),
            Read::Ipl => (self.find_ipl_record()?, Area::Data),
            Read::From(area) => {
                if area > Area::Count {
                    self.chain.permission = permission.after_data();
                }
                (self.record_with(area, multitrack)?, area)
            }
        };
        self.pass_whole(segment, area, RESTART, sense)?;
        self.check_segments(sense);
        Ok(self.send(self.gather(area)))
    }

    /// It is read from the addressed track even if that is defective, since it names the alternate.
    fn find_record_zero(&mut self, multitrack: bool) -> Result<RecordSegment, DiskError> {
        if self.chain.place != Orientation::HomeAddress {
            self.chain.passed_index = false;
            self.pass_home_address(multitrack)?;
        }
        let segment = RecordSegment { track: self.arm, index: 0 };
        if self.record(segment).is_err() {
            self.clock = self.next_index();
            return Err(DiskError::NoRecordZero);
        }
        Ok(segment)
    }

    fn find_ipl_record(&mut self) -> Result<RecordSegment, DiskError> {
        self.begin_chain();
        let seek = self.move_arm(TrackAddress::default());
        self.clock += seek;
        self.pass_home_address(false)?;
        self.next_record(false, false)
    }

    /// Each record up to the index point. Neither overflow nor end of file is noticed.
    fn read_rest_of_track(&mut self, sense: &mut Sense) -> Result<Response, DiskError> {
        if self.chain.place == Orientation::Lost {
            self.pass_home_address(false)?;
        }
        let track = self.usable_track()?;
        let first = if let Orientation::Past(_, index) = self.chain.place { index + 1 } else { 1 };
        let mut bytes = Vec::new();
        for index in first..self.track(track)?.records().count() {
            let segment = RecordSegment { track, index };
            self.pass_areas(segment, Area::Count, Area::Data)?;
            let record = self.record(segment)?.1;
            bytes.extend([&record.count(), record.key, record.data].concat());
            if self.pack.is_spoiled(track, TrackArea::Record(index)) {
                self.task.status = self.latch(DiskError::DataCheck, sense);
                break;
            }
        }
        Ok(self.send(bytes))
    }
}
