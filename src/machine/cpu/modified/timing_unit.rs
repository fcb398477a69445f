//! The external timing unit: two clocks, of which one or the other counts each machine cycle.
//!
//! Every moment here is the machine's clock in cycles. The readings are words, and wrap round.

#[derive(Clone, Debug, Default)]
pub(crate) struct TimingUnit {
    /// When it was last reset.
    pub(super) zero: u64,
    /// The monitor's clock when it was last stopped.
    pub(super) counted: u32,
    /// Since when the monitor's clock has been running. Otherwise the process clock is.
    pub(super) started: Option<u64>,
    /// When the last I/O interruption was first requested.
    pub(crate) requested: u64,
    /// For the monitor's clock and the process clock: the reading past which it is to signal.
    pub(super) alarms: [Option<u32>; 2],
}

impl TimingUnit {
    pub(super) fn start(&mut self, now: u64) {
        self.started.get_or_insert(now);
    }

    /// Stops the monitor's clock, and moves `more` cycles to it from the process clock.
    pub(super) fn stop(&mut self, now: u64, more: u8) {
        self.counted = self.clocks(now)[0].wrapping_add(more.into());
        self.started = None;
    }

    pub(super) fn reset(&mut self, now: u64) {
        *self = Self { zero: now, started: self.started.map(|_| now), ..Self::default() };
    }

    /// The monitor's clock and the process clock.
    pub(super) fn clocks(&self, now: u64) -> [u32; 2] {
        let running = self.started.map_or(0, |started| now.wrapping_sub(started) as u32);
        let monitor = self.counted.wrapping_add(running);
        [monitor, (now.wrapping_sub(self.zero) as u32).wrapping_sub(monitor)]
    }

    /// The sum of the two clocks when the last I/O interruption was first requested.
    pub(super) fn request(&self) -> u32 {
        self.requested.wrapping_sub(self.zero) as u32
    }

    /// When a clock's alarm goes off, unless the clock is started or stopped before.
    fn alarm(&self, clock: usize, now: u64) -> Option<u64> {
        let ahead = self.alarms[clock]?.wrapping_sub(self.clocks(now)[clock]) as i32;
        let is_running = self.started.is_some() == (clock == 0);
        match u64::try_from(ahead) {
            Ok(ahead) => is_running.then_some(now + ahead + 1),
            Err(_) => Some(now),
        }
    }

    pub(crate) fn next_signal(&self, now: u64) -> Option<u64> {
        (0..2).filter_map(|clock| self.alarm(clock, now)).min()
    }

    /// Whether the process clock has an alarm set.
    pub(crate) fn awaits_guest(&self) -> bool {
        self.alarms[1].is_some()
    }

    /// Clears the alarms that have gone off, and says whether any had.
    pub(crate) fn take_signal(&mut self, now: u64) -> bool {
        let due = [0, 1].map(|clock| self.alarm(clock, now) == Some(now));
        (0..2).filter(|&clock| due[clock]).for_each(|clock| self.alarms[clock] = None);
        due.contains(&true)
    }
}
