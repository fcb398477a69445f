//! Making a tape drive from its table.

use std::path::Path;

use super::{DeviceTable, Mounter, value};
use crate::{
    arch::DeviceAddress,
    asm::{self, Assembly},
    experiment::outputs::Keeping,
    machine::devices::{
        Device,
        seven_track::Mode,
        tape::{FULL_REEL_FEET, TapeDrive},
    },
    media::{
        library::Contents,
        tape::{Record, Tape, TapeFormat},
    },
    results::Diagnostic,
};

impl Mounter<'_> {
    pub(super) fn tape_drive(
        &mut self,
        address: DeviceAddress,
        table: &DeviceTable,
        path: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        let (keys, mode) = (table.source_keys(), self.mode(table)?);
        let is_source_format = keys.format.is_some() && path.is_some_and(asm::is_source);
        let named = if is_source_format { None } else { self.format(table, &TapeFormat::NAMES)? };
        if path.is_none() && value(&table.empty) {
            return Ok(Device::Tape(TapeDrive::empty(value(&table.drive_model), mode)));
        }
        let tape = match path {
            None => Tape::scratch(),
            Some(source) if asm::is_source(source) && value(&table.write) => {
                let cause = format!("device {address} would write a tape over this source");
                return Err(Diagnostic::error(cause).in_file(source).help("leave `write` out"));
            }
            Some(source) if asm::is_source(source) => {
                recorded_in(mode, self.ipl_medium(source, keys, Assembly::ipl_tape)?)
            }
            Some(path) => {
                let format = named.or_else(|| TapeFormat::of_path(path)).ok_or_else(|| {
                    Diagnostic::error(format!(
                        "its name does not say what kind of tape image to mount on {address}"
                    ))
                    .in_file(path)
                    .help("name it .tap, .aws, .het or .p7b, or set `format` on the device")
                })?;
                let tape = match self.medium(address, table, path, (Keeping::Tape(format), true))? {
                    Some(Contents::Tape(tape)) => tape,
                    _ => Tape::scratch(),
                };
                check_tracks(address, mode, &tape, format).map_err(|it| it.in_file(path))?;
                if mode.is_some() && tape.lacks_parity() {
                    let cause = "its frames have no parity bits, so each read will be a data check";
                    self.warnings.push(Diagnostic::warning(cause).in_file(path));
                }
                tape
            }
        };
        let feet = table.feet.as_ref().map_or(FULL_REEL_FEET, |feet| u32::from(*feet.get_ref()));
        // An operator mounts the system tape without its write ring, and some systems insist.
        let is_system_tape = self.ipl == Some(address) && !value(&table.write);
        let is_protected =
            table.protect.as_ref().map_or(is_system_tape, |protect| *protect.get_ref());
        Ok(Device::Tape(TapeDrive::new(value(&table.drive_model), mode, tape, is_protected, feet)))
    }

    /// The mode with which a seven-track drive begins.
    fn mode(&self, table: &DeviceTable) -> Result<Option<Mode>, Diagnostic> {
        let Some(tracks) = &table.tracks else { return Ok(None) };
        let cause = match tracks.get_ref() {
            9 => return Ok(None),
            7 if !value(&table.drive_model).is_phase_encoded() => return Ok(Some(Mode::default())),
            7 => "only `drive_model` 1 to 3 can have seven tracks",
            _ => "a drive has 7 or 9 tracks",
        };
        Err(self.layers.error(tracks.span(), cause))
    }
}

/// `tape` as a drive in `mode` would have written it.
fn recorded_in(mode: Option<Mode>, tape: Tape) -> Tape {
    let Some(mode) = mode else { return tape };
    let record = |record| match record {
        Record::Block(data) => Record::Block(mode.write(&data)),
        other => other,
    };
    tape.records.into_iter().map(record).collect()
}

fn check_tracks(
    address: DeviceAddress,
    mode: Option<Mode>,
    tape: &Tape,
    format: TapeFormat,
) -> Result<(), Diagnostic> {
    match mode {
        Some(_) => tape.check_seven_tracks().map_err(|it| it.help("leave `tracks = 7` out")),
        None if format == TapeFormat::P7b => {
            let cause = format!("a P7B image has seven tracks, and drive {address} has nine");
            Err(Diagnostic::error(cause).help("set `tracks = 7` on the device"))
        }
        None => Ok(()),
    }
}
