//! Stretches of time as settings give them: decimal numbers of some unit.

use serde::{Deserialize, Serialize};

use super::Time;

/// Up to this many nanoseconds, each survives being written as a decimal number and read again.
const EXACT: u64 = Time::from_secs(1_000_000).nanos();

/// A number of units of `NANOS` nanoseconds each, which comes to `LEAST` to `MOST` nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Span<const NANOS: u64, const LEAST: u64, const MOST: u64>(pub Time);

/// A setting in seconds, between `LEAST` and `MOST` nanoseconds.
pub type InSeconds<const LEAST: u64 = 0, const MOST: u64 = EXACT> =
    Span<1_000_000_000, LEAST, MOST>;
/// A setting in microseconds, between `LEAST` and `MOST` nanoseconds.
pub type InMicros<const LEAST: u64 = 0, const MOST: u64 = EXACT> = Span<1_000, LEAST, MOST>;

impl<const NANOS: u64, const LEAST: u64, const MOST: u64> TryFrom<f64>
    for Span<NANOS, LEAST, MOST>
{
    type Error = String;

    fn try_from(units: f64) -> Result<Self, String> {
        let [least, most] = [LEAST, MOST].map(|nanos| nanos as f64 / NANOS as f64);
        (least..=most)
            .contains(&units)
            .then(|| Self(Time::from_nanos((units * NANOS as f64).round() as u64)))
            .ok_or_else(|| format!("this time is a number from {least} to {most}"))
    }
}

impl<const NANOS: u64, const LEAST: u64, const MOST: u64> From<Span<NANOS, LEAST, MOST>> for f64 {
    fn from(span: Span<NANOS, LEAST, MOST>) -> Self {
        span.0.nanos() as f64 / NANOS as f64
    }
}
