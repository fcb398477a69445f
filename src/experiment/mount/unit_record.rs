//! Making readers, punches and printers from their tables.

use std::path::Path;

use toml::Spanned;

use super::{DeviceTable, Mounter, value};
use crate::{
    arch::DeviceAddress,
    asm::{self, Assembly},
    experiment::outputs::{Keep, Keeping},
    machine::devices::{
        Device,
        carriage::CarriageTape,
        control_3811::Control3811,
        printer::Printer,
        punch::Punch,
        reader::{Reader, ReaderModel},
        serial_punch::SerialPunch,
    },
    media::deck::{Deck, DeckFormat, TextOptions},
    results::Diagnostic,
};

/// The keys that every reader has, and then `more`.
macro_rules! reader_keys {
    ($($more:literal),*) => {
        &[
            "file", "format", "encoding", "code_page", "upper_case", "final_blanks", "truncate",
            "pad", "end_of_file", $($more),*
        ]
    };
}

pub(super) const KEYS_2540R: &[&str] = reader_keys!();
pub(super) const KEYS_2501: &[&str] = reader_keys!("cards_per_minute");
pub(super) const KEYS_1442: &[&str] = reader_keys!("save_to");

/// The value of a key whose default is true.
fn is_on(key: &Option<Spanned<bool>>) -> bool {
    key.as_ref().is_none_or(|value| *value.get_ref())
}

impl Mounter<'_> {
    pub(super) fn reader(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable,
        path: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        let model = match &table.cards_per_minute {
            _ if table.is("2540R") => ReaderModel::M2540,
            _ if table.is("1442") => ReaderModel::M1442(SerialPunch::default()),
            Some(speed) if *speed.get_ref() == 600 => ReaderModel::M2501B1,
            Some(speed) if *speed.get_ref() != 1000 => {
                let cause = "a 2501 reads 600 or 1000 cards a minute";
                return Err(self.layers.error(speed.span(), cause));
            }
            _ => ReaderModel::M2501B2,
        };
        let deck = path.map(|path| self.deck(address, table, path)).transpose()?;
        Ok(Device::Reader(Reader::new(model, deck, is_on(&table.end_of_file))))
    }

    pub(super) fn punch(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable,
        path: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        let format = self.deck_format(table, path.unwrap_or(Path::new("")))?;
        self.output(address, table, path, Keeping::Cards(format, value(&table.code_page)))?;
        Ok(match table.is("2540P") {
            true => Device::Punch(Punch::default()),
            false => Device::SerialPunch(SerialPunch::default()),
        })
    }

    pub(super) fn printer(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable,
        path: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        self.output(address, table, path, Keeping::Paper)?;
        if let Some(index) = &table.index
            && !Control3811::INDEXES.contains(index.get_ref())
        {
            return Err(self.layers.error(index.span(), "an index is from -31 to 31"));
        }
        let control = table.is("3211").then(|| Control3811::new(value(&table.index)));
        Ok(Device::Printer(Printer::new(value(&table.code_page), self.carriage(table)?, control)))
    }

    fn deck_format(&self, table: &DeviceTable, path: &Path) -> Result<DeckFormat, Diagnostic> {
        let named = self.format(table, &DeckFormat::NAMES)?;
        Ok(named.unwrap_or_else(|| DeckFormat::of_path(path)))
    }

    fn deck(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable,
        path: &Path,
    ) -> Result<Deck, Diagnostic> {
        // A source in any other reader is likelier to be input for the guest's own assembler.
        let is_program = asm::is_source(path) && self.ipl == Some(address);
        match table.format.as_ref().map(|name| name.get_ref().to_lowercase()).as_deref() {
            None | Some("ebcdic" | "column-binary") if is_program => {
                return self.ipl_medium(path, table.source_keys(), Assembly::ipl_deck);
            }
            Some("object") if asm::is_source(path) => {
                return self.assemble(path, table.source_keys(), Assembly::object_deck);
            }
            _ => {}
        }
        let options = TextOptions {
            encoding: value(&table.encoding),
            code_page: value(&table.code_page),
            upper_case: value(&table.upper_case),
            final_blanks: value(&table.final_blanks),
            truncate: value(&table.truncate),
            pad: value(&table.pad),
        };
        self.inputs.push(path.to_owned());
        Deck::read(path, self.deck_format(table, path)?, options, &mut self.warnings)
    }

    /// Notes that a printer's or punch's output goes to a file of the user's.
    fn output(
        &mut self,
        device: DeviceAddress,
        table: &DeviceTable,
        path: Option<&Path>,
        keeping: Keeping,
    ) -> Result<(), Diagnostic> {
        let Some(path) = path else { return Ok(()) };
        if !value(&table.write) {
            return Err(Diagnostic::error(format!(
                "device {device} only writes, so it would replace this file"
            ))
            .in_file(path)
            .help(
                "set `write = true` with the file, give it with `--write`, or name it with `save_to`",
            ));
        }
        self.keeps.push(Keep::output(device, path, keeping));
        Ok(())
    }

    fn carriage(&self, table: &DeviceTable) -> Result<CarriageTape, Diagnostic> {
        let form = match &table.lines {
            Some(lines) if *lines.get_ref() == 0 => {
                return Err(self.layers.error(lines.span(), "a form has at least one line"));
            }
            lines => {
                lines.as_ref().map_or(CarriageTape::LINES, |lines| usize::from(*lines.get_ref()))
            }
        };
        let mut tape = CarriageTape::new(form);
        tape.signals_overflow = is_on(&table.overflow);
        let Some(holes) = &table.carriage else { return Ok(tape) };
        let wrong = || {
            self.layers.error(
                holes.span(),
                format!(
                    "a carriage tape has channels 1 to 12, and this form has lines 1 to {form}"
                ),
            )
        };
        for (channel, lines) in holes.get_ref() {
            let channel = channel
                .parse()
                .ok()
                .filter(|channel| (1..=12).contains(channel))
                .ok_or_else(wrong)?;
            tape.clear(channel);
            for &line in lines {
                tape.punch(
                    channel,
                    usize::from(line)
                        .checked_sub(1)
                        .filter(|&line| line < form)
                        .ok_or_else(wrong)?,
                );
            }
        }
        Ok(tape)
    }
}
