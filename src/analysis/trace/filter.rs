//! The trace's settings, and which events they let through.

use std::num::NonZeroU64;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::{
    Address, DeviceAddress, Diagnostic, InSeconds, InterruptionClass, Opcode, Result, Setup, Time,
};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum RecordKind {
    Io,
    Interruptions,
    Privileged,
    States,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum TraceStyle {
    Jsonl,
    Csv,
    Perfetto,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    file: String,
    formats: Vec<TraceStyle>,
    events: Option<Vec<RecordKind>>,
    devices: Option<Vec<DeviceAddress>>,
    classes: Option<Vec<InterruptionClass>>,
    instructions: Option<Vec<String>>,
    from_address: Option<String>,
    to_address: Option<String>,
    from_seconds: InSeconds,
    to_seconds: Option<InSeconds>,
    pub(super) data_bytes: u16,
    pub(super) fold: bool,
    pub(super) limit: NonZeroU64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            file: "trace".into(),
            formats: vec![TraceStyle::Jsonl],
            events: None,
            devices: None,
            classes: None,
            instructions: None,
            from_address: None,
            to_address: None,
            from_seconds: InSeconds::default(),
            to_seconds: None,
            // A whole card or line of print.
            data_bytes: 132,
            fold: true,
            limit: const { NonZeroU64::new(10_000_000).unwrap() },
        }
    }
}

impl Settings {
    pub(super) fn files(&self) -> Result<Vec<String>> {
        let is_plain =
            |character: char| character.is_alphanumeric() || character == '-' || character == '_';
        if self.file.is_empty() || !self.file.chars().all(is_plain) {
            return Err(Diagnostic::error(format!("`{}` will not do for `file`", self.file)).help(
                "use letters, digits, - and _; `--out` gives the folder, and `formats` the extension",
            ));
        }
        let files = self.formats.iter().map(|format| match format {
            TraceStyle::Jsonl => format!("{}.jsonl", self.file),
            TraceStyle::Csv => format!("{}.csv", self.file),
            TraceStyle::Perfetto => format!("{}.perfetto.json", self.file),
        });
        Ok(files.collect())
    }

    /// Without `events`, naming classes or instructions asks for those alone.
    fn has(&self, kind: RecordKind) -> bool {
        let (by_class, by_opcode) = (self.classes.is_some(), self.instructions.is_some());
        match (&self.events, kind) {
            (Some(kinds), _) => kinds.contains(&kind),
            (None, RecordKind::Io) => !by_class && !by_opcode,
            (None, RecordKind::Interruptions) => by_class || !by_opcode,
            (None, RecordKind::Privileged) => by_opcode || !by_class,
            (None, RecordKind::States) => false,
        }
    }

    fn addresses(&self, setup: &Setup<'_>) -> Result<RangeInclusive<Address>> {
        let read = |text: &Option<String>, default: u32| {
            text.as_ref().map_or(Ok(Address::new(default)), |text| setup.symbols().address(text))
        };
        let (from, to) = (read(&self.from_address, 0)?, read(&self.to_address, u32::MAX)?);
        if from > to {
            let cause = format!("`from_address` is {from}, which is above `to_address`, {to}");
            return Err(Diagnostic::error(cause));
        }
        Ok(from..=to)
    }

    fn times(&self) -> Result<Range<Time>> {
        let times = self.from_seconds.0..self.to_seconds.map_or(Time::NEVER, |to| to.0);
        if times.is_empty() {
            return Err(Diagnostic::error("`from_seconds` must be less than `to_seconds`"));
        }
        Ok(times)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Filter {
    pub(super) io: bool,
    pub(super) states: bool,
    pub(super) classes: Vec<InterruptionClass>,
    pub(super) opcodes: Vec<Opcode>,
    devices: Option<Vec<DeviceAddress>>,
    addresses: RangeInclusive<Address>,
    pub(super) times: Range<Time>,
}

impl Filter {
    pub(super) fn new(settings: &Settings, setup: &Setup<'_>) -> Result<Self> {
        let mut classes = settings.classes.clone().unwrap_or(InterruptionClass::ALL.to_vec());
        classes.retain(|_| settings.has(RecordKind::Interruptions));
        let mut opcodes = match &settings.instructions {
            Some(names) => {
                let named = names.iter().map(|name| Opcode::privileged_named(name.trim()));
                named.collect::<Result<Vec<_>, _>>().map_err(Diagnostic::error)?.concat()
            }
            None => Opcode::privileged().collect(),
        };
        opcodes.retain(|_| settings.has(RecordKind::Privileged));
        Ok(Self {
            io: settings.has(RecordKind::Io),
            states: settings.has(RecordKind::States),
            classes,
            opcodes,
            devices: settings.devices.clone(),
            addresses: settings.addresses(setup)?,
            times: settings.times()?,
        })
    }

    /// Whether something at `address`, to do with `device` if with any, is wanted.
    #[inline]
    pub(super) fn admits(&self, device: Option<DeviceAddress>, address: Address) -> bool {
        let is_named = |named: &Vec<_>| device.is_some_and(|device| named.contains(&device));
        self.addresses.contains(&address) && self.devices.as_ref().is_none_or(is_named)
    }
}
