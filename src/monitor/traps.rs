//! The monitor's routines: what it does at each exit of the machine.
//!
//! On entry to each, the PSW has the problem-state bit that the guest believes it has.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Delivery, Disposition, Loaded, Ruling, ledger::Routine, programs::Programs};
use crate::{
    arch::{Opcode, Psw, Time},
    machine::{Deadline, Exit, Machine, Traps, channel::tap::Tap, cpu::Stop, storage::Marks},
};

impl Programs<'_> {
    /// On the real time base, moves the clock by what has been charged.
    #[inline]
    fn settle(&mut self, machine: &mut Machine) {
        if self.monitor.ledger.owes() {
            machine.cpu.now += self.monitor.ledger.settle();
        }
    }

    /// Reflects an interruption to the guest, unless a program has other plans for it.
    pub(super) fn interruption(&mut self, machine: &mut Machine, exit: Exit) {
        let Some(mut pending) = machine.take_interruption(exit) else { return };
        let class = pending.interruption.class;
        let ledger = &mut self.monitor.ledger;
        ledger.interrupted(pending.interruption.device(), machine.waited);
        ledger.charge(Routine::of_interruption(class), 1);
        let fate = self.offer(
            machine,
            |linkages| linkages.on_interruption[class as usize],
            |hooks, guest| match hooks.on_interruption(guest, &mut pending) {
                Disposition::Pass => Continue(()),
                Disposition::Swallow => Break(None),
                Disposition::Delay(delay) => Break(Some(delay)),
            },
        );
        self.settle(machine);
        let interruption = &pending.interruption;
        match fate {
            Continue(()) => {
                let (ledger, now) = (&mut self.monitor.ledger, machine.cpu.now);
                ledger.last_delivery =
                    Delivery { taken: ledger.process_time(now), latency: now - pending.since };
                let old = Psw::from_bits(machine.deliver(interruption));
                self.tell(
                    machine,
                    |linkages| linkages.after_interruption[interruption.class as usize],
                    |hooks, guest| hooks.after_interruption(guest, interruption, &old),
                );
                self.settle(machine);
            }
            Break(Some(delay)) => machine.present(*interruption, machine.cpu.now + delay),
            Break(None) => {}
        }
    }

    /// Carries out a privileged instruction for the guest's supervisor. A job program's becomes
    /// the program interruption that it would be on the bare machine.
    #[inline]
    pub(super) fn privileged(&mut self, machine: &mut Machine) -> Option<Exit> {
        if machine.cpu.psw.problem_state {
            return machine.refuse(Traps::On);
        }
        let trap = machine.cpu.trap();
        let (mut text, opcode, address) = (trap.text, trap.text.opcode(), machine.cpu.psw.address);
        self.monitor.ledger.charge(Routine::of_instruction(opcode), 1);
        let ruling: ControlFlow<()> = self.offer(
            machine,
            |linkages| linkages.on_privileged.contains(opcode),
            |hooks, guest| {
                let is_executed = hooks.on_privileged(guest, &mut text) == Ruling::Execute
                    && guest.psw().address == address;
                if is_executed { Continue(()) } else { Break(()) }
            },
        );
        self.settle(machine);
        if machine.cpu.psw.address != address {
            machine.cpu.forgo();
            return None;
        }
        if ruling.is_break() {
            machine.cpu.ignore(trap);
            return None;
        }
        let stop = machine.cpu.perform(trap, text);
        let exit = machine.complete(stop, Traps::On, self);
        if let Stop::Io(Opcode::SIO, device) = stop
            && machine.has_changed_channels()
        {
            self.monitor.ledger.device_started(device);
        }
        if !matches!(stop, Stop::Exception(_)) {
            self.tell(
                machine,
                |linkages| linkages.after_privileged.contains(opcode),
                |hooks, guest| hooks.after_privileged(guest, text, address),
            );
            self.settle(machine);
        }
        exit
    }

    /// Starts the CPU when initial program loading is complete.
    pub(super) fn loaded(&mut self, machine: &mut Machine) {
        machine.start(machine.ipl_psw());
        self.tell(machine, |linkages| linkages.after_ipl, |hooks, guest| hooks.after_ipl(guest));
    }

    /// Calls the programs that are linked to the next instruction. True if it is still the next.
    pub(super) fn address(&mut self, machine: &mut Machine) -> bool {
        let address = machine.cpu.psw.address;
        let moved = self.offer(
            machine,
            |linkages| linkages.addresses.binary_search(&address).is_ok(),
            |hooks, guest| {
                hooks.on_address(guest);
                if guest.psw().address == address && !guest.psw().wait {
                    Continue(())
                } else {
                    Break(())
                }
            },
        );
        self.settle(machine);
        if moved.is_break() {
            machine.cpu.forgo();
        }
        moved.is_continue() && self.monitor.request.is_none()
    }

    pub(super) fn stored(&mut self, machine: &mut Machine) {
        for (address, length) in machine.cpu.storage.watch.take_stores() {
            self.tell(
                machine,
                |linkages| linkages.wants_store(address, length),
                |hooks, guest| hooks.on_store(guest, address, length),
            );
        }
        self.settle(machine);
    }

    /// Hands on the console lines that have been finished since the last time.
    pub(super) fn console(&mut self, machine: &mut Machine) {
        let Some(messages) = machine.console_messages() else { return };
        let text = messages.since(self.monitor.console_mark);
        let Some(end) = text.rfind('\n') else { return };
        self.monitor.console_mark += end + 1;
        for line in text[..end].split('\n').filter(|line| !line.is_empty()) {
            self.tell(
                machine,
                |linkages| linkages.console_lines,
                |hooks, guest| hooks.on_console_line(guest, line),
            );
        }
    }

    /// Starts programs that have not had control yet, and rings the alarms that are due.
    pub(super) fn wake(&mut self, machine: &mut Machine) {
        while self.monitor.started < self.monitor.programs.len() {
            self.monitor.started += 1;
            self.call(self.monitor.started - 1, machine, |hooks, guest| hooks.on_start(guest));
        }
        while let Some((_, index)) =
            self.monitor.alarms.pop_due(self.monitor.ledger.process_time(machine.cpu.now))
        {
            self.call(index, machine, |hooks, guest| hooks.on_alarm(guest));
            self.settle(machine);
        }
    }

    /// Marks the linked addresses in storage that has been cloned or restored without its marks.
    pub(super) fn arm(&self, machine: &mut Machine) {
        let storage = &mut machine.cpu.storage;
        if std::mem::replace(&mut storage.watch.is_armed, true) {
            return;
        }
        storage.watch.clear(Marks::ADDRESS | Marks::STORE);
        for linkages in self.monitor.programs.iter().map(|program| &program.linkages) {
            linkages.addresses.iter().for_each(|address| {
                storage.mark(address.index()..address.index() + 1, Marks::ADDRESS)
            });
            linkages.stores.iter().for_each(|bytes| {
                storage.mark(bytes.start().index()..bytes.end().index() + 1, Marks::STORE)
            });
        }
        storage.mark_breakpoints();
    }

    /// Jumps over a loop that changes nothing, with its traps charged in bulk, unless a program
    /// must see each of them.
    pub(super) fn skip_loop(&mut self, machine: &mut Machine, deadline: Deadline) {
        let Some(round) = machine.find_loop() else { return };
        let deadline = Deadline { time: deadline.time.min(self.alarm()), ..deadline };
        let (ledger, programs) = (&mut self.monitor.ledger, &self.monitor.programs);
        let objects = |program: &Loaded| {
            program.linkages.wants_any_of(&round.privileged)
                && !(program.cost == Time::ZERO && program.hooks.can_skip(&round.privileged))
        };
        if self.monitor.request.is_some() || ledger.owes() || programs.iter().any(objects) {
            return;
        }
        let routines = || round.privileged.iter().map(|it| Routine::of_instruction(it.opcode));
        let rounds = machine.skip(
            &round,
            routines().map(|routine| ledger.clock_cost(routine)).sum(),
            deadline,
        );
        routines().for_each(|routine| ledger.charge(routine, rounds));
        // The skip has moved the clock already.
        ledger.settle();
        self.tell(
            machine,
            |linkages| linkages.wants_any_of(&round.privileged),
            |hooks, guest| hooks.after_skip(guest, &round.privileged, rounds),
        );
    }
}
