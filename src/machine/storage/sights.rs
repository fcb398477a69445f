//! What a debugger can be told of. The log lies with storage, because that is the one thing which
//! the CPU, the channels, the timer and interruptions all have at hand.

use super::{Marks, Storage, Watch};
use crate::arch::{
    Address, Ccw, ChannelStatus, DeviceAddress, Interruption, InterruptionClass, Psw, UnitStatus,
};

/// Who has stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writer {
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
pub(crate) enum Sight {
    /// The machine could pause here.
    Boundary,
    /// Loading is complete, and the CPU has its first PSW.
    Started,
    /// The next instruction is at a marked address.
    Address,
    /// A store has touched bytes that are marked for the debugger.
    Store { writer: Writer, address: Address, old: Vec<u8>, new: Vec<u8> },
    /// An interruption has been delivered, and this old PSW stored.
    Interruption(Interruption, Psw),
    /// A device has been given the command in the CCW at `address`.
    Command { device: DeviceAddress, ccw: Ccw, address: Address },
    /// A device or its channel has presented status.
    Status { device: DeviceAddress, unit: UnitStatus, channel: ChannelStatus, sense: Vec<u8> },
}

impl Watch {
    /// Logs a sight, if a debugger is looking.
    #[inline(always)]
    pub(crate) fn note(&mut self, sight: impl FnOnce() -> Sight) {
        if let Some(sights) = &mut self.sights {
            std::hint::cold_path();
            sights.push(sight());
        }
    }

    pub(super) fn note_store(&mut self, writer: Writer, address: Address, old: &[u8], new: &[u8]) {
        if self.has(address.index()..address.index() + new.len(), Marks::SIGHT) {
            self.note(|| Sight::Store { writer, address, old: old.into(), new: new.into() });
        }
    }

    pub(crate) fn sights_so_far(&self) -> usize {
        self.sights.as_ref().map_or(0, Vec::len)
    }

    /// The instructions that have stored since there were so many sights were the monitor's.
    pub(crate) fn blame_monitor(&mut self, since: usize) {
        for sight in self.sights.iter_mut().flatten().skip(since) {
            if let Sight::Store { writer: writer @ Writer::Instruction, .. } = sight {
                *writer = Writer::Monitor;
            }
        }
    }

    /// Whether a store has been made that somebody must hear of before the next instruction.
    #[inline]
    pub(crate) fn has_news(&self) -> bool {
        self.has_stores() || self.sights.as_ref().is_some_and(|sights| !sights.is_empty())
    }

    /// Whether a program, and not just a debugger, wants control at `address`.
    #[inline]
    pub(crate) fn is_linked(&self, address: Address) -> bool {
        self.is_marked(address, Marks::ADDRESS) && !self.breakpoints.contains(&(address, true))
    }
}

impl Storage {
    /// Marks a debugger's breakpoints, once the programs' addresses have been marked.
    pub(crate) fn mark_breakpoints(&mut self) {
        for index in 0..self.watch.breakpoints.len() {
            let (address, _) = self.watch.breakpoints[index];
            self.watch.breakpoints[index].1 = !self.watch.is_marked(address, Marks::ADDRESS);
            self.mark(address.index()..address.index() + 1, Marks::ADDRESS);
        }
    }
}
