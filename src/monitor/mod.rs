//! The host monitor, above the guest's control program (Keefe, 1968).
//!
//! The guest runs in problem state whatever it believes, so each of its privileged instructions,
//! and each interruption, comes here first. Whenever the machine is stopped the PSW holds what the
//! guest believes, so nothing outside this module sees the difference.

mod context;
mod ledger;
mod linkages;
mod loaded;
mod program;
mod programs;
mod resident;
mod shuttle;
mod stored;
mod system;
mod traps;

use self::programs::Programs;
pub(crate) use self::{
    context::Request,
    ledger::Ledger,
    loaded::{Loaded, Saved},
    resident::{Measured, Resident, Source as ResidentSource, Tally},
    system::{Bounds, Pause, System},
};
pub use self::{
    context::{Context, Guest, Setup},
    ledger::{Charge, Delivery, Routine, TimeBase},
    linkages::Linkages,
    program::{Disposition, Program, Ruling},
    system::{Host, MonitorKind},
};
use crate::{
    arch::{EventQueue, InterruptionClass},
    machine::{Deadline, Exit, Machine, Traps},
};

#[derive(Clone, Debug)]
pub(crate) struct Monitor {
    pub(crate) ledger: Ledger,
    /// Saved and restored by name, through a registry that lives above this module.
    pub(crate) programs: Vec<Loaded>,
    /// How many of the programs have been started.
    started: usize,
    /// The index of each program with an alarm set, by process time.
    alarms: EventQueue<usize>,
    /// How much of the console's output the programs have had.
    console_mark: usize,
    /// Why the run is to end, once a program has said that it is.
    request: Option<Request>,
}

impl Monitor {
    pub(crate) fn new(ledger: Ledger) -> Self {
        Self {
            ledger,
            programs: Vec::new(),
            started: 0,
            alarms: EventQueue::default(),
            console_mark: 0,
            request: None,
        }
    }

    /// `bounds` on the machine's clock as it stands. A charge can only make this later.
    #[inline]
    fn deadline(&self, bounds: Bounds) -> Deadline {
        Deadline {
            time: bounds.clock.min(bounds.process + self.ledger.clock_lead()),
            instructions: bounds.instructions,
        }
    }

    fn run(&mut self, machine: &mut Machine, bounds: Bounds, host: &mut Host<'_>) -> Pause {
        let mut programs = Programs { monitor: self, sink: host.sink };
        programs.arm(machine);
        programs.wake(machine);
        let mut next = machine.may_be_spinning().then_some(Exit::Polling);
        let may_shuttle = programs.monitor.may_shuttle();
        loop {
            let (deadline, is_fresh) = (programs.monitor.deadline(bounds), next.is_none());
            let exit = next.take().unwrap_or_else(|| {
                machine.deprivileged(|machine| {
                    machine.run(deadline, Traps::On, &mut programs, &mut host.executor)
                })
            });
            match exit {
                Exit::Caused(InterruptionClass::Svc, number) if may_shuttle && is_fresh => {
                    let (executor, trip) = (&mut host.executor, &mut host.trip);
                    next = programs.shuttle(machine, number, deadline, executor, trip);
                }
                Exit::Caused(..) | Exit::Requested => programs.interruption(machine, exit),
                Exit::Privileged => next = programs.privileged(machine),
                Exit::Address if programs.address(machine) => {
                    let stop = machine.deprivileged(|machine| machine.cpu.step());
                    next = machine.complete(stop, Traps::On, &mut programs);
                }
                Exit::Stored => programs.stored(machine),
                Exit::Polling if host.skips_loops => programs.skip_loop(machine, deadline),
                Exit::Loaded => programs.loaded(machine),
                Exit::Address | Exit::Polling => {}
                Exit::Console => {
                    programs.console(machine);
                    return Pause::Console;
                }
                Exit::Halted => return Pause::Halted,
                Exit::Deadline
                    if programs.monitor.alarms.next_time()
                        <= programs.monitor.ledger.process_time(machine.cpu.now) =>
                {
                    programs.wake(machine)
                }
                Exit::Deadline => return Pause::Bound,
            }
        }
    }
}
