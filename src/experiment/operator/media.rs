//! The tapes, packs and decks that the operator has at hand. Each is read before it is needed.

use std::{collections::BTreeMap, path::Path};

use toml::de::DeTable;

use super::{Action, ActionKeys};
use crate::{
    arch::{DeviceAddress, ebcdic::CodePage},
    experiment::{
        Keep,
        layers::Layers,
        mount::{DeviceTable, Mounter},
    },
    machine::{Machine, channel::Handling, devices::Device},
    media::{file, library::Origin},
    results::Diagnostic,
};

/// The keys of a device's table that speak of its first medium, and not of the device.
const MEDIUM_KEYS: [&str; 6] = ["file", "format", "protect", "write", "save_to", "empty"];

/// How each device was described, as TOML. A later medium is read by the same keys.
#[derive(Clone, Debug, Default)]
pub(crate) struct Drives(pub(super) BTreeMap<DeviceAddress, String>);

impl Drives {
    /// A mistake in the tables is left for the making of the devices to report.
    pub(crate) fn read(layers: &Layers, merged: &DeTable<'_>) -> Self {
        let tables = merged.get("device").and_then(|tables| {
            layers.read::<BTreeMap<DeviceAddress, toml::Table>>(tables.clone(), &[]).ok()
        });
        let describe = |(address, mut table): (_, toml::Table)| {
            table.retain(|key, _| !MEDIUM_KEYS.contains(&key));
            (address, table.to_string())
        };
        Self(tables.into_iter().flatten().map(describe).collect())
    }

    pub(super) fn mount(
        &self,
        address: DeviceAddress,
        keys: &ActionKeys,
        mounter: &mut Mounter<'_>,
        machine: &Machine,
    ) -> Result<Action, Diagnostic> {
        if !device(address, machine).is_some_and(Device::is_drive) {
            return Err(unfit("mount", "a tape or disk drive", address));
        }
        let path = keys.file.as_ref().map(|file| mounter.layers.path(file));
        let (table, count) = (self.table(address, keys)?, mounter.keeps.len());
        // A file that is written already is the same medium, and is written once.
        let keep = |path: &Path| mounter.keeps.iter().find(|it| file::is_same(&it.path, path));
        let kept = path.as_deref().and_then(keep).and_then(Keep::origin).cloned();
        let table = if kept.is_some() { table.with_leave(true) } else { table };
        let fresh = make(address, &table, mounter)?;
        if kept.is_some() {
            mounter.keeps.truncate(count);
        }
        let origin = kept.clone().or_else(|| path.as_deref().map(Origin::of));
        let known = origin.as_ref().and_then(|origin| machine.channels.medium_from(origin));
        if let Some((medium, path)) = known.zip(path) {
            mounter.keeps[count..].iter_mut().for_each(|keep| keep.compare_with(&medium));
            let differs = fresh.contents().is_some_and(|it| !it.0.is_same(&medium.contents));
            if kept.is_none() && medium.usage.is_changed && differs {
                let noun = medium.contents.noun();
                let cause = format!(
                    "differs from this run's {noun}, which comes back as the guest left it"
                );
                mounter.warnings.push(Diagnostic::warning(cause).in_file(path));
            }
        }
        Ok(Action::Change(address, Handling::Mount(Box::new(fresh), origin)))
    }

    pub(super) fn load(
        &self,
        address: DeviceAddress,
        keys: &ActionKeys,
        mounter: &mut Mounter<'_>,
        machine: &Machine,
    ) -> Result<Action, Diagnostic> {
        let unfit = || unfit("load", "a card reader", address);
        if !matches!(device(address, machine), Some(Device::Reader(_))) {
            return Err(unfit());
        }
        if keys.file.is_none() {
            return Err(Diagnostic::error("the key `file` is missing"));
        }
        match make(address, &self.table(address, keys)?, mounter)? {
            Device::Reader(it) => Ok(Action::Change(address, Handling::Load(it.deck().clone()))),
            _ => Err(unfit()),
        }
    }

    pub(super) fn unload(address: DeviceAddress, machine: &Machine) -> Result<Action, Diagnostic> {
        device(address, machine)
            .filter(|device| device.is_drive() || matches!(device, Device::Reader(_)))
            .map(|_| Action::Change(address, Handling::Unload))
            .ok_or_else(|| unfit("unload", "a drive or a card reader", address))
    }

    pub(crate) fn code_page(&self, address: DeviceAddress) -> CodePage {
        self.own_table(address).map(|table| table.code_page()).unwrap_or_default()
    }

    fn own_table(&self, address: DeviceAddress) -> Option<DeviceTable> {
        toml::from_str(self.0.get(&address)?).ok()
    }

    /// The table of the device at `address`, with the medium that `keys` name.
    fn table(&self, address: DeviceAddress, keys: &ActionKeys) -> Result<DeviceTable, Diagnostic> {
        let table = self.own_table(address);
        let table = table.ok_or_else(|| Diagnostic::error(format!("[device] has no {address}")))?;
        Ok(table.with_medium(keys))
    }
}

fn make(
    address: DeviceAddress,
    table: &DeviceTable,
    mounter: &mut Mounter<'_>,
) -> Result<Device, Diagnostic> {
    // What comes later on the IPL device is no system tape and no program to load.
    let ipl = mounter.ipl.take();
    let fresh = mounter.device(address, table, None);
    mounter.ipl = ipl;
    fresh
}

fn device(address: DeviceAddress, machine: &Machine) -> Option<&Device> {
    machine.channels.unit(address).map(|unit| &unit.device)
}

fn unfit(key: &str, kind: &str, address: DeviceAddress) -> Diagnostic {
    Diagnostic::error(format!("`{key}` needs {kind}, and [device] has none at {address}"))
        .help("a tape or pack is put on with `mount`, and a deck with `load`")
}
