//! Where generated code counts jumps, for a CPU that keeps a [`Tally`].
//!
//! Each jump has a row, with a counter for each place at which its sequence may have started. The
//! first run of a sequence goes to the tally itself, which notes its bytes.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::machine::cpu::tally::{SequenceKey, Tally};

/// How far before its end a sequence can start and have a counter, in bytes.
pub(super) const REACH: u32 = 256;

/// Further jumps are counted by a call.
const MOST_ROWS: usize = 1 << 15;

/// A counter whose sequence the tally has not seen. Adding one makes it zero.
const UNSEEN: u64 = u64::MAX;

type CounterRow = [Cell<u64>; REACH as usize / 2];

/// Each row, by the sequence that its first counter is for. None is ever moved or dropped.
#[derive(Debug, Default)]
pub(super) struct JumpCounters(RefCell<FxHashMap<SequenceKey, Box<CounterRow>>>);

impl JumpCounters {
    /// The host address of the row that begins with `first`, if there is room for it.
    pub(super) fn row(&self, first: SequenceKey) -> Option<u64> {
        let mut rows = self.0.borrow_mut();
        let new = || Box::new(std::array::from_fn(|_| Cell::new(UNSEEN)));
        (rows.len() < MOST_ROWS).then(|| rows.entry(first).or_insert_with(new).as_ptr() as u64)
    }

    pub(super) fn settle(&mut self, tally: &mut Tally) {
        for (first, row) in self.0.get_mut() {
            for (offset, counter) in (0..).step_by(2).zip(row.iter()) {
                if counter.get() != UNSEEN {
                    let key = SequenceKey { start: first.start.wrapping_add(offset), ..*first };
                    tally.repeat(key, counter.replace(UNSEEN));
                }
            }
        }
    }
}
