//! Making devices from their tables, with the user's files on them.

mod disk;
mod tape;
mod unit_record;

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::Spanned;

use super::{
    layers::Layers,
    operator::{ActionKeys, Drives},
    outputs::{Image, Keep, Keeping},
    schema::File,
    sources::SourceKeys,
};
use crate::{
    arch::{Address, DeviceAddress, ebcdic::CodePage},
    asm::{self, SourceFormat, Symbols},
    machine::{
        Machine,
        devices::{Device, console::Console, tape::DriveModel},
    },
    media::{deck::DeckFormat, library::Contents, pack::DiskModel, text::Encoding},
    results::Diagnostic,
};

/// Each type of device, with the keys that it takes beside `type`.
const TYPES: &[(&str, &[&str])] = &[
    ("2540R", unit_record::KEYS_2540R),
    ("2501", unit_record::KEYS_2501),
    ("1442", unit_record::KEYS_1442),
    ("2540P", &["file", "format", "write", "save_to", "code_page"]),
    ("1442P", &["file", "format", "write", "save_to", "code_page"]),
    ("1403", &["file", "write", "save_to", "code_page", "lines", "carriage", "overflow"]),
    ("3211", &["file", "write", "save_to", "code_page", "lines", "carriage", "overflow", "index"]),
    ("1052", &["save_to", "code_page"]),
    ("2311", disk::KEYS),
    ("2314", disk::KEYS),
    ("3330", disk::KEYS),
    (
        "2400",
        &[
            "file",
            "format",
            "write",
            "save_to",
            "empty",
            "protect",
            "drive_model",
            "tracks",
            "feet",
            "encoding",
            "code_page",
        ],
    ),
];

/// One entry of `[device]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { type = \"2400\" }")]
pub(super) struct DeviceTable {
    #[serde(rename = "type")]
    kind: Spanned<String>,
    pub(super) file: Option<Spanned<String>>,
    format: Option<Spanned<String>>,
    write: Option<Spanned<bool>>,
    save_to: Option<Spanned<String>>,
    empty: Option<Spanned<bool>>,
    protect: Option<Spanned<bool>>,
    drive_model: Option<Spanned<DriveModel>>,
    tracks: Option<Spanned<u8>>,
    feet: Option<Spanned<u16>>,
    encoding: Option<Spanned<Encoding>>,
    code_page: Option<Spanned<CodePage>>,
    upper_case: Option<Spanned<bool>>,
    final_blanks: Option<Spanned<bool>>,
    truncate: Option<Spanned<bool>>,
    pad: Option<Spanned<bool>>,
    end_of_file: Option<Spanned<bool>>,
    cards_per_minute: Option<Spanned<u16>>,
    lines: Option<Spanned<u8>>,
    carriage: Option<Spanned<BTreeMap<String, Vec<u8>>>>,
    overflow: Option<Spanned<bool>>,
    index: Option<Spanned<i64>>,
}

fn value<T: Copy + Default>(key: &Option<Spanned<T>>) -> T {
    key.as_ref().map(|value| *value.get_ref()).unwrap_or_default()
}

impl DeviceTable {
    /// The same device with the medium that an operator's step describes.
    pub(super) fn with_medium(self, step: &ActionKeys) -> Self {
        let ActionKeys { file, format, protect, write, .. } = step;
        let (file, format) = (file.clone(), format.clone());
        Self { file, format, protect: protect.clone(), write: write.clone(), ..self }
    }

    /// The same, with leave to write its file or without.
    pub(super) fn with_leave(self, may_write: bool) -> Self {
        Self { write: may_write.then(|| Spanned::new(0..0, true)), ..self }
    }

    pub(super) fn code_page(&self) -> CodePage {
        value(&self.code_page)
    }

    /// How the device's file is read if it is a source.
    fn source_keys(&self) -> SourceKeys {
        let name = self.format.as_ref().map_or("", |name| name.get_ref());
        let format = DeckFormat::NAMES.into_iter().find(|it| it.0.eq_ignore_ascii_case(name));
        SourceKeys {
            format: format.map(|(_, format)| SourceFormat(format)),
            encoding: self.encoding.as_ref().map(|it| *it.get_ref()),
            code_page: self.code_page.as_ref().map(|it| *it.get_ref()),
        }
    }

    pub(super) fn is(&self, kind: &str) -> bool {
        self.kind.get_ref().eq_ignore_ascii_case(kind)
    }

    fn keys(&self) -> impl Iterator<Item = (&'static str, Range<usize>)> {
        macro_rules! present {
            ($($key:ident),*) => { [$(self.$key.as_ref().map(|value| (stringify!($key), value.span()))),*] };
        }
        present!(
            file,
            format,
            write,
            save_to,
            empty,
            protect,
            drive_model,
            tracks,
            feet,
            encoding,
            code_page,
            upper_case,
            final_blanks,
            truncate,
            pad,
            end_of_file,
            cards_per_minute,
            lines,
            carriage,
            overflow,
            index
        )
        .into_iter()
        .flatten()
    }
}

/// Reads media, and notes what was read, what is to be written back, and what the user should know.
pub(super) struct Mounter<'a> {
    pub(super) layers: &'a Layers,
    pub(super) ipl: Option<DeviceAddress>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) keeps: Vec<Keep>,
    pub(super) assembler: asm::Options,
    /// The labels of the sources that were assembled.
    pub(super) labels: Symbols,
    pub(super) sources: Vec<super::Source>,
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
        table: &DeviceTable,
        attached: Option<&Path>,
    ) -> Result<Device, Diagnostic> {
        let kind = self.kind_of(table)?;
        let own = self.own_file(table)?;
        let path = attached.map(Path::to_owned).or_else(|| own.map(|file| self.layers.path(file)));
        let path = path.as_deref();
        if let (Some(write), None) = (table.write.as_ref().filter(|write| *write.get_ref()), path) {
            return Err(self
                .layers
                .error(write.span(), format!("device {address} has no file to write")));
        }
        let device = match kind {
            "2400" => self.tape_drive(address, table, path),
            "2540R" | "2501" | "1442" => self.reader(address, table, path),
            "2540P" | "1442P" => self.punch(address, table, path),
            "1403" | "3211" => self.printer(address, table, path),
            _ if let Some(model) = DiskModel::named(kind) => {
                self.disk_drive(address, model, table, path)
            }
            _ if path.is_some() => {
                Err(Diagnostic::error(format!("device {address} is a {kind}, which takes no file")))
            }
            _ => Ok(Device::Console(Console::new(value(&table.code_page)))),
        };
        device.map_err(|error| match (own, attached) {
            (Some(file), None) => self.blame(file, error),
            _ => error,
        })
    }

    /// The file that `table` names, unless a later layer has emptied the drive.
    fn own_file<'t>(
        &self,
        table: &'t DeviceTable,
    ) -> Result<Option<&'t Spanned<String>>, Diagnostic> {
        let empty = table.empty.as_ref().filter(|empty| *empty.get_ref());
        let (Some(file), Some(empty)) = (&table.file, empty) else {
            return Ok(table.file.as_ref());
        };
        if self.layers.are_in_one_file(&file.span(), &empty.span()) {
            return Err(self.layers.error(empty.span(), "a drive with a `file` is not empty"));
        }
        Ok((file.span().start > empty.span().start).then_some(file))
    }

    /// Notes the new files to which media go: those `named` as options, or else by `save_to`.
    pub(super) fn note_copies(
        &mut self,
        file: &File,
        named: &BTreeMap<DeviceAddress, PathBuf>,
        machine: &Machine,
        drives: &Drives,
    ) -> Result<(), Diagnostic> {
        let in_tables = file.device.iter().filter_map(|(&address, table)| {
            Some((address, self.layers.path(table.get_ref().save_to.as_ref()?)))
        });
        for (address, path) in in_tables.chain(named.clone()).collect::<BTreeMap<_, _>>() {
            self.keeps.push(Keep::copy(machine, address, &path, drives.code_page(address))?);
        }
        Ok(())
    }

    /// Reads the file of a tape or pack, and notes whether it is to be written. One that is need not
    /// exist, and then there are no contents. `keeping` has the format for a new file, and with
    /// `is_named` also for one that is there.
    fn medium(
        &mut self,
        device: DeviceAddress,
        table: &DeviceTable,
        path: &Path,
        (keeping, is_named): (Keeping, bool),
    ) -> Result<Option<Contents>, Diagnostic> {
        let is_written = value(&table.write);
        if is_written && !path.exists() {
            self.keeps.push(Keep::medium(device, path, keeping, None));
            return Ok(None);
        }
        let format = if let Keeping::Tape(format) = keeping { Some(format) } else { None };
        let (image, own) = Image::read(path, format, &mut self.warnings)?;
        let contents = image.contents.clone();
        if is_written {
            let keeping = if is_named { keeping } else { own };
            self.keeps.push(Keep::medium(device, path, keeping, Some(image)));
        } else {
            self.inputs.push(path.to_owned());
        }
        Ok(Some(contents))
    }

    /// Adds to an error in a medium the place where the experiment names it.
    pub(super) fn blame(&self, file: &Spanned<String>, error: Diagnostic) -> Diagnostic {
        if self.layers.path(file).exists() {
            error
        } else {
            self.layers.locate(file.span(), error.without_file())
        }
    }

    fn kind_of(&self, table: &DeviceTable) -> Result<&'static str, Diagnostic> {
        let name = table.kind.get_ref();
        let &(kind, keys) =
            TYPES.iter().find(|(kind, _)| kind.eq_ignore_ascii_case(name)).ok_or_else(|| {
                self.layers.locate(
                    table.kind.span(),
                    Diagnostic::unknown(
                        "device type",
                        name,
                        &TYPES.iter().map(|it| it.0).collect::<Vec<_>>(),
                    ),
                )
            })?;
        match table.keys().find(|(key, _)| !keys.contains(key)) {
            Some((key, span)) => Err(self
                .layers
                .error(span, format!("a {kind} has no `{key}`"))
                .help(format!("its keys are: type, {}", keys.join(", ")))),
            None => Ok(kind),
        }
    }

    /// The one of `formats` that the table names, if it names any.
    fn format<T: Copy>(
        &self,
        table: &DeviceTable,
        formats: &[(&str, T)],
    ) -> Result<Option<T>, Diagnostic> {
        let Some(name) = &table.format else { return Ok(None) };
        let found = formats
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name.get_ref()))
            .map(|&(_, format)| Some(format));
        found.ok_or_else(|| {
            self.layers.locate(
                name.span(),
                Diagnostic::unknown(
                    "format",
                    name.get_ref(),
                    &formats.iter().map(|(known, _)| *known).collect::<Vec<_>>(),
                ),
            )
        })
    }
}
