//! A search's observer: it turns events into hits, and keeps those that the search wants.

use super::stops::{Hit, HitCause, StopTrigger, Stoppoint};
use crate::arch::{Time, low_storage};
use crate::experiment::Run;
use crate::machine::{Event, Machine};
use crate::monitor::{Bounds, Observer};
use crate::results::{Entry, Record, Sink};

/// Which hits a search keeps.
#[derive(Clone, Copy, Default)]
pub(super) enum HitFilter {
    /// Those of the first moment at or after this one.
    First(Time),
    /// Those of the last place before this one, going back.
    Last(Time),
    #[default]
    All,
}

/// The default has no stops, and finds nothing.
#[derive(Default)]
pub(super) struct HitFinder {
    stops: Vec<Stoppoint>,
    keep: HitFilter,
    pub(super) hits: Vec<Hit>,
    /// Faults and notes, which get their moment from the next event.
    records: Vec<Record>,
    /// The registers that are watched, with the values last seen.
    registers: Vec<(usize, u32)>,
    /// It must see every round of a loop.
    has_marks: bool,
    /// It must see each step of the timer, which is otherwise made whenever it suits the host.
    watches_timer: bool,
    /// It must see the boundary before each instruction.
    steps: bool,
}

impl HitFinder {
    /// Begins to observe `run`, which has not run since it was cloned.
    pub(super) fn attach(run: &mut Run, stops: &[Stoppoint], keep: HitFilter) -> Self {
        let (mut breakpoints, mut spans, mut registers) = (Vec::new(), Vec::new(), Vec::new());
        for stop in stops {
            match &stop.trigger {
                StopTrigger::Address(address) => breakpoints.push(*address),
                StopTrigger::Store(span) => spans.push(span.clone()),
                StopTrigger::Register(number) => registers.push((*number, run.gpr()[*number])),
                _ => {}
            }
        }
        registers.sort();
        registers.dedup();
        let timer = low_storage::TIMER.index();
        let watches_timer = spans.iter().any(|span| span.start < timer + 4 && timer < span.end);
        let steps =
            !registers.is_empty() || stops.iter().any(|stop| stop.trigger == StopTrigger::Boundary);
        let has_marks = steps || !breakpoints.is_empty() || !spans.is_empty();
        run.system.machine.observe(&breakpoints, spans);
        let stops = stops.to_vec();
        Self { stops, keep, registers, has_marks, watches_timer, steps, ..Self::default() }
    }

    pub(super) fn allows_skipping(&self) -> bool {
        !self.has_marks
    }

    /// The bounds for the next slice of `run`.
    pub(super) fn narrow(&self, mut bounds: Bounds, run: &Run) -> Bounds {
        if self.watches_timer {
            bounds.clock = bounds.clock.min(run.system.machine.next_timer_step());
        }
        if self.steps {
            bounds.instructions = bounds.instructions.min(run.instructions() + 1);
        }
        bounds
    }

    pub(super) fn has_enough(&self) -> bool {
        matches!(self.keep, HitFilter::First(_)) && !self.hits.is_empty()
    }
}

impl HitFilter {
    fn offer(self, hit: Hit, hits: &mut Vec<Hit>) {
        let is_wanted = match self {
            Self::All => true,
            Self::First(from) => {
                hit.clock >= from && hits.first().is_none_or(|first| first.clock == hit.clock)
            }
            Self::Last(before) => {
                let (place, kept) =
                    (hit.place_going_back(), hits.first().map(Hit::place_going_back));
                let is_early = place < (before, true);
                if is_early && kept < Some(place) {
                    hits.clear();
                }
                is_early && kept <= Some(place)
            }
        };
        hits.extend(is_wanted.then_some(hit));
    }
}

impl Observer for HitFinder {
    fn see(&mut self, machine: &Machine, event: Event) {
        let changes = self.registers.iter_mut().filter_map(|(number, seen)| {
            let (number, new) = (*number, machine.gpr()[*number]);
            let old = std::mem::replace(seen, new);
            (old != new).then_some(HitCause::Register { number, old, new })
        });
        let records = self.records.drain(..).map(HitCause::Record);
        for event in changes.chain(records).chain([HitCause::Machine(event)]) {
            for stop in self.stops.iter().filter(|stop| stop.matches(&event, machine)) {
                let address = machine.psw().address;
                let hit = Hit {
                    stop: stop.number,
                    event: event.clone(),
                    clock: machine.now(),
                    instructions: machine.instructions(),
                    next: (address, machine.instruction_at(address)),
                };
                self.keep.offer(hit, &mut self.hits);
            }
        }
    }
}

impl Sink for HitFinder {
    fn record(&mut self, record: Record) {
        if !self.stops.is_empty() && matches!(record.entry, Entry::Fault { .. } | Entry::Note(_)) {
            self.records.push(record);
        }
    }
}
