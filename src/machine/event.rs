//! The one stream of events, from which the monitor feeds test-analysis programs and the debugger.
//!
//! The machine logs an event only if somebody has asked for it, and hands the log to its [`Tap`] at
//! the next instruction boundary. An observer only looks, so it works under any monitor or none.

use std::ops::Range;

use super::{Exit, Machine, channel::tap::Tap, storage::Marks};
use crate::arch::{
    Address, Ccw, ChannelStatus, DeviceAddress, Interruption, InterruptionClass, Psw, UnitStatus,
};

/// Who has stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StoredBy {
    Instruction,
    /// A channel, for this device and under the CCW at this address.
    Channel(DeviceAddress, Address),
    Interruption(InterruptionClass),
    Timer,
    /// Initial program loading, which leaves the device's address.
    Ipl,
    /// A test-analysis program.
    Program,
    /// The resident monitor, on the guest's behalf.
    Monitor,
    Debugger,
}

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// The machine could pause here.
    Boundary,
    /// Loading is complete, and the CPU has its first PSW.
    Started,
    /// The next instruction is at a marked address.
    Address,
    /// A store has touched marked bytes at this real address. If it `is_linked`, a program is to have
    /// control before the next instruction.
    Store { writer: StoredBy, address: Address, old: Vec<u8>, new: Vec<u8>, is_linked: bool },
    /// An interruption has been delivered, and this old PSW stored.
    Interruption(Interruption, Psw),
    /// A device has been given the command in the CCW at `address`.
    Command { device: DeviceAddress, ccw: Ccw, address: Address },
    /// A device or its channel has presented status.
    Status { device: DeviceAddress, unit: UnitStatus, channel: ChannelStatus, sense: Vec<u8> },
}

impl Machine {
    /// Logs events of every kind from now on, with those at the `breakpoints` and for stores into the
    /// `watched` real addresses. The machine must not have run since it was cloned, and its own clones
    /// are not observed.
    pub(crate) fn observe(&mut self, breakpoints: &[Address], watched: Vec<Range<usize>>) {
        let storage = &mut self.cpu.storage;
        storage.watch.is_observed = true;
        for address in breakpoints {
            storage.mark(address.index()..address.index() + 1, Marks::BREAKPOINT);
        }
        watched.into_iter().for_each(|span| storage.mark(span, Marks::WATCHPOINT));
    }

    /// Marks the addresses and the spans of storage to which programs are linked, unless they have
    /// been marked since the machine was cloned and since [`Self::forget_links`].
    pub(crate) fn link(
        &mut self,
        addresses: impl Iterator<Item = Address>,
        stores: impl Iterator<Item = Range<usize>>,
    ) {
        let storage = &mut self.cpu.storage;
        if !std::mem::replace(&mut storage.watch.has_links, true) {
            storage.watch.clear(Marks::LINKED_ADDRESS | Marks::LINKED_STORE);
            for address in addresses {
                storage.mark(address.index()..address.index() + 1, Marks::LINKED_ADDRESS);
            }
            stores.for_each(|span| storage.mark(span, Marks::LINKED_STORE));
        }
    }

    pub(crate) fn forget_links(&mut self) {
        self.cpu.storage.watch.has_links = false;
    }

    /// Hands `tap` the log, with `last` at its end. Says whether a program has had control.
    #[inline(always)]
    pub(crate) fn publish(&mut self, last: Event, tap: &mut dyn Tap) -> bool {
        let watch = &mut self.cpu.storage.watch;
        let has_linked_store = watch.has_linked_store;
        if watch.is_observed || has_linked_store {
            std::hint::cold_path();
            watch.note(|| last);
            watch.has_linked_store = false;
            let events = std::mem::take(&mut watch.events);
            tap.take_events(self, events);
        }
        has_linked_store
    }

    /// The next instruction is at a marked address. A mere breakpoint does not stop the machine.
    #[inline(never)]
    pub(super) fn reach_mark(&mut self, tap: &mut dyn Tap) -> Option<Exit> {
        self.publish(Event::Address, tap);
        if self.cpu.storage.watch.is_marked(self.cpu.psw.address, Marks::LINKED_ADDRESS) {
            return Some(Exit::Address);
        }
        self.step(tap)
    }
}
