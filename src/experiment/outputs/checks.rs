//! Finding out beforehand whether a file can be written, and may be.

use std::path::Path;

use super::{OutputFile, OutputFormat, OutputRole};
use crate::arch::{DeviceAddress, ebcdic::CodePage};
use crate::asm;
use crate::experiment::{Experiment, Run};
use crate::media::deck::{COLUMNS, DeckFormat};
use crate::media::file::{self, Stamp};
use crate::media::tape::{BLOCK_LIMIT, Tape, TapeFormat, TapeRecord};
use crate::media::{foreign, pack::Pack};
use crate::results::{Diagnostic, Result};

/// Enough of a file for a tape's first block in any format.
const START: usize = 2 * BLOCK_LIMIT;

fn is_tape(start: &[u8], format: TapeFormat) -> bool {
    let parsed = Tape::parse(&start.to_vec().into(), format);
    parsed.is_ok_and(|(tape, _)| tape.records.front() != Some(&TapeRecord::Unreadable))
}

/// Text in UTF-8 or Latin-1, but no experiment file or source.
fn is_listing(path: &Path, start: &[u8]) -> bool {
    let is_text = |byte: &u8| *byte >= b' ' || b"\t\n\x0C\r\x1A".contains(byte);
    start.iter().all(is_text)
        && !asm::is_source(path)
        && !["toml", "rhai"].contains(&&*file::extension(path))
}

impl OutputFormat {
    /// Whether a file at `path` is of this kind, or holds nothing.
    pub(crate) fn may_replace(self, path: &Path) -> Result<bool> {
        let Some(Stamp { length: length @ 1.., .. }) = Stamp::of(path).filter(|_| path.is_file())
        else {
            return Ok(true);
        };
        let start = file::read_start(path, START)?;
        Ok(match self {
            Self::Tape(format) => [format, TapeFormat::Simh, TapeFormat::E11, TapeFormat::Aws]
                .into_iter()
                .any(|format| is_tape(&start, format)),
            Self::Pack(_) => Pack::is_image(path, &start),
            _ if foreign::refusal(&start, "").is_some() => false,
            Self::Paper => is_listing(path, &start),
            Self::Cards(DeckFormat::Ebcdic | DeckFormat::ColumnBinary, _) => {
                length.is_multiple_of(COLUMNS as u64)
            }
            Self::Cards(DeckFormat::Text | DeckFormat::SimhText, _) => {
                is_listing(Path::new(""), &start)
            }
        })
    }
}

impl OutputFile {
    /// Refuses to replace a file at `path` that holds another kind of thing.
    pub(in crate::experiment) fn check_kind(&self, path: &Path) -> Result<()> {
        let (device, noun) = (self.device, self.output_format.noun());
        let cause = format!("is no {noun}, so the {noun} of device {device} will not replace it");
        let refusal = Diagnostic::error(cause).in_file(path).help("choose another name");
        if self.output_format.may_replace(path)? { Ok(()) } else { Err(refusal) }
    }

    fn refusal(&self, cause: &str) -> Diagnostic {
        let cause = format!("device {} would write this file, but {cause}", self.device);
        Diagnostic::error(cause).in_file(&self.path)
    }

    fn check_place(&self) -> Result<()> {
        let path = &self.path;
        if path.exists() && !path.is_file() {
            return Err(self.refusal("it is not a regular file"));
        }
        if file::resolve(path).is_none() {
            return Err(self.refusal("its folder does not exist"));
        }
        if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
            return Err(self.refusal("it is read-only"));
        }
        file::Replacement::begin(path).map_err(|error| file::unwritable(path, &error))?;
        // A pack that has been read is a pack.
        match (&self.role, self.output_format) {
            (OutputRole::Medium { .. }, OutputFormat::Pack(_)) => Ok(()),
            _ => self.check_kind(path),
        }
    }
}

impl Experiment {
    /// Refuses to let a result be written over a file that the experiment uses.
    pub(crate) fn protect(&self, path: &Path) -> Result<()> {
        let mut used = self.inputs.iter().chain(self.keeps.iter().map(|keep| &keep.path));
        if used.any(|used| file::is_same(used, path)) {
            let cause = "the experiment uses this file, and a result would replace it";
            return Err(Diagnostic::error(cause)
                .in_file(path)
                .help("put the results somewhere else"));
        }
        Ok(())
    }

    /// A file that a device writes must be that device's alone, and one that can be written. The
    /// first `known` were found to be so before, and the saver reports any problem with them.
    pub(in crate::experiment) fn check_keeps(&self, known: usize) -> Result<()> {
        for (index, keep) in self.keeps.iter().enumerate() {
            let mut used =
                self.inputs.iter().chain(self.keeps[..index].iter().map(|keep| &keep.path));
            if used.any(|used| file::is_same(used, &keep.path)) {
                return Err(keep.refusal("the experiment uses it elsewhere too"));
            }
            if index >= known {
                keep.check_place()?;
            }
        }
        Ok(())
    }

    /// How the `save` step would write the reel or pack of `device` to `path`.
    pub(crate) fn copy_of(
        &self,
        run: &Run,
        device: DeviceAddress,
        path: &Path,
    ) -> Result<OutputFile> {
        self.protect(path)?;
        let keep = OutputFile::copy(&run.system.machine, device, path, CodePage::default())?;
        keep.check_place().map(|()| keep)
    }
}
