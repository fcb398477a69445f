//! The tapes, packs and decks that the operator has at hand. Each is read before it is needed.

use std::{collections::BTreeMap, path::Path};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Action, ActionKeys};
use crate::arch::{DeviceAddress, ebcdic::CodePage};
use crate::experiment::mount::{DeviceTable, Mounter};
use crate::experiment::{OutputFile, layers::Layers};
use crate::machine::{Device, DeviceClass, Drive, Machine, OperatorRequest};
use crate::media::{file, library::Origin};
use crate::results::{Diagnostic, Result};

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
    ) -> Result<Action> {
        if !is_drive(address, machine) {
            return Err(unfit("mount", "a tape or disk drive", address));
        }
        let path = keys.file.as_ref().map(|file| mounter.layers.path(file));
        let (table, count) = (self.table(address)?.with_medium(keys), mounter.keeps.len());
        // A file that is written already is the same medium, and is written once.
        let keep = |path: &Path| mounter.keeps.iter().find(|keep| file::is_same(&keep.path, path));
        let kept = path.as_deref().and_then(keep).and_then(OutputFile::origin).cloned();
        let table = if kept.is_some() { table.with_permission(true) } else { table };
        let fresh = make(address, &table, mounter)?;
        if kept.is_some() {
            mounter.keeps.truncate(count);
        }
        let origin = kept.clone().or_else(|| path.as_deref().map(Origin::of));
        let known = origin.as_ref().and_then(|origin| machine.media().of_file(origin));
        if let Some((medium, path)) = known.zip(path) {
            mounter.keeps[count..].iter_mut().for_each(|keep| keep.compare_with(&medium));
            let differs = fresh
                .drive()
                .and_then(Drive::contents)
                .is_some_and(|held| !held.0.is_same(&medium.contents));
            if kept.is_none() && medium.usage.is_changed && differs {
                let noun = medium.contents.noun();
                let cause = format!(
                    "differs from this run's {noun}, which comes back as the guest left it"
                );
                mounter.warnings.push(Diagnostic::warning(cause).in_file(path));
            }
        }
        Ok(Action::Change(address, OperatorRequest::Mount(fresh, origin)))
    }

    pub(super) fn load(
        &self,
        address: DeviceAddress,
        keys: &ActionKeys,
        mounter: &mut Mounter<'_>,
        machine: &Machine,
    ) -> Result<Action> {
        let unfit = || unfit("load", "a card reader", address);
        if !is_reader(address, machine) {
            return Err(unfit());
        }
        if keys.file.is_none() {
            return Err(Diagnostic::error("the key `file` is missing"));
        }
        let reader = make(address, &self.table(address)?.with_medium(keys), mounter)?;
        Ok(Action::Change(address, OperatorRequest::Load(reader.deck().ok_or_else(unfit)?.clone())))
    }

    pub(super) fn unload(address: DeviceAddress, machine: &Machine) -> Result<Action> {
        (is_drive(address, machine) || is_reader(address, machine))
            .then_some(Action::Change(address, OperatorRequest::Unload))
            .ok_or_else(|| unfit("unload", "a drive or a card reader", address))
    }

    pub(crate) fn code_page(&self, address: DeviceAddress) -> CodePage {
        self.table(address).ok().and_then(|table| table.medium.code_page).unwrap_or_default()
    }

    fn table(&self, address: DeviceAddress) -> Result<DeviceTable<'_>> {
        let table = self.0.get(&address).and_then(|text| DeTable::parse(text).ok());
        let table = table.ok_or_else(|| Diagnostic::error(format!("[device] has no {address}")))?;
        DeviceTable::read(
            &Layers::default(),
            Spanned::new(0..0, DeValue::Table(table.into_inner())),
        )
    }
}

fn make(
    address: DeviceAddress,
    table: &DeviceTable<'_>,
    mounter: &mut Mounter<'_>,
) -> Result<Box<dyn Device>> {
    // What comes later on the IPL device is no system tape and no program to load.
    let ipl = mounter.ipl.take();
    let fresh = mounter.device(address, table, None);
    mounter.ipl = ipl;
    fresh
}

pub(super) fn is_drive(address: DeviceAddress, machine: &Machine) -> bool {
    machine.unit(address).is_some_and(|unit| unit.device.drive().is_some())
}

fn is_reader(address: DeviceAddress, machine: &Machine) -> bool {
    machine.unit(address).is_some_and(|unit| unit.class == DeviceClass::CardReader)
}

fn unfit(key: &str, kind: &str, address: DeviceAddress) -> Diagnostic {
    Diagnostic::error(format!("`{key}` needs {kind}, and [device] has none at {address}"))
        .help("a tape or pack is put on with `mount`, and a deck with `load`")
}
