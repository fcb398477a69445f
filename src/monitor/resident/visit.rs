//! One visit to the resident monitor, from the trap to the return, and what it costs.

use super::{Phase, Resident};
use crate::{
    arch::{Csw, DeviceAddress, Interruption, InterruptionClass, Opcode, Psw, Time, low_storage},
    machine::{Executor, Exit, Leave, Loading, Machine, Traps, storage::Sight},
    monitor::{Bounds, Request, Routine, programs::Programs},
};

/// Offsets in the control area. It begins with the PSW that starts the monitor.
const ENTRY: usize = 0;
/// The device from which the monitor is to load the guest, or all ones.
const IPL_DEVICE: usize = 72;
/// Byte 1 of the PSW that the guest believes it has. The other bytes are the real ones.
const BELIEVED: usize = 74;
/// The PSW with which to start a guest that is in storage already.
const FIRST_PSW: usize = 80;

/// The address in the monitor's disabled wait when the guest's IPL has failed.
const IPL_FAILED: u32 = 0xBAD0;

/// A visit that executes for this many cycles is taken to be in a loop.
const LONGEST_VISIT: u64 = 60_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Visit {
    /// None for the timing unit's signal, and for loading the guest.
    pub(super) routine: Option<Routine>,
    /// The instruction that the monitor is to carry out for the guest's supervisor.
    pub(super) opcode: Option<u8>,
    /// What the bare machine would yet have taken for that instruction.
    pub(super) own: Time,
    /// The time in which the monitor has executed so far.
    pub(super) spent: Time,
    pub(super) instructions: u64,
    /// The guest's PSW at the trap.
    pub(super) before: Psw,
}

fn time(cost: i32) -> Time {
    Time::from_nanos(cost.max(0) as u64)
}

impl Resident {
    /// Starts the monitor as its IPL does. It then loads the guest from the device for which LOAD
    /// has been pressed, or else starts it from the present PSW.
    pub(super) fn ipl(&mut self, machine: &mut Machine) {
        let device = match machine.loading.take() {
            Some(Loading::Requested(device)) => device.get(),
            Some(Loading::Restarting) => {
                machine.cpu.psw = machine.ipl_psw();
                u16::MAX
            }
            _ => u16::MAX,
        };
        let modification = &mut self.modification;
        modification.set_control(IPL_DEVICE, &device.to_be_bytes());
        modification.set_control(FIRST_PSW, &machine.cpu.psw.bits().to_be_bytes());
        modification.is_in_monitor_mode = false;
        machine.cpu.storage.stop_timer();
        let before = std::mem::replace(&mut machine.cpu.psw, modification.control_psw(ENTRY));
        (self.phase, self.visit) = (Phase::Starting, Some(Visit { before, ..Visit::default() }));
    }

    /// Takes the interruption for which the machine has made `exit`.
    pub(super) fn trap(&mut self, programs: &mut Programs<'_>, machine: &mut Machine, exit: Exit) {
        let mut visit = Visit::default();
        if matches!(exit, Exit::Privileged) && !machine.cpu.psw.problem_state {
            let (text, timing) = (machine.cpu.trap().text, &machine.cpu.timing);
            visit.routine = Some(Routine::of_instruction(text.opcode()));
            visit.opcode = Some(text.opcode().0);
            visit.own = time(timing.fixed(text) - timing.refusal());
        }
        let exit = match exit {
            Exit::Privileged => machine.refuse(Traps::On),
            exit => Some(exit),
        };
        let Some(pending) = exit.and_then(|exit| machine.take_interruption(exit)) else { return };
        visit.routine.get_or_insert(Routine::of_interruption(pending.interruption.class));
        self.begin(visit, machine);
        self.timed(programs, machine, |it, _, machine| {
            machine.relocate(&mut it.modification, &pending)
        });
    }

    pub(super) fn take_signal(&mut self, programs: &mut Programs<'_>, machine: &mut Machine) {
        if self.modification.unit.take_signal(machine.cpu.cycles()) {
            self.begin(Visit::default(), machine);
            self.timed(programs, machine, |it, _, machine| machine.signal(&mut it.modification));
        }
    }

    /// Opens `visit`, unless it is the monitor that is interrupted.
    fn begin(&mut self, visit: Visit, machine: &mut Machine) {
        if self.visit.is_none() {
            self.visit = Some(Visit { before: machine.cpu.psw, ..visit });
            machine.cpu.psw.problem_state = true;
        }
    }

    /// Does `work`, whose time is no part of process time.
    fn timed<T>(
        &mut self,
        programs: &mut Programs<'_>,
        machine: &mut Machine,
        work: impl FnOnce(&mut Self, &mut Programs<'_>, &mut Machine) -> T,
    ) -> T {
        let began = machine.cpu.now;
        let result = work(self, programs, machine);
        programs.monitor.ledger.lag += machine.cpu.now - began;
        self.visit.iter_mut().for_each(|visit| visit.spent += machine.cpu.now - began);
        result
    }

    /// Runs the monitor until it returns to the guest, or else until the machine makes an exit.
    pub(super) fn stay(
        &mut self,
        programs: &mut Programs<'_>,
        machine: &mut Machine,
        bounds: Bounds,
    ) -> Option<Exit> {
        let left = machine.cpu.timing.cycle() * LONGEST_VISIT - self.visit?.spent;
        let (leave, instructions) = self.timed(programs, machine, |it, programs, machine| {
            machine.run_monitor(&mut it.modification, machine.cpu.now + left, programs)
        });
        self.visit.as_mut()?.instructions += instructions;
        let complaint = match leave {
            Leave::Returned if self.modification.is_in_monitor_mode => {
                self.finish(programs, machine);
                return None;
            }
            Leave::Returned => "has started the guest without entering monitor mode".into(),
            Leave::Interruptible => {
                let deadline = programs.monitor.deadline(bounds);
                match machine.run(deadline, Traps::On, programs, &mut Executor::Interpreter) {
                    Exit::Halted if self.note_failed_ipl(machine) => return Some(Exit::Halted),
                    Exit::Halted => format!("has stopped in the wait {}", machine.cpu.psw.address),
                    exit => return Some(exit),
                }
            }
            Leave::Deadline => format!(
                "has not returned to the guest after {LONGEST_VISIT} cycles, and is at {}",
                self.layout.symbols.describe(machine.cpu.psw.address)
            ),
            Leave::Checked(interruption) => self.describe_check(&interruption, machine),
        };
        let message = format!("The resident monitor, or a program linked to it, {complaint}.");
        programs.monitor.request = Some(Request { is_error: true, message });
        Some(Exit::Deadline)
    }

    fn describe_check(&self, interruption: &Interruption, machine: &Machine) -> String {
        let address = machine.cpu.psw.address.minus(2 * usize::from(interruption.length_code));
        let (class, cause) = (interruption.class, interruption.cause());
        let place = self.layout.symbols.describe(address);
        format!("has itself caused a {class} interruption ({cause}) at {place}")
    }

    fn note_failed_ipl(&self, machine: &mut Machine) -> bool {
        let has_failed =
            self.phase == Phase::Starting && machine.cpu.psw.address.get() == IPL_FAILED;
        if has_failed {
            let control = &self.modification;
            let device = DeviceAddress::new(u16::from_be_bytes(control.control(IPL_DEVICE)));
            let csw = Csw::from_bits(u64::from_be_bytes(control.control(low_storage::CSW.index())));
            let sense = machine.channels.unit(device).map(|unit| unit.sense()).unwrap_or_default();
            machine.loading = Some(Loading::Failed { device, csw, sense });
        }
        has_failed
    }

    /// Whether the monitor has yet to start the guest.
    pub(in crate::monitor) fn is_loading(&self) -> bool {
        self.phase != Phase::Running && self.visit.is_some()
    }

    /// Takes note of a PSW that the guest has been given from outside.
    pub(in crate::monitor) fn believe(&mut self, psw: Psw) {
        self.modification.set_control(BELIEVED, &psw.bits().to_be_bytes()[1..2]);
    }

    /// The monitor has returned. Counts what it has done for the guest, and what that has added.
    fn finish(&mut self, programs: &mut Programs<'_>, machine: &mut Machine) {
        let Some(visit) = self.visit.take() else { return };
        machine.cpu.psw.problem_state = self.modification.control::<1>(BELIEVED)[0] & 1 != 0;
        let stored = std::mem::take(&mut self.modification.reflected);
        let mut reflected =
            InterruptionClass::ALL.into_iter().find(|&it| stored >> it as u8 & 1 != 0);
        if std::mem::replace(&mut self.phase, Phase::Running) == Phase::Starting {
            let first = std::mem::replace(&mut machine.cpu.psw, visit.before);
            machine.start(first);
            programs.tell(machine, |links| links.after_ipl, |hooks, guest| hooks.after_ipl(guest));
            reflected = None;
        } else {
            visit.observe(machine, reflected);
        }
        let timing = &machine.cpu.timing;
        let own = visit.own + time(reflected.map_or(0, |class| timing.interruption(class)));
        // Delivering a held interruption is more of the routine that took it.
        let is_delivery = visit.routine.is_none() && reflected.is_some();
        let routine = visit.routine.or(is_delivery.then_some(Routine::Io));
        let tally = &mut self.tallies[routine.map_or(Routine::ALL.len(), |it| it as usize)];
        tally.count += u64::from(!is_delivery);
        tally.instructions += visit.instructions;
        tally.trap_to_return += visit.spent + time(visit.opcode.map_or(0, |_| timing.refusal()));
        tally.added += visit.spent - own;

        let ledger = &mut programs.monitor.ledger;
        ledger.lag = ledger.lag - own.min(visit.spent);
        machine.cpu.now += ledger.settle();
    }
}

impl Visit {
    /// Keeps the machine's records of the guest as if it had done all this itself.
    fn observe(&self, machine: &mut Machine, reflected: Option<InterruptionClass>) {
        let cpu = &mut machine.cpu;
        let stored = |at| u64::from_be_bytes(cpu.storage.read(at));
        let old = reflected.map(|class| (class, Psw::from_bits(stored(class.old_psw()))));
        let csw = Csw::from_bits(stored(low_storage::CSW));
        match self.opcode.map(Opcode) {
            _ if reflected == Some(InterruptionClass::Program) => {}
            Some(Opcode::LPSW) => {
                machine.events.lpsw += 1;
                machine.psw_since = cpu.now;
                cpu.count_psw_load(self.before.address, old.map_or(cpu.psw, |it| it.1).address);
            }
            _ if reflected.is_some() => {}
            opcode => {
                machine.events.io_instruction += u64::from(opcode.is_some_and(Opcode::is_io));
                cpu.note_diversion(self.before.address);
                // The guest has loaded no PSW, so it would still have these from the last.
                cpu.psw.interruption_code = self.before.interruption_code;
                cpu.psw.length_code = self.before.length_code;
            }
        }
        let Some((class, old)) = old else { return };
        let interruption = Interruption {
            length_code: old.length_code,
            csw: (class == InterruptionClass::Io).then_some(csw),
            ..Interruption::new(class, old.interruption_code)
        };
        cpu.storage.watch.note(|| Sight::Interruption(interruption, old));
        cpu.note_interruption(old.address);
        machine.count_interruption(class, old.bits());
    }
}
