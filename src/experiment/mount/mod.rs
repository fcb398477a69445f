//! Making devices from their tables, with the user's files on them.

mod attachment;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::Spanned;

use self::attachment::FileAttachment;
pub(super) use self::table::DeviceTable;
use super::{layers::Layers, operator::Drives, outputs::OutputFile};
use crate::arch::{Address, DeviceAddress};
use crate::asm::{self, Symbols};
use crate::machine::{Device, Machine};
use crate::results::{Diagnostic, Result};

/// Reads media, and notes what was read, what is to be written back, and what the user should know.
pub(super) struct Mounter<'a> {
    pub(super) layers: &'a Layers,
    pub(super) ipl: Option<DeviceAddress>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) keeps: Vec<OutputFile>,
    pub(super) assembler: asm::Options,
    /// The labels of the sources that were assembled.
    pub(super) labels: Symbols,
    pub(super) sources: Vec<super::PlacedSource>,
    /// END's operand, in the last loaded source that has one.
    pub(super) entry: Option<Address>,
}

impl<'a> Mounter<'a> {
    pub(super) fn new(layers: &'a Layers) -> Self {
        let (warnings, inputs, keeps, assembler, labels, sources) = Default::default();
        Self { layers, ipl: None, warnings, inputs, keeps, assembler, labels, sources, entry: None }
    }

    /// The device that `table` describes, with `attached` in place of its own file.
    pub(super) fn device(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable<'_>,
        attached: Option<&Path>,
    ) -> Result<Box<dyn Device>> {
        let (layers, row) = (self.layers, table.device_type(self.layers)?);
        let own = table.own_file(layers)?;
        let path = attached.map(Path::to_owned).or_else(|| own.map(|file| layers.path(file)));
        if let (Some(write), None) =
            (table.medium.write.as_ref().filter(|_| table.is_written()), &path)
        {
            return Err(
                layers.error(write.span(), format!("device {address} has no file to write"))
            );
        }
        let mut attachment = FileAttachment { mounter: self, address, row, table, path };
        let device = (row.attach)(table.keys.clone(), &mut attachment)
            .and_then(|device| attachment.keep_output(&*device).map(|()| device));
        device.map_err(|error| match (own, attached) {
            (Some(file), None) => self.blame(file, error),
            _ => error,
        })
    }

    /// Notes the new files to which media go: those `named` as options, or else by `save_to`.
    pub(super) fn note_copies(
        &mut self,
        tables: &BTreeMap<DeviceAddress, DeviceTable<'_>>,
        named: &BTreeMap<DeviceAddress, PathBuf>,
        machine: &Machine,
        drives: &Drives,
    ) -> Result<()> {
        let in_tables = tables.iter().filter_map(|(&address, table)| {
            Some((address, self.layers.path(table.medium.save_to.as_ref()?)))
        });
        for (address, path) in in_tables.chain(named.clone()).collect::<BTreeMap<_, _>>() {
            self.keeps.push(OutputFile::copy(machine, address, &path, drives.code_page(address))?);
        }
        Ok(())
    }

    /// Adds to an error in a medium the place where the experiment names it.
    pub(super) fn blame(&self, file: &Spanned<String>, error: Diagnostic) -> Diagnostic {
        if self.layers.path(file).exists() {
            error
        } else {
            self.layers.locate(file.span(), error.without_file())
        }
    }
}
