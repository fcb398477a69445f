//! `--pace`: holding the guest to the real machine's speed.

use std::time::{Duration, Instant};

use crate::{arch::Time, experiment::Run};

pub(super) struct Throttle {
    /// The machine's clock when it was last looked at, and the host's time that goes with that.
    clock: Time,
    due: Instant,
}

impl Throttle {
    /// How much process time passes between two sleeps.
    pub(super) const SLICE: Time = Time::from_millis(20);

    /// After a longer delay, such as a stop, the guest does not hurry to catch up.
    const MOST_LAG: Duration = Duration::from_millis(250);

    pub(super) fn new(run: &Run) -> Self {
        Self { clock: run.system.machine.now(), due: Instant::now() }
    }

    /// Sleeps until the host's clock has gone as far as the machine's.
    pub(super) fn keep(&mut self, run: &Run) {
        let (clock, now) = (run.system.machine.now(), Instant::now());
        if now > self.due + Self::MOST_LAG {
            self.due = now;
        }
        self.due += Duration::from_nanos((clock - self.clock).nanos());
        self.clock = clock;
        std::thread::sleep(self.due.saturating_duration_since(now));
    }
}
