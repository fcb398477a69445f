//! Standing in for a device that is not attached, by a rule for each command.
//!
//! A rule passes its command to a similar device under another code, or makes up the data, status
//! and delays. A command without a rule goes to whatever is attached, or is rejected.

use std::sync::Arc;

use imbl::Vector;
use serde::{Deserialize, Serialize};

use super::commands::Commands;
use super::hex::{HexBytes, SenseBytes};
use crate::{
    CodePage, Command, Context, DeviceAddress, DeviceEvent, Diagnostic, InMicros, Linkages, Phase,
    Program, Reply, Report, Result, Setup, Table, Time, UnitStatus,
};

/// The longest record that a rule can send: one CCW's worth.
const RECORD_LIMIT: usize = u16::MAX as usize;

/// How many bytes of what the guest writes are kept for the report.
const KEPT_LIMIT: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    device: DeviceAddress,
    #[serde(default)]
    code_page: CodePage,
    /// Bits that are on in every sense. They also say how many bytes it has at least.
    sense: Option<SenseBytes>,
    #[serde(default)]
    rule: Vec<ReplyKeys>,
}

/// A `[[program.rule]]` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReplyKeys {
    command: Commands,
    #[serde(rename = "as")]
    substitute: Option<Commands>,
    #[serde(skip_serializing)]
    send: Option<Vec<String>>,
    #[serde(skip_serializing)]
    send_hex: Option<Vec<HexBytes<RECORD_LIMIT>>>,
    #[serde(default)]
    repeat: bool,
    receive: Option<u16>,
    refuse: Option<HexBytes<1>>,
    #[serde(default)]
    latency_us: InMicros,
    #[serde(default)]
    byte_us: InMicros,
    device_end_us: Option<InMicros>,
    status: Option<HexBytes<1>>,
    device_end_status: Option<HexBytes<1>>,
    sense: Option<SenseBytes>,
}

#[derive(Debug, Serialize, Deserialize)]
struct ReplyRule {
    keys: ReplyKeys,
    records: Option<Vec<Vec<u8>>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct RuleCounts {
    commands: u64,
    records: u64,
    bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StandIn {
    device: DeviceAddress,
    code_page: CodePage,
    sense: Option<SenseBytes>,
    rules: Arc<[ReplyRule]>,
    /// One for each rule.
    uses: Vec<RuleCounts>,
    /// The command in progress is a read that has no record left.
    is_exhausted: bool,
    received: Vector<String>,
    received_bytes: usize,
}

fn status_of(byte: &HexBytes<1>) -> UnitStatus {
    UnitStatus::from_bits_retain(byte[0])
}

impl ReplyRule {
    fn new(mut keys: ReplyKeys, code_page: CodePage, is_attached: bool) -> Result<Self> {
        let command = keys.command;
        let refuse = |cause: &str| Diagnostic::error(format!("the rule for `{command}` {cause}"));
        if let Some(cause) = keys.mistake(is_attached) {
            return Err(refuse(cause));
        }
        let encode = |texts: Vec<String>| -> Result<Vec<Vec<u8>>, String> {
            texts.iter().map(|text| code_page.encode_all(text)).collect()
        };
        let texts = keys.send.take().map(encode).transpose();
        let texts = texts.map_err(|cause| refuse(&format!("cannot send its text: {cause}")))?;
        let bytes = keys.send_hex.take().map(|all| all.iter().map(|hex| hex.to_vec()).collect());
        Ok(Self { keys, records: texts.or(bytes) })
    }

    /// What is done with the command, when `sent` records have gone. None if there are no more.
    fn reply(&self, sent: u64) -> Option<Reply> {
        let (latency, per_byte) = (self.keys.latency_us.0, self.keys.byte_us.0);
        Some(match (&self.records, self.keys.receive, self.keys.substitute) {
            (Some(records), ..) => {
                let place =
                    if self.keys.repeat { sent.checked_rem(records.len() as u64)? } else { sent };
                Reply::Send { data: records.get(place as usize)?.clone(), latency, per_byte }
            }
            (_, Some(most), _) => Reply::Receive { most: most.into(), latency, per_byte },
            (.., Some(Commands::Code(code) | Commands::Disk(code))) => Reply::Substitute(code),
            _ => Reply::Complete,
        })
    }

    fn end(&self, event: &mut DeviceEvent<'_>) {
        let keys = &self.keys;
        if self.records.is_none() && keys.receive.is_none() {
            event.delay += keys.latency_us.0;
        }
        if let Some(delay) = keys.device_end_us {
            event.status -= UnitStatus::DEVICE_END;
            event.device_end = Some(delay.0);
        }
        event.status = keys.status.as_ref().map_or(event.status, status_of);
    }
}

impl ReplyKeys {
    fn mistake(&self, is_attached: bool) -> Option<&'static str> {
        let sends = self.send.is_some() || self.send_hex.is_some();
        let deeds = [
            self.substitute.is_some(),
            self.send.is_some(),
            self.send_hex.is_some(),
            self.receive.is_some(),
            self.refuse.is_some(),
        ];
        let covers = |kind: fn(Command) -> bool| {
            (0..=u8::MAX).map(Command).any(|code| self.command.matches(code) && kind(code))
        };
        let mistakes = [
            (
                deeds.iter().filter(|&&is_given| is_given).count() > 1,
                "has more than one of `as`, `send`, `send_hex`, `receive` and `refuse`",
            ),
            (
                self.substitute.is_some() && !is_attached,
                "has `as`, but no similar device is in [device] at this address",
            ),
            (
                self.substitute
                    .is_some_and(|to| !matches!(to, Commands::Code(_) | Commands::Disk(_))),
                "needs one command in `as`",
            ),
            (
                sends && covers(|code| code.is_write() || code.is_control()),
                "sends data, which only a read or a sense can take",
            ),
            (
                self.receive.is_some() && covers(Command::is_read),
                "receives data, which a read does not give",
            ),
            (self.repeat && !sends, "has nothing to `repeat`"),
            (
                self.refuse.as_ref().is_some_and(|byte| byte[0] == 0),
                "must `refuse` with some status",
            ),
            (
                self.device_end_status.is_some() && self.device_end_us.is_none(),
                "needs `device_end_us` for its `device_end_status`",
            ),
        ];
        mistakes.into_iter().find_map(|(is_made, cause)| is_made.then_some(cause))
    }

    fn deed(&self, sends: bool) -> String {
        match (self.substitute, &self.refuse) {
            (Some(command), _) => format!("as {command}"),
            (_, Some(status)) => format!("refuse with {status}"),
            _ if sends => "send".into(),
            _ if self.receive.is_some() => "receive".into(),
            _ => "complete".into(),
        }
    }
}

/// Turns on `bits` in the sense bytes, which grow to hold them.
fn add_sense(sense: &mut Vec<u8>, bits: Option<&SenseBytes>) {
    let bits = bits.map_or(&[][..], |bits| bits);
    sense.resize(sense.len().max(bits.len()), 0);
    sense.iter_mut().zip(bits).for_each(|(byte, bits)| *byte |= bits);
}

impl Program for StandIn {
    const NAME: &'static str = "stand-in";

    type Settings = Settings;

    fn load(settings: Settings, setup: &Setup<'_>) -> Result<Self> {
        let Settings { device, code_page, sense, rule } = settings;
        let is_attached = setup.device(device).is_ok();
        let uses = vec![RuleCounts::default(); rule.len()];
        let rules = rule.into_iter().map(|keys| ReplyRule::new(keys, code_page, is_attached));
        Ok(Self {
            device,
            code_page,
            sense,
            rules: rules.collect::<Result<_, _>>()?,
            uses,
            is_exhausted: false,
            received: Vector::new(),
            received_bytes: 0,
        })
    }

    fn linkages(&self) -> Linkages {
        let phases = [Phase::Start, Phase::Data, Phase::ChannelEnd, Phase::DeviceEnd];
        Linkages::new().stand_in(self.device).on_device(self.device, phases)
    }

    fn on_device(&mut self, _: &mut Context<'_>, event: &mut DeviceEvent<'_>) {
        let command = event.ccw.command;
        if (event.phase, command) == (Phase::Start, Command::SENSE) {
            add_sense(&mut event.sense, self.sense.as_ref());
        }
        let mut rules = self.rules.iter().zip(&mut self.uses);
        let Some((rule, used)) = rules.find(|(rule, _)| rule.keys.command.matches(command)) else {
            return;
        };
        let keys = &rule.keys;
        match event.phase {
            Phase::Start => {
                used.commands += 1;
                let reply = rule.reply(used.records);
                self.is_exhausted = reply.is_none();
                let nothing = Reply::Send {
                    data: Vec::new(),
                    latency: keys.latency_us.0,
                    per_byte: Time::ZERO,
                };
                event.reply = reply.or(Some(nothing));
                event.status |= keys.refuse.as_ref().map(status_of).unwrap_or_default();
            }
            Phase::Data if self.is_exhausted => {}
            Phase::Data => {
                used.records += 1;
                used.bytes += event.data.len() as u64;
                if keys.receive.is_some() && self.received_bytes < KEPT_LIMIT {
                    self.received_bytes += event.data.len() + 1;
                    self.received.push_back(self.code_page.graphics(&event.data));
                }
            }
            Phase::ChannelEnd => {
                add_sense(&mut event.sense, keys.sense.as_ref());
                match event.status.contains(UnitStatus::CHANNEL_END) {
                    true if self.is_exhausted => event.status |= UnitStatus::UNIT_EXCEPTION,
                    true => rule.end(event),
                    false => {}
                }
            }
            Phase::DeviceEnd => {
                event.status = keys.device_end_status.as_ref().map_or(event.status, status_of)
            }
            _ => {}
        }
    }

    fn report(&self, _: Time) -> Report {
        let mut table = Table::new("Stand-ins", &["Device", "Command", "Rule", "Used", "Bytes"]);
        let mut rules = Vec::new();
        for (ReplyRule { keys, records }, used) in self.rules.iter().zip(&self.uses) {
            let texts =
                [self.device.to_string(), keys.command.to_string(), keys.deed(records.is_some())];
            let counts = [used.commands, used.bytes].map(Into::into);
            table.rows.push(texts.map(Into::into).into_iter().chain(counts).collect());
            rules.push(serde_json::json!({ "command": keys.command, "used": used.commands, "bytes": used.bytes }));
        }
        let data =
            serde_json::json!({ "device": self.device, "rules": rules, "received": self.received });
        Report::new(Vec::from_iter((!table.rows.is_empty()).then_some(table)), data)
    }
}
