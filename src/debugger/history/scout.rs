//! The host's end of a probe: it turns sights into hits, and keeps those that a search wants.

use crossbeam::channel::{self, Receiver, Sender};

use super::{Event, Hit, Stop, Trigger};
use crate::{
    arch::{InstructionText, Time, low_storage},
    experiment::Run,
    machine::{
        cpu::Cpu,
        storage::{ABOVE_TIMER, Sight},
    },
    monitor::Bounds,
    results::{Entry, Record, Sink},
};

/// Which hits a search keeps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Keep {
    /// Those of the first moment at or after this one.
    First(Time),
    /// Those of the last place before this one, going back.
    Last(Time),
    #[default]
    All,
}

/// The default has no probe, and finds nothing.
#[derive(Default)]
pub(super) struct Scout {
    line: Option<(Sender<Record>, Receiver<Hit>)>,
    keep: Keep,
    pub(super) hits: Vec<Hit>,
    /// It must see every round of a loop.
    has_marks: bool,
    /// It must see each step of the timer, which is otherwise made whenever it suits the host.
    watches_timer: bool,
    /// It must see the boundary before each instruction.
    steps: bool,
}

/// What rides with the machine.
struct Observer {
    stops: Vec<Stop>,
    records: Receiver<Record>,
    hits: Sender<Hit>,
    /// The registers that are watched, with the values last seen.
    registers: Vec<(usize, u32)>,
}

impl Observer {
    fn see(&mut self, cpu: &Cpu, sight: Sight) {
        let changes = self.registers.iter_mut().filter_map(|(number, seen)| {
            let (number, new) = (*number, cpu.gpr[*number]);
            let old = std::mem::replace(seen, new);
            (old != new).then_some(Event::Register { number, old, new })
        });
        let records = self.records.try_iter().map(Event::Record);
        for event in changes.chain(records).chain([Event::Sight(sight)]) {
            for stop in self.stops.iter().filter(|stop| stop.matches(&event, cpu)) {
                let bytes = cpu.storage.bytes().get(cpu.psw.address.index()..).unwrap_or_default();
                let _ = self.hits.send(Hit {
                    stop: stop.number,
                    event: event.clone(),
                    clock: cpu.now,
                    instructions: cpu.instructions,
                    next: (cpu.psw.address, InstructionText::new(bytes)),
                });
            }
        }
    }
}

impl Scout {
    /// Puts a probe on `run`, which has not run since it was cloned.
    pub(super) fn attach(run: &mut Run, stops: &[Stop], keep: Keep) -> Self {
        let (mut breakpoints, mut spans, mut registers) = (Vec::new(), Vec::new(), Vec::new());
        for stop in stops {
            match &stop.trigger {
                Trigger::Address(address) => breakpoints.push(*address),
                Trigger::Store(span) => spans.push(span.clone()),
                Trigger::Register(number) => registers.push((*number, run.gpr()[*number])),
                _ => {}
            }
        }
        breakpoints.sort();
        breakpoints.dedup();
        registers.sort();
        registers.dedup();
        let ((to_probe, records), (to_scout, hits)) = (channel::unbounded(), channel::unbounded());
        let timer = low_storage::TIMER.index()..ABOVE_TIMER as usize;
        let steps = !registers.is_empty() || stops.iter().any(|it| it.trigger == Trigger::Boundary);
        let scout = Self {
            line: Some((to_probe, hits)),
            keep,
            hits: Vec::new(),
            has_marks: steps || !breakpoints.is_empty() || !spans.is_empty(),
            watches_timer: spans.iter().any(|it| it.start < timer.end && timer.start < it.end),
            steps,
        };
        let mut observer = Observer { stops: stops.to_vec(), records, hits: to_scout, registers };
        let observer = Box::new(move |cpu: &Cpu, sight| observer.see(cpu, sight));
        run.system.machine.attach(observer, breakpoints.into_iter(), spans.into_iter());
        scout
    }

    pub(super) fn allows_skipping(&self) -> bool {
        !self.has_marks
    }

    /// The bounds for the next slice of `run`.
    pub(super) fn narrow(&self, mut bounds: Bounds, run: &Run) -> Bounds {
        if self.watches_timer {
            bounds.clock = bounds.clock.min(run.system.machine.cpu.storage.next_timer_step());
        }
        if self.steps {
            bounds.instructions = bounds.instructions.min(run.instructions() + 1);
        }
        bounds
    }

    /// Takes in what the probe has found, and says whether that is enough.
    pub(super) fn gather(&mut self) -> bool {
        for hit in self.line.iter().flat_map(|(_, hits)| hits.try_iter()) {
            let is_wanted = match self.keep {
                Keep::All => true,
                Keep::First(from) => {
                    hit.clock >= from && self.hits.first().is_none_or(|it| it.clock == hit.clock)
                }
                Keep::Last(before) => {
                    let place = hit.place_going_back();
                    let is_early = place < (before, true);
                    if is_early && self.hits.first().is_some_and(|it| it.place_going_back() < place)
                    {
                        self.hits.clear();
                    }
                    is_early && self.hits.first().is_none_or(|it| it.place_going_back() == place)
                }
            };
            if is_wanted {
                self.hits.push(hit);
            }
        }
        matches!(self.keep, Keep::First(_)) && !self.hits.is_empty()
    }
}

impl Sink for Scout {
    /// The probe takes them up at the next boundary, and so learns their moment.
    fn record(&mut self, record: Record) {
        if let Some((probe, _)) = &self.line
            && matches!(record.entry, Entry::Fault { .. } | Entry::Note(_))
        {
            let _ = probe.send(record);
        }
    }
}
