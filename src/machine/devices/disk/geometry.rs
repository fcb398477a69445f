//! Where things are on a track, what it holds, and how long the arm takes.
//!
//! Places are in bytes from the index point. Capacities, speeds and the three seek times of each
//! drive are IBM's published ones. How a record's overhead is shared among its gaps is an estimate.

use super::command::Area;
use crate::arch::Time;
use crate::media::pack::{COUNT, CkdRecord, DiskModel, Track};

pub(super) const HOME_ADDRESS_AT: u64 = 30;
/// With this, record 1 of a 3330 is at 237, as in IBM's formula for sector numbers.
pub(super) const RECORD_ZERO_AT: u64 = 94;

/// A 3330's track has 128 sectors of this many bytes.
pub(super) const SECTOR: u64 = 105;
pub(super) const SECTORS: u8 = 128;

pub(super) struct Geometry {
    pub(super) per_byte: Time,
    pub(super) revolution: Time,
    /// What the count area and gaps of a record with no key take, if another record follows.
    overhead: u64,
    /// What a key adds to that. It serves as the gap before a key or data area too.
    key_overhead: u64,
    /// In 512ths, the room that a byte needs to allow for a drive that turns faster.
    tolerance: u64,
    /// The data length of a record 0 that fills the track.
    capacity: u64,
    /// In milliseconds: to the next cylinder, on average, and over all of them.
    seeks: [u64; 3],
    cylinders: u64,
}

impl Geometry {
    pub(super) const fn of(model: DiskModel) -> &'static Self {
        match model {
            DiskModel::Ibm2311 => &Self::IBM_2311,
            DiskModel::Ibm2314 => &Self::IBM_2314,
            DiskModel::Ibm3330 => &Self::IBM_3330,
        }
    }

    const IBM_2311: Self = Self {
        per_byte: Time::from_nanos(6400),
        revolution: Time::from_millis(25),
        overhead: 61,
        key_overhead: 20,
        tolerance: 537,
        capacity: 3694,
        seeks: [25, 75, 135],
        cylinders: DiskModel::Ibm2311.cylinders() as u64,
    };

    /// The hardware manual has a tolerance of 2137/2048. Operating systems round it down to this,
    /// and what they work out to fit must fit.
    const IBM_2314: Self = Self {
        per_byte: Time::from_nanos(3200),
        overhead: 101,
        key_overhead: 45,
        tolerance: 534,
        capacity: 7403,
        ..Self::IBM_2311
    };

    const IBM_3330: Self = Self {
        per_byte: Time::from_nanos(1240),
        revolution: Time::from_nanos(1240 * SECTOR * SECTORS as u64),
        overhead: 135,
        key_overhead: 56,
        tolerance: 512,
        capacity: 13173,
        seeks: [10, 30, 55],
        cylinders: DiskModel::Ibm3330.cylinders() as u64,
    };

    fn key_gap(&self, record: &CkdRecord<'_>) -> u64 {
        if record.key.is_empty() { 0 } else { self.key_overhead }
    }

    /// How far the next record's count area is from this one's.
    pub(super) fn pitch(&self, record: &CkdRecord<'_>) -> u64 {
        let length = (record.key.len() + record.data.len()) as u64;
        self.overhead + self.key_gap(record) + length * self.tolerance / 512
    }

    /// The longest data area of a record whose count area is `at`.
    pub(super) fn room(&self, at: u64) -> u64 {
        (RECORD_ZERO_AT + self.capacity).saturating_sub(at)
    }

    /// Whether `record`, with its count area `at`, ends before the index point.
    pub(super) fn fits(&self, at: u64, record: &CkdRecord<'_>) -> bool {
        let length = (record.key.len() + record.data.len()) as u64;
        at + self.key_gap(record) + length <= RECORD_ZERO_AT + self.capacity
    }

    /// Where `area` begins, from the record's count area.
    pub(super) fn offset(&self, record: &CkdRecord<'_>, area: Area) -> u64 {
        let key = COUNT as u64 + self.key_overhead;
        match area {
            Area::Count => 0,
            Area::Key => key,
            Area::Data => key + record.key.len() as u64 + self.key_gap(record),
        }
    }

    /// Where the data area ends, from the record's count area.
    pub(super) fn end(&self, record: &CkdRecord<'_>) -> u64 {
        self.offset(record, Area::Data) + record.data.len() as u64
    }

    /// Each record of `track`, with the place of its count area.
    pub(super) fn layout<'a>(
        &'static self,
        track: &'a Track,
    ) -> impl Iterator<Item = (u64, CkdRecord<'a>)> {
        track.records().scan(RECORD_ZERO_AT, |next, record| {
            let at = *next;
            *next += self.pitch(&record);
            Some((at, record))
        })
    }

    /// How long it is from `now` until the place `at` comes under the head. Every pack is at its
    /// index point when the run begins.
    pub(super) fn wait(&self, now: Time, at: u64) -> Time {
        let turn = self.revolution.nanos();
        Time::from_nanos(((self.per_byte * at).nanos() + turn - now.nanos() % turn) % turn)
    }

    /// Two straight lines through the three published times. An average seek crosses a third.
    pub(super) fn seek(&self, distance: u16) -> Time {
        let [least, mean, most] = self.seeks.map(|millis| millis * 1000);
        let (third, all) = (self.cylinders / 3, self.cylinders - 1);
        Time::from_micros(match u64::from(distance).min(all) {
            0 => 0,
            far if far > third => mean + (most - mean) * (far - third) / (all - third),
            near => least + (mean - least) * (near - 1) / (third - 1),
        })
    }
}
