//! A machine, with or without a monitor above it.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Loaded, Monitor, Request, Resident, TimeBase, programs::Programs};
use crate::{
    arch::{Psw, Time},
    machine::{Deadline, Engine, Executor, Exit, Machine, Traps, Trip, channel::tap::NoTap},
    results::{Diagnostic, Sink},
};

/// What stands above the guest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MonitorKind {
    /// The monitor in Rust, which runs test-analysis programs.
    #[default]
    Host,
    /// Nothing: the bare machine.
    None,
    /// The monitor in System/360 code, on a modified machine.
    Resident,
}

impl FromStr for MonitorKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "host" => Ok(Self::Host),
            "none" => Ok(Self::None),
            "resident" => Ok(Self::Resident),
            _ => Err("the monitors are host, resident and none".into()),
        }
    }
}

/// The host's side of a run: the engine, and the place where records go. It is never cloned with a
/// run's state, and no result depends on it.
pub struct Host<'a> {
    pub(super) executor: Executor,
    pub(super) sink: &'a mut dyn Sink,
    pub(super) skips_loops: bool,
    /// Kept only for its memory.
    pub(super) trip: Trip,
}

impl<'a> Host<'a> {
    /// A host that executes with `engine` and sends records to `sink`.
    pub fn new(engine: Engine, sink: &'a mut dyn Sink) -> Result<Self, Diagnostic> {
        Ok(Self {
            executor: Executor::new(engine)?,
            sink,
            skips_loops: true,
            trip: Trip::default(),
        })
    }

    /// How many instructions this host has run in generated code.
    pub fn translated_instructions(&self) -> u64 {
        self.executor.translated_instructions()
    }

    /// Executes every round of a polling loop instead of counting them off. It is slower, and
    /// serves to show that the results are the same.
    #[must_use]
    pub fn without_loop_skipping(self) -> Self {
        Self { skips_loops: false, ..self }
    }

    /// Lends the engine, with all that it has translated, to a host with another sink.
    pub(crate) fn lend<T>(
        &mut self,
        sink: &mut dyn Sink,
        skips_loops: bool,
        work: impl FnOnce(&mut Host<'_>) -> T,
    ) -> T {
        let executor = std::mem::replace(&mut self.executor, Executor::Interpreter);
        let mut host = Host { executor, sink, skips_loops, trip: std::mem::take(&mut self.trip) };
        let result = work(&mut host);
        (self.executor, self.trip) = (host.executor, host.trip);
        result
    }
}

impl fmt::Debug for Host<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("executor", &self.executor).finish_non_exhaustive()
    }
}

/// A system stops at the first instruction boundary at or after any of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) clock: Time,
    pub(crate) process: Time,
    pub(crate) instructions: u64,
}

/// Why a system stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    Bound,
    Console,
    Halted,
}

#[derive(Clone, Debug)]
pub(crate) struct System {
    pub(crate) machine: Machine,
    pub(crate) monitor: Option<Monitor>,
    /// With this, `monitor` takes no traps, and only keeps the clocks and the faults.
    pub(crate) resident: Option<Box<Resident>>,
}

impl System {
    pub(crate) fn run(&mut self, bounds: Bounds, host: &mut Host<'_>) -> Pause {
        let machine = &mut self.machine;
        if let Some(monitor) = &mut self.monitor {
            return match &mut self.resident {
                Some(resident) => resident.run(monitor, machine, bounds, host),
                None => monitor.run(machine, bounds, host),
            };
        }
        let deadline =
            Deadline { time: bounds.clock.min(bounds.process), instructions: bounds.instructions };
        let mut next = machine.may_be_spinning().then_some(Exit::Polling);
        loop {
            match next.take().unwrap_or_else(|| {
                machine.run(deadline, Traps::Off, &mut NoTap, &mut host.executor)
            }) {
                Exit::Deadline => return Pause::Bound,
                Exit::Console => return Pause::Console,
                Exit::Halted => return Pause::Halted,
                Exit::Loaded => machine.start(machine.ipl_psw()),
                Exit::Polling => {
                    if host.skips_loops
                        && let Some(round) = machine.find_loop()
                    {
                        machine.skip(&round, Time::ZERO, deadline);
                    }
                }
                exit => unreachable!("the bare machine made the exit {exit:?}"),
            }
        }
    }

    /// Brings the CPU's tally up to date. It is due before `host` runs any other system.
    pub(crate) fn settle_tally(&mut self, host: &mut Host<'_>) {
        host.executor.settle_tally(&mut self.machine.cpu);
    }

    /// Loads a program after those that there are.
    pub(crate) fn load(&mut self, program: Loaded) -> Result<(), Diagnostic> {
        let Some(monitor) = &mut self.monitor else {
            let cause = format!(
                "`{}` needs a monitor to run under, and the monitor is `none`",
                program.name
            );
            return Err(Diagnostic::error(cause).help("use `--monitor host`"));
        };
        if self.resident.is_some() && program.linkages.need_traps() {
            return Err(Self::needs_host_monitor(program.name));
        }
        for &device in &program.linkages.stand_ins {
            self.machine.channels.attach_stand_in(device);
        }
        monitor.programs.push(program);
        self.machine.cpu.storage.watch.is_armed = false;
        Ok(())
    }

    pub(crate) fn needs_host_monitor(program: &str) -> Diagnostic {
        Diagnostic::error(format!(
            "`{program}` is a program for the host monitor, and the monitor is `resident`"
        ))
        .help("use `--monitor host`, or a program in assembler: see [[resident.program]]")
    }

    pub(crate) fn monitor_kind(&self) -> MonitorKind {
        match self {
            Self { monitor: None, .. } => MonitorKind::None,
            Self { resident: None, .. } => MonitorKind::Host,
            _ => MonitorKind::Resident,
        }
    }

    pub(crate) fn time_base(&self) -> TimeBase {
        let host = self.monitor.as_ref().map(|monitor| monitor.ledger.base);
        self.resident.as_ref().map(|resident| resident.base).or(host).unwrap_or_default()
    }

    /// Whether the PSW and the registers are not yet the guest's.
    pub(crate) fn is_loading(&self) -> bool {
        self.machine.loading.is_some() || self.resident.as_ref().is_some_and(|it| it.is_loading())
    }

    /// Gives the guest another PSW, between two of its instructions.
    pub(crate) fn set_psw(&mut self, psw: Psw) {
        let machine = &mut self.machine;
        let left = std::mem::replace(&mut machine.cpu.psw, psw).address;
        machine.cpu.note_diversion(left);
        machine.psw_since = machine.cpu.now;
        self.resident.iter_mut().for_each(|resident| resident.believe(psw));
    }

    pub(crate) fn programs(&self) -> &[Loaded] {
        self.monitor.as_ref().map_or(&[], |monitor| &monitor.programs)
    }

    /// Why the run is to end, if a program has said that it is.
    pub(crate) fn request(&self) -> Option<&Request> {
        self.monitor.as_ref()?.request.as_ref()
    }

    /// Gives the programs a last look at the guest.
    pub(crate) fn end(&mut self, host: &mut Host<'_>) {
        if let Some(monitor) = &mut self.monitor {
            Programs { monitor, sink: host.sink }.tell(
                &mut self.machine,
                |linkages| linkages.end,
                |hooks, guest| hooks.on_end(guest),
            );
        }
    }

    /// Whether a program has yet to do something that the guest will notice.
    pub(crate) fn awaits_program(&self) -> bool {
        self.programs().iter().any(|program| program.hooks.has_plans())
            || self.resident.as_ref().is_some_and(|resident| resident.has_plans())
    }

    pub(crate) fn process_time(&self) -> Time {
        let now = self.machine.cpu.now;
        self.monitor.as_ref().map_or(now, |monitor| monitor.ledger.process_time(now))
    }

    pub(crate) fn elapsed_time(&self) -> Time {
        let now = self.machine.cpu.now;
        self.monitor.as_ref().map_or(now, |monitor| monitor.ledger.elapsed_time(now))
    }

    /// Types a line for the console read that is waiting.
    pub(crate) fn type_line(&mut self, line: &str, host: &mut Host<'_>) {
        match &mut self.monitor {
            Some(monitor) => {
                self.machine.type_line(line, &mut Programs { monitor, sink: host.sink })
            }
            None => self.machine.type_line(line, &mut NoTap),
        }
    }
}
