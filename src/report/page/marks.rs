//! The faults and notes of a run, gathered for its timeline.

use std::collections::BTreeMap;

use crate::arch::{DeviceAddress, Time};
use crate::results::{Entry, Record};

/// Past this many, marks that are close together in time become one.
const MOST_MARKS: usize = 600;

/// How much of a mark's text is kept.
const LONGEST_TEXT: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) time: Time,
    pub(super) is_fault: bool,
    pub(super) device: Option<DeviceAddress>,
    pub(super) text: String,
    /// How many it stands for. The time and text are the first one's.
    pub(super) count: u64,
}

#[derive(Debug, Default)]
pub(crate) struct TimelineMarks {
    /// Marks of one kind on one device are joined if their times agree but for this many bits.
    scale: u32,
    marks: BTreeMap<(u64, bool, Option<DeviceAddress>), Mark>,
}

impl TimelineMarks {
    /// Keeps a fault or a note, and passes over any other record.
    #[inline]
    pub(crate) fn add(&mut self, record: &Record) {
        if matches!(record.entry, Entry::Fault { .. } | Entry::Note(_)) {
            self.keep(record);
        }
    }

    #[cold]
    fn keep(&mut self, record: &Record) {
        let (is_fault, device, text) = match &record.entry {
            Entry::Fault { device, what } => (true, *device, what.clone()),
            Entry::Note(note) => (false, None, format!("{}: {note}", record.program)),
            _ => return,
        };
        let text = text.chars().take(LONGEST_TEXT).collect();
        self.insert(Mark { time: record.process, is_fault, device, text, count: 1 });
        while self.marks.len() > MOST_MARKS && self.scale < u64::BITS - 1 {
            self.scale += 1;
            std::mem::take(&mut self.marks).into_values().for_each(|mark| self.insert(mark));
        }
    }

    fn insert(&mut self, mark: Mark) {
        let key = (mark.time.nanos() >> self.scale, mark.is_fault, mark.device);
        self.marks.entry(key).and_modify(|first| first.count += mark.count).or_insert(mark);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Mark> {
        self.marks.values()
    }
}
