//! Timing from one address to another, for a program that cannot be changed.

use serde::{Deserialize, Serialize};

use super::stopwatch::{self, ClockReading, Stopwatch};
use crate::{Address, Guest, Linkages, Program, Report, Result, Setup, Time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    label: Option<String>,
    from: String,
    to: String,
    /// Other ways out of the region.
    #[serde(default)]
    or_to: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TimedRegion {
    from: Address,
    exits: Vec<Address>,
    /// When the pass that is under way began.
    start: Option<ClockReading>,
    stopwatch: Stopwatch,
}

impl Program for TimedRegion {
    const NAME: &'static str = "region";

    type Settings = Settings;

    fn load(Settings { label, from, to, or_to }: Settings, setup: &Setup<'_>) -> Result<Self> {
        let exits = or_to.iter().chain([&to]).map(|text| setup.instruction_address(text));
        Ok(Self {
            from: setup.instruction_address(&from)?,
            exits: exits.collect::<Result<_, _>>()?,
            start: None,
            stopwatch: Stopwatch::new(label.unwrap_or_else(|| format!("{from} to {to}"))),
        })
    }

    fn linkages(&self) -> Linkages {
        Linkages::new().on_address([self.from]).on_address(self.exits.iter().copied())
    }

    fn on_address(&mut self, guest: &mut Guest<'_>) {
        let (address, now) = (guest.psw().address, ClockReading::of(guest));
        if let Some(start) = self.start.take_if(|_| self.exits.contains(&address)) {
            self.stopwatch.count(guest, start, now);
        }
        // A region may begin with the head of a loop, so coming there again starts nothing.
        if address == self.from {
            self.start.get_or_insert(now);
        }
    }

    fn report(&self, _: Time) -> Report {
        let mut stopwatch = self.stopwatch.clone();
        stopwatch.unfinished = self.start.is_some().into();
        stopwatch::report([stopwatch])
    }
}
