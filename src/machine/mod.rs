//! A complete System/360: storage, CPU and channels on one clock. It knows nothing above it.

pub(crate) mod channel;
pub(crate) mod cpu;
pub(crate) mod devices;
#[cfg(test)]
mod differential;
mod digest;
mod engine;
mod interruptions;
#[cfg(translator)]
mod jit;
mod loops;
mod modified;
mod probe;
mod processor;
mod shuttle;
pub(crate) mod storage;
mod stored;

use imbl::OrdSet;

use self::{channel::Unit, devices::DeviceClass};
pub use self::{
    engine::Engine,
    interruptions::{Events, Pending},
    processor::Processor,
};
pub(crate) use self::{engine::Executor, modified::Leave, shuttle::Trip};
use crate::{
    arch::{
        Address, ChannelStatus, Csw, DeviceAddress, InterruptionClass, Opcode, ProgramException,
        Psw, Time, UnitStatus, later::Later, low_storage,
    },
    machine::{
        channel::{Channels, Handling, tap::Tap},
        cpu::{Cpu, Stop},
        storage::{Sight, Writer},
    },
    media::transcript::Transcript,
};

/// Where a run of the machine stops: at the first instruction boundary at or after either bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    pub(crate) time: Time,
    pub(crate) instructions: u64,
}

/// Whether privileged instructions in problem state, and interruptions, are handed to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Traps {
    Off,
    On,
}

/// Why the machine stopped. Stopping changes nothing: a run in many slices equals a run in one.
// It fits a register. Copying a larger value that has just been written stalls every trap.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exit {
    Deadline,
    /// A console has printed something, or is waiting for a line.
    Console,
    /// The CPU is in a disabled wait and the channels have finished, or loading has failed.
    Halted,
    /// I/O instructions keep getting the same answers, so the program may be in a loop.
    Polling,
    /// Loading is complete, and the caller is to [`Machine::start`] the CPU.
    Loaded,
    /// The next instruction is at a marked address.
    Address,
    /// Marked bytes have been stored into.
    Stored,
    /// The next instruction is privileged: see [`Cpu::trap`].
    Privileged,
    /// The last instruction has caused an interruption, which the caller is to deliver.
    Caused(InterruptionClass, u8),
    /// The masks allow an interruption, which the caller is to take and deliver.
    Requested,
}

/// How far initial program loading has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Loading {
    Requested(DeviceAddress),
    Reading(DeviceAddress),
    /// The PSW restart key has been pressed, so nothing is to be read.
    Restarting,
    Failed {
        device: DeviceAddress,
        csw: Csw,
        sense: Vec<u8>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub(crate) cpu: Cpu,
    pub(crate) channels: Channels,
    /// The CPU does not run while this is set.
    pub(crate) loading: Option<Loading>,
    pub(crate) events: Events,
    /// All the time that the CPU has spent waiting or being loaded.
    pub(crate) waited: Time,
    /// When the PSW was last replaced. In a wait, that is when the wait began.
    pub(crate) psw_since: Time,
    /// The interval timer is switched on.
    pub(crate) has_timer: bool,
    /// Since when the interrupt key's interruption has been pending.
    interrupt_key: Option<Time>,
    /// Interruptions that no part of the machine made, each pending from its own time.
    presented: Vec<Pending>,
    /// The class of the last interruption, the PSW that it stored, and the instruction count then.
    pub(crate) last_interruption: Option<(InterruptionClass, u64, u64)>,
    /// The first instruction of a later architecture that was tried, and the last if there are more.
    pub(crate) later: Vec<Later>,
    /// Each program interruption in supervisor state, by the old PSW's address and code. A snapshot
    /// does not hold them.
    pub(crate) supervisor_checks: OrdSet<(Address, u16)>,
    /// A running hash of every interruption delivered.
    trail: u64,
    /// How many I/O instructions in a row have changed nothing. It only prompts a search for a loop.
    idle_polls: u32,
    probe: probe::Probe,
}

impl Machine {
    pub(crate) fn new(cpu: Cpu, channels: Channels, has_timer: bool) -> Self {
        Self {
            cpu,
            channels,
            loading: None,
            events: Events::default(),
            waited: Time::ZERO,
            psw_since: Time::ZERO,
            has_timer,
            interrupt_key: None,
            presented: Vec::new(),
            last_interruption: None,
            later: Vec::new(),
            supervisor_checks: OrdSet::new(),
            trail: 0,
            idle_polls: 0,
            probe: Default::default(),
        }
    }

    /// Starts the CPU at `psw`, and the timer with it.
    pub(crate) fn start(&mut self, psw: Psw) {
        let left = self.cpu.psw.address;
        (self.cpu.psw, self.psw_since, self.loading) = (psw, self.cpu.now, None);
        self.cpu.storage.watch.note(|| Sight::Started);
        self.cpu.note_interruption(left);
        if self.has_timer {
            self.cpu.storage.start_timer(self.cpu.now);
        }
    }

    /// The PSW at location 0, with which IPL starts the CPU.
    pub(crate) fn ipl_psw(&self) -> Psw {
        Psw::from_bits(u64::from_be_bytes(self.cpu.storage.read(low_storage::IPL_PSW)))
    }

    /// Presses LOAD, which begins with a system reset. Storage, its keys and the registers stay as
    /// they are. The timer stands still until loading is complete.
    pub(crate) fn ipl(&mut self, device: DeviceAddress) {
        self.reset(Loading::Requested(device));
    }

    /// Presses PSW RESTART: the same reset, and then the PSW at location 0. A System/360 stores no
    /// old PSW for it.
    pub(crate) fn restart(&mut self) {
        self.reset(Loading::Restarting);
    }

    fn reset(&mut self, then: Loading) {
        self.cpu.storage.settle(self.cpu.now);
        self.cpu.storage.stop_timer();
        self.channels.reset(&mut self.cpu.storage, self.cpu.now);
        self.presented.clear();
        let left = std::mem::take(&mut self.cpu.psw).address;
        self.cpu.note_interruption(left);
        self.psw_since = self.cpu.now;
        (self.interrupt_key, self.last_interruption, self.idle_polls) = (None, None, 0);
        self.loading = Some(then);
    }

    /// The operator's console: the one with the lowest address.
    pub(crate) fn console(&self) -> Option<&Unit> {
        self.channels.units().iter().find(|unit| unit.class == DeviceClass::Console)
    }

    /// What the guest has written on that console, without what the operator has typed.
    pub(crate) fn console_messages(&self) -> Option<&Transcript> {
        self.console()?.device.messages()
    }

    /// Runs until there is something to report.
    #[inline]
    pub(crate) fn run(
        &mut self,
        deadline: Deadline,
        traps: Traps,
        tap: &mut impl Tap,
        executor: &mut Executor,
    ) -> Exit {
        loop {
            self.catch_up(tap);
            if self.loading.is_some()
                && let Some(exit) = self.load(tap)
            {
                return exit;
            }
            self.show_boundary();
            if self.cpu.storage.watch.has_stores() {
                return Exit::Stored;
            }
            if self.channels.take_console_stirred() {
                return Exit::Console;
            }
            let is_running = self.loading.is_none();
            if is_running
                && self.cpu.psw.is_disabled_wait()
                && !self.expects_machine_check()
                && !self.channels.is_running()
            {
                return Exit::Halted;
            }
            let deadline = Deadline { time: deadline.time.min(tap.alarm()), ..deadline };
            if self.cpu.now >= deadline.time || self.cpu.instructions >= deadline.instructions {
                return Exit::Deadline;
            }
            let exit = if is_running && self.has_request() {
                self.offer(Exit::Requested, traps)
            } else if is_running && !self.cpu.psw.wait {
                let mut until = self.next_event().min(deadline.time);
                if deadline.instructions != u64::MAX {
                    let remaining = deadline.instructions - self.cpu.instructions;
                    until = until.min(self.cpu.now + self.cpu.timing.quickest() * remaining);
                }
                let stop = executor.run(&mut self.cpu, until);
                self.complete(stop, traps, tap)
            } else {
                let until = self.next_event().min(deadline.time);
                self.waited += until - self.cpu.now;
                self.cpu.now = until;
                None
            };
            if let Some(exit) = exit {
                return exit;
            }
        }
    }

    /// Brings storage and the channels up to the CPU's time.
    #[inline]
    fn catch_up(&mut self, tap: &mut dyn Tap) {
        self.cpu.storage.settle(self.cpu.now);
        if self.channels.next_event() <= self.cpu.now {
            self.idle_polls = 0;
            self.channels.advance(&mut self.cpu.storage, tap, self.cpu.now);
            self.cpu.storage.settle_arrivals(self.cpu.now);
        }
    }

    /// The next moment at which something can change under the CPU.
    #[inline]
    fn next_event(&self) -> Time {
        let timer = if self.cpu.psw.system_mask & Psw::EXTERNAL_MASK == 0 {
            Time::NEVER
        } else {
            self.cpu.storage.timer_expiry()
        };
        if self.presented.is_empty() {
            return self.channels.next_event().min(timer);
        }
        let presented = self
            .presented
            .iter()
            .map(|pending| pending.since)
            .filter(|since| *since > self.cpu.now);
        presented.fold(self.channels.next_event().min(timer), Time::min)
    }

    /// Takes loading as far as it can go now.
    fn load(&mut self, tap: &mut dyn Tap) -> Option<Exit> {
        if self.loading == Some(Loading::Restarting) {
            return Some(Exit::Loaded);
        }
        if let Some(Loading::Requested(device)) = self.loading {
            self.loading = Some(Loading::Reading(device));
            self.channels.start_ipl(device, &mut self.cpu.storage, tap, self.cpu.now);
        }
        if let Some(Loading::Reading(device)) = self.loading
            && let Some((csw, sense)) = self.channels.finish_ipl(device, self.cpu.now)
        {
            let is_clean = csw.unit - UnitStatus::ATTENTION == UnitStatus::ENDS
                && ChannelStatus::PROGRAM_CONTROLLED.contains(csw.channel);
            if is_clean {
                let address = device.get().to_be_bytes();
                self.cpu.storage.write_as(Writer::Ipl, low_storage::IPL_DEVICE, &address);
                return Some(Exit::Loaded);
            }
            self.loading = Some(Loading::Failed { device, csw, sense });
        }
        matches!(self.loading, Some(Loading::Failed { .. })).then_some(Exit::Halted)
    }

    /// Does the machine's part of the instruction at which the CPU stopped.
    #[inline(always)]
    pub(crate) fn complete(&mut self, stop: Stop, traps: Traps, tap: &mut dyn Tap) -> Option<Exit> {
        let (class, code) = match stop {
            Stop::Deadline | Stop::SetMask => return None,
            Stop::Address => return self.reach_mark(traps, tap),
            Stop::LoadedPsw => {
                self.events.lpsw += 1;
                self.psw_since = self.cpu.now;
                return None;
            }
            Stop::Io(opcode, device) => return self.io_instruction(opcode, device, tap),
            Stop::Privileged if traps == Traps::On => return Some(Exit::Privileged),
            Stop::Privileged => return self.refuse(traps),
            Stop::Exception(exception) => {
                if exception == ProgramException::Operation {
                    self.note_later();
                }
                (InterruptionClass::Program, exception as u8)
            }
            Stop::SupervisorCall(number) => (InterruptionClass::Svc, number),
        };
        self.offer(Exit::Caused(class, code), traps)
    }

    #[cold]
    fn note_later(&mut self) {
        let Cpu { psw, storage, gpr, .. } = &self.cpu;
        let old = Psw { length_code: self.cpu.length_code(), ..*psw };
        let later = Later::behind(&old, storage.bytes(), gpr);
        if let Some(later) = later.filter(|later| self.later.first() != Some(later)) {
            self.later.truncate(1);
            self.later.push(later);
        }
    }

    /// Lets the trapped instruction end as the architecture says: in a program interruption.
    pub(crate) fn refuse(&mut self, traps: Traps) -> Option<Exit> {
        self.cpu.refuse(self.cpu.trap());
        self.offer(
            Exit::Caused(InterruptionClass::Program, ProgramException::PrivilegedOperation as u8),
            traps,
        )
    }

    fn io_instruction(
        &mut self,
        opcode: Opcode,
        device: DeviceAddress,
        tap: &mut dyn Tap,
    ) -> Option<Exit> {
        self.events.io_instruction += 1;
        self.catch_up(tap);
        let unchanged = self.channels.poll(opcode, device);
        let answer = unchanged.unwrap_or_else(|| {
            self.channels.execute(opcode, device, &mut self.cpu.storage, tap, self.cpu.now)
        });
        self.cpu.psw.condition_code = answer.condition_code();
        answer.stored(|address, bytes| self.cpu.storage.write(address, bytes));
        self.idle_polls = if unchanged.is_some() { self.idle_polls.saturating_add(1) } else { 0 };
        // A loop that counts its rounds never repeats exactly, so the searches thin out.
        (self.idle_polls > 2 && self.idle_polls.is_power_of_two()).then_some(Exit::Polling)
    }

    /// Whether the last I/O instruction started or cleared anything, and did not merely ask.
    pub(crate) fn has_changed_channels(&self) -> bool {
        self.idle_polls == 0
    }

    /// Types a line on the operator's console, if it is waiting for one.
    pub(crate) fn type_line(&mut self, line: &str, tap: &mut dyn Tap) {
        if let Some(&Unit { address, .. }) = self.console() {
            self.channels.type_line(address, line, &mut self.cpu.storage, tap, self.cpu.now);
        }
    }

    pub(crate) fn is_reading_console(&self) -> bool {
        self.console().is_some_and(|unit| self.channels.is_awaiting(unit.address))
    }

    pub(crate) fn press_request(&mut self) {
        if let Some(&Unit { address, .. }) = self.console() {
            self.channels.raise(address, UnitStatus::ATTENTION, self.cpu.now);
        }
    }

    /// Does `handling` to a device, as soon as that is free.
    pub(crate) fn handle(&mut self, device: DeviceAddress, handling: Handling) {
        self.channels.handle(device, handling, self.cpu.now);
    }

    pub(crate) fn press_interrupt(&mut self) {
        self.interrupt_key.get_or_insert(self.cpu.now);
    }

    /// Since when no I/O has been under way, and no interruption has been on its way.
    pub(crate) fn quiet_since(&self) -> Option<Time> {
        let is_expecting = self.loading.is_some()
            || self.presented.iter().any(|pending| pending.since > self.cpu.now);
        self.channels.quiet_since().filter(|_| !is_expecting)
    }
}
