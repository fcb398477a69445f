//! Making a disk drive from its table.

use std::path::Path;

use super::{DeviceTable, Mounter, value};
use crate::{
    arch::DeviceAddress,
    experiment::outputs::Keeping,
    machine::devices::{Device, disk::DiskDrive},
    media::{
        library::Contents,
        pack::{DiskModel, Pack, PackFormat},
    },
    results::Diagnostic,
};

pub(super) const KEYS: &[&str] = &["file", "format", "write", "save_to", "empty", "protect"];

impl Mounter<'_> {
    pub(super) fn disk_drive(
        &mut self,
        address: DeviceAddress,
        model: DiskModel,
        table: &DeviceTable,
        path: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        let pack = match path {
            Some(path) => Some(self.pack(address, model, table, path)?),
            None => (!value(&table.empty)).then(|| Pack::blank(model)),
        };
        let drive = DiskDrive::new(address, model, pack, value(&table.protect));
        Ok(Device::Disk(Box::new(drive)))
    }

    /// A file that is there is written back in the format that it has, unless the table names one.
    fn pack(
        &mut self,
        device: DeviceAddress,
        model: DiskModel,
        table: &DeviceTable,
        path: &Path,
    ) -> Result<Pack, Diagnostic> {
        let named = self.format(table, &PackFormat::NAMES)?;
        let keeping = Keeping::Pack(named.unwrap_or_else(|| PackFormat::of_path(path)));
        let pack = match self.medium(device, table, path, (keeping, named.is_some()))? {
            Some(Contents::Pack(pack)) => pack,
            _ => Pack::blank(model),
        };
        if pack.model() != model {
            let (has, wants) = (pack.model().name(), model.name());
            let cause = format!("is a pack of a {has}, and device {device} is a {wants}");
            return Err(Diagnostic::error(cause)
                .in_file(path)
                .help(format!("set `type = \"{has}\"`")));
        }
        Ok(pack)
    }
}
