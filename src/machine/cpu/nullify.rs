//! Giving an instruction up, with nothing changed.
//!
//! Any access on the careful path may answer [`Stop::Nullified`]. An operation changes registers and
//! the condition code only after its last access, so what is left to take back is the address, the
//! time, the count, and the bytes that the careful path has stored. An instruction that has seen the
//! timer or an arriving record keeps its time, since storage already shows that moment.

use super::Cpu;
use crate::arch::{Address, Time};

/// What the last instruction to store on the careful path has overwritten.
#[derive(Clone, Debug, Default)]
pub(super) struct UndoLog {
    /// The clock when it stored. No two instructions store at the same time.
    time: Time,
    /// How many events had been logged before.
    events: usize,
    /// The address, the length and the old bytes of each store.
    stores: Vec<(Address, usize, [u8; 8])>,
    /// When an access last brought the timer or an arriving record up to date.
    pub(super) settled_at: Time,
}

impl Cpu {
    /// Notes what a store of `N` bytes at a real address is about to overwrite.
    #[inline(always)]
    pub(super) fn log_for_undo<const N: usize>(&mut self, address: Address) {
        let (log, mut old) = (&mut self.scratch.undo, [0; 8]);
        if log.time != self.now {
            (log.time, log.events) = (self.now, self.storage.watch.events.len());
            log.stores.clear();
        }
        old[..N].copy_from_slice(&self.storage.read::<N>(address));
        log.stores.push((address, N, old));
    }

    /// Takes back the instruction at `address`, which `began` then and has been counted.
    #[cold]
    pub(super) fn nullify(&mut self, address: Address, began: Time) {
        let log = std::mem::take(&mut self.scratch.undo);
        if log.time > began {
            for (at, length, old) in log.stores.into_iter().rev() {
                self.storage.write(at, &old[..length]);
            }
            self.storage.watch.forget_events(log.events);
        }
        (self.psw.address, self.now) = (address, began.max(log.settled_at));
        self.instructions -= 1;
    }
}

#[cfg(test)]
impl Cpu {
    pub(crate) fn set_absent(&mut self, bytes: std::ops::Range<usize>) {
        self.scratch.absent = bytes;
    }
}
