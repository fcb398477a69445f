//! The interrupt census: the paper's own test-analysis program, with times and a timeline added.
//!
//! An interruption's *service time* is the process time from the first instruction of its handler
//! until the guest loads a PSW that waits, enters problem state, or resumes the interrupted
//! instruction. The time of an interruption that comes in between is its own, and is left out.
//!
//! Every run has this program, so its hooks do little and its data does not grow with the run.

mod findings;

use serde::{Deserialize, Serialize};

use super::timing::states::{CpuState, StateClock, StateInterval};
use crate::{
    Activity, Address, Context, DeviceAddress, DeviceEvent, Executed, Guest, Histogram,
    InstructionText, Interruption, InterruptionClass, Linkages, Opcode, Phase, Program,
    ProgramException, Psw, PswSwap, Report, Result, Setup, Time, UnitStatus,
};

/// A supervisor that never returns from its interruptions would pile them up without end.
const DEEPEST_NESTING: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Census {
    settings: Settings,
    /// In order of class and code.
    rows: Vec<CauseRow>,
    /// The interruptions being served, innermost last.
    open: Vec<Service>,
    /// When the innermost began or resumed.
    since: Time,
    clock: StateClock,
    /// When the CPU was in each state.
    states: [Activity; 3],
    /// The devices that have had a command, in order of address.
    devices: Vec<DeviceCounts>,
    /// The instructions of later architectures that were tried, in order of their first tries.
    #[serde(default)]
    later: Vec<LaterUse>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct LaterUse {
    instruction: String,
    architecture: String,
    count: u64,
    first_at: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Show the percentiles of each cause, and the devices' busy times, as tables too.
    detail: bool,
    /// Watch the devices.
    devices: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { detail: false, devices: true }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct CauseRow {
    class: InterruptionClass,
    code: u16,
    /// Empty for supervisor calls and program interruptions, which no mask keeps pending.
    latency: Histogram,
    service: Histogram,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Service {
    row: usize,
    resumes_at: Address,
    so_far: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct DeviceCounts {
    address: DeviceAddress,
    commands: u64,
    busy_since: Option<Time>,
    busy: Activity,
}

impl DeviceCounts {
    fn rest(&mut self, now: Time) {
        if let Some(since) = self.busy_since.take() {
            self.busy.add(since, now);
        }
    }
}

impl Census {
    /// Gives the time since the last event to the innermost interruption.
    #[inline]
    fn attribute(&mut self, now: Time) {
        let time = now - std::mem::replace(&mut self.since, now);
        if let Some(service) = self.open.last_mut() {
            service.so_far += time;
        }
    }

    /// Begins the service of an interruption whose new PSW has `state`.
    #[inline(always)]
    fn begin(&mut self, row: usize, resumes_at: Address, state: CpuState) {
        if self.open.len() == DEEPEST_NESTING {
            let abandoned = self.open.remove(0);
            self.rows[abandoned.row].service.add(abandoned.so_far);
        }
        self.open.push(Service { row, resumes_at, so_far: Time::ZERO });
        if state != CpuState::Supervisor {
            self.close(0);
        }
    }

    /// Ends the service of all but the outermost `depth` interruptions.
    #[inline(always)]
    fn close(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some(service) = self.open.pop()
        {
            self.rows[service.row].service.add(service.so_far);
        }
    }

    /// How many interruptions are still being served once `psw` has been loaded.
    #[inline]
    fn depth_under(&self, psw: &Psw) -> usize {
        self.depth_at(psw.address, CpuState::of(psw))
    }

    #[inline(always)]
    fn depth_at(&self, address: Address, state: CpuState) -> usize {
        if state != CpuState::Supervisor {
            return 0;
        }
        let resumed = self.open.iter().rposition(|service| service.resumes_at == address);
        resumed.unwrap_or(self.open.len())
    }

    #[inline(always)]
    fn draw(&mut self, StateInterval { state, from, to }: StateInterval) {
        self.states[state as usize].add(from, to);
    }

    #[inline(always)]
    fn row(&mut self, class: InterruptionClass, code: u16) -> usize {
        let key = |class: InterruptionClass, code: u16| (class as u32) << 16 | u32::from(code);
        let found =
            self.rows.binary_search_by_key(&key(class, code), |row| key(row.class, row.code));
        found.unwrap_or_else(|place| self.insert_row(place, class, code))
    }

    #[cold]
    fn insert_row(&mut self, place: usize, class: InterruptionClass, code: u16) -> usize {
        let (latency, service) = Default::default();
        self.rows.insert(place, CauseRow { class, code, latency, service });
        for service in self.open.iter_mut().filter(|service| service.row >= place) {
            service.row += 1;
        }
        place
    }

    #[cold]
    fn count_later(&mut self, guest: &Guest<'_>, old: &Psw) {
        let Some((first_at, instruction, architecture)) = guest.later_instruction(old) else {
            return;
        };
        match self.later.iter_mut().find(|tried| tried.instruction == instruction) {
            Some(tried) => tried.count += 1,
            None => self.later.push(LaterUse {
                instruction,
                architecture: architecture.into(),
                count: 1,
                first_at,
            }),
        }
    }

    fn device(&mut self, address: DeviceAddress) -> &mut DeviceCounts {
        let found = self.devices.binary_search_by_key(&address, |device| device.address);
        let place = found.unwrap_or_else(|place| {
            let busy = Activity::default();
            self.devices
                .insert(place, DeviceCounts { address, commands: 0, busy_since: None, busy });
            place
        });
        &mut self.devices[place]
    }
}

impl Program for Census {
    const NAME: &'static str = "census";

    type Settings = Settings;

    fn load(settings: Settings, _: &Setup<'_>) -> Result<Self> {
        Ok(Self { settings, ..Self::default() })
    }

    fn is_sound(&self) -> bool {
        self.open.iter().all(|service| service.row < self.rows.len())
    }

    fn linkages(&self) -> Linkages {
        let phases = [Phase::Start, Phase::ChannelEnd, Phase::DeviceEnd];
        Linkages::new()
            .after_interruption(InterruptionClass::ALL)
            .after_privileged([Opcode::LPSW])
            .after_psw_swaps()
            .after_ipl()
            .after_device(phases.into_iter().filter(|_| self.settings.devices))
    }

    fn on_start(&mut self, guest: &mut Guest<'_>) {
        self.clock = StateClock::new(guest);
    }

    fn after_ipl(&mut self, guest: &mut Guest<'_>) {
        self.clock.loaded(guest).into_iter().for_each(|stretch| self.draw(stretch));
        self.close(0);
    }

    fn after_interruption(
        &mut self,
        guest: &mut Guest<'_>,
        &Interruption { class, code, .. }: &Interruption,
        old: &Psw,
    ) {
        self.clock.interrupted(guest, old).into_iter().for_each(|stretch| self.draw(stretch));
        self.attribute(guest.process_time());
        let row = self.row(class, code);
        if !matches!(class, InterruptionClass::Svc | InterruptionClass::Program) {
            self.rows[row].latency.add(guest.last_delivery().latency);
        }
        if class == InterruptionClass::Program && code == ProgramException::Operation as u16 {
            self.count_later(guest, old);
        }
        self.begin(row, old.address, CpuState::of(guest.psw()));
    }

    fn after_privileged(&mut self, guest: &mut Guest<'_>, _: InstructionText, _: Address) {
        self.clock.loaded(guest).into_iter().for_each(|stretch| self.draw(stretch));
        self.attribute(guest.process_time());
        self.close(self.depth_under(guest.psw()));
    }

    fn after_psw_swaps(&mut self, guest: &Guest<'_>, swaps: &[PswSwap]) {
        let waited = guest.wait_time();
        for swap in swaps {
            self.clock.swapped(swap, waited).into_iter().for_each(|stretch| self.draw(stretch));
            self.attribute(swap.ended);
            let state = CpuState::with(swap.wait, swap.problem_state);
            match swap.call {
                Some(number) => {
                    let row = self.row(InterruptionClass::Svc, number.into());
                    self.begin(row, swap.from, state);
                }
                None => self.close(self.depth_at(swap.to, state)),
            }
        }
    }

    fn can_skip(&self, round: &[Executed]) -> bool {
        let mut loads = round.iter().filter(|executed| executed.opcode == Opcode::LPSW);
        loads.all(|executed| self.depth_under(&executed.psw) == self.open.len())
    }

    fn after_device(&mut self, context: &mut Context<'_>, event: &DeviceEvent<'_>) {
        let (now, device) = (context.process_time(), self.device(event.device));
        match event.phase {
            Phase::Start => {
                device.rest(now);
                (device.busy_since, device.commands) = (Some(now), device.commands + 1);
            }
            Phase::ChannelEnd if event.status & UnitStatus::ENDS == UnitStatus::CHANNEL_END => {}
            _ => device.rest(now),
        }
    }

    fn report(&self, now: Time) -> Report {
        let mut census = self.clone();
        census.attribute(now);
        census.close(0);
        census.draw(self.clock.rest(now));
        census.devices.iter_mut().for_each(|device| device.rest(now));
        census.findings()
    }
}
