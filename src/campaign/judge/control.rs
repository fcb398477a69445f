//! Control runs: the job without a fault, on slower devices. What they change depends on timing.

use serde::{Deserialize, Serialize};

use crate::{
    CcwFlags, Context, DeviceAddress, DeviceEvent, Linkages, Phase, Program, Result, Run, Setup,
    Time, UnitStatus,
};

/// Delays the ending of each channel program.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Slowdown {
    devices: Vec<DeviceAddress>,
    pace: ControlDelay,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct ControlDelay {
    /// The delay of so many channel programs, and of all that print.
    first: (Time, u64),
    /// The delay of the others.
    rest: Time,
}

/// The short delays move the last digits of a clock, and are safe with any time limit that a guest
/// keeps. The long ones move its seconds and minutes. None is a whole number of timer steps.
pub(super) const PACES: [ControlDelay; 4] = [
    ControlDelay { first: (Time::from_micros(7_300), 0), rest: Time::from_micros(7_300) },
    ControlDelay { first: (Time::from_millis(131), 500), rest: Time::from_millis(19) },
    ControlDelay { first: (Time::from_millis(1_130), 100), rest: Time::from_millis(61) },
    ControlDelay { first: (Time::from_millis(4_270), 30), rest: Time::from_millis(3) },
];

impl ControlDelay {
    /// The most by which it delays a run that has so many commands.
    pub(super) fn longest_delay(self, commands: u64) -> Time {
        self.first.0 * commands
    }

    /// Slows every device of `run` from now on.
    pub(super) fn impose(self, run: &mut Run) -> Result<()> {
        run.load(Slowdown { devices: run.devices().map(|(it, _)| it).collect(), pace: self })
    }
}

impl Program for Slowdown {
    const NAME: &'static str = "control";

    type Settings = Self;

    fn load(settings: Self, _: &Setup<'_>) -> Result<Self> {
        Ok(settings)
    }

    fn linkages(&self) -> Linkages {
        let devices = self.devices.iter();
        devices.fold(Linkages::new(), |all, &device| all.on_device(device, [Phase::ChannelEnd]))
    }

    fn on_device(&mut self, _: &mut Context<'_>, event: &mut DeviceEvent<'_>) {
        let is_last = !event.ccw.flags.contains(CcwFlags::CHAIN_COMMAND);
        if is_last && event.status.contains(UnitStatus::CHANNEL_END) {
            let ControlDelay { first: (delay, left), rest } = &mut self.pace;
            event.delay += if *left > 0 || event.state.paper().is_some() { *delay } else { *rest };
            *left = left.saturating_sub(1);
        }
    }
}
