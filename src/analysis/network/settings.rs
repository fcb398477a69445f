//! The keys of the network's table, and the traffic that they describe.

use std::collections::BTreeSet;
use std::num::{NonZeroU32, NonZeroU64};

use serde::{Deserialize, Serialize};

use crate::analysis::chance::{IntervalLaw, RandomDraw};
use crate::{CodePage, DeviceAddress, Diagnostic, InSeconds, Result, Setup, Time};

/// The longest message or reply: a few screens.
pub(super) const TEXT_LIMIT: usize = 4096;

/// A 1050 or 2741 on its line.
const fn typewriter_rate() -> f64 {
    14.8
}

const fn one() -> NonZeroU32 {
    NonZeroU32::MIN
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub(super) terminals: Vec<DeviceAddress>,
    /// How many messages each terminal sends.
    pub(super) messages: NonZeroU64,
    #[serde(default)]
    seed: u64,
    /// From one arrival to the next, whether or not the guest keeps up.
    interval: Option<IntervalLaw>,
    /// From a reply to the next arrival.
    pub(super) think: Option<IntervalLaw>,
    #[serde(default)]
    pub(super) start_seconds: InSeconds,
    #[serde(default = "typewriter_rate", skip_serializing)]
    characters_per_second: f64,
    /// A terminal that has a message and no read presents attention.
    #[serde(default)]
    pub(super) attention: bool,
    pub(super) within_seconds: Option<InSeconds>,
    /// The run ends when every terminal has finished.
    #[serde(default)]
    pub(super) ends_run: bool,
    #[serde(default)]
    pub(super) code_page: CodePage,
    pub(super) message: Vec<MessageType>,
}

/// A `[[program.message]]` table.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MessageType {
    text: String,
    reply: Option<String>,
    #[serde(default = "one")]
    weight: NonZeroU32,
}

/// One message of one terminal.
pub(super) struct Message {
    /// How long it comes after the last arrival, or the last reply.
    pub(super) gap: Time,
    pub(super) text: String,
    pub(super) reply: Option<String>,
}

impl Settings {
    pub(super) fn check(&self, setup: &Setup<'_>) -> Result<()> {
        let refuse = |cause: String| Err(Diagnostic::error(cause));
        let mut seen = BTreeSet::new();
        for &terminal in &self.terminals {
            if let Ok(kind) = setup.device(terminal) {
                return refuse(format!(
                    "a terminal needs a free address, and {terminal} is a {kind}"
                ));
            }
            if !seen.insert(terminal) {
                return refuse(format!("`terminals` has {terminal} twice"));
            }
        }
        if self.terminals.is_empty() || self.message.is_empty() {
            return refuse(
                "a network has at least one terminal and one `[[program.message]]`".into(),
            );
        }
        if !(0.1..=1e7).contains(&self.characters_per_second) {
            return refuse("`characters_per_second` is from 0.1 to 10,000,000".into());
        }
        for text in self.message.iter().flat_map(|kind| kind.reply.iter().chain([&kind.text])) {
            let codes =
                self.code_page.encode_all(&fill(text, self.terminals[0], self.messages.get()));
            if codes
                .map_err(|cause| {
                    Diagnostic::error(format!("a terminal cannot handle {text:?}: {cause}"))
                })?
                .len()
                > TEXT_LIMIT
            {
                return refuse(format!(
                    "a message or reply is over the limit of {TEXT_LIMIT} characters"
                ));
            }
        }
        match (self.interval, self.think) {
            (Some(gaps), None) | (None, Some(gaps)) => gaps.check(),
            _ => refuse("say when messages arrive, with either `interval` or `think`".into()),
        }
    }

    pub(super) fn character_time(&self) -> Time {
        Time::from_nanos((1e9 / self.characters_per_second).round() as u64)
    }

    /// Message `number`, from 1. It is the same whatever the guest and the other terminals do.
    pub(super) fn message(&self, terminal: DeviceAddress, number: u64) -> Message {
        let mut draw = RandomDraw::new(self.seed, STREAMS | u64::from(terminal.get()), number);
        let weight = |kind: &MessageType| u64::from(kind.weight.get());
        let mut ticket = draw.below(self.message.iter().map(weight).sum());
        let chosen = self
            .message
            .iter()
            .find(|kind| ticket.checked_sub(weight(kind)).map(|left| ticket = left).is_none());
        let kind = chosen.expect("the ticket is below the sum of the weights");
        Message {
            gap: self.interval.or(self.think).map_or(Time::ZERO, |gaps| gaps.sample(&mut draw)),
            text: fill(&kind.text, terminal, number),
            reply: kind.reply.as_ref().map(|reply| fill(reply, terminal, number)),
        }
    }
}

/// Keeps a terminal's draws apart from those of a fault on it that has the same seed.
const STREAMS: u64 = 1 << 16;

fn fill(text: &str, terminal: DeviceAddress, number: u64) -> String {
    text.replace("{terminal}", &terminal.to_string()).replace("{n}", &number.to_string())
}
