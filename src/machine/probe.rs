//! A debugger's view of the machine, under any monitor or none.
//!
//! A probe only looks. It does not even stop the machine: it learns the moment of each sight, and
//! whoever wants to be there runs a copy of the state up to that moment.

use std::{fmt, ops::Range};

use super::{Exit, Machine, Traps};
use crate::{
    arch::Address,
    machine::{
        channel::tap::Tap,
        cpu::Cpu,
        storage::{Marks, Sight},
    },
};

/// Takes each sight with the CPU as it is at the first boundary from which that can be seen.
type Observer = Box<dyn FnMut(&Cpu, Sight) + Send + Sync>;

/// Part of the host side: a clone of the machine has no observer.
#[derive(Default)]
pub(super) struct Probe(Option<Observer>);

impl Probe {
    #[inline(always)]
    pub(super) fn is_attached(&self) -> bool {
        self.0.is_some()
    }
}

impl Clone for Probe {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Probe")
    }
}

impl Machine {
    /// Has `observer` look on, at a machine that has not run since it was cloned.
    pub(crate) fn attach(
        &mut self,
        observer: Observer,
        breakpoints: impl Iterator<Item = Address>,
        watched: impl Iterator<Item = Range<usize>>,
    ) {
        let storage = &mut self.cpu.storage;
        storage.watch.sights = Some(Vec::new());
        storage.watch.breakpoints = breakpoints.map(|address| (address, true)).collect();
        storage.mark_breakpoints();
        watched.for_each(|span| storage.mark(span, Marks::SIGHT));
        self.probe = Probe(Some(observer));
    }

    /// Tells any observer what has happened since the last boundary.
    #[inline(always)]
    pub(crate) fn show_boundary(&mut self) {
        if self.probe.is_attached() {
            self.show(Sight::Boundary);
        }
    }

    #[cold]
    fn show(&mut self, last: Sight) {
        let Some(observer) = &mut self.probe.0 else { return };
        let earlier = self.cpu.storage.watch.sights.replace(Vec::new()).unwrap_or_default();
        earlier.into_iter().chain([last]).for_each(|sight| observer(&self.cpu, sight));
    }

    /// The next instruction is at a marked address. No monitor hears of a mere breakpoint.
    #[inline(never)]
    pub(super) fn reach_mark(&mut self, traps: Traps, tap: &mut dyn Tap) -> Option<Exit> {
        if self.probe.is_attached() {
            self.show(Sight::Address);
        }
        if self.cpu.storage.watch.is_linked(self.cpu.psw.address) {
            return Some(Exit::Address);
        }
        let stop = self.cpu.step();
        self.complete(stop, traps, tap)
    }
}
