//! The monitor in a snapshot.

use std::collections::BTreeMap;

use super::{
    Charge, Delivery, Ledger, Monitor, Request, Resident, Routine, Saved, System, TimeBase,
};
use crate::{
    arch::{DeviceAddress, EventQueue, Time, is_moment},
    machine::Machine,
    snapshot::{choice, is_count, is_place, record},
};

record! {
    System {
        monitor: Option<Monitor>,
        machine: Machine,
        resident: Option<Box<Resident>>,
    }
    check |it| it.monitor.iter().all(|monitor| monitor.ledger.clock_lead() <= it.machine.cpu.now);
}

// The programs follow the rest of the run, since it takes a registry to restore them.
record! {
    Monitor {
        ledger: Ledger,
        started: usize,
        alarms: EventQueue<usize>,
        console_mark: usize where is_place,
        request: Option<Request>,
    }
    unsaved { programs: Vec::new() }
}
record! { Saved { name: String, cost: Time where is_moment, data: String } }
record! { Request { is_error: bool, message: String } }

impl System {
    /// Whether each program that the monitor knows by its number has been loaded.
    pub(crate) fn has_its_programs(&self) -> bool {
        self.monitor.iter().all(|Monitor { programs, started, alarms, .. }| {
            *started <= programs.len() && alarms.iter().all(|index| index < started)
        })
    }
}

record! {
    Ledger {
        base: TimeBase,
        charges: [Charge; 7],
        spent: Time,
        lag: Time,
        owed: Time where is_moment,
        lag_at_start: BTreeMap<DeviceAddress, Time>,
        waited: Time,
        last_delivery: Delivery,
    }
    check |it| it.charges.map(|charge| charge.routine) == Routine::ALL;
}
choice! { TimeBase { 0 => Modified, 1 => Real } }
record! { Charge { routine: Routine, count: u64 where is_count, each: Time where is_moment } }
choice! {
    Routine {
        0 => Svc,
        1 => Io,
        2 => External,
        3 => Program,
        4 => Lpsw,
        5 => IoInstruction,
        6 => OtherPrivileged,
    }
}
record! { Delivery { taken: Time, latency: Time } }
