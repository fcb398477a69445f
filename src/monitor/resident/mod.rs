//! The resident monitor, as the host sees it. `monitors/resident/` has the monitor itself.
//!
//! The host decides nothing for it. It runs the modified machine, and watches: it counts the
//! guest's instructions and events, times each *visit* to the monitor from trap to return, and reads
//! the state that the guest believes it is in. A run pauses within a visit only if the monitor
//! waits, so the rest of the crate sees the guest as it would under the host monitor.

mod findings;
mod probe;
mod source;
mod stored;
mod visit;

use std::sync::Arc;

use self::{findings::Layout, visit::Visit};
pub(crate) use self::{
    findings::{Measured, Tally},
    source::Source,
};
use super::{Bounds, Host, Monitor, Pause, TimeBase, programs::Programs};
use crate::{
    arch::Time,
    machine::{Deadline, Exit, Loading, Machine, Traps, cpu::modified::Modification},
};

#[derive(Clone, Debug)]
pub(crate) struct Resident {
    /// What the monitor was assembled for. The machine's own clock is elapsed time on either.
    pub(crate) base: TimeBase,
    modification: Modification,
    layout: Arc<Layout>,
    phase: Phase,
    visit: Option<Visit>,
    /// For each [`Routine`](super::Routine), and then for the monitor's own affairs.
    tallies: [Tally; 8],
    /// What it was assembled from. A snapshot does not have it.
    source: Option<Arc<Source>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// The monitor is in storage, and has not had control.
    Loaded,
    /// It is loading the guest.
    Starting,
    Running,
}

impl Resident {
    pub(super) fn run(
        &mut self,
        monitor: &mut Monitor,
        machine: &mut Machine,
        bounds: Bounds,
        host: &mut Host<'_>,
    ) -> Pause {
        let programs = &mut Programs { monitor, sink: host.sink };
        programs.arm(machine);
        programs.wake(machine);
        let is_reset = matches!(machine.loading, Some(Loading::Requested(_) | Loading::Restarting));
        if self.phase == Phase::Loaded || is_reset {
            self.ipl(machine);
        }
        let mut next = (self.visit.is_none() && machine.may_be_spinning()).then_some(Exit::Polling);
        loop {
            let stay = self.visit.is_some().then(|| self.stay(programs, machine, bounds)).flatten();
            let bound = programs.monitor.deadline(bounds);
            let deadline = Deadline { time: bound.time.min(self.next_signal(machine)), ..bound };
            let exit = stay.or(next.take()).unwrap_or_else(|| {
                machine.deprivileged(|machine| {
                    machine.run(deadline, Traps::On, programs, &mut host.executor)
                })
            });
            match exit {
                Exit::Caused(..) | Exit::Requested | Exit::Privileged => {
                    self.trap(programs, machine, exit)
                }
                Exit::Address if programs.address(machine) => {
                    let stop = machine.deprivileged(|machine| machine.cpu.step());
                    next = machine.complete(stop, Traps::On, programs);
                }
                Exit::Stored => programs.stored(machine),
                // In the problem state, a loop with a privileged instruction is never found.
                Exit::Polling if host.skips_loops => {
                    machine.deprivileged(|machine| programs.skip_loop(machine, deadline))
                }
                Exit::Address | Exit::Polling | Exit::Loaded => {}
                Exit::Console => {
                    programs.console(machine);
                    return Pause::Console;
                }
                Exit::Halted => return Pause::Halted,
                Exit::Deadline if programs.monitor.request.is_some() => return Pause::Bound,
                Exit::Deadline if programs.is_alarm_due(machine) => programs.wake(machine),
                Exit::Deadline if self.visit.is_some() || bound.is_reached(machine) => {
                    return Pause::Bound;
                }
                Exit::Deadline => self.take_signal(programs, machine),
            }
        }
    }

    fn next_signal(&self, machine: &Machine) -> Time {
        let cycles = self.modification.unit.next_signal(machine.cpu.cycles());
        cycles.map_or(Time::NEVER, |cycles| machine.cpu.timing.cycle() * cycles)
    }

    /// Whether the monitor is waiting for a point in the guest's time, as when it holds status.
    pub(super) fn has_plans(&self) -> bool {
        self.modification.unit.awaits_guest()
    }
}

impl Programs<'_> {
    fn is_alarm_due(&self, machine: &Machine) -> bool {
        self.monitor.alarms.next_time() <= self.monitor.ledger.process_time(machine.cpu.now)
    }
}

impl Deadline {
    fn is_reached(self, machine: &Machine) -> bool {
        machine.cpu.now >= self.time || machine.cpu.instructions >= self.instructions
    }
}
