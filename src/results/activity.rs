//! When something was busy, kept in bounded space however long the run.

use serde::{Deserialize, Deserializer, Serialize};

use crate::arch::Time;

/// When a run outgrows this many slots, neighbours are joined.
const MOST_SLOTS: usize = 512;

/// How much of each equal slot of time something was busy. The slots widen as the run goes on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// A slot is 2 to this power nanoseconds wide.
    #[serde(deserialize_with = "scale")]
    scale: u32,
    /// The busy nanoseconds in each.
    slots: Vec<u64>,
}

/// A scale that was saved. The widest slots cover all of time.
fn scale<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let scale = Some(u32::deserialize(deserializer)?);
    scale
        .filter(|&scale| scale <= u64::BITS - MOST_SLOTS.ilog2())
        .ok_or_else(|| serde::de::Error::custom("its slots are too wide"))
}

impl Activity {
    /// Notes that it was busy from one moment up to another.
    #[inline(always)]
    pub fn add(&mut self, from: Time, to: Time) {
        let (from, to) = (from.nanos(), to.nanos());
        if to <= from {
            return;
        }
        match self.slots.get_mut((from >> self.scale) as usize) {
            Some(slot) if (from ^ (to - 1)) >> self.scale == 0 => *slot += to - from,
            _ => self.spread(from, to),
        }
    }

    #[cold]
    fn spread(&mut self, mut from: u64, to: u64) {
        self.reach(to);
        while from < to {
            let end = (from | ((1 << self.scale) - 1)).saturating_add(1).min(to);
            self.slots[(from >> self.scale) as usize] += end - from;
            from = end;
        }
    }

    /// Makes the slots cover everything before `end`.
    fn reach(&mut self, end: u64) {
        let last = end.saturating_sub(1);
        while last >> self.scale >= MOST_SLOTS as u64 {
            self.slots = self.slots.chunks(2).map(|pair| pair.iter().sum()).collect();
            self.scale += 1;
        }
        self.slots.resize(self.slots.len().max((last >> self.scale) as usize + 1), 0);
    }

    /// All the time that it was busy.
    pub fn total(&self) -> Time {
        Time::from_nanos(self.slots.iter().sum())
    }

    /// The width of a slot, and the busy time in each, for a run that ends at `end`. Activities of
    /// one run get the same slots.
    pub(crate) fn slots(&self, end: Time) -> (Time, Vec<Time>) {
        let mut whole = self.clone();
        whole.reach(end.nanos());
        (
            Time::from_nanos(1 << whole.scale),
            whole.slots.into_iter().map(Time::from_nanos).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_total_in_few_slots_however_it_is_cut_up() {
        let (mut pieces, mut whole) = (Activity::default(), Activity::default());
        for second in 0..100_000 {
            pieces.add(Time::from_secs(second), Time::from_secs(second + 1));
        }
        whole.add(Time::ZERO, Time::from_secs(100_000));
        assert_eq!(pieces, whole);
        assert_eq!(pieces.total(), Time::from_secs(100_000));
        assert!((MOST_SLOTS / 2..=MOST_SLOTS).contains(&pieces.slots.len()));
    }
}
