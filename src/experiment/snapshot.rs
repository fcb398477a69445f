//! Snapshot files: the magic, the format's number, the run and its programs, and a checksum.

use std::{fs::File, io::Read, path::Path};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::{Experiment, Registry, Run};
use crate::media::{file, text};
use crate::monitor::{Loaded, Saved};
use crate::results::{Diagnostic, Result};
use crate::snapshot::{Corruption, Input, Stored};

/// The first byte is not text, so that nothing takes the file for that.
const MAGIC: &[u8; 20] = b"\x89vigil360 snapshot\r\n";

/// Raised with every change to a `stored.rs` that has been released.
const FORMAT: u32 = 2;

impl Run {
    /// Writes a snapshot file. If that fails, any file that was there stays as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::replace(path.as_ref(), &self.to_bytes().map_err(|error| error.in_file(&path))?)
    }

    /// Reads a snapshot file. `registry` must have each program that was loaded.
    ///
    /// The run is just as it was saved. To go on under further layers, or past a limit that has
    /// ended it, use [`Builder::resume`](super::Builder::resume).
    pub fn open(path: impl AsRef<Path>, registry: &Registry) -> Result<Self> {
        let bytes = file::read(path.as_ref(), file::SIZE_LIMIT)?;
        Self::from_snapshot(bytes.into(), registry).map_err(|error| error.in_file(path))
    }

    /// The whole state, media and programs included, as a snapshot file holds it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let unsaved = |cause| Diagnostic::error(format!("the run cannot be saved: {cause}"));
        let save = |program: &Loaded| {
            program.save().map_err(|cause| unsaved(format!("in `{}`, {cause}", program.name)))
        };
        let programs: Vec<Saved> =
            self.system.programs().iter().map(save).collect::<Result<_, _>>()?;
        let mut bytes = [&MAGIC[..], &FORMAT.to_be_bytes()].concat();
        Stored::save(self, &mut bytes);
        programs.save(&mut bytes);
        bytes.extend(xxh3_64(&bytes).to_be_bytes());
        if bytes.len() as u64 > file::SIZE_LIMIT {
            let limit = file::SIZE_LIMIT >> 20;
            return Err(unsaved(format!("it is larger than the limit of {limit} MiB")));
        }
        Ok(bytes)
    }

    /// As [`Run::open`], for what [`Run::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self> {
        Self::from_snapshot(Bytes::copy_from_slice(bytes), registry)
    }

    fn from_snapshot(snapshot: Bytes, registry: &Registry) -> Result<Self> {
        let mut input = body_of(&snapshot)?;
        let (mut run, programs): (Self, Vec<Saved>) = input.take().map_err(impossible)?;
        if !input.is_used_up() {
            return Err(impossible(Corruption("length")));
        }
        for saved in programs {
            run.system.load(registry.restore(saved, input.format())?)?;
        }
        if run.system.has_its_programs() { Ok(run) } else { Err(impossible(Corruption("Monitor"))) }
    }
}

impl Experiment {
    /// Refuses a place where a snapshot could not be written, or would replace something else.
    pub(crate) fn check_snapshot_path(&self, path: &Path) -> Result<()> {
        let refuse = |cause| Err(Diagnostic::error(cause).in_file(path));
        match path.metadata() {
            _ if is_snapshot(path) => Ok(()),
            Ok(old) if !old.is_file() || old.len() > 0 => {
                refuse("this file is not a snapshot, so `--save` will not replace it")
            }
            _ if file::resolve(path).is_none() => refuse("its folder does not exist"),
            _ => self.protect(path),
        }
    }
}

fn is_snapshot(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

/// Reads an experiment file, which a snapshot or a source is easily taken for.
pub(super) fn read_layer(path: &Path) -> Result<String> {
    if is_snapshot(path) {
        return Err(Diagnostic::error("this is a snapshot, not an experiment file")
            .in_file(path)
            .help("`vigil360 run --resume FILE` goes on from it"));
    }
    if crate::asm::is_source(path) {
        return Err(Diagnostic::error("this is an assembler source, not an experiment file")
            .in_file(path)
            .help("name it in one, with `[[load]]` and `file`"));
    }
    text::read(path)
}

/// What lies between the heading and the checksum, if both are right.
fn body_of(snapshot: &Bytes) -> Result<Input> {
    let damaged = |cause| Diagnostic::error(format!("the snapshot is damaged: {cause}"));
    let rest = snapshot.strip_prefix(MAGIC).ok_or_else(|| {
        Diagnostic::error("this is not a vigil360 snapshot")
            .help("`vigil360 run --save FILE` writes one")
    })?;
    let (format, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    let format = u32::from_be_bytes(*format);
    if format > FORMAT {
        return Err(Diagnostic::error(format!(
            "the snapshot has format {format}, and this vigil360 reads formats up to {FORMAT}"
        ))
        .help("use a newer vigil360"));
    }
    let (body, checksum) =
        rest.split_last_chunk::<8>().ok_or_else(|| damaged("it is cut short"))?;
    if format == 0 || xxh3_64(&snapshot[..snapshot.len() - 8]).to_be_bytes() != *checksum {
        return Err(damaged("its checksum is wrong, so it has been cut short or changed"));
    }
    Ok(Input::new(snapshot.slice_ref(body), format))
}

fn impossible(Corruption(part): Corruption) -> Diagnostic {
    Diagnostic::error(format!("the snapshot is damaged: it holds an impossible {part}"))
}
