//! The modified machine in monitor mode: interruptions by way of the relocated control area, and
//! the execution of the monitor. See [`crate::machine::cpu::modified`].

use std::collections::BTreeMap;

use super::{Deadline, Executor, Exit, Machine, Pending, Traps, devices::TapeDrive};
use crate::{
    arch::{DeviceAddress, Interruption, InterruptionClass, Psw, Time, low_storage},
    machine::{
        channel::{
            Channels,
            tap::{NoTap, Tap},
        },
        cpu::{
            Cpu, Stop,
            modified::{MONITOR_STORAGE, Modification},
        },
        storage::Storage,
    },
    media::tape::Tape,
};

/// The old and the new PSW of the timing unit's signal, in the control area.
const SIGNAL_PSWS: [usize; 2] = [8, 16];

/// Why the monitor has stopped executing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Leave {
    /// It has loaded a PSW in the problem state.
    Returned,
    /// It waits, or has let in an interruption that is pending.
    Interruptible,
    Deadline,
    /// It has itself caused an interruption.
    Checked(Interruption),
}

impl Machine {
    /// IPLs `tape` on a machine like this one, whose storage goes on into the monitor's. The
    /// guest's storage, devices and clock are thus as they would be without a monitor.
    pub(crate) fn load_monitor(&self, tape: Tape) -> Modification {
        let (limit, address) = (self.cpu.storage.bytes().len(), DeviceAddress::new(0x100));
        let drive = Box::new(TapeDrive::with_reel(tape));
        let mut machine = Self::new(
            Cpu::new(Storage::new(limit + MONITOR_STORAGE), self.cpu.timing.clone()),
            Channels::new(BTreeMap::from([(address, drive as _)])),
            false,
        );
        machine.ipl(address);
        let never = Deadline { time: Time::NEVER, instructions: u64::MAX };
        machine.run(never, Traps::Off, &mut NoTap, &mut Executor::Interpreter);
        let storage = machine.cpu.storage.bytes().last_chunk().expect("it was made so large");
        Modification::new(*storage)
    }

    /// Takes an interruption in monitor mode.
    pub(crate) fn relocate(&mut self, modification: &mut Modification, pending: &Pending) {
        let interruption @ Interruption { class, csw, .. } = &pending.interruption;
        if let Some(csw) = csw {
            modification.set_control(low_storage::CSW.index(), &csw.bits().to_be_bytes());
            modification.unit.requested = pending.since.nanos() / self.cpu.timing.cycle().nanos();
        }
        let places = [class.old_psw().index(), class.new_psw().index()];
        self.exchange(modification, interruption, places);
    }

    /// Takes the timing unit's signal, which no mask keeps out of the problem state.
    pub(crate) fn signal(&mut self, modification: &mut Modification) {
        let interruption = Interruption::new(InterruptionClass::External, 0);
        self.exchange(modification, &interruption, SIGNAL_PSWS);
    }

    fn exchange(
        &mut self,
        modification: &mut Modification,
        &Interruption { class, code, length_code, .. }: &Interruption,
        [old, new]: [usize; 2],
    ) {
        let psw = Psw { interruption_code: code, length_code, ..self.cpu.psw };
        modification.set_control(old, &psw.bits().to_be_bytes());
        self.cpu.psw = modification.control_psw(new);
        self.cpu.charge(self.cpu.timing.interruption(class));
    }

    /// Executes the monitor, and returns how many instructions that took. Neither they, nor its
    /// events and jumps, are counted as the guest's.
    pub(crate) fn run_monitor(
        &mut self,
        modification: &mut Modification,
        deadline: Time,
        tap: &mut dyn Tap,
    ) -> (Leave, u64) {
        let (events, instructions) = (self.events, self.cpu.instructions);
        let (tally, sights) = (self.cpu.tally.take(), self.cpu.storage.watch.sights_so_far());
        let leave = loop {
            self.catch_up(tap);
            match self.cpu.psw {
                Psw { problem_state: true, .. } => break Leave::Returned,
                Psw { wait, .. } if wait || self.has_request() => break Leave::Interruptible,
                _ if self.cpu.now >= deadline => break Leave::Deadline,
                _ => {}
            }
            let until = self.next_event().min(deadline);
            let exit = match self.cpu.modified(modification, |cpu| cpu.run(until)) {
                Stop::LoadedPsw => None,
                // A mark is the guest's, even if the monitor should execute what it marks.
                Stop::Address => {
                    let stop = self.cpu.modified(modification, Cpu::step);
                    self.complete(stop, Traps::On, tap)
                }
                stop => self.complete(stop, Traps::On, tap),
            };
            if let Some(exit @ Exit::Caused(..)) = exit
                && let Some(pending) = self.take_interruption(exit)
            {
                break Leave::Checked(pending.interruption);
            }
        };
        (self.events, self.cpu.tally) = (events, tally);
        self.cpu.storage.watch.blame_monitor(sights);
        (leave, std::mem::replace(&mut self.cpu.instructions, instructions) - instructions)
    }
}
