//! What can be searched for, and what a search finds.

use std::{ops::Range, sync::Arc};

use crate::arch::{
    Address, ChannelStatus, DeviceAddress, InstructionText, InterruptionClass, Time, UnitStatus,
};
use crate::machine::{Event, Machine};
use crate::monitor::ProgramId;
use crate::results::{Entry, Record};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StopTrigger {
    /// The instruction here is next.
    Address(Address),
    Store(Range<usize>),
    /// This general register changes.
    Register(usize),
    /// An interruption, of a class and with a code if they are given.
    Interruption(Option<InterruptionClass>, Option<u16>),
    /// Loading is complete.
    Start,
    /// A device is given a command.
    Command(Option<DeviceAddress>),
    /// A device presents unit check, or its channel an error.
    Check(Option<DeviceAddress>),
    /// An error is injected, or one of the `races` injects its interruption. It may have to be `only`
    /// that of one program.
    Fault {
        only: Option<ProgramId>,
        races: Vec<ProgramId>,
    },
    Note,
    /// Every point at which the run can pause.
    Boundary,
}

pub(crate) type StopCondition = Arc<dyn Fn(&Machine) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Stoppoint {
    /// What its hits are known by. The user's stops count from 1.
    pub(crate) number: u64,
    pub(crate) trigger: StopTrigger,
    pub(crate) condition: Option<StopCondition>,
}

impl From<StopTrigger> for Stoppoint {
    fn from(trigger: StopTrigger) -> Self {
        Self { number: 0, trigger, condition: None }
    }
}

impl Stoppoint {
    pub(super) fn matches(&self, event: &HitCause, machine: &Machine) -> bool {
        let is_triggered = match event {
            HitCause::Machine(event) => self.trigger.matches_event(event, machine),
            HitCause::Record(record) => self.trigger.matches_record(record),
            HitCause::Register { number, .. } => self.trigger == StopTrigger::Register(*number),
        };
        is_triggered && self.condition.as_ref().is_none_or(|holds| holds(machine))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum HitCause {
    Machine(Event),
    /// A fault or a note.
    Record(Record),
    Register {
        number: usize,
        old: u32,
        new: u32,
    },
}

/// Something that a stop was waiting for, at the first boundary from which it can be seen.
#[derive(Clone, Debug)]
pub(crate) struct Hit {
    pub(crate) stop: u64,
    pub(crate) event: HitCause,
    pub(crate) clock: Time,
    pub(crate) instructions: u64,
    /// The address in the PSW, and the instruction that was there.
    pub(crate) next: (Address, InstructionText),
}

impl Hit {
    /// Whether it is a change to storage or a register.
    pub(crate) fn is_change(&self) -> bool {
        matches!(self.event, HitCause::Machine(Event::Store { .. }) | HitCause::Register { .. })
    }

    /// Going backward, a change is stopped at before it is made.
    pub(super) fn place_going_back(&self) -> (Time, bool) {
        (self.clock, !self.is_change())
    }
}

impl StopTrigger {
    fn matches_record(&self, record: &Record) -> bool {
        let is_note = matches!(record.entry, Entry::Note(_));
        match self {
            Self::Note => is_note,
            // The interruption of a race is announced by a note alone.
            Self::Fault { only, races } => {
                let source = ProgramId(record.source);
                (!is_note || races.contains(&source)) && only.is_none_or(|only| only == source)
            }
            _ => false,
        }
    }

    fn matches_event(&self, event: &Event, machine: &Machine) -> bool {
        match (self, event) {
            (Self::Boundary, Event::Boundary) | (Self::Start, Event::Started) => true,
            (Self::Address(address), Event::Address) => *address == machine.psw().address,
            (Self::Store(span), Event::Store { address, new, .. }) => {
                address.index() < span.end && span.start < address.index() + new.len()
            }
            (Self::Interruption(class, code), Event::Interruption(interruption, _)) => {
                class.is_none_or(|class| class == interruption.class)
                    && code.is_none_or(|code| code == interruption.code)
            }
            (Self::Command(wanted), Event::Command { device, .. }) => {
                wanted.is_none_or(|wanted| wanted == *device)
            }
            (Self::Check(wanted), Event::Status { device, unit, channel, .. }) => {
                let usual = ChannelStatus::PROGRAM_CONTROLLED | ChannelStatus::INCORRECT_LENGTH;
                wanted.is_none_or(|wanted| wanted == *device)
                    && (unit.contains(UnitStatus::UNIT_CHECK) || !usual.contains(*channel))
            }
            _ => false,
        }
    }
}
