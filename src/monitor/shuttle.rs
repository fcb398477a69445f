//! Supervisor calls, LPSW and SSM in bulk, when no program needs control at each.

use super::{Delivery, Loaded, MonitorState, Routine, TimeBase, programs::Programs};
use crate::{
    arch::{InterruptionClass, Opcode, Time},
    machine::{Deadline, Executor, Exit, Machine, Tap, Trip},
};

impl MonitorState {
    /// Whether the charges can wait, and so can all that the programs want to hear.
    pub(super) fn may_shuttle(&self) -> bool {
        let can_wait = |Loaded { linkages, cost, .. }: &Loaded| {
            let svc = InterruptionClass::Svc as usize;
            let hears = linkages.after_interruption[svc]
                || linkages.after_privileged.contains(Opcode::LPSW.row());
            let objects = linkages.on_interruption[svc]
                || linkages.on_privileged.contains(Opcode::LPSW.row())
                || linkages.on_privileged.contains(Opcode::SSM.row())
                || linkages.after_privileged.contains(Opcode::SSM.row());
            !objects && if linkages.after_switches { *cost == Time::ZERO } else { !hears }
        };
        self.ledger.base == TimeBase::Modified && self.programs.iter().all(can_wait)
    }
}

impl Programs<'_> {
    /// Takes the machine on a trip from the supervisor call for which it has just stopped, and then
    /// does what the monitor's routines would have done on the way.
    pub(super) fn shuttle(
        &mut self,
        machine: &mut Machine,
        number: u8,
        deadline: Deadline,
        executor: &mut Executor,
        trip: &mut Trip,
    ) -> Option<Exit> {
        let deadline = Deadline { time: deadline.time.min(self.alarm()), ..deadline };
        let stop = machine.shuttle(number, deadline, executor, trip);
        let ledger = &mut self.state.ledger;
        ledger.interrupted(None, machine.waited());
        ledger.charge(Routine::Svc, trip.calls);
        ledger.charge(Routine::Lpsw, trip.loads);
        ledger.charge(Routine::OtherPrivileged, trip.masks);
        if let Some(last) = trip.switches.iter().rfind(|switch| switch.call.is_some()) {
            ledger.last_delivery = Delivery { taken: last.began, latency: Time::ZERO };
        }
        self.tell(
            machine,
            |linkages| linkages.after_switches,
            |hooks, guest| hooks.after_switches(guest, &trip.switches),
        );
        machine.complete(stop, self)
    }
}
