//! A row of the table of device types, and the devices in a snapshot.

use toml::{Spanned, de::DeValue};

use super::{Attachment, Device, StandInDevice, TYPES, format_1};
use crate::media::settings;
use crate::results::{Diagnostic, Result};
use crate::snapshot::{Corruption, Input, Stored};

/// In a snapshot, the name of the device's type follows. Format 1 has a number in this place.
const NAMED: u8 = 0xFF;

/// What operators and tools may take a device for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceClass {
    CardReader,
    CardPunch,
    Printer,
    Console,
    Tape,
    Disk,
    /// It is none of those, and gets only what every device does.
    Other,
}

type Attach = fn(Spanned<DeValue<'_>>, &mut dyn Attachment) -> Result<Box<dyn Device>>;

pub(crate) struct DeviceType {
    pub(crate) name: &'static str,
    pub(crate) class: DeviceClass,
    pub(crate) description: &'static str,
    pub(super) keys: &'static str,
    pub(super) hercules: &'static str,
    /// Makes a device from its table in `[device]`.
    pub(crate) attach: Attach,
    pub(super) restore: fn(&mut Input) -> Result<Box<dyn Device>, Corruption>,
}

macro_rules! device_types {
    ($($name:literal $class:ident $module:ident::$device:ident $description:literal
        keys $keys:literal hercules $hercules:literal;)*) => {
        const TYPES: &[DeviceType] = &[$(DeviceType {
            name: $name,
            class: DeviceClass::$class,
            description: $description,
            keys: $keys,
            hercules: $hercules,
            attach: device_type::attach::<$module::$device>,
            restore: device_type::restore::<$module::$device>,
        }),*];
    };
}
pub(super) use device_types;

pub(super) fn attach<D: Device>(
    table: Spanned<DeValue<'_>>,
    attachment: &mut dyn Attachment,
) -> Result<Box<dyn Device>> {
    let settings = settings::read(table)
        .map_err(|error| attachment.locate(error.span.unwrap_or_default(), error.diagnostic))?;
    Ok(Box::new(D::attach(settings, attachment)?))
}

pub(super) fn restore<D: Device + Stored>(
    input: &mut Input,
) -> Result<Box<dyn Device>, Corruption> {
    Ok(Box::new(input.take::<D>()?))
}

impl DeviceType {
    pub(crate) const ALL: &[Self] = TYPES;

    /// The type of this name, in either case.
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|row| row.name.eq_ignore_ascii_case(name))
    }

    /// The type that stands for one in a Hercules configuration.
    pub(crate) fn for_hercules(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|row| row.hercules.split_whitespace().any(|known| known == name))
    }

    /// The keys that its table may have, beside `type`.
    pub(crate) fn keys(&self) -> Vec<&'static str> {
        self.keys.split(' ').collect()
    }
}

impl DeviceClass {
    pub(crate) fn of(kind: &str) -> Self {
        DeviceType::named(kind).map_or(Self::Other, |row| row.class)
    }

    /// The error for something that needs `a_device` of this class, on a machine that has none.
    pub(crate) fn missing(self, a_device: &str) -> Diagnostic {
        let rows = TYPES.iter().filter(|row| row.class == self);
        let types = rows.map(|row| row.name).collect::<Vec<_>>().join(" or ");
        Diagnostic::error(format!("this needs {a_device}, and [device] has no {types}"))
    }
}

impl Stored for Box<dyn Device> {
    fn save(&self, out: &mut Vec<u8>) {
        (NAMED, self.kind().to_owned()).save(out);
        self.save_state(out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        if !input.skip(NAMED) {
            return format_1::numbered(input);
        }
        match input.take::<String>()? {
            name if name == StandInDevice.kind() => restore::<StandInDevice>(input),
            name => (DeviceType::named(&name).ok_or(Corruption("device type"))?.restore)(input),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TYPES;

    #[test]
    fn the_reference_page_has_every_row() {
        let page = include_str!("../../../docs/reference/machine.md");
        for row in TYPES {
            let keys = row.keys().join("`, `");
            let line = format!("| `{}` | {} | `{keys}` |", row.name, row.description);
            assert!(page.contains(&line), "docs/reference/machine.md lacks the line\n{line}");
        }
    }
}
