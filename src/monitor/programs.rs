//! Giving control to the linked programs, in order.

use std::ops::ControlFlow;

use super::{Context, Guest, Linkages, Monitor, loaded::Hooks};
use crate::{
    arch::{DeviceAddress, Phase, Time, UnitStatus},
    machine::{
        Machine,
        channel::tap::{DeviceEvent, Interest, Tap},
    },
    results::Sink,
};

/// The monitor with somewhere to send records: all that calling a program takes.
pub(super) struct Programs<'a> {
    pub(super) monitor: &'a mut Monitor,
    pub(super) sink: &'a mut dyn Sink,
}

impl Programs<'_> {
    /// Charges a call of program `index`, and gives its hooks with their context.
    #[inline(always)]
    fn enter(&mut self, index: usize, now: Time) -> (&mut dyn Hooks, Context<'_>) {
        let Monitor { programs, ledger, alarms, request, .. } = &mut *self.monitor;
        let program = &mut programs[index];
        ledger.spend(program.cost);
        (
            &mut *program.hooks,
            Context {
                now,
                program: index,
                name: program.name,
                ledger,
                alarms,
                request,
                sink: self.sink,
            },
        )
    }

    /// Calls a hook of one program.
    #[inline(always)]
    pub(super) fn call<T>(
        &mut self,
        index: usize,
        machine: &mut Machine,
        hook: impl FnOnce(&mut dyn Hooks, &mut Guest<'_>) -> T,
    ) -> T {
        machine.cpu.storage.settle(machine.cpu.now);
        let (hooks, context) = self.enter(index, machine.cpu.now);
        let left = machine.cpu.psw.address;
        let answer = hook(hooks, &mut Guest { context, machine });
        machine.cpu.note_diversion(left);
        answer
    }

    /// Calls a hook of each program that is `linked`, until one of them breaks off.
    #[inline(always)]
    pub(super) fn offer<T>(
        &mut self,
        machine: &mut Machine,
        linked: impl Fn(&Linkages) -> bool,
        mut hook: impl FnMut(&mut dyn Hooks, &mut Guest<'_>) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        for index in 0..self.monitor.programs.len() {
            if linked(&self.monitor.programs[index].linkages) {
                self.call(index, machine, &mut hook)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Calls a hook of every program that is `linked`.
    #[inline(always)]
    pub(super) fn tell(
        &mut self,
        machine: &mut Machine,
        linked: impl Fn(&Linkages) -> bool,
        mut hook: impl FnMut(&mut dyn Hooks, &mut Guest<'_>),
    ) {
        let _: ControlFlow<()> = self.offer(machine, linked, |hooks, guest| {
            hook(hooks, guest);
            ControlFlow::Continue(())
        });
    }
}

impl Tap for Programs<'_> {
    fn interest(&self, device: DeviceAddress, phase: Phase) -> Interest {
        let mut linkages = self.monitor.programs.iter().map(|program| &program.linkages);
        if linkages.clone().any(|linkages| linkages.wants_device(device, phase)) {
            Interest::Changes
        } else if linkages.any(|linkages| linkages.observes_devices(phase)) {
            Interest::Looks
        } else {
            Interest::None
        }
    }

    fn see(&mut self, now: Time, event: &mut DeviceEvent<'_>) {
        for index in 0..self.monitor.programs.len() {
            if self.monitor.programs[index].linkages.wants_device(event.device, event.phase) {
                let (hooks, mut context) = self.enter(index, now);
                hooks.on_device(&mut context, event);
            }
        }
        // What an onlooker sees must not depend on whether another program is linked here.
        let is_checked = event.status.contains(UnitStatus::UNIT_CHECK);
        let withheld = (!is_checked).then(|| std::mem::take(&mut event.sense));
        for index in 0..self.monitor.programs.len() {
            if self.monitor.programs[index].linkages.observes_devices(event.phase) {
                let (hooks, mut context) = self.enter(index, now);
                hooks.after_device(&mut context, event);
            }
        }
        if let Some(sense) = withheld {
            event.sense = sense;
        }
    }

    fn alarm(&self) -> Time {
        if self.monitor.request.is_some() {
            return Time::ZERO;
        }
        self.monitor.alarms.next_time() + self.monitor.ledger.clock_lead()
    }
}
