//! The state of a run, and the loop that carries it forward.

use std::{str::FromStr, sync::Arc};

use super::{
    ending::Ending,
    expect::Expectation,
    goal::Goal,
    idle::Idleness,
    operator::{Errand, Operator, Repose, Task},
    schema::{File, LONGEST_RUN, Seconds},
};
use crate::{
    arch::{Address, Psw, Time},
    asm::Symbols,
    machine::Loading,
    monitor::{Bounds, Host, Loaded, Pause, Program, ProgramId, System},
    results::Diagnostic,
};

/// A limit on instructions also ends a run whose CPU has waited this long for a channel program,
/// since an endless chain executes none. Spacing over a whole reel takes less.
pub(super) const LONGEST_STALL: Time = Time::from_secs(15 * 60);

/// Where [`Run::advance`] pauses, if the run has not ended by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// When the guest has executed this many instructions in all.
    Instructions(u64),
    /// At the first instruction boundary at or after this process time.
    ProcessTime(Time),
}

impl FromStr for Until {
    type Err = String;

    /// A number of instructions, or a time with `s`, `ms` or `us` after it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hint = "write a number of instructions or of seconds, such as 250000 or 12.5s";
        let seconds =
            [("us", 1e6), ("ms", 1e3), ("s", 1.0)].into_iter().find_map(|(unit, parts)| {
                Some(text.strip_suffix(unit)?.trim().parse::<f64>().map(|number| number / parts))
            });
        match seconds {
            Some(seconds) => Ok(Self::ProcessTime(Seconds::try_from(seconds.or(Err(hint))?)?.0)),
            None => {
                text.replace([',', '_'], "").parse().map(Self::Instructions).or(Err(hint.into()))
            }
        }
    }
}

/// What the experiment asks of a run.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub(super) wait_code: Option<Address>,
    /// A guest that is idle, with no step left, ends the run well.
    pub(super) ends_when_idle: bool,
    pub(super) expectations: Vec<Expectation>,
    pub(super) time_limit: Time,
    pub(super) instruction_limit: u64,
    /// The labels of the sources that the experiment names.
    pub(super) labels: Symbols,
}

/// The whole state of a run: machine, media, monitor, programs and operator.
///
/// It is a value. A clone shares the media, and goes on exactly as the original would. Where a run
/// pauses makes no difference to what it does.
#[derive(Clone, Debug)]
pub struct Run {
    pub(crate) system: System,
    pub(crate) operator: Operator,
    pub(super) idleness: Idleness,
    pub(super) goal: Goal,
    pub(super) terms: Arc<Terms>,
    pub(super) ending: Option<Ending>,
    /// A person is at the console.
    pub(super) is_attended: bool,
    /// How the run would have ended but for that.
    pub(super) awaited: Option<Ending>,
}

/// A moment in a run that its driver may have something to do about.
pub(crate) enum Moment<'a> {
    /// The run has ended, and the programs have not been told yet.
    BeforeEnd(&'a Run),
    Errand(&'a Run, &'a Task),
}

type Observer<'a> = &'a mut dyn FnMut(Moment<'_>);

impl Run {
    pub(super) fn new(
        system: System,
        operator: Operator,
        file: &File,
        goal: Goal,
        labels: Symbols,
        expectations: Vec<Expectation>,
    ) -> Self {
        let terms = Terms {
            wait_code: file.until.wait_code,
            ends_when_idle: file.until.idle.unwrap_or_default(),
            expectations,
            time_limit: file.limit.seconds.map_or(LONGEST_RUN, |seconds| seconds.0),
            instruction_limit: file.limit.instructions.map_or(u64::MAX, Into::into),
            labels,
        };
        Self {
            system,
            operator,
            idleness: Idleness::new(&file.idle),
            goal,
            terms: Arc::new(terms),
            ending: None,
            is_attended: false,
            awaited: None,
        }
    }

    /// Runs to the end.
    pub fn finish(&mut self, host: &mut Host<'_>) {
        self.advance(host, Until::ProcessTime(Time::NEVER));
    }

    /// Runs until the end, or `until` if that comes first. Returns whether the run has ended.
    pub fn advance(&mut self, host: &mut Host<'_>, until: Until) -> bool {
        self.advance_to_first(host, [until], &mut |_| {})
    }

    /// As [`Self::advance`], up to the first of several `points`, or until it awaits a person.
    pub(crate) fn advance_to_first(
        &mut self,
        host: &mut Host<'_>,
        points: impl IntoIterator<Item = Until>,
        observer: Observer<'_>,
    ) -> bool {
        let (mut time, mut instructions) = (Time::NEVER, u64::MAX);
        for point in points {
            match point {
                Until::Instructions(count) => instructions = instructions.min(count),
                Until::ProcessTime(at) => time = time.min(at),
            }
        }
        let bounds = Bounds { clock: Time::NEVER, process: time, instructions };
        self.advance_within(host, bounds, observer)
    }

    /// As [`Self::advance_to_first`], where a point may be on the machine's clock too.
    pub(crate) fn advance_within(
        &mut self,
        host: &mut Host<'_>,
        Bounds { clock, process: time, instructions }: Bounds,
        observer: Observer<'_>,
    ) -> bool {
        let mut pause = Pause::Bound;
        self.system.machine.watch_printers(!self.goal.printers.is_empty());
        while self.ending.is_none() {
            let left = self.awaited.take().filter(|_| !self.is_attended);
            self.ending =
                left.or(self.requested_ending()).or_else(|| self.attend(host, pause, observer));
            self.awaited = self.ending.take_if(|it| self.is_attended && it.awaits_operator());
            if self.ending.is_some() {
                observer(Moment::BeforeEnd(self));
                self.system.end(host);
                let error = self.requested_ending().filter(|&ending| ending == Ending::Aborted);
                self.ending = error.or(self.ending);
            }
            // No time passes at a halt, so all that the operator does there is done at one go.
            let has_arrived = self.system.machine.now() >= clock
                || self.process_time() >= time
                || self.instructions() >= instructions;
            if self.ending.or(self.awaited).is_some() || (has_arrived && pause != Pause::Halted) {
                break;
            }
            let bounds = Bounds {
                clock: clock.min(self.idleness.next_look),
                process: time.min(self.terms.time_limit).min(self.operator.next_input_time()),
                instructions: instructions.min(self.terms.instruction_limit),
            };
            pause = self.system.run(bounds, host);
        }
        self.ending.is_some()
    }

    pub(crate) fn has_reached(&self, point: Until) -> bool {
        match point {
            Until::Instructions(count) => self.instructions() >= count,
            Until::ProcessTime(time) => self.process_time() >= time,
        }
    }

    fn requested_ending(&self) -> Option<Ending> {
        let request = self.system.request()?;
        Some(if request.is_error { Ending::Aborted } else { Ending::Finished })
    }

    /// Lets the operator act, and says how the run has ended if it has.
    ///
    /// Everything here waits for a moment at which the system is bound to pause, so that a pause
    /// at any other moment finds nothing to do.
    fn attend(
        &mut self,
        host: &mut Host<'_>,
        pause: Pause,
        observer: Observer<'_>,
    ) -> Option<Ending> {
        let (process_time, machine) = (self.process_time(), &mut self.system.machine);
        if let Some(ending) = self.goal.reached(machine)
            && !self.operator.has_ipl_to_come()
        {
            return Some(ending);
        }
        let (now, is_looking) = (machine.now(), machine.now() >= self.idleness.next_look);
        let is_disabled = machine.loading().is_none() && machine.psw().is_disabled_wait();
        // The channels may finish after a disabled wait, but an endless chain cannot keep the run alive.
        if pause == Pause::Halted
            || (is_disabled && is_looking && machine.psw_since() + self.idleness.patience <= now)
        {
            let has_acted = self.let_operator_act(host, Repose::Stopped, observer);
            return self.operator.ending().or((!has_acted).then(|| self.halt()));
        }
        let is_stalled = is_looking
            && self.terms.instruction_limit != u64::MAX
            && (machine.psw().wait || machine.loading().is_some())
            && machine.psw_since() + LONGEST_STALL <= now
            && machine.is_io_running();
        let is_idle = self.idleness.look(machine, process_time);
        if !self.let_operator_act(host, if is_idle { Repose::Idle } else { Repose::None }, observer)
            && is_idle
            && self.operator.next_input_time() == Time::NEVER
            && !self.system.awaits_program()
            && !self.idleness.awaits_timer(&self.system.machine)
        {
            let is_asked_for = self.terms.ends_when_idle && self.operator.has_finished();
            return Some(if is_asked_for { Ending::IdleAsAsked } else { Ending::Idle });
        }
        let is_at_limit = is_stalled
            || self.process_time() >= self.terms.time_limit
            || self.instructions() >= self.terms.instruction_limit;
        let limit = is_at_limit.then(|| if is_disabled { self.halt() } else { Ending::Limit });
        self.operator.ending().or(limit)
    }

    /// Has the operator do all that is due. Returns whether anything was.
    fn let_operator_act(
        &mut self,
        host: &mut Host<'_>,
        mut repose: Repose,
        observer: Observer<'_>,
    ) -> bool {
        let mut has_acted = false;
        while let Some(Errand { task }) = self.operator.act_next(&mut self.system, host, repose) {
            (has_acted, repose) = (true, Repose::None);
            self.idleness.restart(self.system.machine.now());
            if let Some(task) = &task {
                observer(Moment::Errand(self, task));
            }
        }
        has_acted
    }

    fn halt(&self) -> Ending {
        match self.system.machine.loading() {
            Some(Loading::Failed { .. }) => Ending::LoadFailed,
            _ if self.operator.has_ipl_to_come() => Ending::DisabledWait,
            _ if self.terms.wait_code == Some(self.psw().address) => Ending::WaitCode,
            _ => Ending::DisabledWait,
        }
    }

    /// Ends the run where it stands, unless it has ended.
    pub fn interrupt(&mut self) {
        self.ending.get_or_insert(Ending::Interrupted);
    }

    /// Whether the run has ended.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Loads a program after those that the experiment has loaded.
    pub fn load<P: Program>(&mut self, program: P) -> Result<(), Diagnostic> {
        self.add(program).map(drop)
    }

    /// As [`Self::load`], with a handle for the program.
    pub(crate) fn add<P: Program>(&mut self, program: P) -> Result<ProgramId, Diagnostic> {
        self.system.load(Loaded::new(program))
    }

    pub(crate) fn program_at<P: Program>(&self, id: ProgramId) -> Option<&P> {
        self.system.programs().get(id.0)?.downcast()
    }

    /// The first loaded program of type `P`.
    pub fn program<P: Program>(&self) -> Option<&P> {
        self.system.programs().iter().find_map(Loaded::downcast)
    }

    /// How many instructions the guest has executed.
    pub fn instructions(&self) -> u64 {
        self.system.machine.instructions()
    }

    /// The guest's own time: its instructions and its waits.
    pub fn process_time(&self) -> Time {
        self.system.process_time()
    }

    /// What a stopwatch beside the machine would show.
    pub fn elapsed_time(&self) -> Time {
        self.system.elapsed_time()
    }

    /// The PSW, as the guest believes it to be.
    pub fn psw(&self) -> Psw {
        *self.system.machine.psw()
    }

    /// The general registers.
    pub fn gpr(&self) -> &[u32; 16] {
        self.system.machine.gpr()
    }

    /// `address` as a label and an offset, if it lies in a source that the experiment names.
    pub fn label(&self, address: Address) -> Option<String> {
        self.terms.labels.name(address)
    }

    /// The symbols of the sources that the experiment names.
    pub fn symbols(&self) -> &Symbols {
        &self.terms.labels
    }

    /// All of storage, by real address.
    pub fn storage(&self) -> &[u8] {
        self.system.machine.real_storage()
    }

    /// The XXH3-128 hash of all that the guest can see or has made, in hexadecimal.
    pub fn digest(&self) -> String {
        self.system.machine.digest(self.process_time())
    }
}
