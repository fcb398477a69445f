//! Timing every routine of the resident monitor, whatever the user's job makes use of.

use std::collections::BTreeMap;

use super::{Measured, Resident};
use crate::arch::{Csw, DeviceAddress, Interruption, InterruptionClass, Time, UnitStatus};
use crate::asm::Assembly;
use crate::machine::{Engine, Machine};
use crate::monitor::{Bounds, Host, Ledger, Monitor, MonitorState, System, TimeBase};

const GUEST: &str = include_str!("../../../monitors/resident/probe.asm");

/// Enough that what a program does only the first time hardly shows in the mean.
const ROUNDS: u64 = 200;

/// Far more cycles than a round takes.
const PERIOD: u64 = 1_000_000;

impl Resident {
    /// Runs a guest of our own under this monitor, which has not begun, on a machine like `like`.
    pub(crate) fn probe(&self, like: &Machine) -> Option<Measured> {
        let mut storage = Assembly::from_text("probe.asm", GUEST).ok()?.image();
        storage.resize(like.real_storage().len(), 0);
        let timing = like.timing();
        let mut machine = Machine::new(timing.clone(), storage, BTreeMap::new(), false);
        machine.start(machine.ipl_psw());
        let causes = [
            Interruption::io(DeviceAddress::new(0), Csw::of_status(UnitStatus::ENDS)),
            Interruption::new(InterruptionClass::External, Interruption::TIMER),
        ];
        let period = timing.cycle() * PERIOD;
        for (round, cause) in (1..=ROUNDS).zip(causes.into_iter().cycle()) {
            machine.present(cause, period * round);
        }
        let state = MonitorState::new(Ledger::new(TimeBase::Real, timing, &BTreeMap::new()));
        let clock = period * (ROUNDS + 1);
        let bounds = Bounds { clock, process: Time::NEVER, instructions: u64::MAX };
        let mut system = System { machine, monitor: Monitor::Resident(self.clone().into()), state };
        system.run(bounds, &mut Host::quiet(Engine::Interpreter).ok()?);
        system.monitor.resident().map(Self::measured)
    }
}
